"""The figures of autonomy: pooled over runs, and in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Row = dict[str, Any]
_FIGURES = {
    "earned": ("runs autonomous within 5 labels an object", ".0%"),
    "by_the_end": ("  by the end", ".0%"),
    "labels": ("labels an object that it took", ".1f"),
    "autonomous": ("autonomous", ".1%"),
    "left": ("runs that left autonomy", ".0%"),
    "hands_over": ("runs that hand over when 40 % are untaught", ".0%"),
    "safe": ("runs learnt or no longer autonomous", ".0%"),
    "named": ("runs that name a weak class", ".0%"),
    "truth": ("true accuracy", ".3f"),
    "bias": ("bias", "+.3f"),
    "error": ("mean absolute error", ".3f"),
    "covered": ("the interval holds the truth", ".0%"),
    "width": ("its width", ".2f"),
    "wrongly_autonomous": ("autonomous with the truth 0.03 below the target", ".1%"),
    "contradicts": ("decisions against their own bound", ".1%"),
    "asked": ("queries a pass", ".3f"),
    "harmless": ("harmless tracks passed", ".1%"),
    "any_obstacle": ("obstacle tracks passed as harmless", ".1%"),
    "obstacle": ("  taught ones", ".1%"),
    "obstacle_risk": ("  its estimate of that", ".1%"),
    "untaught": ("  untaught ones", ".1%"),
    "untaught_risk": ("  its estimate of that", ".1%"),
}


def means(cases: Mapping[str, Iterable[float]]) -> Row:
    """None for a figure that no run has met."""
    return {name: float(np.mean(list(each))) if each else None for name, each in cases.items()}


def side_by_side(columns: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """The rows of a table, for the figures that all have."""
    return [
        [words, *(cell(each[key], form) for each in columns)]
        for key, (words, form) in _FIGURES.items()
        if all(key in each for each in columns)
    ]


def told(row: Mapping[str, Any]) -> str:
    """Its figures in one line."""
    return "; ".join(" ".join(each) for each in side_by_side([row]))


def cell(value: float | None, form: str) -> str:
    """A dash for none."""
    return "–" if value is None else format(value, form)
