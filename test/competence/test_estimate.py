import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from lvq_perception.competence import chance
from lvq_perception.competence.calibration import Calibration, calibrate, lacking
from lvq_perception.competence.drift import has_drifted, suspected_loss
from lvq_perception.competence.estimate import estimate
from lvq_perception.competence.holdout import folds, hold_out, predict_each
from lvq_perception.competence.novelty import novelty_threshold
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.learners import Learners
from lvq_perception.settings import Recipe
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
    for seed, look in enumerate(np.linspace(0.4, 1.6, 20)):
        world = Things(classes=10, look=look, seed=seed)
        lessons = world.approaches(8)
        learner = fit(lessons)
        found = estimate(calibrate(fit, lessons)[0], seen(learner, world.approaches(6)))
        truth = accuracy_of(learner, world.approaches(40))
        held.append(found.low <= truth <= found.high)
        errors.append(abs(found.accuracy - truth))
    assert np.mean(held) >= 0.8
    assert np.mean(errors) < 0.07


def test_random_labels_get_an_estimate_near_chance():
    world = Things(classes=4, look=30)
    lessons = world.approaches(25)
    assert accuracy_of(fit(lessons), lessons) > 0.7, "the journal alone would look good"
    found = estimate(calibrate(fit, lessons)[0], seen(fit(lessons), world.approaches(15)))
    assert found.low < 0.25 < found.high < 0.5


@pytest.mark.slow
def test_labelling_only_what_looks_new_does_not_flatter():
    errors = []
    for seed in range(8):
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


def test_strange_frames_are_a_drift_and_usual_ones_are_not(robot):
    world, learner, calibration = robot
    usual = seen(learner, world.approaches(5))
    strange = predict_each(learner, [3 * world.frames(n) for n in range(5)])
    assert estimate(calibration, usual, in_order=True).state == "ok"
    assert estimate(calibration, usual + strange[:1], in_order=True).state == "ok"
    assert estimate(calibration, usual + strange, in_order=True).state == "drifted"


def test_a_few_strangers_lower_the_bound_before_they_are_a_drift():
    reference = np.sort(np.random.default_rng(0).normal(size=50))
    usual = np.quantile(reference, np.linspace(0.05, 0.95, 20))
    mixed = np.where(np.arange(20) % 4, usual, reference[-1] + 0.1)
    assert not has_drifted(mixed, reference, in_order=True)
    assert suspected_loss(usual, reference, 20) == 0
    assert 0.2 < suspected_loss(mixed, reference, 20) < 0.5
    assert suspected_loss(mixed[:1], reference, 20) < 0.11


def test_drift_alarms_are_rare_without_drift():
    rng = np.random.default_rng(0)
    alarms = [
        has_drifted(rng.normal(size=60), np.sort(rng.normal(size=100)), in_order=True)
        for _ in range(500)
    ]
    assert np.mean(alarms) < 0.02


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
    early, late = (calibrate(fit, world.approaches(each))[0].gain for each in (3, 60))
    assert early > 0.03 > late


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
        ({"rake": 1, "hose": 3}, "2 more approaches of rake"),
        ({"rake": 3, "hose": 8}, "1 more approach of any object"),
        ({str(n): 3 for n in range(10)}, ""),
        ({"rake": 12, "hose": 12, "gnome": 1}, ""),
    ],
)
def test_it_says_what_it_lacks(approaches, lacks):
    assert lacking(approaches) == lacks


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
