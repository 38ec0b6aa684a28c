"""How frames scatter around their class means, kept in bounded memory."""

from dataclasses import dataclass, replace

import numpy as np

from lvq_perception.arrays import Floats, State

EXACT_UP_TO = 512
"""Up to this dimension the scatter matrix is kept whole; above, only its main directions."""
RANK = 256


@dataclass(frozen=True)
class Scatter:
    """The sum of r rᵀ over deviations r. Adding gives a new one, so old ones can be kept."""

    folded: Floats
    """The (d, d) sum itself, or above `EXACT_UP_TO` at most `RANK` rows that stand for it."""
    recent: Floats
    """Fewer than `RANK` deviations that are not folded in yet, since folding is dear."""
    trace: float = 0.0
    """Of the whole sum, with whatever folding has dropped."""

    @classmethod
    def empty(cls, dimension: int) -> "Scatter":
        """The scatter of no frames."""
        rows = dimension if dimension <= EXACT_UP_TO else 0
        return cls(np.zeros((rows, dimension)), np.zeros((0, dimension)))

    @property
    def is_exact(self) -> bool:
        """Whether `folded` is the matrix itself."""
        return bool(self.folded.shape[1] <= EXACT_UP_TO)

    def plus(self, deviations: Floats) -> "Scatter":
        """The scatter with (n, d) more deviations."""
        trace = self.trace + float(np.vdot(deviations, deviations))
        recent = np.concatenate([self.recent, deviations])
        if len(recent) < RANK:
            return replace(self, recent=recent, trace=trace)
        if self.is_exact:
            return Scatter(self.folded + recent.T @ recent, recent[:0].copy(), trace)
        folded = self.folded
        for start in range(0, len(recent), 2 * RANK):
            rows = np.concatenate([folded, recent[start : start + 2 * RANK]])
            folded = np.linalg.eigh(rows @ rows.T)[1][:, -RANK:].T @ rows
        return Scatter(folded, recent[:0].copy(), trace)

    def restricted(self, wanted: Floats) -> tuple[Floats | None, Floats]:
        """An orthonormal (d, m) basis that spans the scatter and the `wanted` rows, and the
        (m, m) scatter matrix in it. The basis is None where it is the identity."""
        if self.is_exact:
            return None, self.folded + self.recent.T @ self.recent
        own = np.concatenate([self.folded, self.recent])
        basis = orthonormal_basis(np.concatenate([own, wanted]))
        inside = own @ basis
        return basis, inside.T @ inside

    def state(self, prefix: str) -> State:
        """The arrays, with names that start with the prefix."""
        return {f"{prefix}{name}": np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_state(cls, state: State, prefix: str) -> "Scatter":
        """The inverse of `state`."""
        folded, recent, trace = (state[prefix + name] for name in ("folded", "recent", "trace"))
        return cls(folded, recent, float(trace))


def orthonormal_basis(rows: Floats) -> Floats:
    """Orthonormal (d, m) columns that span the (n, d) rows."""
    if len(rows) > rows.shape[1]:
        energy, directions = np.linalg.eigh(rows.T @ rows)
        return np.asarray(directions[:, energy > 1e-10 * energy.max()])
    energy, mixtures = np.linalg.eigh(rows @ rows.T)
    kept = energy > 1e-10 * energy.max(initial=0)
    return np.asarray(rows.T @ (mixtures[:, kept] / np.sqrt(energy[kept])))
