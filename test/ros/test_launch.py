"""Configs in the real nodes, and launch files under the real `ros2 launch` if it is there."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml

from lvq_perception.cli.main import main
from lvq_perception.data.garden import garden, lawn
from support.ros import PATIENCE, Process, Robot

PAPER = Path(__file__).parents[2] / "config" / "paper.yaml"
CONFIG = """\
/**:
  ros__parameters:
    use_sim_time: no
/**/recognizer:
  ros__parameters:
    backbone: rg
    crop: centre
    profile: "010"
/**/supervisor:
  ros__parameters:
    target_accuracy: 0.6
"""


@pytest.fixture
def robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my robot.yaml").write_text(CONFIG, "utf-16", newline="\r\n")
    with Robot(tmp_path) as robot:
        yield robot


@pytest.fixture(scope="module")
def ros2():
    command = shutil.which("ros2")
    asked = [command, "pkg", "executables", "lvq_perception"]
    if not command or b"recognizer_node" not in subprocess.run(asked, capture_output=True).stdout:
        pytest.skip("needs ROS 2's `ros2 launch`, and this package built with colcon and sourced")
    return command


@contextmanager
def launched(ros2, robot, name, may_die=False, **arguments):
    command = [ros2, "launch", "--noninteractive", "lvq_perception", f"{name}.launch.xml"]
    command += [f"{k}:={v}" for k, v in ({"namespace": robot.namespace} | arguments).items()]
    process = Process(command, robot.folder / f"{name}.log", {"ROS_HOME": str(robot.folder)})
    robot.processes.append(process)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    assert "Traceback" not in process.output, process.output
    assert may_die or "has died" not in process.output, process.output


def foreground_config():
    file = Path("foreground.yaml").absolute()
    nodes = "recognizer", "feature_extractor"
    file.write_text("".join(f"/**/{n}: {{ros__parameters: {{crop: foreground}}}}\n" for n in nodes))
    return file


def ball():
    return list(garden(kinds=["ball"], approaches=1, frames=2).frames())


def test_later_files_win_but_empty_launch_arguments_leave_the_earlier_ones(robot):
    Path("empty.yaml").write_text(
        "/**/recognizer: {ros__parameters: {launch: {backbone: '', crop: ''}}}"
    )
    names = "my robot.yaml", foreground_config(), "empty.yaml"
    files = [f for name in names for f in ("--params-file", name)]
    robot.settle(robot.start("recognizer", *files))
    assert robot.next(robot.reports)["backbone"] == "rg"
    assert robot.show([lawn()])[0]["approach"] is None
    assert Path("010").is_dir()


def test_the_paper_config_makes_a_profile_of_the_published_methods(robot):
    assert (
        yaml.safe_load(PAPER.read_text())["/**/recognizer"]["ros__parameters"]["backbone"]
        == "vgg19"
    )
    robot.start_recognizer(
        "--params-file", PAPER, backbone="rg", crop="full"
    ).stop()  # VGG19 is 550 MB.
    recipe = json.loads((robot.profile / "profile.json").read_text())["recipe"]
    assert (recipe["mode"], recipe["estimator"], recipe["transform"]) == ("paper", "paper", "none")


def test_a_parameter_in_quotes_on_the_command_line_stays_text(robot):
    robot.start_recognizer(input="features", profile="'007'")
    assert Path("007").is_dir()


def test_a_missing_config_stops_the_node_with_one_line(robot):
    process = robot.start("supervisor", "--params-file", "lost.yaml")
    assert process.wait(PATIENCE) == 2
    (line,) = process.output.splitlines()
    assert "lost.yaml cannot be read" in line


def test_robot_launch_takes_arguments_over_the_config_over_the_profile(ros2, robot):
    arguments = {"config": "my robot.yaml", "profile": "007", "crop": "foreground"}
    with launched(ros2, robot, "robot", **arguments) as process:
        robot.settle(process)
        robot.show(ball())
        assert robot.teach("ball")["frames"] == 2
        assert robot.next(robot.decisions)["target_accuracy"] == 0.6
    assert Path("007").is_dir()
    assert not Path("010").exists()

    with launched(ros2, robot, "robot", profile="007", target_accuracy=1, image="eye") as process:
        robot.settle(process)
        report = robot.next(robot.reports)
        assert (report["backbone"], report["classes"]) == ("rg", "1")
        assert report["topic"] == f"{robot.namespace}/eye"
        assert robot.next(robot.decisions)["target_accuracy"] == 1


def test_replay_launch_plays_a_bag_of_vectors_into_a_temporary_profile(ros2, robot):
    vectors = np.repeat(np.eye(3), 4, axis=0) + np.random.default_rng(0).random((12, 3)) / 100
    np.savez("rows.npz", X=vectors, y=np.repeat(list("abc"), 4), approach=np.arange(12) // 4)
    assert main(["bag", "rows.npz", "Jo's bag"]) == 0
    with launched(ros2, robot, "replay", bag="Jo's bag", input="features"):
        robot.wait(lambda: robot.reports and robot.reports[-1]["classes"] == "3")
        assert robot.reports[-1]["frames_processed"] == "12"
    assert not Path("lvq_perception").exists()


def test_features_launch_feeds_a_recognizer(ros2, robot):
    with (
        launched(ros2, robot, "features", backbone="rg", config=foreground_config()),
        launched(ros2, robot, "replay", input="features") as recognizer,
    ):
        robot.settle(recognizer)
        for stamp in range(1, PATIENCE):  # Until the two nodes have found each other.
            robot.send(lawn(), stamp)
            robot.next(robot.reports)
            if robot.results:
                break
        assert robot.results[0]["approach"] is None
        robot.show(ball())
        assert robot.teach("ball")["frames"] == 2


def test_garden_launch_starts_all_nodes_and_restarts_one_that_crashes(ros2, robot):
    arguments = {"image": "eye/image_raw", "backbone": "rg", "camera_height": 1, "web_port": 0}
    arguments["second_image"] = "rear/image_raw"
    with launched(ros2, robot, "garden", may_die=True, **arguments) as process:
        robot.settle(process)
        robot.wait(lambda: ("web", robot.namespace) in robot.node.get_node_names_and_namespaces())
        assert robot.next(robot.reports)["crop"] == "objects"
        assert robot.reports[-1]["second_topic"] == f"{robot.namespace}/rear/image_raw"
        robot.wait(lambda: robot.node.count_subscribers("rear/camera_info"))
        robot.wait(lambda: robot.node.count_subscribers("eye/camera_info") and robot.decisions)
        pid = re.search(r"recognizer_node-.*started with pid \[(\d+)", process.output)[1]
        os.kill(int(pid), signal.SIGKILL)
        robot.wait(lambda: process.output.count("listening on") == 2)


def test_a_bad_setting_ends_the_launch_with_a_failure(ros2, robot):
    arguments = {"camera_pitch": 30, "backbone": "rg", "web": "false"}
    with launched(ros2, robot, "garden", may_die=True, **arguments) as process:
        assert process.wait(PATIENCE) == 1
    assert process.output.count("camera_pitch must be a number") == 1
    assert "web_node" not in process.output and "mqtt_node" not in process.output


def test_naming_a_broker_starts_the_mqtt_node(ros2, robot):
    from support.mqtt import Home, Mosquitto

    broker = Mosquitto(robot.folder, "unused")
    broker.start()
    arguments = {"backbone": "rg", "web": "false", "mqtt_broker": f"127.0.0.1:{broker.port}"}
    try:
        with Home(broker.port) as home, launched(ros2, robot, "garden", **arguments):
            robot.wait(lambda: home.state("Decision") != "unavailable")
    finally:
        broker.stop()


def test_replay_launch_ends_with_a_summary(ros2, robot):
    vectors = np.tile(np.repeat(np.eye(2), 4, axis=0), (2, 1)) + np.arange(16)[:, None] / 1000
    np.savez("rows.npz", X=vectors, y=np.repeat(list("abab"), 4), approach=np.arange(16) // 4)
    assert main(["bag", "rows.npz", "bag"]) == 0
    arguments = {"bag": "bag", "input": "features", "rate": 0, "summary": "true"}
    with launched(ros2, robot, "replay", **arguments) as process:
        assert process.wait(PATIENCE) == 0
    assert "Accuracy 0.500 on 16 labels" in process.output
    assert Path("replay.png").is_file()
