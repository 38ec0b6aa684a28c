from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from lvq_perception.competence import chance
from lvq_perception.competence.calibration import (
    Calibration,
    accuracy,
    calibrate,
    missing_for_calibration,
)
from lvq_perception.competence.drift import change, strangeness
from lvq_perception.competence.estimate import Tracks, assess, estimate
from lvq_perception.competence.holdout import Approach, folds, hold_out, predict_each
from lvq_perception.competence.novelty import novelty_threshold
from lvq_perception.competence.policy import decide
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.learners import Learners
from lvq_perception.settings import Recipe, Supervision
from support.things import Things, accuracy_of

fit = Learners(Recipe(), 12).fit


def seen(learner, approaches):
    return predict_each(learner, [a.frames for a in approaches])


@pytest.fixture
def robot():
    world = Things(classes=12, look=0.8)
    lessons = world.approaches(10)
    return world, fit(lessons), calibrate(fit, lessons)[0]


@pytest.mark.slow
def test_interval_holds_the_truth_in_easy_and_hard_worlds():
    held, errors = [], []
    for seed, look in enumerate(np.linspace(0.4, 1.6, 12)):
        world = Things(classes=10, look=look, seed=seed)
        lessons = world.approaches(8)
        learner = fit(lessons)
        found = estimate(calibrate(fit, lessons)[0], seen(learner, world.approaches(6)))
        truth = accuracy_of(learner, world.approaches(25))
        held.append(found.low <= truth <= found.high)
        errors.append(abs(found.accuracy - truth))
    assert np.mean(held) >= 0.8
    assert np.mean(errors) < 0.07


def test_strange_approaches_are_no_drift_if_a_person_confirms_their_names(robot):
    world, learner, calibration = robot
    answers = seen(learner, world.approaches(4))
    answers[-6:] = [replace(each, novelty=20 * each.novelty) for each in answers[-6:]]
    vouched = np.arange(len(answers)) >= len(answers) - 6
    assert estimate(calibration, answers, in_order=True).state == "drifted"
    ones = np.ones(len(answers))
    tracks = Tracks(answers, ones, ones > 0, vouched, ones * np.nan)
    assert assess(calibration, tracks, in_order=True).estimate.state == "ok"


def test_few_lessons_of_each_class_lift_the_estimate_but_not_its_lower_bound():
    world = Things(classes=12, look=0.7)
    few, many = world.approaches(2), world.approaches(10)
    calibration = calibrate(fit, few)[0]
    assert calibration.handicap > 3 * calibrate(fit, many)[0].handicap
    answers = seen(fit(few), world.approaches(4))
    found, plain = (estimate(c, answers) for c in (calibration, replace(calibration, handicap=0)))
    assert found.accuracy > plain.accuracy and found.low == plain.low


def test_random_labels_get_an_estimate_near_chance():
    world = Things(classes=4, look=30)
    lessons = world.approaches(25)
    assert accuracy_of(fit(lessons), lessons) > 0.7, "the journal alone would look good"
    found = estimate(calibrate(fit, lessons)[0], seen(fit(lessons), world.approaches(15)))
    assert found.low < 0.25 < found.high < 0.5


@pytest.mark.slow
def test_labelling_only_what_looks_new_does_not_flatter():
    errors = []
    for seed in range(4):
        world = Things(classes=10, look=1.0, seed=seed)
        lessons = world.approaches(1)
        for _ in range(20):
            offered = world.approaches(3)
            novelty = [answer.novelty.mean() for answer in seen(fit(lessons), offered)]
            lessons += [offered[i] for i in np.argsort(novelty)[-4:]]
        test = world.approaches(20)
        found = estimate(calibrate(fit, lessons)[0], seen(fit(lessons), test))
        errors.append(found.accuracy - accuracy_of(fit(lessons), test))
    assert np.mean(errors) < 0.05


def test_a_held_out_approach_never_reaches_its_learner():
    lessons, given = Things().approaches(3), []
    parts = folds(lessons, 5)
    assert sorted(np.concatenate(parts)) == list(range(len(lessons)))
    hold_out(lambda rest: given.extend(rest) or fit(rest), lessons, parts[0])
    assert {id(a) for a in lessons} - {id(a) for a in given} == {id(lessons[i]) for i in parts[0]}


def test_staring_at_one_object_does_not_make_it_sure(robot):
    world, learner, calibration = robot
    stare = estimate(calibration, predict_each(learner, [world.frames(0, 2000)]))
    tour = estimate(calibration, seen(learner, world.approaches(5)))
    assert stare.approaches == 1
    assert stare.low < 0.4 < tour.low


@pytest.mark.slow
def test_strange_frames_are_a_drift_and_usual_ones_are_not(robot):
    world, learner, calibration = robot
    usual = seen(learner, world.approaches(5))
    strange = predict_each(learner, [3 * world.frames(n) for n in range(5)])
    assert estimate(calibration, usual, in_order=True).state == "ok"
    assert estimate(calibration, usual + strange[:1], in_order=True).state == "ok"
    assert estimate(calibration, usual + strange, in_order=True).state == "drifted"


def test_a_few_strangers_lower_the_bound_before_they_are_a_drift():
    usual = np.random.default_rng(0).permutation(norm.ppf(np.linspace(0.03, 0.97, 24)))
    mixed = np.where(np.arange(24) % 4, usual, 2.5)
    calm, uneasy = (change(strangeness(each, 2), in_order=True) for each in (usual, mixed))
    assert calm.share < 0.02 and 0.15 < uneasy.share < 0.5 and not uneasy.drifted


def test_with_strangers_far_off_a_few_views_halfway_are_no_change_but_all_of_them_are():
    usual = np.random.default_rng(0).normal(size=30)
    few, strangers = (np.where(np.arange(30) % 5, usual, each) for each in (3.2, 6))
    changes = [
        change(strangeness(each, 6), in_order=True) for each in (few, strangers, usual * 0 + 3.2)
    ]
    assert changes[0].share == 0 and changes[1].share > 0.05 and changes[2].drifted


def test_drift_alarms_are_rare_without_drift():
    samples = np.random.default_rng(0).normal(size=(500, 60))
    assert np.mean([change(strangeness(each, 2), in_order=True).drifted for each in samples]) < 0.01


def test_parts_of_one_approach_are_held_out_together():
    world, errors = Things(classes=10, look=1.2, noise=0.1), []
    whole = world.approaches(3)
    halves = [Approach(part, a.label) for a in whole for part in np.split(a.frames, 2)]
    for lessons in (whole, halves):
        held = calibrate(fit, lessons)[1]
        errors.append(1 - accuracy(list(held.values()), lessons))
    assert errors[0] > 0.3 and errors[1] > 0.6 * errors[0]


@pytest.mark.slow
def test_an_easy_common_class_does_not_hide_the_weak_ones():
    world = Things(classes=8, look=1.3)
    world.centres[0] += 20
    lessons = world.approaches(5) + world.approaches(30, [0])
    learner, (calibration, _) = fit(lessons), calibrate(fit, lessons, names=list("gabcdefh"))
    found = estimate(calibration, seen(learner, world.approaches(50, [0]) + world.approaches(1)))
    on_objects = accuracy_of(learner, world.approaches(40, range(1, 8)))
    assert found.rare_low < on_objects < 0.75 < found.low
    decision = decide(found, Supervision(0.75))
    assert decision.decision != "autonomous"
    assert f"weakest: {found.weakest[0][0]} " in decision.reason and " g " not in decision.reason


def test_twins_are_named_as_confused_and_the_others_as_sound():
    world = Things(classes=4, look=0.2)
    world.centres[1] = world.centres[0]
    table = calibrate(fit, world.approaches(12), names=list("abcd"))[0].classes
    assert table.confusions() == {"a": ("b",), "b": ("a",)}
    accuracies = table.accuracies()
    assert max(accuracies["a"], accuracies["b"]) < 0.8 < 0.95 < accuracies["c"]


@pytest.mark.slow
def test_spot_checks_correct_a_biased_estimate_and_narrow_a_sound_one(robot):
    world, learner, calibration = robot
    answers = seen(learner, world.approaches(5))
    plain = estimate(calibration, answers)
    sound, biased = (
        estimate(replace(calibration, spot_errors=np.tile([0.1, -0.1], 25) - bias), answers)
        for bias in (0, 0.25)
    )
    assert sound.accuracy == pytest.approx(plain.accuracy)
    assert sound.high - sound.low < plain.high - plain.low
    assert biased.accuracy == pytest.approx(plain.accuracy - 0.25, abs=0.02)


@pytest.mark.slow
def test_a_long_journal_is_judged_by_a_sample_that_holds_its_spot_checks():
    world, learnt = Things(look=0.8), []
    lessons = world.approaches(500)
    lessons[-7:] = [replace(each, spot_check=True) for each in lessons[-7:]]
    learner = fit(lessons)
    calibration, held = calibrate(lambda given: learnt.append(len(given)) or fit(given), lessons)
    assert len(held) < 1500 and sum(learnt) < 6 * len(lessons) and len(calibration.spot_errors) == 7
    test = world.approaches(100)
    found = estimate(calibration, seen(learner, test))
    assert found.accuracy == pytest.approx(accuracy_of(learner, test), abs=0.04)


@pytest.mark.slow
def test_sharing_bounds_the_errors_that_the_robot_keeps(robot):
    world, learner, calibration = robot
    test = world.approaches(40)
    answers = seen(learner, test)
    wrong = np.concatenate([a.labels != t.label for a, t in zip(answers, test, strict=True)])
    certainty = np.concatenate([a.certainty for a in answers])
    shares = estimate(calibration, answers[:60]).shares
    assert len(shares) > 10
    for share in shares:  # A 90 % bound, so it may be passed by a little.
        assert (wrong & (certainty >= share.certainty)).mean() <= share.robot_errors + 0.01


@pytest.mark.slow
def test_trend_is_larger_early_than_late():
    world = Things(classes=10, look=0.9)
    early, late = (calibrate(fit, world.approaches(each))[0].gain for each in (3, 30))
    assert early > 0.03 > late


@pytest.mark.slow
@pytest.mark.parametrize("published", [False, True])
def test_a_stored_calibration_gives_the_same_estimate(published):
    world = Things(look=0.8)
    lessons, test = world.approaches(10), world.approaches(10)
    calibration, _ = calibrate(fit, lessons, published=published)
    answers = seen(fit(lessons), test)
    found = estimate(calibration, answers)
    assert estimate(Calibration.from_state(calibration.state()), answers) == found
    assert found.low <= accuracy_of(fit(lessons), test) <= found.high


def test_logistic_fit_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    signs = rng.normal(size=(4000, 2)) * [1, 5] + 3
    truth = rng.random(4000) < 1 / (1 + np.exp(-signs @ [1, -0.3]))
    peer = LogisticRegression(C=1e6, tol=1e-8).fit(signs, truth)
    answers = [
        Predictions(np.zeros(1, int), certainty, np.exp(log_novelty), np.zeros(1, bool))
        for certainty, log_novelty in signs[:, :, None]
    ]
    ours = chance.ChanceModel.fit(answers, list(truth[:, None])).alone
    np.testing.assert_allclose(ours, [*peer.coef_[0], *peer.intercept_], atol=0.01)


def test_ties_never_raise_a_thresholded_estimate():
    values, weights = np.array([1.0, 2, 2, 2]), np.ones(4)
    assert chance.passing_threshold(values, weights, 0.5) == 1
    assert chance.passing_threshold(values, weights, 1.0) == 2
    assert chance.passing_threshold(values, weights, 0.1) == -np.inf


@pytest.mark.parametrize(
    ("approaches", "lacks"),
    [
        ({}, "3 approaches of two objects"),
        ({"rake": 40}, "3 approaches of a second object"),
        ({"rake": 1, "hose": 3}, "2 more approaches of rake, 6 more approaches of any object"),
        ({"rake": 4, "hose": 6, "gnome": 2}, ""),
        ({"rake": 6, "hose": 6, "gnome": 1}, ""),
        ({"rake": 3, "hose": 8}, "1 more approach of any object"),
        ({str(n): 3 for n in range(10)}, ""),
        ({"rake": 12, "hose": 12, "gnome": 1}, ""),
    ],
)
def test_it_says_what_it_lacks(approaches, lacks):
    assert missing_for_calibration(approaches) == lacks


@pytest.mark.parametrize("each", [1, 3, 10])
def test_novelty_threshold_needs_no_tuning(each):
    world = Things(classes=12, look=0.25, noise=0.1)
    lessons = world.approaches(each, range(8))
    learner, threshold = fit(lessons), novelty_threshold(fit, lessons)

    def called_novel(classes):
        return np.mean(
            [a.novelty > threshold for a in seen(learner, world.approaches(10, classes))]
        )

    assert called_novel(range(8)) < 0.2
    assert called_novel(range(8, 12)) > 0.7


def test_a_robot_that_is_never_wrong_is_not_doubted_for_views_a_little_unlike_its_lessons():
    world = Things(classes=6, look=0.1, noise=0.05)
    lessons = world.approaches(4)
    learner, (calibration, _) = fit(lessons), calibrate(fit, lessons)
    elsewhere = [Approach(a.frames + 0.15, a.label) for a in world.approaches(10)]
    assert accuracy_of(learner, elsewhere) == 1
    assert estimate(calibration, seen(learner, elsewhere)).accuracy > 0.95
