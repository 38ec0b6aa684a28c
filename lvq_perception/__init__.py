"""A perception node that its owner can teach. The names here need no ROS, and are kept stable."""

import importlib
from typing import Any

_HOMES = {
    "ApproachLVQ": "learning.approach_lvq",
    "ApproachOOL": "learning.approach_ool",
    "Estimate": "competence.estimate",
    "GMLVQ": "learning.paper.gmlvq",
    "IOLVQ": "learning.paper.iolvq",
    "Lesson": "profile.journal",
    "LvqError": "util.errors",
    "ObjectResult": "types",
    "OOL": "learning.paper.ool",
    "Predictions": "learning.prediction",
    "Receipt": "types",
    "Recognizer": "recognizer",
    "Result": "types",
    "fit_gmlvq": "learning.paper.gmlvq",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the supervisor does not load numba or ONNX Runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
