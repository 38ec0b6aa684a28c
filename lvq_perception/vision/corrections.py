"""The detector's online part: prototypes of what the owner boxed, and of what is no object.

A correction is a few rows of WIDTH + 1 values, and profiles keep them for good. A row begins with
a late token of unit length. If its last value is 0, a box whose mean token is like it is no object.
A last value above 0 is a cosine: a patch that is at least so like the token shows an object.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lvq_perception.util.arrays import Bools, Floats, Ints
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.objectness import CELLS, Maps
from lvq_perception.vision.patch_tokens import WIDTH

MAX_ROWS = 1024
"""Of each of the two kinds. Only the newest rows act."""
_MAX_OBJECT_ROWS, _MAX_VIEW_ROWS = 4, 8
# A patch is fully an object at its row's cosine, and not at all this far below it.
_RAMP = 0.08
_MIN_COSINE = 0.68
# The cosine at which a box is hidden, for scores of 0.5 and 1: a sure box must be a close match.
_HIDING = 0.6, 0.9


class Corrections:
    """Never changes once it is made, so threads can share it."""

    def __init__(self, corrections: Sequence[Floats] = ()) -> None:
        """The corrections are given oldest first. Where two disagree, the newer holds."""
        if any(np.ndim(rows) != 2 or np.shape(rows)[1] != WIDTH + 1 for rows in corrections):
            raise LvqError(f"a correction of the detector needs rows of {WIDTH + 1} values")
        rows = np.vstack([np.empty((0, WIDTH + 1)), *corrections], dtype=np.float32)
        self._object_ages, self._false_ages = (
            np.flatnonzero(kind)[-MAX_ROWS:] for kind in (rows[:, -1] > 0, rows[:, -1] == 0)
        )
        self._objects, self._cosines = rows[self._object_ages, :-1], rows[self._object_ages, -1]
        self._false = rows[self._false_ages, :-1]

    def raised(self, maps: Maps, late: Floats) -> tuple[Maps, Ints]:
        """The maps with the boxed objects added, and for each cell the newest row that did so."""
        if not len(self._objects):
            return maps, np.full(maps.cover.shape, -1)
        pulls = np.clip(
            1 + (late.reshape(-1, WIDTH) @ self._objects.T - self._cosines) / _RAMP, 0, 1
        )
        pulls[:, (pulls > 0).mean(axis=0) > 0.6] = 0  # What is everywhere is the ground.
        ages = np.where(pulls > 0.5, self._object_ages, -1).max(axis=1).reshape(late.shape[:2])
        pull = cv2.resize(pulls.max(axis=1).reshape(late.shape[:2]), maps.cover.shape[::-1])
        raised = Maps(np.maximum(maps.cover, pull), maps.seam * (1 - pull))
        return raised, ages.repeat(CELLS, axis=0).repeat(CELLS, axis=1)

    def hides(self, token: Floats, score: float, boxed: int) -> bool:
        """Whether a box with this mean token was called no object, later than row `boxed`."""
        needed = np.interp(score, (0.5, 1), _HIDING)
        return bool(((self._false @ token >= needed) & (self._false_ages > boxed)).any())


def object_rows(late: Floats, shares: Floats) -> Floats:
    """The correction for a box that covers these shares of the patches.

    Its prototypes are the patches in the box that are least like those around it. Each reaches
    only as far as it can without taking in the surroundings.
    """
    tokens, shares = late.reshape(-1, WIDTH), shares.ravel()
    inside, outside = tokens[shares >= 0.5 * shares.max()], tokens[shares < 0.05 * shares.max()]

    def likeness_to_ground(candidates: Floats) -> Floats:
        if not len(outside):
            return np.zeros(len(candidates))
        return np.quantile(candidates @ outside.T, 0.97, axis=1)  # Others of its kind may be there.

    likeness = likeness_to_ground(inside)
    own = inside[likeness <= max(np.quantile(likeness, 0.7), _MIN_COSINE - 2 * _RAMP)]
    seeds = own[_spread(own, _MAX_OBJECT_ROWS, 0.8)]
    nearest = (own @ seeds.T).argmax(axis=1)
    means = np.array([own[nearest == number].mean(axis=0) for number in np.unique(nearest)])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    cosines = np.maximum(likeness_to_ground(means) + _RAMP, _MIN_COSINE)
    return np.column_stack([means, cosines]).astype(np.float32)


def no_object_rows(tokens: Floats) -> Floats:
    """The correction for the mean tokens of one false box, in one or more views."""
    tokens = np.reshape(tokens, (-1, WIDTH))
    if not len(tokens):
        raise LvqError("there is no view of the false box; wait until the detector reports it")
    chosen = tokens[_spread(tokens, _MAX_VIEW_ROWS, 0.95)]
    return np.column_stack([chosen, np.zeros(len(chosen))]).astype(np.float32)


def _spread(tokens: Floats, count: int, enough: float) -> Bools:
    """The most typical token, then those least like the chosen, until all are like `enough`."""
    chosen = np.zeros(len(tokens), bool)
    chosen[(tokens @ tokens.mean(axis=0)).argmax()] = True
    for _ in range(count - 1):
        likeness = (tokens @ tokens[chosen].T).max(axis=1)
        chosen[likeness.argmin()] |= likeness.min() < enough
    return chosen
