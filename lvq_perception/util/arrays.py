"""Names for the kinds of array that pass between the layers."""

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
