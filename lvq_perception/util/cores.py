"""Keep the libraries of one process from fighting over a robot's few cores."""

import sys

import cv2
import scipy.linalg  # noqa: F401  Its own BLAS must be loaded to be limited.
from threadpoolctl import threadpool_limits


def share_cores(threads: int = 1) -> None:
    """Limit BLAS and OpenCV. The backbone has its own setting, and numba runs on one thread."""
    threadpool_limits(threads)
    cv2.setNumThreads(threads)
    # A frame gives up the interpreter dozens of times, and must get it back from a lesson quickly.
    sys.setswitchinterval(0.0002)
