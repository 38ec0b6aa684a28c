from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvq_perception.competence.estimate import Estimate, Share
from lvq_perception.competence.policy import decide
from lvq_perception.settings import Supervision

SHARES = Share(0.1, 0.1, 0.25), Share(0.3, 0.3, 0.12), Share(0.6, 0.7, 0.01)
FLAT = Estimate("ok", "", 0.76, 0.7, 0.82, 60, 100, 0.0, SHARES)


@pytest.mark.parametrize(
    ("estimate", "target", "expected", "word"),
    [
        (FLAT, 0.6, "autonomous", "meets"),
        (FLAT, 0.75, "share", "30%"),
        (FLAT, 0.95, "delegate", "neither"),
        (replace(FLAT, trend=0.1), 0.75, "learn", "labels"),
        (Estimate("uncalibrated", "it needs 2 more of rake"), 0.1, "learn", "rake"),
        (replace(FLAT, state="drifted"), 0.1, "delegate", "drifted"),
        (replace(FLAT, state="stale"), 0.1, "delegate", "stale"),
        (None, 0.1, "delegate", "silent"),
    ],
)
def test_each_decision_comes_with_its_reason(estimate, target, expected, word):
    decision = decide(estimate, Supervision(target))
    assert decision.decision == expected
    assert word in decision.reason


def test_sharing_gives_the_person_as_few_cases_as_will_do():
    decision = decide(FLAT, Supervision(0.8))
    assert (decision.certainty_threshold, decision.person_share) == (0.3, 0.3)
    assert decide(FLAT, Supervision(0.8, person_accuracy=0.5)).decision == "delegate"
    assert decide(FLAT, Supervision(0.95, max_person_share=0.8)).person_share == 0.7


def test_sharing_cannot_make_up_for_more_than_the_person_takes():
    hopeful = replace(FLAT, low=0.32, shares=(Share(0.3, 0.29, 0.05),))
    assert decide(hopeful, Supervision(0.8)).decision == "delegate"
    assert decide(hopeful, Supervision(0.55)).decision == "share"


def test_passing_follows_the_bound_that_excuses_confused_obstacles():
    confused = Estimate("ok", "", 0.7, 0.6, 0.8, passing_low=0.9)
    assert decide(confused, Supervision()).passes_harmless
    doubts = {"passing_low": 0.79}, {"passing_low": None}, {"rare_low": 0.4}, {"reason": "untested"}
    for doubt in (*doubts, {"state": "drifted"}, {"state": "stale"}):
        assert not decide(replace(confused, **doubt), Supervision()).passes_harmless
    assert not decide(None, Supervision()).passes_harmless


def test_labels_to_go_follow_the_trend():
    # 0.19 to gain at 0.1 a doubling: 100 * 2^1.9 = 373 lessons in all.
    assert decide(replace(FLAT, trend=0.1), Supervision(0.88)).labels_to_go == 300


def test_a_bound_that_wobbles_at_the_target_does_not_flap():
    previous, decisions = "delegate", []
    for low in (0.799, 0.805, 0.799, 0.805, 0.85, 0.805, 0.799):
        estimate = replace(FLAT, low=low, shares=())
        previous = decide(estimate, Supervision(0.8), previous).decision
        decisions.append(previous == "autonomous")
    assert decisions == [False, False, False, False, True, True, False]


@pytest.mark.slow
@given(
    st.floats(0, 1),
    st.floats(0, 1),
    st.floats(0, 1),
    st.sampled_from(["autonomous", "learn", "share", "delegate"]),
)
def test_never_autonomous_below_the_target(low, target, trend, previous):
    decision = decide(replace(FLAT, low=low, trend=trend), Supervision(target), previous)
    assert decision.decision != "autonomous" or low >= target


@pytest.mark.parametrize(
    ("low", "words"),
    [
        (0.7996, "0.7996 is below the target 0.8000"),
        (0.803, "0.80 must reach 0.81, a margin above the target 0.80"),
        (0.808, "0.808 must reach 0.810"),
    ],
)
def test_the_numbers_in_a_reason_bear_it_out(low, words):
    assert words in decide(replace(FLAT, low=low), Supervision(0.8)).reason
