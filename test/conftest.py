import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A run in the background ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the repository."""
    folder = os.environ.get("LVQ_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set LVQ_DATA to the folder with the public data sets")
    return Path(folder).resolve()
