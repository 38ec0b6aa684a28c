"""The distogram of Limberg, Wersing and Ritter: how certainty is spread over unlabelled frames."""

import numpy as np

from lvq_perception.util.arrays import Floats


def distogram(certainty: Floats, bins: int = 15) -> Floats:
    """Equation 2: the share of frames in each of `bins` equal parts of [0, 1].

    The last bin takes in 1. Without frames, all shares are zero.
    """
    counts, _ = np.histogram(np.minimum(np.abs(certainty), 1), bins, (0, 1))
    return counts / max(counts.sum(), 1)
