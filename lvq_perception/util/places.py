"""Where downloads and other things that can be made again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`LVQ_CACHE` if it is set, else `lvq_perception` in the user's cache. It may not exist."""
    if chosen := os.environ.get("LVQ_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lvq_perception"
