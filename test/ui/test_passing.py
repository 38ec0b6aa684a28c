"""The page says `passes` only on the obstacle node's fresh word, and names each other cause."""

import json

import pytest

from lvq_perception.types import ClassInfo
from lvq_perception.ui.passing import passing
from lvq_perception.ui.state import RobotState

LEAF = {"approach": 1, "label": "leaf", "approach_label": "leaf", "confirmed": True}
LEAF |= {"obstacle": False, "reason": "", "position": [1, 0]}


def state_with(found, decision="autonomous"):
    robot = RobotState(None, lambda: 0.0)
    robot.classes = [ClassInfo("leaf", 9, 0, None, role="harmless")]
    beat = {"decision": decision, "reason": "", "stamp": 0, "valid_for": 2, "target_accuracy": 0.8}
    robot.take("decision", json.dumps(beat))
    robot.take("placed", json.dumps({"stamp": 10, "frame_id": "base", "objects": [LEAF | found]}))
    return robot


def test_passing_needs_a_plain_and_fresh_word_about_this_track():
    robot = state_with({})
    assert passing(robot, 1, 10.1, True).action == "passes"
    assert passing(state_with({"obstacle": None}), 1, 10, True).action == "avoids"
    for track, stamp, has_node in (2, 10, True), (1, 12, True), (1, 10, False):
        assert passing(robot, track, stamp, has_node).action == ""
    robot.clock = lambda: 4.0
    assert passing(robot, 1, 10, True).action == ""


@pytest.mark.parametrize(
    ("found", "decision", "words"),
    [
        ({"living": True}, "autonomous", "a person or an animal"),
        ({"novel": True}, "autonomous", "does not know it"),
        ({"label": "toy"}, "autonomous", "counts as an obstacle"),
        ({}, "learn", "has not shown that it can be trusted"),
        ({"confirmed": False}, "autonomous", "not sure enough"),
        ({"reason": "the lens is covered"}, "autonomous", "but the lens is covered."),
    ],
)
def test_each_cause_for_avoiding_is_named(found, decision, words):
    said = passing(state_with(found | {"obstacle": True}, decision), 1, 10, True)
    assert said.action == "avoids" and words in said.why
