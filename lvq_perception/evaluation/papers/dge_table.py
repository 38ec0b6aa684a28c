"""Table 1 of Limberg, Wersing and Ritter: the error of each estimate, ours beside theirs."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from lvq_perception.competence.regressors import REGRESSORS
from lvq_perception.evaluation.papers.dge_protocol import (
    CLASSIFIERS,
    SELECTIONS,
    Run,
    Task,
    run_once,
)
from lvq_perception.evaluation.papers.public_data import load, principal_components
from lvq_perception.util.arrays import Floats
from lvq_perception.util.progress import Progress, silent

FULL_RUNS, QUICK_RUNS = 10, 2
WINDOWS = (5, 10, 20, 40, 80, 160, 320, 640, 1000)
ESTIMATES = ("dge", "itt", "cv")
_CALTECH = [(24, 38, 43), (20, 199, 319), (16, 38, 44), (16, 220, 326)]
PAPER = {  # The errors of `ESTIMATES`: for GLVQ random and active, then for kNN random and active.
    "mnist": [(22, 23, 19), (15, 214, 324), (11, 26, 18), (8, 137, 263)],
    "iris": [(66, 154, 95), (30, 282, 194), (65, 158, 97), (41, 296, 182)],
    "wdbc": [(18, 53, 28), (10, 118, 98), (19, 55, 32), (11, 122, 84)],
    "outdoor": [(22, 48, 41), (20, 192, 281), (12, 47, 72), (8, 127, 193)],
    "caltech": _CALTECH,
    "eth80": _CALTECH,  # The paper has no eth80, so its other set of images stands beside it.
}
"""In thousandths."""


class Result(NamedTuple):
    """A row of the table, and the runs behind it."""

    row: dict[str, Any]
    runs: list[Run]


def reproduce_dge(name: str, runs: int, progress: Progress = silent) -> Iterator[Result]:
    """One data set's rows, for each classifier and selection."""
    frames, labels = load(name, progress)
    if name == "mnist":
        frames = principal_components(frames, 50)
    if name == "outdoor":
        frames = np.sqrt(frames)  # What the product does to histograms.
    kinds = product(CLASSIFIERS, SELECTIONS)
    for (classifier, selection), paper in zip(kinds, PAPER[name], strict=True):
        task = Task(frames, labels, classifier, selection)
        seeds = progress(range(runs), f"{name}, {classifier}, {selection}", runs)
        results = [run_once(task, seed) for seed in seeds]
        row = {"data": name, "classifier": classifier, "selection": selection, **summarise(results)}
        row["paper"] = {key: error / 1000 for key, error in zip(ESTIMATES, paper, strict=True)}
        yield Result(row, results)


def summarise(runs: list[Run]) -> dict[str, Any]:
    """Mean absolute errors. `dge` is the network's, and `itt` is that of the best window."""

    def errors_of(estimates: list[Floats]) -> Floats:
        return np.abs(np.array(estimates) - [run.truth for run in runs]).mean(axis=1)

    by_window = {size: errors_of([run.interleaved(size) for run in runs]) for size in WINDOWS}
    window = min(WINDOWS, key=lambda size: float(by_window[size].mean()))
    errors = {kind: errors_of([run.estimates[kind] for run in runs]) for kind in REGRESSORS}
    errors = {
        "dge": errors.pop("network"),
        "itt": by_window[window],
        "cv": errors_of([run.cross_validation for run in runs]),
    } | errors
    return {name: float(values.mean()) for name, values in errors.items()} | {
        "spread": {name: float(values.std()) for name, values in errors.items()},
        "window": window,
        "runs": len(runs),
    }
