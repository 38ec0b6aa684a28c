import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvq_perception import ApproachLVQ, ApproachOOL
from lvq_perception.learning import approach_lvq, class_distances, metric
from lvq_perception.learning.prototypes import Prototypes
from lvq_perception.learning.scatter import RANK, Scatter
from lvq_perception.util.errors import LvqError
from support.things import Things, accuracy_of


def fitted(approaches, dimension=12, **more):
    return ApproachLVQ.fit(((a.frames, a.label) for a in approaches), dimension, **more)


def scatter_of(model):
    return Scatter.from_state(model.state(), "scatter_")


def test_running_scatter_is_the_scatter_about_the_class_means():
    approaches = Things().approaches(20)
    expected = np.zeros((12, 12))
    for label in range(6):
        frames = np.concatenate([a.frames for a in approaches if a.label == label])
        expected += np.cov(frames.T, bias=True) * len(frames)
    _, matrix = scatter_of(fitted(approaches)).restricted(np.zeros((1, 12)))
    np.testing.assert_allclose(matrix, expected, atol=1e-9)


def test_long_vectors_keep_their_main_directions_in_bounded_memory():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 40)) @ rng.normal(size=(40, 600))
    scatter = Scatter.empty(600)
    for part in np.array_split(rows, 30):
        scatter = scatter.plus(part)
    basis, matrix = scatter.restricted(rows[:1])
    assert len(scatter.folded) + len(scatter.recent) < 2 * RANK
    np.testing.assert_allclose(basis @ matrix @ basis.T, rows.T @ rows, atol=1e-5)


def test_metric_is_the_shrunk_mahalanobis_distance_when_the_means_span_the_space():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(50, 4)) * [1, 2, 3, 4]
    omega, floor, _ = metric.relevance_factor(Scatter.empty(4).plus(rows), rng.normal(size=(9, 4)))
    scatter, share = rows.T @ rows, metric.SHRINKAGE
    shrunk = (1 - share) * scatter + share * np.trace(scatter) / 4 * np.eye(4)
    np.testing.assert_allclose(omega @ omega.T, floor * np.linalg.inv(shrunk), atol=1e-12)


def test_metric_damps_directions_in_which_no_classes_differ():
    omega, *_ = metric.relevance_factor(Scatter.empty(2), np.array([[0.0, 5], [1, 5]]))
    np.testing.assert_allclose(omega @ omega.T, np.diag([1, metric.OFF_SPAN]), atol=1e-12)


def test_class_distance_matches_its_definition():
    rng = np.random.default_rng(0)
    means, weights, frame = rng.normal(size=(3, 5)), np.array([1.0, 2, 5]), rng.normal(size=5)
    distances = class_distances.ClassDistances(
        np.eye(5), np.zeros(5), 0.7, [Prototypes(means[:1], weights[:1])]
    )
    distances.update(0, Prototypes(means, weights))
    centre = np.average(means, axis=0, weights=weights)
    pulled = means + class_distances.PULL * (centre - means)
    own = np.cov(means.T, aweights=weights, bias=True) / (0.7 * class_distances.STIFFNESS)
    to_class = (frame - centre) @ np.linalg.solve(np.eye(5) + own, frame - centre)
    to_prototypes = ((frame - pulled) ** 2).sum(axis=1)
    found, nearest = distances(frame[None])
    assert found[0, 0] == pytest.approx(np.sqrt(to_class * to_prototypes.min()))
    assert nearest[0, 0] == to_prototypes.argmin()


def test_a_class_of_many_prototypes_still_finds_its_nearest():
    rng = np.random.default_rng(0)
    means, weights = rng.normal(size=(150, 5)), rng.uniform(1, 9, 150)
    classes = [Prototypes(means, weights), Prototypes(means[:2], weights[:2])]
    distances = class_distances.ClassDistances(np.eye(5), np.zeros(5), 0.7, classes)
    pulled = means + class_distances.PULL * (classes[0].centre - means)
    found, nearest = distances(pulled)
    assert nearest[:, 0].tolist() == list(range(150))
    assert found[:, 0].max() < 0.01 < found[2:, 1].min()


def test_a_class_far_out_does_not_wreck_the_others():
    world = Things()
    model, test = fitted(world.approaches(5)), world.approaches(20)
    before = accuracy_of(model, test)
    model.learn(np.full((1, 12), 1e7), 6)
    assert accuracy_of(model, test) > before - 0.05 > 0.9


def test_capping_merges_the_closest_pair_by_weight():
    capped = Prototypes(np.array([[0.0], [10], [1]]), np.array([3.0, 1, 1])).capped(2)
    assert capped.means.tolist() == [[0.25], [10]]
    assert capped.weights.tolist() == [4, 1]


def test_memory_stops_growing_with_the_lessons():
    model = fitted(Things().approaches(300), max_prototypes=5)
    assert model.prototype_count == 6 * 5
    assert sum(array.nbytes for array in model.state().values()) < 70_000


@pytest.mark.parametrize("dimension", [12, 700])
def test_one_approach_is_enough_for_the_next_frame(dimension):
    world = Things(classes=9, dimension=dimension)
    system = ApproachOOL(fitted(world.approaches(10, range(4)), dimension), dimension)
    for label in range(4, 9):
        frames = world.frames(label, 7)
        system.learn(frames[:6], label)
        answer = system.predict(frames[6:])
        assert (answer.labels[0], answer.online[0]) == (label, True)


def test_one_wrong_label_in_ten_wrecks_neither_class():
    world = Things()
    lessons, test = world.approaches(9), world.approaches(40, [0, 1])
    model = fitted(lessons)
    clean = accuracy_of(model, test)
    model.learn(world.frames(1), 0)
    model.refresh()
    assert accuracy_of(model, test) > clean - 0.05 > 0.9


def test_drift_correction_keeps_the_offline_model_from_claiming_new_objects():
    world = Things(classes=16, look=0.8)
    offline, lessons = fitted(world.approaches(8, range(8))), world.approaches(8, range(8, 16))
    test, scores = world.approaches(20, range(8, 16)), []
    for correction in (False, True):
        system = ApproachOOL(offline, 12, drift_correction=correction)
        for lesson in lessons:
            system.learn(lesson.frames, lesson.label)
        scores.append(accuracy_of(system, test))
    assert 1 - scores[1] < 0.8 * (1 - scores[0])


def test_features_of_any_scale_give_the_same_answers():
    world = Things()
    lessons, frames = world.approaches(5), world.frames(0, 30)
    plain = fitted(lessons).predict(frames)
    for scale in (1e-6, 1e6):
        scaled = ApproachLVQ.fit(((a.frames * scale, a.label) for a in lessons), 12)
        np.testing.assert_allclose(scaled.predict(frames * scale).certainty, plain.certainty, 1e-5)


@pytest.mark.parametrize(
    "frames", [[[np.nan] * 12], [[0.0] * 12, [np.inf] * 12], [[0.0] * 11], np.zeros((0, 12))]
)
def test_bad_frames_are_refused_and_leave_no_trace(frames):
    model = fitted(Things().approaches(2))
    before = model.state()
    with pytest.raises(LvqError, match=r"NaN|shape"):
        model.learn(frames, 0)
    np.testing.assert_equal(model.state(), before)


@pytest.mark.parametrize("correction", [True, False])
def test_a_prepared_learner_answers_without_working_out_a_metric(monkeypatch, correction):
    world, worked_out = Things(), []

    def counted(*statistics):
        worked_out.append(1)
        return metric.relevance_factor(*statistics)

    monkeypatch.setattr(approach_lvq, "relevance_factor", counted)
    system = ApproachOOL(fitted(world.approaches(3, range(3))), 12, drift_correction=correction)
    for label in range(3, 6):
        system.learn(world.frames(label), label)
    assert not worked_out
    system.prepare()
    paid = len(worked_out)
    system.predict(world.frames(5))
    assert len(worked_out) == paid == (1 if correction else 2)


odd_values = st.sampled_from([0.0, 0.0, 1.0, -1.0, 1e-9, 1e9, 0.3])
odd_lessons = st.lists(
    st.tuples(
        st.lists(st.lists(odd_values, min_size=3, max_size=3), min_size=1, max_size=5),
        st.integers(0, 3),
    ),
    min_size=1,
    max_size=12,
)


@pytest.mark.slow
@given(odd_lessons, st.integers(0, 12), st.booleans())
def test_odd_lessons_keep_answers_sound_and_restorable(lessons, saved_after, correction):
    offline = fitted(Things(3, 3).approaches(2), 3)
    frozen = {name: array.copy() for name, array in offline.state().items()}
    probes = np.concatenate([np.eye(3), *(np.array(frames) for frames, _ in lessons)])

    def new():
        return ApproachOOL(offline, 3, drift_correction=correction, max_prototypes=3)

    straight, interrupted = new(), new()
    for step, (frames, label) in enumerate(lessons):
        if step == saved_after:
            state, interrupted = interrupted.state(), new()
            interrupted.restore(state)
        straight.learn(np.array(frames), label)
        interrupted.learn(np.array(frames), label)
        interrupted.predict(probes)
    ours, theirs = straight.predict(probes), interrupted.predict(probes)
    assert ((ours.certainty >= 0) & (ours.certainty <= 1)).all()
    assert np.isfinite(ours.novelty).all()
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    np.testing.assert_allclose(ours.certainty, theirs.certainty, atol=1e-9)
    omega, *_ = metric.relevance_factor(scatter_of(straight), probes)
    relevances = np.linalg.eigvalsh(omega @ omega.T)
    assert relevances.min() > 0
    assert relevances.max() < 1 + 1e-6
    for name, array in offline.state().items():
        np.testing.assert_array_equal(array, frozen[name])


@pytest.mark.parametrize(("frames", "kind_counts_more"), [(1, True), (4, False)])
def test_after_photographs_a_difference_in_kind_is_the_more_novel(frames, kind_counts_more):
    rng, lvq = np.random.default_rng(0), ApproachLVQ(1021, few_class_prior=True)
    centres, steps = rng.normal(size=(3, 1021)), np.zeros((2, 1021))
    for label in [0, 1, 2] * 3:
        lvq.learn(centres[label] + rng.normal(0, 0.01, (frames, 1021)), label)
    steps[0, :300] = steps[1, 300:600] = rng.normal(0, 0.2, 300)
    of_kind, of_look = lvq.predict(centres[0] + steps).novelty
    assert (of_kind > 1.5 * of_look) == kind_counts_more
