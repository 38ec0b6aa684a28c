"""Which approach a label would help most with."""

import numpy as np

from lvq_perception.learning.prediction import Predictions, squared_distances
from lvq_perception.util.arrays import Bools, Floats, Ints

_ALIKE = 0.3
"""Two tracks are alike within this share of the usual squared distance between any two."""
_MIN_GROUP = 3


def need(answer: Predictions) -> float:
    """The higher, the more there is to learn from this approach: its lack of certainty.

    This is the DGE paper's selection. Novelty in its place saved no labels on road signs.
    """
    return float(1 - answer.certainty.mean())


def largest_group(means: Floats, doubts: Floats, free: Bools, asked: Bools) -> Ints:
    """Indices of the like tracks with the most doubt between them, the most central one first.

    `means` has a row for each track. Only `free` ones join a group, and a group near a track that
    was `asked` about waits for that answer. It is empty if there is none.
    """
    if free.sum() < _MIN_GROUP:
        return np.zeros(0, int)
    distances = squared_distances(means, means)
    alike = distances <= _ALIKE * np.median(distances[np.triu_indices(len(means), 1)])
    members = alike & free & (free & ~alike[:, asked].any(axis=1))[:, None]
    group = np.flatnonzero(members[np.argmax(members @ doubts * (members.sum(1) >= _MIN_GROUP))])
    if len(group) < _MIN_GROUP:
        return group[:0]
    return np.asarray(group[np.argsort(distances[np.ix_(group, group)] @ doubts[group])])
