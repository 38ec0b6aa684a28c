"""The papers' figures: who answers where on the checkerboard, and estimates over a run."""

from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from lvq_perception.evaluation.papers.artificial import FIELD_WIDTH, FIELDS, field_labels
from lvq_perception.evaluation.papers.dge_protocol import BATCH
from lvq_perception.evaluation.papers.dge_table import Result
from lvq_perception.evaluation.papers.ool_protocol import train_pair
from lvq_perception.evaluation.papers.ool_tables import EXPERIMENTS

_REGIONS = {
    "offline, right": "#9db8d2",
    "offline, wrong": "#d55e00",
    "online, right": "#f7f3e8",
    "online, wrong": "#4b2e83",
}
_PIXELS = 240
_DPI = 80


def plot_checkerboard(path: Path) -> None:
    """Figures 5 and 7: which model answers where, without and with drift correction."""
    figure = Figure((9, 6.6), layout="constrained")
    side = FIELDS * FIELD_WIDTH
    ticks = (np.arange(_PIXELS) + 0.5) * side / _PIXELS
    points = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    for setting, column in zip("abc", figure.subplots(2, 3).T, strict=True):
        experiment = EXPERIMENTS[f"checkerboard-{setting}"]
        data = experiment.data()
        low, high = np.percentile(data.frames[data.known, 1], [0, 100])
        for model, axes in zip(train_pair(data, experiment.parameters, 0), column, strict=True):
            answers = model.predict(points)
            right = answers.labels == field_labels(points)
            axes.imshow(
                (2 * answers.online + ~right).reshape(_PIXELS, _PIXELS),
                ListedColormap(list(_REGIONS.values())),
                vmin=0,
                vmax=len(_REGIONS) - 1,
                origin="lower",
                extent=(0, side, 0, side),
                interpolation="nearest",
            )
            axes.axhspan(low, high, fill=False, linewidth=2.5)
            kind = "plain" if model.alpha is None else f"corrected, α = {model.alpha:.2f}"
            axes.set(title=f"{setting.upper()}, {kind}: {right.mean():.0%}", xticks=[], yticks=[])
    keys = [Patch(facecolor=fill, edgecolor="grey", label=name) for name, fill in _REGIONS.items()]
    keys.append(Patch(fill=False, linewidth=2.5, label="known rows"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.savefig(path, dpi=_DPI)


def plot_estimates(results: list[Result], path: Path) -> None:
    """Figure 3: true accuracy and the three estimates over the first run of each of four rows."""
    figure = Figure((9, 6), layout="constrained")
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    for (row, (run, *_)), axes in zip(results, grid.flat, strict=True):
        taught = BATCH * np.arange(1, len(run.truth) + 1)
        axes.plot(taught, run.interleaved(row["window"]), "#e69f00", ls="--", label="interleaved")
        axes.plot(taught, run.cross_validation, "#009e73", ls="-.", label="2-fold")
        axes.plot(taught, run.truth, "black", linewidth=2.5, label="true accuracy")
        axes.plot(taught, run.estimates["network"], "#3d9be0", label="DGE")
        axes.set(title=f"{row['data']}, {row['classifier']}, {row['selection']}", ylim=(0, 1.02))
        axes.set(xlabel="frames taught", ylabel="accuracy")
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=_DPI)
