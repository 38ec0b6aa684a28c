"""The checks that ready vectors must pass, whatever file they come from."""

from collections.abc import Callable

import numpy as np

from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError


def check_length(length: int, where: str) -> None:
    """Refuse vectors that are empty or too long."""
    if length == 0:
        raise LvqError(f"{where} has no feature columns; add columns of numbers")
    if length > limits.VECTOR_LENGTH:
        raise LvqError(
            f"{where} has {length} values a row; the limit is {limits.VECTOR_LENGTH}, "
            "so use shorter vectors"
        )


def checked(values: Floats, place: Callable[[int, int], str]) -> Floats:
    """The (n, d) values as float32, or an error at `place(row, column)` of the first bad one."""
    bad = ~(np.abs(values) <= np.float64(limits.VECTOR_VALUE))
    if bad.any():
        row, column = divmod(int(bad.argmax()), values.shape[1])
        raise LvqError(
            f"{place(row, column)}: {values[row, column]:g} is not a finite number within "
            f"±{limits.VECTOR_VALUE:g}; correct it or remove the row"
        )
    return values.astype(np.float32, copy=False)
