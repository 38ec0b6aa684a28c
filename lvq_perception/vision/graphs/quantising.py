"""Weights as small integers."""

import numpy as np
from numpy.typing import NDArray

from lvq_perception.util.arrays import Floats

# CPUs without VNNI add two products of a byte and a weight in 16 bits: 2 × 255 × 64 just fits.
_LARGEST = 64


def quantise(weight: Floats, finest: Floats | float = 0.0) -> tuple[NDArray[np.int8], Floats]:
    """Integers, and for each output channel (the first axis) a scale of at least `finest`."""
    kernels = weight.reshape(*weight.shape[:2], -1)
    peak = np.maximum(kernels.max(axis=(1, 2)), -kernels.min(axis=(1, 2)))
    scale = np.maximum(np.maximum(peak, 1e-12) / _LARGEST, finest).astype(np.float32)
    exact = kernels / scale[:, None, None]
    steps = _round_together(exact) if kernels.shape[2] > 1 else np.rint(exact, out=exact)
    return steps.astype(np.int8).reshape(weight.shape), scale


def _round_together(kernels: Floats) -> Floats:
    """Round so that each kernel keeps its sum, since neighbouring pixels are much alike."""
    steps = np.rint(kernels)
    errors = kernels - steps
    missing = np.rint(errors.sum(axis=-1, keepdims=True))
    ranks = np.argsort(-errors * np.sign(missing), axis=-1, kind="stable").argsort(axis=-1)
    return steps + np.sign(missing) * (ranks < np.abs(missing))
