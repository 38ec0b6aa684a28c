"""Clocks, turn-taking, and the machine that they run on."""

import os
import platform
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from lvq_perception.util.arrays import Floats

_CPU_INFO = Path("/proc/cpuinfo")
_PACKAGES = "numpy", "onnxruntime", "onnxruntime-gpu", "river", "sklvq"


def milliseconds(work: Callable[[], object]) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def in_turns(turns: Iterable[object], *works: Callable[[], object]) -> Floats:
    """Milliseconds of shape (works, turns). Taking turns lets other load hit all works alike."""
    return np.array([[milliseconds(work) for work in works] for _ in turns]).T


def machine() -> dict[str, Any]:
    """The hardware, how busy it has been for the last minute, and the versions that matter."""
    processor = platform.processor() or "unknown processor"
    with suppress(OSError):
        if named := re.search(r"(?m)^(?:model name|Model)\s*: (.+)", _CPU_INFO.read_text()):
            processor = named[1]
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "processor": processor,
        "architecture": platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "load": round(os.getloadavg()[0], 2),
        "versions": versions,
    }
