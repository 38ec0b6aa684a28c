import numpy as np
import pytest
from sklearn.datasets import load_wine

from lvq_perception.learning.paper.gmlvq import GMLVQ, fit_gmlvq
from lvq_perception.util.errors import LvqError


def slanted(count, seed):
    """Only x − y tells the classes apart, and most of the variance lies along x + y."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    along, across = random.normal(0, 10, count), labels + random.normal(0, 0.15, count)
    return np.column_stack([along + 2 * across, along]), 5 * labels


def accuracy(model, frames, labels):
    return (model.predict(frames).labels == labels).mean()


def test_an_answer_worked_on_paper():
    model = GMLVQ([[0, 0], [4, 9], [-1, 0]], [3, 8, 3], [[1, 0]])
    answer = model.predict(np.array([[1.0, 2.0]]))
    assert answer.labels.tolist() == [3]
    assert answer.certainty == pytest.approx([(9 - 1) / (9 + 1)])
    assert answer.novelty == pytest.approx([1 + 4])
    assert not answer.online.any()


def test_the_metric_finds_the_direction_that_tells_classes_apart():
    model = fit_gmlvq(*slanted(400, 0), prototypes_per_class=1)
    direction = np.linalg.eigh(model.omega.T @ model.omega)[1][:, -1]
    assert abs(direction @ [1, -1]) / np.sqrt(2) > 0.999
    assert accuracy(model, *slanted(400, 1)) > 0.98
    assert np.trace(model.omega.T @ model.omega) == pytest.approx(1)


def test_glvq_has_no_metric_and_still_moves_its_prototypes():
    start = fit_gmlvq(*slanted(400, 0), rank=0, epochs=0)
    model = fit_gmlvq(*slanted(400, 0), rank=0)
    assert model.omega.shape == (0, 2)
    assert accuracy(model, *slanted(400, 1)) > accuracy(start, *slanted(400, 1)) + 0.05


@pytest.mark.parametrize("unit", [2.0**-30, 2.0**30])
def test_the_features_unit_changes_nothing(unit):
    frames, labels = slanted(200, 0)
    expected = fit_gmlvq(frames, labels).predict(frames).certainty
    scaled = fit_gmlvq(unit * frames, labels).predict(unit * frames).certainty
    np.testing.assert_allclose(scaled, expected, atol=1e-9)


def test_features_of_very_different_spread_need_no_preparation():
    frames, labels = load_wine(return_X_y=True)
    assert accuracy(fit_gmlvq(frames[::2], labels[::2]), frames[1::2], labels[1::2]) > 0.9


def test_4096_dimensions_get_a_metric_of_limited_rank():
    random = np.random.default_rng(0)
    labels = np.arange(300) // 2 % 5
    frames = 0.3 * random.normal(size=(5, 4096))[labels] + random.normal(size=(300, 4096))
    model = fit_gmlvq(frames[::2], labels[::2])
    assert model.omega.shape == (64, 4096)
    assert accuracy(model, frames[1::2], labels[1::2]) > 0.95


def test_the_seed_decides_the_model():
    first, again, other = (fit_gmlvq(*slanted(100, 0), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.prototypes, again.prototypes)
    assert not np.array_equal(first.prototypes, other.prototypes)


@pytest.mark.parametrize("dimension", [1, 3, 100])
@pytest.mark.parametrize("labels", [[4], [4, 4, 4], [4, 2, 2]])
@pytest.mark.parametrize("spread", [0, 1])
def test_single_frames_single_classes_and_constant_frames_fit(dimension, labels, spread):
    frames = 7 + spread * np.random.default_rng(0).normal(size=(len(labels), dimension))
    answer = fit_gmlvq(frames, labels).predict(frames)
    if spread and len(set(labels)) > 1:
        assert answer.labels.tolist() == labels
    else:
        assert set(answer.labels) <= set(labels)
        assert not answer.certainty.any()


def test_a_saved_model_answers_alike_and_cannot_be_changed(tmp_path):
    frames, labels = slanted(100, 0)
    model = fit_gmlvq(frames, labels)
    np.savez(tmp_path / "model.npz", **model.state())
    loaded = GMLVQ.from_state(dict(np.load(tmp_path / "model.npz")))
    assert np.array_equal(loaded.predict(frames).certainty, model.predict(frames).certainty)
    for array in loaded.prototypes, loaded.labels, loaded.omega:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    ("frames", "labels", "message"),
    [
        (np.zeros((0, 2)), [], "nothing to train on"),
        (np.zeros((2, 2)), [0], "labels do not fit"),
        (np.full((2, 2), np.nan), [0, 1], "NaN"),
    ],
)
def test_unusable_training_data_is_refused(frames, labels, message):
    with pytest.raises(LvqError, match=message):
        fit_gmlvq(frames, labels)
