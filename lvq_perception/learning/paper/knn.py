"""The nearest-neighbour classifier: kNN with k = 1, where every frame taught is a prototype."""

from typing import NamedTuple

import numpy as np

from lvq_perception.learning.paper.codebook import checked_frames, checked_labels, resized
from lvq_perception.learning.prediction import (
    NO_CLASS,
    Predictions,
    no_predictions,
    relative_similarity,
    squared_distances,
    winner_and_rival,
)
from lvq_perception.util.arrays import Floats, Ints

_BLOCK = 512
"""Stored frames that are compared at a time, to bound the memory."""


class Neighbours(NamedTuple):
    """For each of n frames: the nearest class, its distance, and that of the nearest other."""

    labels: Ints
    near: Floats
    rival: Floats
    compared: int
    """How many of the stored frames this rests on."""

    def predictions(self) -> Predictions:
        """The answers that follow."""
        if not self.compared:
            return no_predictions(len(self.labels))
        certainty = relative_similarity(self.near, self.rival)
        return Predictions(self.labels, certainty, self.near, np.ones(len(self.labels), bool))


class KNN:
    """Remembers every frame, and answers with the class of the nearest."""

    def __init__(self, dimension: int) -> None:
        self._frames = np.zeros((0, dimension))
        self._labels = np.zeros(0, np.int64)
        self._count = 0

    def learn(self, frames: Floats, label: int) -> None:
        """Remember frames of one object."""
        self.learn_stream(frames, np.full(len(frames), label))

    def learn_stream(self, frames: Floats, labels: Ints) -> None:
        """Remember frames, each with its own label."""
        frames = checked_frames(frames, self._frames.shape[1])
        labels = checked_labels(labels, len(frames))
        end = self._count + len(frames)
        if end > len(self._labels):
            self._frames = resized(self._frames, 2 * end)
            self._labels = resized(self._labels, 2 * end)
        self._frames[self._count : end], self._labels[self._count : end] = frames, labels
        self._count = end

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        return self.neighbours(frames).predictions()

    def neighbours(self, frames: Floats, earlier: Neighbours | None = None) -> Neighbours:
        """Given an `earlier` result for the same frames, only what was taught since is compared."""
        frames = checked_frames(frames, self._frames.shape[1])
        far = np.full(len(frames), np.inf)
        labels, near, rival, start = earlier or (np.full(len(frames), NO_CLASS), far, far, 0)
        for first in range(start, self._count, _BLOCK):
            block = slice(first, min(first + _BLOCK, self._count))
            distances = squared_distances(frames, self._frames[block])
            winner, new_near, new_rival = winner_and_rival(distances, self._labels[block])
            new_labels = self._labels[block][winner]
            loser = np.where(new_labels == labels, np.inf, np.maximum(near, new_near))
            rival = np.minimum(np.minimum(rival, new_rival), loser)
            labels = np.where(new_near < near, new_labels, labels)
            near = np.minimum(near, new_near)
        return Neighbours(labels, near, rival, self._count)
