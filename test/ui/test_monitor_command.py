"""`lvq monitor` as a process."""

import os
import signal
import subprocess
import sys

import pytest

from support.ros import Process, Robot

MONITOR = [sys.executable, "-m", "lvq_perception", "monitor"]


def refusal(command, environment):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    return line


def test_without_qt_it_names_the_cure():
    without_qt = (
        "import sys; sys.modules['python_qt_binding'] = None;"
        "from lvq_perception.cli.main import main; sys.exit(main(['monitor']))"
    )
    assert ".[gui]" in refusal([sys.executable, "-c", without_qt], os.environ)


def test_without_a_display_it_says_so():
    pytest.importorskip("support.monitor")
    ways_out = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"
    environment = {key: value for key, value in os.environ.items() if key not in ways_out}
    assert "cannot open a window" in refusal(MONITOR, environment)


def test_ctrl_c_closes_it_and_the_next_start_shows_the_same_robot(tmp_path):
    pytest.importorskip("support.monitor")
    with Robot(tmp_path) as robot:
        for arguments in (["--namespace", robot.namespace], []):
            environment = {"XDG_CONFIG_HOME": str(tmp_path)}
            monitor = Process(MONITOR + arguments, tmp_path / "monitor.log", environment)
            robot.processes.append(monitor)
            robot.wait(lambda: robot.node.count_subscribers("recognizer/classes"))
            monitor.stop(signal.SIGINT)
            robot.wait(lambda: not robot.node.count_subscribers("recognizer/classes"))
