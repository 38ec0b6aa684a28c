"""Waiting for another thread or process."""

import time

import pytest

PATIENCE = 90


def wait(condition, seconds=PATIENCE, explain=lambda: ""):
    """The condition's first true value. If none comes, the test fails with what `explain` says."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited in vain {explain()}")
        time.sleep(0.002)
    return value
