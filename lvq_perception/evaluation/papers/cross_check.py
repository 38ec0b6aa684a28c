"""Batch GMLVQ beside sklvq, an independent implementation by Rick van Veen."""

import time
from typing import Any

import numpy as np

from lvq_perception.evaluation.papers.public_data import load
from lvq_perception.learning.paper.codebook import Steps
from lvq_perception.learning.paper.gmlvq import fit_gmlvq
from lvq_perception.util.arrays import Floats, Ints
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent

PLANS = {"iris": (10, 30), "letter": (1, 10)}
"""For each data set, the number of random splits and of epochs."""
_STEPS = Steps(0.1, 0.01, scaled=False, steepness=1.0)


def sklvq_model(epochs: int, seed: int = 0) -> Any:
    """sklvq's GMLVQ: one prototype a class, the logistic cost, one step for each frame."""
    try:
        from sklvq import GMLVQ
    except ImportError:
        raise LvqError("the cross-check needs sklvq; run `pip install sklvq`") from None

    class Peer(GMLVQ):
        """Skips the input checks of sklvq 0.1.2, which scikit-learn no longer offers."""

        def _validate_data(self, frames: Floats, labels: Ints, **_: Any) -> tuple[Floats, Ints]:
            self.n_features_in_ = frames.shape[1]
            return frames, labels

        def predict(self, frames: Floats) -> Ints:
            return self.classes_[self._multiclass_decision_function(frames).argmax(axis=1)]

    solver = {"max_runs": epochs, "step_size": np.array([_STEPS.prototypes, _STEPS.metric])}
    return Peer(solver_params=solver, random_state=seed)


def cross_check(name: str, splits: int, epochs: int, progress: Progress = silent) -> dict[str, Any]:
    """Accuracy on a held-out fifth of the standardised data, and processor seconds for one fit."""
    frames, labels = load(name)
    frames = (frames - frames.mean(axis=0)) / frames.std(axis=0)
    fit_gmlvq(frames[:2], labels[:2])  # Compiling is not part of the time.
    results = []
    for seed in progress(range(splits), name, splits):
        test = np.random.default_rng(seed).permutation(len(labels)) % 5 == 0
        taught, peer = (frames[~test], labels[~test]), sklvq_model(epochs, seed)
        start = time.process_time()
        steps = _STEPS.times(1 / 4)  # The logistic function's slope at zero.
        ours = fit_gmlvq(*taught, prototypes_per_class=1, epochs=epochs, steps=steps, seed=seed)
        between = time.process_time()
        peer.fit(*taught)
        seconds = between - start, time.process_time() - between
        answers = ours.predict(frames[test]).labels, peer.predict(frames[test])
        results.append([*((answer == labels[test]).mean() for answer in answers), *seconds])
    names = "accuracy", "peer_accuracy", "seconds", "peer_seconds"
    figures = dict(zip(names, np.mean(results, axis=0).tolist(), strict=True))
    return {"data": name, "epochs": epochs, **figures}
