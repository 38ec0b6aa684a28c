"""The prototypes of one class: a few for each approach, merged when there are too many."""

from dataclasses import dataclass

import numpy as np

from lvq_perception.util.arrays import Floats


@dataclass(frozen=True)
class Prototypes:
    """Means of runs of frames, of shape (k, d), and the number of frames that each stands for."""

    means: Floats
    weights: Floats

    @classmethod
    def of_approach(cls, frames: Floats, weight: float) -> "Prototypes":
        """One prototype for each stretch of an approach: two for ten frames, three for forty."""
        if len(frames) == 1:
            return cls(frames.copy(), np.array([float(weight)]))
        stretches = np.array_split(frames, round(len(frames) ** (1 / 3)))
        shares = np.array([len(stretch) for stretch in stretches]) / len(frames)
        return cls(np.array([stretch.mean(axis=0) for stretch in stretches]), weight * shares)

    @property
    def centre(self) -> Floats:
        """The mean of all frames of the class."""
        return np.asarray(self.weights @ self.means / self.weights.sum())

    def concat(self, other: "Prototypes | None") -> "Prototypes":
        """These, followed by the others."""
        if other is None:
            return self
        means = np.concatenate([self.means, other.means])
        return Prototypes(means, np.concatenate([self.weights, other.weights]))

    def capped(self, most: int) -> "Prototypes":
        """At most so many, by merging the pairs that lose least (Ward's criterion).

        The last fills the place that a merge frees, so that all others stay where they are.
        """
        if len(self.means) <= most:
            return self
        means, weights = self.means.copy(), self.weights.copy()
        while len(means) > most:
            offsets = np.subtract(means, means[0], out=np.empty(means.shape, np.float32))
            # With a copy, since BLAS's symmetric product is slower at these sizes.
            gram, lightness = offsets @ offsets.copy().T, 1 / weights
            lengths = gram.diagonal()
            loss = (lengths + lengths[:, None] - 2 * gram) / (lightness + lightness[:, None])
            loss.ravel()[:: len(loss) + 1] = np.inf
            keep, drop = sorted(divmod(int(loss.argmin()), len(loss)))
            total = weights[keep] + weights[drop]
            merged = (weights[keep] * means[keep] + weights[drop] * means[drop]) / total
            means[keep], weights[keep] = merged, total
            means[drop], weights[drop] = means[-1], weights[-1]
            means, weights = means[:-1], weights[:-1]
        return Prototypes(means, weights)
