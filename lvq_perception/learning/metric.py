"""The relevance matrix in closed form: discount how objects vary, stress how they differ."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from lvq_perception.learning.scatter import Scatter, orthonormal_basis
from lvq_perception.util.arrays import Floats

SHRINKAGE = 0.07
"""The share of the scatter that is taken to be the same in all directions."""
OFF_SPAN = 0.2
"""The relevance of directions in which no two class means differ."""


def relevance_factor(scatter: Scatter, class_means: Floats) -> tuple[Floats, float]:
    """Ω of shape (d, m) for the squared distance |(x - w) Ω|², and the scatter that is left along
    each whitened direction.

    It whitens the shrunk within-class scatter, then damps all that lies outside the span of the
    (c, d) class means. No direction is stretched, so distances keep the features' own unit.
    """
    means = class_means - class_means.mean(axis=0)
    basis, matrix = scatter.restricted(means)
    dimension, rank = means.shape[1], len(matrix)
    if rank == 0:
        return np.zeros((dimension, 1)), 0.0
    dropped = max(scatter.trace - float(np.trace(matrix)), 0.0)
    floor = (SHRINKAGE * scatter.trace + (1 - SHRINKAGE) * dropped) / dimension
    covariance = np.eye(rank) + (matrix * ((1 - SHRINKAGE) / floor) if floor > 0 else 0)
    whitening = dtrtri(np.linalg.cholesky(covariance).T)[0]
    span = orthonormal_basis((means if basis is None else means @ basis) @ whitening)
    damping = np.sqrt(OFF_SPAN)
    omega = damping * whitening + (1 - damping) * (whitening @ span) @ span.T
    return np.asarray(omega if basis is None else basis @ omega), floor
