"""How frames scatter around their class means, kept in bounded memory."""

from dataclasses import dataclass

import numpy as np

from lvq_perception.util.arrays import Floats, State

EXACT_UP_TO = 512
"""Up to this dimension the scatter matrix is kept whole; above, only its main directions."""
RANK = 256
_STORED = "folded", "recent", "trace"


@dataclass(frozen=True)
class Scatter:
    """The sum of r rᵀ over deviations r. Adding gives a new one, so old ones can be kept."""

    folded: Floats
    """The (d, d) sum itself, or above `EXACT_UP_TO` at most `RANK` rows that stand for it."""
    pending: tuple[Floats, ...] = ()
    """Fewer than `RANK` deviations that are not folded in yet, since folding is dear."""
    trace: float = 0.0
    """Of the whole sum, with whatever folding has dropped."""

    @classmethod
    def empty(cls, dimension: int) -> "Scatter":
        """The scatter of no frames."""
        rows = dimension if dimension <= EXACT_UP_TO else 0
        return cls(np.zeros((rows, dimension)))

    @property
    def dimension(self) -> int:
        """Of the deviations."""
        return int(self.folded.shape[1])

    @property
    def recent(self) -> Floats:
        """The pending deviations as one (n, d) array."""
        return np.array(self.pending).reshape(-1, self.dimension)

    @property
    def is_exact(self) -> bool:
        """Whether `folded` is the matrix itself."""
        return self.dimension <= EXACT_UP_TO

    def plus(self, deviations: Floats) -> "Scatter":
        """The scatter with (n, d) more deviations."""
        trace = self.trace + float(np.vdot(deviations, deviations))
        pending = (*self.pending, *deviations)
        if len(pending) < RANK:
            return Scatter(self.folded, pending, trace)
        recent = np.array(pending)
        if self.is_exact:
            return Scatter(self.folded + recent.T @ recent, (), trace)
        folded = self.folded
        for start in range(0, len(recent), 2 * RANK):
            rows = np.concatenate([folded, recent[start : start + 2 * RANK]])
            folded = np.linalg.eigh(rows @ rows.T)[1][:, -RANK:].T @ rows
        return Scatter(folded, (), trace)

    def restricted(self, wanted: Floats) -> tuple[Floats | None, Floats]:
        """An orthonormal (d, m) basis that spans the scatter and the `wanted` rows, and the
        (m, m) scatter matrix in it. The basis is None where it is the identity."""
        recent = self.recent
        if self.is_exact:
            return None, self.folded + recent.T @ recent
        own = np.concatenate([self.folded, recent])
        basis = orthonormal_basis(np.concatenate([own, wanted]))
        inside = own @ basis
        return basis, inside.T @ inside

    def state(self, prefix: str) -> State:
        """The arrays, with names that start with the prefix."""
        return {prefix + name: np.asarray(getattr(self, name)) for name in _STORED}

    @classmethod
    def from_state(cls, state: State, prefix: str) -> "Scatter":
        """The inverse of `state`."""
        folded, recent, trace = (state[prefix + name] for name in _STORED)
        return cls(folded, tuple(recent), float(trace))


def orthonormal_basis(rows: Floats) -> Floats:
    """Orthonormal (d, m) columns that span the (n, d) rows."""
    if len(rows) > rows.shape[1]:
        energy, directions = np.linalg.eigh(rows.T @ rows)
        return np.asarray(directions[:, energy > 1e-10 * energy.max()])
    energy, mixtures = np.linalg.eigh(rows @ rows.T)
    kept = energy > 1e-10 * energy.max(initial=0)
    return np.asarray(rows.T @ (mixtures[:, kept] / np.sqrt(energy[kept])))
