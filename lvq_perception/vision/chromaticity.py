"""The `rg` backbone: a histogram of colour without brightness, as in the Outdoor data."""

import numpy as np

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.resizing import shrink

_STEPS = 6
_LONGEST_SIDE = 160


class Chromaticity:
    """The share of pixels in each cell of a 6 × 6 grid over r = R / (R + G + B) and g likewise.

    Since r + g ≤ 1, only the 21 cells on and under the diagonal can be hit. They are listed by r,
    then by g. A cell holds its upper edges, and black counts as grey.
    """

    name = identity = "rg"
    dimension = _STEPS * (_STEPS + 1) // 2
    provider = "NumPy"

    def __call__(self, pixels: Pixels) -> Floats:
        """The histogram of one crop. It sums to 1."""
        colours = shrink(pixels, _LONGEST_SIDE).reshape(-1, 3).T.astype(np.int32)
        colours[:, ~colours.any(axis=0)] = 1
        g, r = np.maximum(_STEPS * colours[1:] - 1, 0) // colours.sum(axis=0)
        counts = np.bincount(r * _STEPS - r * (r - 1) // 2 + g, minlength=self.dimension)
        return (counts / counts.sum()).astype(np.float32)
