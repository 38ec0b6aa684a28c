"""Names for the kinds of array that pass between the layers, and unit vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""An image of shape (height, width, 3), in OpenCV's blue-green-red order."""
State = dict[str, NDArray[Any]]
"""Everything that a model needs to go on, as numeric arrays that an `.npz` file can hold."""


def unit(vectors: Floats) -> Floats:
    """Each vector along the last axis, at length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-12))
