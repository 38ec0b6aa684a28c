"""The plugin under the real rqt, if it is there."""

import shutil
import subprocess

import pytest

from support.ros import Process, Robot


def test_rqt_finds_the_plugin_and_it_follows_the_robot_in_rqts_namespace(tmp_path):
    rqt, ros2 = shutil.which("rqt"), shutil.which("ros2")
    asked = [ros2, "pkg", "prefix", "lvq_perception"]
    if not (rqt and ros2) or subprocess.run(asked, capture_output=True).returncode:
        pytest.skip("needs rqt, and this package built with colcon and sourced")
    with Robot(tmp_path) as robot:
        command = [rqt, "--force-discover", "--standalone", "lvq_perception"]
        command += ["--ros-args", "-r", f"__ns:={robot.namespace}"]
        process = Process(command, tmp_path / "rqt.log", {"XDG_CONFIG_HOME": str(tmp_path)})
        robot.processes.append(process)
        robot.wait(lambda: robot.node.count_subscribers("recognizer/classes") or process.poll())
        assert process.poll() is None and "Traceback" not in process.output, process.output
