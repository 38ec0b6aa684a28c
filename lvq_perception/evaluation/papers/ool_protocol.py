"""The OOL paper's cross-validation: train offline, stream the rest, test on known and new."""

from typing import Any, NamedTuple

import numpy as np

from lvq_perception.evaluation.papers.artificial import Partitioned
from lvq_perception.evaluation.papers.ool_tables import EXPERIMENTS, FIGURES, Parameters
from lvq_perception.learning.paper.codebook import Steps
from lvq_perception.learning.paper.gmlvq import fit_gmlvq
from lvq_perception.learning.paper.iolvq import OnlineRules
from lvq_perception.learning.paper.ool import OOL
from lvq_perception.util.arrays import Bools, Ints
from lvq_perception.util.progress import Progress, silent

FOLDS = 10
FULL_RUNS, QUICK_RUNS = 10 * FOLDS, FOLDS


class Split(NamedTuple):
    """The indices of each phase's frames. Those of `online` are in the order of the stream."""

    offline: Ints
    online: Ints
    test: Ints


def split(known: Bools, run: int) -> Split:
    """Figure 9: known folds go 4, 4 and 2 to the three phases, and new folds 0, 8 and 2.

    Ten runs in a row turn the same folds; then they are drawn again.
    """
    random = np.random.default_rng(run // FOLDS)
    folds = np.empty(len(known), int)
    for part in known, ~known:
        folds[part] = (random.permutation(part.sum()) + run) % FOLDS
    offline, test = known & (folds < 4), folds >= 8
    stream = np.random.default_rng([run, 1]).permutation(np.flatnonzero(~offline & ~test))
    return Split(np.flatnonzero(offline), stream, np.flatnonzero(test))


def _logistic(sizes: tuple[float, float]) -> Steps:
    """Plain gradient steps on the logistic cost, whose slope at zero is a quarter."""
    return Steps(*sizes, scaled=False, steepness=1.0).times(1 / 4)


def train_pair(data: Partitioned, parameters: Parameters, run: int) -> tuple[OOL, OOL]:
    """OOL without and with drift correction, on the same offline model and the same stream."""
    parts = split(data.known, run)
    offline = fit_gmlvq(
        data.frames[parts.offline],
        data.labels[parts.offline],
        prototypes_per_class=parameters.per_class,
        epochs=parameters.epochs,
        steps=_logistic(parameters.offline_steps),
        seed=run,
    )
    rules = OnlineRules(
        _logistic(parameters.online_steps),
        parameters.errors_per_insertion,
        parameters.frames_per_deletion,
    )
    plain = OOL(offline, data.frames.shape[1], drift_correction=False, rules=rules)
    corrected = OOL(offline, data.frames.shape[1], rules=rules)
    for model in plain, corrected:
        model.learn_stream(data.frames[parts.online], data.labels[parts.online])
    return plain, corrected


def _figures(model: OOL, data: Partitioned, test: Ints) -> tuple[float | None, ...]:
    right, known = model.predict(data.frames[test]).labels == data.labels[test], data.known[test]
    accuracies = right[known].mean(), right[~known].mean(), right.mean()
    return model.alpha, model.prototype_count, *accuracies


def reproduce_ool(name: str, runs: int, progress: Progress = silent) -> list[dict[str, Any]]:
    """One data set's two rows: the means of `FIGURES`, their deviations, and the paper's."""
    experiment = EXPERIMENTS[name]
    data, results = experiment.data(), []
    for run in progress(range(runs), name, runs):
        models, test = train_pair(data, experiment.parameters, run), split(data.known, run).test
        results.append([_figures(model, data, test) for model in models])
    rows = []
    for corrected, paper in (False, experiment.plain), (True, experiment.corrected):
        values = np.array([pair[corrected] for pair in results], float)
        rows.append(
            {"data": name, "corrected": corrected}
            | _named(values.mean(axis=0))
            | {"spread": _named(values.std(axis=0)), "paper": _named(paper), "runs": runs}
        )
    return rows


def _named(values: Any) -> dict[str, float | None]:
    pairs = zip(FIGURES, np.array(values, float), strict=True)
    return {name: None if np.isnan(value) else float(value) for name, value in pairs}
