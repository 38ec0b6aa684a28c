"""The prototypes of one class: a few for each approach, merged when there are too many."""

from dataclasses import dataclass

import numpy as np

from lvq_perception.arrays import Floats
from lvq_perception.learning.prediction import squared_distances


@dataclass(frozen=True)
class Prototypes:
    """Means of runs of frames, of shape (k, d), and the number of frames that each stands for."""

    means: Floats
    weights: Floats

    @classmethod
    def of_approach(cls, frames: Floats, weight: float) -> "Prototypes":
        """One prototype for each stretch of an approach: two for ten frames, three for forty."""
        stretches = np.array_split(frames, round(len(frames) ** (1 / 3)))
        shares = np.array([len(stretch) for stretch in stretches]) / len(frames)
        return cls(np.array([stretch.mean(axis=0) for stretch in stretches]), weight * shares)

    @property
    def centre(self) -> Floats:
        """The mean of all frames of the class."""
        return np.asarray(self.weights @ self.means / self.weights.sum())

    def joined(self, other: "Prototypes | None") -> "Prototypes":
        """These, followed by the others."""
        if other is None:
            return self
        means = np.concatenate([self.means, other.means])
        return Prototypes(means, np.concatenate([self.weights, other.weights]))

    def capped(self, most: int) -> "Prototypes":
        """At most so many, by merging the pairs that lose least (Ward's criterion)."""
        means, weights = self.means, self.weights
        while len(means) > most:
            offsets = means - means[0]
            loss = squared_distances(offsets, offsets) / (1 / weights + 1 / weights[:, None])
            np.fill_diagonal(loss, np.inf)
            keep, drop = sorted(divmod(int(loss.argmin()), len(loss)))
            total = weights[keep] + weights[drop]
            merged = (weights[keep] * means[keep] + weights[drop] * means[drop]) / total
            means, weights = np.delete(means, drop, axis=0), np.delete(weights, drop)
            means[keep], weights[keep] = merged, total
        return Prototypes(means, weights)
