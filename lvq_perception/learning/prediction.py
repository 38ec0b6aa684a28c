"""What every learner answers, and the certainty that goes with it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lvq_perception.util.arrays import Bools, Floats, Ints

NO_CLASS = -1


@dataclass(frozen=True)
class Predictions:
    """One answer for each of n frames."""

    labels: Ints
    """The winning class, or `NO_CLASS` while nothing has been learnt."""
    certainty: Floats
    """Relative similarity in [0, 1]. Zero while there is no rival class."""
    novelty: Floats
    """A squared distance that grows as the frame differs from all that was learnt."""
    online: Bools
    """Whether the online model gave the answer."""


class Classifier(Protocol):
    """Anything that names frames."""

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""


class Learner(Classifier, Protocol):
    """A classifier that goes on learning. Classes are whole numbers from zero."""

    def learn(self, frames: Floats, label: int) -> None:
        """Learn frames of shape (n, d) that show one object: an approach, or a single frame."""


def relative_similarity(near: Floats, rival: Floats) -> Floats:
    """(rival - near) / (rival + near) for squared distances; zero where that has no meaning.

    It has none where both are zero, or where a distance is infinite for want of a prototype.
    """
    total = near + rival
    defined = (total > 0) & (total < np.inf)
    if defined.all():
        return np.asarray((rival - near) / total)
    gap = np.subtract(rival, near, out=np.zeros_like(total), where=defined)
    return np.divide(gap, total, out=gap, where=defined)


def winner_and_rival(distances: Floats, labels: Ints) -> tuple[Ints, Floats, Floats]:
    """From (n, k) distances to k labelled prototypes: each frame's nearest prototype,
    the distance to it, and the distance to the nearest prototype of another class."""
    winner = distances.argmin(axis=1)
    near = distances[np.arange(len(winner)), winner]
    rival = np.where(labels == labels[winner, None], np.inf, distances).min(axis=1)
    return winner, near, rival


def squared_distances(frames: Floats, prototypes: Floats) -> Floats:
    """Squared Euclidean distances of shape (n, k)."""
    distances = -2 * frames @ prototypes.T
    distances += np.einsum("ij,ij->i", frames, frames)[:, None]
    distances += np.einsum("ij,ij->i", prototypes, prototypes)
    return np.maximum(distances, 0, out=distances)


def no_predictions(count: int) -> Predictions:
    """The answer of a learner that knows nothing yet."""
    zeros = np.zeros(count)
    return Predictions(np.full(count, NO_CLASS), zeros, zeros, np.ones(count, dtype=bool))
