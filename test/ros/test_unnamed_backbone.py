"""A feature node that names no backbone, beside profiles of either default."""

import json

import numpy as np
import pytest

from lvq_perception import Recognizer
from support.ros import Robot
from support.vision import picture

from lvq_perception.ros.backbone_choice import BackboneChoice  # isort: skip
from lvq_perception.ros.messages import LATCHED  # isort: skip
from sensor_msgs.msg import Image  # isort: skip
from std_msgs.msg import String  # isort: skip

RELEASED, DETAIL = "dinov2-small-112-int8", "dinov2-small-112-int8-detail"
THINGS = {"one": picture(seed=1), "other": picture(seed=2)}


def first_answer(robot, frame):
    """Frames are refused until both nodes have agreed."""
    start = len(robot.results)
    for _ in range(100):
        robot.clock += 5
        robot.send(frame, robot.clock)
        robot.next(robot.reports)
        if robot.results[start:]:
            return robot.results[-1]
    pytest.fail(f"no answer: {robot.reports[-1]}")


def test_one_feature_node_serves_a_new_profile_and_then_one_of_the_first_release(tmp_path):
    with Recognizer(tmp_path / "old", backbone=RELEASED) as old:
        for label, frame in THINGS.items():
            old.teach(label, [frame])
    with Robot(tmp_path) as robot:
        info = robot.follow("features/info", String, LATCHED)
        widths = robot.follow("features", Image, read=lambda message: message.width)
        robot.start("feature")
        robot.wait(lambda: robot.send(THINGS["one"], 1) or widths)
        assert (info[0]["backbone"], widths[0]) == (RELEASED, 384)

        node = robot.start("recognizer", input="features", profile=robot.profile)
        robot.settle(node)
        first_answer(robot, THINGS["one"])
        robot.show([THINGS["one"]])
        assert robot.teach("one")["frames"] == 1
        node.stop()
        with Recognizer(robot.profile, writable=False) as new:
            assert new.header.recipe.backbone == DETAIL
            assert new.classify(THINGS["one"]).label == "one"

        robot.settle(robot.start("recognizer", input="features", profile=tmp_path / "old"))
        assert first_answer(robot, THINGS["other"])["label"] == "other"
        assert [each["backbone"] for each in info] == [RELEASED, DETAIL, RELEASED]


def test_a_recorded_feature_node_that_cannot_change_is_taken_as_it_is(tmp_path):
    with Robot(tmp_path) as robot:
        robot.start_recognizer(input="features")
        info = {"backbone": RELEASED, "dimension": 384, "provisional": True}
        robot.publisher("features/info", String, LATCHED).publish(String(data=json.dumps(info)))
        first_answer(robot, np.ones(384))
        with Recognizer(robot.profile, writable=False) as reader:
            assert reader.header.recipe.backbone == RELEASED


def test_the_class_token_wins_for_as_long_as_a_recognizer_asks_for_it():
    choice = BackboneChoice()
    requests = [
        ("resnet18", 0),
        (RELEASED, 1),
        (DETAIL, 2),
        (RELEASED, 3),
        (DETAIL, 5),
        (DETAIL, 9),
    ]
    changes = [choice.hear(*request) for request in requests]
    assert changes == [False, True, False, False, False, True]
    assert choice.name == DETAIL
