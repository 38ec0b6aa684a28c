"""The regressors of DGE, from distogram to accuracy. Only fitting needs scikit-learn."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lvq_perception.learning.prediction import squared_distances
from lvq_perception.util.arrays import Floats, State
from lvq_perception.util.errors import LvqError

Layers = list[tuple[Floats, Floats]]
_HIDDEN = (50, 30)
_EPOCHS = 50
_WEIGHT_DECAY = 0.5


@dataclass(frozen=True, eq=False)
class Regressor:
    """Affine layers with ReLU between them. Ridge is one layer; SVR is one behind its kernel."""

    layers: Layers
    """Weights of shape (inputs, outputs), and offsets."""
    support: Floats
    """The support vectors of the kernel exp(−‖h − s‖²). No rows: no kernel."""

    def predict(self, distograms: Floats) -> Floats:
        """Accuracies in [0, 1] for distograms of shape (n, bins)."""
        values = np.atleast_2d(np.asarray(distograms, np.float64))
        if len(self.support):
            values = np.exp(-squared_distances(values, self.support))
        for weights, offsets in self.layers[:-1]:
            values = np.maximum(values @ weights + offsets, 0)
        weights, offsets = self.layers[-1]
        return np.clip((values @ weights + offsets)[:, 0], 0, 1)

    def state(self) -> State:
        """The regressor's arrays."""
        state = {"support": self.support}
        for n, (weights, offsets) in enumerate(self.layers):
            state |= {f"weights{n}": weights, f"offsets{n}": offsets}
        return state

    @classmethod
    def from_state(cls, state: State) -> "Regressor":
        """The regressor that gave this state."""
        depth = sum(name.startswith("weights") for name in state)
        layers = [(state[f"weights{n}"], state[f"offsets{n}"]) for n in range(depth)]
        return cls(layers, state["support"])


def _network(distograms: Floats, accuracies: Floats, seed: int) -> Regressor:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    # So few epochs are enough only for standardised values. The outer layers take the scaling in.
    centre, spread = distograms.mean(axis=0), max(_spread(distograms), 1e-3)
    mean, deviation = accuracies.mean(), max(accuracies.std(), 1e-6)
    network = MLPRegressor(
        hidden_layer_sizes=_HIDDEN,
        alpha=_WEIGHT_DECAY,
        batch_size=min(32, len(accuracies)),
        max_iter=_EPOCHS,
        n_iter_no_change=_EPOCHS,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The paper fixes the epochs.
        warnings.filterwarnings("ignore", "Training interrupted")
        network.fit((distograms - centre) / spread, (accuracies - mean) / deviation)
    if network.n_iter_ < _EPOCHS:
        raise KeyboardInterrupt  # scikit-learn swallows Ctrl-C and returns a half-fitted network.
    (first, into), *between, (last, out) = zip(network.coefs_, network.intercepts_, strict=True)
    layers = [(first / spread, into - centre @ first / spread), *between]
    return Regressor([*layers, (last * deviation, out * deviation + mean)], distograms[:0])


def _ridge(distograms: Floats, accuracies: Floats, seed: int) -> Regressor:
    from sklearn.linear_model import RidgeCV

    ridge = RidgeCV(np.geomspace(1e-3, 10, 9)).fit(distograms, accuracies)
    return Regressor([(ridge.coef_[:, None], np.array([ridge.intercept_]))], distograms[:0])


def _svr(distograms: Floats, accuracies: Floats, seed: int) -> Regressor:
    from sklearn.svm import SVR

    svr = SVR(gamma=1.0, epsilon=0.01).fit(distograms, accuracies)
    if not len(svr.support_):  # All accuracies lie within ε of one value.
        return Regressor([(np.zeros((distograms.shape[1], 1)), svr.intercept_)], distograms[:0])
    return Regressor([(svr.dual_coef_.T, svr.intercept_)], svr.support_vectors_)


def _spread(distograms: Floats) -> float:
    return float(np.sqrt(distograms.var(axis=0).sum()))


REGRESSORS: dict[str, Callable[[Floats, Floats, int], Regressor]] = {
    "network": _network,
    "ridge": _ridge,
    "svr": _svr,
}


def fit_regressor(kind: str, distograms: Floats, accuracies: Floats, seed: int = 0) -> Regressor:
    """Fit one of `REGRESSORS` to distograms of shape (n, bins) and the accuracy behind each."""
    if kind not in REGRESSORS:
        raise LvqError(f"there is no regressor {kind!r}; choose one of {', '.join(REGRESSORS)}")
    distograms, accuracies = np.asarray(distograms, float), np.asarray(accuracies, float)
    if len(accuracies) < 2:
        raise LvqError("a regressor needs at least two distograms; calibrate on more data")
    return REGRESSORS[kind](distograms, accuracies, seed)
