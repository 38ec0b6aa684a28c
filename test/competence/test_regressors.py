import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.regressors import REGRESSORS, Regressor, fit_regressor
from lvq_perception.util.errors import LvqError

every_kind = pytest.mark.parametrize("kind", REGRESSORS)


def runs(count, seed):
    """Classifiers that are right exactly as often as they are certain."""
    random = np.random.default_rng(seed)
    certainties = [random.beta(shape, 2, 300) for shape in random.uniform(0.5, 8, count)]
    return np.array([distogram(c) for c in certainties]), np.mean(certainties, axis=1)


@every_kind
def test_it_reads_the_accuracy_off_unseen_distograms_also_after_saving(kind, tmp_path):
    regressor, (distograms, truth) = fit_regressor(kind, *runs(200, 0)), runs(100, 1)
    assert np.abs(regressor.predict(distograms) - truth).mean() < 0.015
    np.savez(tmp_path / "saved.npz", **regressor.state())
    loaded = Regressor.from_state(dict(np.load(tmp_path / "saved.npz")))
    assert np.array_equal(loaded.predict(distograms), regressor.predict(distograms))


@every_kind
def test_estimates_stay_between_zero_and_one_far_from_the_training_data(kind):
    estimates = fit_regressor(kind, *runs(50, 0)).predict(np.vstack([np.eye(15), 9 * np.eye(15)]))
    assert ((estimates >= 0) & (estimates <= 1)).all()


@every_kind
@pytest.mark.parametrize("rows", [[0, 0], [0, 1, 2]])
def test_an_accuracy_that_never_changed_is_the_estimate(kind, rows):
    distograms = runs(3, 0)[0][rows]
    regressor = fit_regressor(kind, distograms, np.full(len(rows), 0.8))
    assert regressor.predict(distograms) == pytest.approx(0.8, abs=0.011)


def test_the_svr_predicts_as_scikit_learn_does():
    expected = SVR(gamma=1, epsilon=0.01).fit(*runs(80, 0)).predict(runs(20, 1)[0])
    assert fit_regressor("svr", *runs(80, 0)).predict(runs(20, 1)[0]) == pytest.approx(expected)


def test_the_seed_decides_the_network():
    first, again, other = (fit_regressor("network", *runs(20, 0), seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first.state(), again.state())
    assert not np.array_equal(first.layers[0][0], other.layers[0][0])


def test_ctrl_c_does_not_leave_a_half_fitted_network(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_regressor("network", *runs(20, 0))


@pytest.mark.parametrize(("kind", "count", "cure"), [("tree", 9, "ridge"), ("svr", 1, "more data")])
def test_what_cannot_be_fitted_is_refused(kind, count, cure):
    with pytest.raises(LvqError, match=cure):
        fit_regressor(kind, *runs(count, 0))
