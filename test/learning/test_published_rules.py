"""Cases worked on paper. The step sizes are zero, so that prototypes stay where they are put."""

import numpy as np
import pytest

from lvq_perception.learning.paper.codebook import Steps
from lvq_perception.learning.paper.drift import DriftRules
from lvq_perception.learning.paper.gmlvq import GMLVQ
from lvq_perception.learning.paper.incremental_glvq import IncrementalGLVQ
from lvq_perception.learning.paper.iolvq import IOLVQ, OnlineRules
from lvq_perception.learning.paper.ool import OOL

STILL = Steps(0, 0)
OFFLINE = GMLVQ([[0], [10]], [0, 1], [[1]])


def teach(model, *lessons):
    for place, label in lessons:
        model.learn(np.array(place, float).reshape(1, -1), label)
    return model


def prototypes(model):
    state = model.state()
    return sorted(zip(state["prototypes"][:, 0], state["labels"], strict=True))


def test_a_full_error_set_inserts_the_worst_error_of_each_class():
    model = teach(IOLVQ(1, OnlineRules(STILL, 3)), (0, 0), (10, 1), (6, 0), (1, 0), (9, 0))
    assert prototypes(model) == [(0, 0), (10, 1)]
    teach(model, (4, 1))
    assert prototypes(model) == [(0, 0), (4, 1), (9, 0), (10, 1)]
    teach(model, (3, 0), (3, 0))  # The set was cleared, so two errors do not fill it.
    assert model.prototype_count == 4


def test_the_winner_sums_the_signed_similarity():
    model = teach(IOLVQ(1, OnlineRules(STILL)), (0, 0), (10, 1), (2, 0), (4, 1))
    assert model.state()["merit"] == pytest.approx([(64 - 4) / 68 + (16 - 36) / 52, 0])


def test_a_prototype_that_does_harm_is_deleted_when_its_time_comes():
    model = IOLVQ(1, OnlineRules(STILL, errors_per_insertion=2, frames_per_deletion=7))
    teach(model, (0, 0), (10, 1), (6, 0), (7, 0), (8, 1), (10, 1))
    assert prototypes(model) == [(0, 0), (7, 0), (10, 1)]  # η is 0, -0.6 and -0.07.
    teach(model, (10, 1))
    assert prototypes(model) == [(0, 0), (10, 1)]


def test_the_last_prototype_of_a_class_is_never_deleted():
    model = IOLVQ(1, OnlineRules(STILL, frames_per_deletion=3))
    teach(model, (0, 0), (10, 1), (9, 0))
    assert model.state()["merit"][1] < 0
    assert prototypes(model) == [(0, 0), (10, 1)]


@pytest.mark.parametrize(
    ("place", "label", "learns"),
    [
        pytest.param(1, 0, False, id="offline is sure and right"),
        pytest.param(3.3, 0, False, id="offline is just reliable, at 0.61"),
        pytest.param(3.4, 0, True, id="3: both are unreliable, offline at 0.58"),
        pytest.param(1, 1, True, id="2: offline is sure and wrong"),
        pytest.param(-3, 0, True, id="1: online at 1 beats a right offline at 0.9"),
    ],
)
def test_the_three_training_conditions(place, label, learns):
    model = teach(OOL(OFFLINE, 1, rules=OnlineRules(STILL)), (-3, 5), (-4, 6))
    teach(model, (place, label))
    assert ((place, label) in prototypes(model)) == learns


def test_the_more_certain_model_answers_and_the_offline_one_wins_a_tie():
    model = teach(OOL(OFFLINE, 1, rules=OnlineRules(STILL)), (0, 5), (20, 6))
    answer = model.predict(np.array([[0.0], [9], [18]]))
    assert answer.labels.tolist() == [0, 1, 6]
    assert answer.online.tolist() == [False, False, True]
    assert answer.certainty == pytest.approx([1, 80 / 82, 320 / 328])
    assert answer.novelty == pytest.approx([0, 1, 4])


def test_the_first_new_class_is_measured_against_the_offline_prototypes():
    answer = teach(OOL(OFFLINE, 1), (20, 5)).predict(np.array([[18.0]]))
    assert answer.labels.tolist() == [5]
    assert answer.certainty == pytest.approx([(64 - 4) / (64 + 4)])


def test_the_counter_and_alpha():
    model = OOL(OFFLINE, 1, drift=DriftRules(STILL, alpha_step=0.1, dead_zone=1, bound=5))

    def after(label, times):  # The offline model is wholly sure of class 0 at this place.
        teach(model, *[(0, label)] * times)
        return model.state()["counter"][0], round(model.alpha, 9)

    assert after(1, 1) == (1, 0.1)  # Inside the dead zone.
    assert after(1, 3) == (4, 0.4)
    assert after(1, 3) == (5, 0.4)  # At the bound.
    assert after(0, 20) == (-5, 0.4)  # Right answers move only the counter.
    assert after(1, 2) == (-3, 0.2)
    assert after(1, 1) == (-2, 0.1)


@pytest.mark.parametrize(("rights", "alpha"), [(0, 0.9), (50, 0.1)])
def test_alpha_stays_within_its_bounds(rights, alpha):
    model = OOL(OFFLINE, 1, drift=DriftRules(STILL, alpha_step=0.3, dead_zone=0))
    assert teach(model, *[(0, 0)] * rights, *[(0, 1)] * 9).alpha == pytest.approx(alpha)


def test_a_frame_on_which_the_online_model_is_surer_is_not_counted():
    model = teach(OOL(OFFLINE, 1), (20, 5))
    assert model.state()["counter"] == [1]
    assert teach(model, (20, 5)).state()["counter"] == [1]


@pytest.mark.parametrize(("label", "own", "near"), [(1, (10, 0), 81), (5, (1, 9), 18)])
def test_the_correcting_metric_takes_a_gmlvq_step(label, own, near):
    """For a new class, w⁺ and d⁺ are the online model's, whose metric is half the identity."""
    offline = GMLVQ([[0, 0], [10, 0]], [0, 1], [[1, 0]])
    model = teach(OOL(offline, 2, drift=DriftRules(Steps(0, 0.5, scaled=False))), ((1, 9), 5))
    teach(model, ((1, 3), label))
    to_own, to_other = np.subtract((1, 3), own), np.array([1, 3])
    slope = 4 / (near + 1) ** 2 * (1 * to_own[0] * to_own - near * to_other[0] * to_other)
    expected = [1, 0] - 0.5 * slope
    assert model.state()["correction_omega"][0] == pytest.approx(expected / np.hypot(*expected))


def test_the_blended_metric_gives_the_certainty_and_the_offline_metric_the_label():
    model = OOL(GMLVQ([[0, 0], [4, 2]], [0, 1], [[1, 0]]), 2)
    upright = {
        "correction_omega": np.array([[0.0, 1]]),
        "correction_images": np.array([[0.0], [2]]),
    }
    model.restore(model.state() | upright | {"alpha": np.array([0.75])})
    answer = model.predict(np.array([[1.0, 0], [1, 9]]))
    near, rival = 0.25 * 1, 0.25 * 9 + 0.75 * 4
    assert answer.labels.tolist() == [0, 0]
    assert answer.certainty == pytest.approx([(rival - near) / (rival + near), 0])


def test_alpha_is_absent_where_nothing_is_corrected():
    assert OOL(None, 1).alpha is None
    assert OOL(OFFLINE, 1, drift_correction=False).alpha is None
    assert OOL(GMLVQ([[0]], [0], np.zeros((0, 1))), 1).alpha is None


def test_incremental_glvq_keeps_its_first_frames_and_then_moves_them():
    model = teach(IncrementalGLVQ(1, 2, Steps(0.5, 0)), (0, 0), (-9, 0), (10, 1), (4, 0))
    moved = np.array([[-9], [0.5 * 36 / 52 * 4], [10 + 0.5 * 16 / 52 * 6]])
    assert model.predict(moved).novelty == pytest.approx([0, 0, 0])
