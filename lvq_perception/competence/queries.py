"""Which approach a label would help most with."""

import numpy as np

from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Bools, Floats, Ints

_ALIKE = 0.3
"""Two tracks are alike within this share of the usual squared distance between any two."""
_MIN_GROUP = 3
_LATEST, _NEIGHBOURS, _SURGING = 12, 6, 0.7
"""In a surge, this share of a track's nearest neighbours lies among so many latest tracks."""
_SURGE_ODDS = 3.5
"""The log likelihood ratio from which a surge is worth a question."""


def need(answer: Predictions) -> float:
    """The higher, the more there is to learn from this approach: its lack of certainty.

    This is the DGE paper's selection. Novelty in its place saved no labels on road signs.
    """
    return float(1 - answer.certainty.mean())


def largest_group(distances: Floats, doubts: Floats, free: Bools, asked: Bools) -> Ints:
    """Indices of the like tracks with the most doubt between them, the most central one first.

    `distances` are squared, between the tracks. Only `free` ones join a group, and a group near a
    track that was `asked` about waits for that answer. It is empty if there is none.
    """
    if free.sum() < _MIN_GROUP:
        return np.zeros(0, int)
    alike = distances <= _ALIKE * np.median(distances[np.triu_indices(len(free), 1)])
    members = alike & free & (free & ~alike[:, asked].any(axis=1))[:, None]
    group = np.flatnonzero(members[np.argmax(members @ doubts * (members.sum(1) >= _MIN_GROUP))])
    if len(group) < _MIN_GROUP:
        return group[:0]
    return np.asarray(group[np.argsort(distances[np.ix_(group, group)] @ doubts[group])])


def surge(distances: Floats, strange: Floats, free: Bools, asked: Bools) -> Ints:
    """Indices of like tracks that have only lately begun to come, the most telling one first.

    An untaught object may look familiar each time, and still give itself away by coming often. The
    tracks are in order of time, `strange` is their strangeness, and the rest is as above.
    """
    count = len(free)
    if count < 2 * _LATEST:
        return np.zeros(0, int)
    latest, usual = np.arange(count - _LATEST, count), (_LATEST - 1) / (count - 1)
    others = np.where(latest[:, None] == np.arange(count), np.inf, distances[latest])
    nearest = np.argsort(others, axis=1)[:, :_NEIGHBOURS]
    ratios = np.where(nearest >= latest[0], _SURGING / usual, (1 - _SURGING) / (1 - usual))
    odds = np.log(ratios).cumsum(axis=1) + strange[latest, None]
    waiting = np.logical_or.accumulate(asked[nearest], axis=1)
    odds[waiting | ~free[latest, None] | (np.arange(_NEIGHBOURS) + 2 < _MIN_GROUP)] = -np.inf
    row, last = np.unravel_index(odds.argmax(), odds.shape)
    if odds[row, last] < _SURGE_ODDS:
        return np.zeros(0, int)
    like = nearest[row, : last + 1]
    return np.append(latest[row], like[(like >= latest[0]) & free[like]])
