"""SIGKILL while a session with `crop: objects` teaches, corrects and fills its inbox.

The session is a forked process without ROS, so that a kill costs a fraction of a second.
test/ros/test_kills.py kills the whole node. `LVQ_KILLS=1000` gives the long form.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

KILLS = int(os.environ.get("LVQ_KILLS", "10"))


def test_every_change_with_a_receipt_survives_and_no_track_number_repeats(tmp_path):
    command = [sys.executable, "-m", "support.kills", str(tmp_path), str(KILLS)]
    folder = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    tally = json.loads(done.stdout)
    assert tally["kills"] == KILLS and tally["receipts"] > KILLS and tally["from the inbox"]
    print(tally)
