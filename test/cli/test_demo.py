"""The main job, end to end: real nodes in processes of their own, over DDS."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")


def demo(*args):
    command = [sys.executable, "-m", "lvq_perception", "demo", *map(str, args), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_eth80_through_the_real_backbone(data_folder):
    outcome = demo(data_folder / "eth80", "--frames", 5)
    assert (outcome["lessons"], outcome["frames"]) == (32, 80)
    assert outcome["true_accuracy"] >= 0.85
    assert outcome["low"] <= outcome["true_accuracy"]
    assert abs(outcome["accuracy"] - outcome["true_accuracy"]) < 0.15


def test_outdoor_through_the_features_topic(data_folder):
    outcome = demo(data_folder / "outdoor", "--target-accuracy", 0.4)
    assert outcome["new"] > 0.65
    assert outcome["low"] <= outcome["true_accuracy"] <= outcome["high"]
    assert outcome["decision"] == "autonomous"


def test_the_simulated_garden_is_named_as_such():
    outcome = demo("--frames", 2)
    assert outcome["data"] == "simulated garden"
    assert outcome["true_accuracy"] > 0.7
