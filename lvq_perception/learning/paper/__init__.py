"""The published learners, and their numba kernels."""
