"""Learning curves, the confusion of classes, and estimates against the truth."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lvq_perception.evaluation.robot.accuracy import CURVE_POINTS, ORDERS, OURS, Accuracies
from lvq_perception.evaluation.robot.estimates import Checkpoint

_DPI = 80
_MAX_NAMES = 60


def plot_curves(found: Accuracies, path: Path) -> None:
    """Accuracy on all classes as the new ones are taught."""
    figure = Figure((10, 4), layout="constrained")
    panels = dict(zip(ORDERS, figure.subplots(1, 2, sharey=True), strict=True))
    for row in found.rows():
        style = {"color": "black", "linewidth": 2.5} if row["method"] == OURS else {}
        axes = panels[row["order"]]
        axes.plot(np.linspace(0, 100, CURVE_POINTS), row["curve"], label=row["method"], **style)
        axes.set(title=f"Order: {row['order']}", xlabel="online lessons given (%)")
        axes.grid(alpha=0.3)
    panels[ORDERS[0]].set_ylabel("accuracy on held-out frames")
    panels[ORDERS[1]].legend()
    figure.savefig(path, dpi=_DPI)


def plot_confusion(found: Accuracies, names: Sequence[str], path: Path) -> None:
    """Where each class's held-out frames went."""
    figure = Figure((8.5, 7.5), layout="constrained")
    axes = figure.subplots()
    shares = found.confusion / np.maximum(found.confusion.sum(axis=1, keepdims=True), 1)
    figure.colorbar(
        axes.imshow(shares, "Blues", vmin=0, vmax=1), label="share of the class's frames"
    )
    if len(names) <= _MAX_NAMES:
        short = [name[:24] for name in names]
        axes.set_xticks(range(len(names)), short, rotation=90, fontsize=8, parse_math=False)
        axes.set_yticks(range(len(names)), short, fontsize=8, parse_math=False)
    axes.set(xlabel="answer", ylabel="true class")
    figure.savefig(path, dpi=_DPI)


def plot_estimates(points: Sequence[Checkpoint], path: Path) -> None:
    """Each estimate and its interval over the true accuracy."""
    figure = Figure((6, 5.5), layout="constrained")
    axes = figure.subplots()
    for index, kind in enumerate(dict.fromkeys(point.calibration for point in points)):
        chosen = [point for point in points if point.calibration == kind]
        truth, ours, low, high = np.array(
            [(p.truth, p.estimate.accuracy, p.estimate.low, p.estimate.high) for p in chosen]
        ).T
        axes.vlines(truth, low, high, f"C{index}", alpha=0.15)
        axes.plot(truth, ours, ".", color=f"C{index}", label=kind)
    axes.axline((0.5, 0.5), slope=1, color="black", linewidth=1)
    axes.set(xlabel="true accuracy", ylabel="estimate and 90 % interval")
    axes.legend(title="calibration")
    figure.savefig(path, dpi=_DPI)
