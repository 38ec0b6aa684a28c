"""The relevance matrix in closed form: discount how objects vary, stress how they differ."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from lvq_perception.learning.scatter import Scatter, orthonormal_basis
from lvq_perception.util.arrays import Floats

SHRINKAGE = 0.07
"""The share of the scatter that is taken to be the same in all directions."""
OFF_SPAN = 0.2
"""The relevance of directions in which no two class means differ."""
HALF_SPAN_CLASSES = 10
"""With `few_class_prior`, those directions count half when there are so many classes."""


def off_span_relevance(classes: int, few_class_prior: bool) -> float:
    """The span of a few means says little of what matters, and an untaught object differs mostly
    outside it. The prior therefore trusts the span only as the classes grow.

    >>> [off_span_relevance(classes, True) for classes in (10, 100)]
    [0.5, 0.2]
    """
    prior = HALF_SPAN_CLASSES / (HALF_SPAN_CLASSES + classes)
    return max(prior, OFF_SPAN) if few_class_prior else OFF_SPAN


def relevance_factor(
    scatter: Scatter, class_means: Floats, off_span: float = OFF_SPAN
) -> tuple[Floats, float]:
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
    damping = np.sqrt(off_span)
    omega = damping * whitening + (1 - damping) * (whitening @ span) @ span.T
    return np.asarray(omega if basis is None else basis @ omega), floor
