"""The distance from frames to every class, under one fixed metric."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from lvq_perception.arrays import Floats, Ints
from lvq_perception.learning.prototypes import Prototypes

PULL = 0.2
"""How far each prototype is drawn towards its class mean."""
STIFFNESS = 1.0
"""The lower this is, the cheaper a move along the directions in which a class itself varies."""
_FEW = 7
"""Fewer prototypes are quicker to project one by one than along with their whole class."""


class ClassDistances:
    """Projected prototypes, in one row for each class so that a lesson touches one row only.

    The distance to a class is the geometric mean of two: that to its nearest prototype, and that
    to its mean once the class's own variation is discounted. The second fills the gaps between
    approaches; the first keeps a class with several looks from claiming all that lies between.
    """

    def __init__(
        self, omega: Floats, origin: Floats, noise: float, classes: int, width: int
    ) -> None:
        self._omega, self._origin, self._stiffness = omega, origin, STIFFNESS * noise
        rank = omega.shape[1]
        self._projected: dict[int, tuple[Floats, Floats]] = {}
        self._centres = np.zeros((classes, rank))
        self._centre_length = np.zeros((classes, 1))
        self._spokes = np.zeros((classes, width, rank))
        self._overlap = np.zeros((classes, width))
        self._length = np.full((classes, width), np.inf)
        self._discount = np.zeros((classes, width, width))

    def place(self, row: int, prototypes: Prototypes) -> None:
        """Put the prototypes of a class in its row. Their number may only grow."""
        count = len(prototypes.means)
        if (more := count - self._length.shape[1]) > 0:
            self._spokes = np.pad(self._spokes, [(0, 0), (0, more), (0, 0)])
            self._overlap = np.pad(self._overlap, [(0, 0), (0, more)])
            self._length = np.pad(self._length, [(0, 0), (0, more)], constant_values=np.inf)
            self._discount = np.pad(self._discount, [(0, 0), (0, more), (0, more)])
        shares = prototypes.weights / prototypes.weights.sum()
        projected = self._project(row, prototypes.means)
        centre = shares @ projected
        spokes = np.subtract(projected, centre, out=self._spokes[row, :count])
        gram = spokes @ spokes.T
        self._centres[row], self._centre_length[row] = centre, centre @ centre
        self._overlap[row, :count] = spokes @ centre
        self._length[row, :count] = gram.diagonal()
        gram.flat[:: count + 1] += max(self._stiffness, 1e-9 * gram.trace(), 1e-30) / shares
        # With gram = L Lᵀ, the discount of `along` is |L⁻¹ along|².
        self._discount[row, :count, :count] = dtrtri(dpotrf(gram, lower=True)[0], lower=True)[0]

    def __call__(self, frames: Floats) -> tuple[Floats, Ints]:
        """For (n, d) frames: (n, c) squared distances, and each class's nearest prototype."""
        projected = (frames - self._origin) @ self._omega
        to_centre = self._centre_length - 2 * (self._centres @ projected.T)
        to_centre = np.maximum(to_centre + np.square(projected).sum(axis=1), 0)
        classes, width, rank = self._spokes.shape
        along = (self._spokes.reshape(-1, rank) @ projected.T).reshape(classes, width, -1)
        along -= self._overlap[:, :, None]
        reach = 1 - PULL
        detour = reach**2 * self._length[:, :, None] - 2 * reach * along
        to_prototype = to_centre + detour.min(axis=1)
        to_class = to_centre - np.square(self._discount @ along).sum(axis=1)
        distances = np.sqrt(np.maximum(to_prototype, 0) * np.maximum(to_class, 0))
        return distances.T, detour.argmin(axis=1).T

    def _project(self, row: int, means: Floats) -> Floats:
        """A lesson leaves most prototypes of its class as they were, and those are kept."""
        old, projected = self._projected.get(row, (means[:0], self._centres[:0]))
        changed = (means[: len(old)] != old).any(axis=1).nonzero()[0]
        new = [*changed.tolist(), *range(len(old), len(means))]
        if len(new) >= min(len(means), _FEW):
            projected = (means - self._origin) @ self._omega
        else:
            if len(means) > len(old):
                projected = np.resize(projected, (len(means), projected.shape[1]))
            for slot in new:
                projected[slot] = (means[slot] - self._origin) @ self._omega
        self._projected[row] = means, projected
        return projected
