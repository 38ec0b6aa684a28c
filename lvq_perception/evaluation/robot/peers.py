"""Simple incremental classifiers to stand beside ours."""

import numpy as np

from lvq_perception.learning.prediction import (
    Predictions,
    relative_similarity,
    squared_distances,
    winner_and_rival,
)
from lvq_perception.util.arrays import Floats


class StreamingLDA:
    """Running class means and one running covariance (Hayes and Kanan 2020), shrunk towards a
    multiple of the identity. With a shrinkage of one it is the nearest class mean."""

    def __init__(self, dimension: int, shrinkage: float = 0.1) -> None:
        self._shrinkage = shrinkage
        self._sums: dict[int, Floats] = {}
        self._counts: dict[int, int] = {}
        self._products = np.zeros((dimension, dimension) if shrinkage < 1 else 0)

    def learn(self, frames: Floats, label: int) -> None:
        """Learn frames of one object."""
        self._sums[label] = self._sums.get(label, 0) + frames.sum(axis=0)
        self._counts[label] = self._counts.get(label, 0) + len(frames)
        if self._shrinkage < 1:
            self._products += frames.T @ frames

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        labels, counts = np.array(list(self._counts)), np.array(list(self._counts.values()))
        means = np.array(list(self._sums.values())) / counts[:, None]
        if self._shrinkage < 1:
            scatter = self._products - (means.T * counts) @ means
            # With one frame a class, the scatter is nothing but rounding error.
            total = max(np.trace(scatter), 1e-9 * np.trace(self._products), 1e-30)
            floor = self._shrinkage * total / len(scatter)
            shrunk = (1 - self._shrinkage) * scatter + floor * np.eye(len(scatter))
            whitening = np.linalg.inv(np.linalg.cholesky(shrunk)).T
            frames, means = frames @ whitening, means @ whitening
        winner, near, rival = winner_and_rival(squared_distances(frames, means), labels)
        online = np.ones(len(frames), dtype=bool)
        return Predictions(labels[winner], relative_similarity(near, rival), near, online)
