from dataclasses import replace

import pytest

from lvq_perception.competence.harmless import may_pass
from lvq_perception.competence.policy import Decision, Heartbeat
from lvq_perception.types import ClassInfo, ObjectResult

LEAF = ObjectResult("leaf", 0.6, approach=1, approach_label="leaf", confirmed=True)
CLASSES = [ClassInfo("leaf", 5, 0, None, role="harmless"), ClassInfo("hose", 5, 0, None)]


def beat(decision):
    return Heartbeat(Decision(decision, "", passes_harmless=decision == "autonomous"), 0, 2.5, 0.8)


def test_a_confirmed_harmless_object_is_passed_only_by_an_autonomous_robot():
    assert may_pass(LEAF, CLASSES, beat("autonomous"))
    for other in (None, beat("learn"), beat("share"), beat("delegate")):
        assert not may_pass(LEAF, CLASSES, other)


@pytest.mark.parametrize(
    "doubt",
    [
        {"confirmed": False},
        {"novel": True},
        {"approach_label": "hose"},
        {"label": "hose", "approach_label": "hose"},
        {"label": "gnome", "approach_label": "gnome"},
    ],
)
def test_any_doubt_makes_an_obstacle(doubt):
    assert not may_pass(replace(LEAF, **doubt), CLASSES, beat("autonomous"))
