"""Tables I to III of Fischer, Hammer and Wersing: their parameters, data and results."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lvq_perception.evaluation.papers.artificial import Partitioned, blossom, checkerboard
from lvq_perception.evaluation.papers.public_data import load, principal_components

FIGURES = ("alpha", "prototypes", "known", "new", "all")


class Parameters(NamedTuple):
    """A row of Table I. Step sizes are (ε_w, ε_m)."""

    per_class: int
    offline_steps: tuple[float, float]
    errors_per_insertion: int
    frames_per_deletion: int
    online_steps: tuple[float, float]
    epochs: int = 100


class Experiment(NamedTuple):
    """One data set, and the paper's `FIGURES` without and with drift correction."""

    data: Callable[[], Partitioned]
    parameters: Parameters
    plain: tuple[float | None, ...]
    corrected: tuple[float | None, ...]


def _usps() -> Partitioned:
    """As many of each digit as of the rarest, because the paper's edition is balanced."""
    frames, labels = load("usps")
    count = np.bincount(labels).min()
    kept = np.concatenate([np.flatnonzero(labels == digit)[:count] for digit in np.unique(labels)])
    frames = principal_components(frames[kept] / frames.max(), 30)
    return Partitioned(frames, labels[kept], labels[kept] < 5)


def _first_classes_known(name: str, count: int) -> Partitioned:
    frames, labels = load(name)
    return Partitioned(frames, labels, labels < count)


def _artificial(per_class: int) -> Parameters:
    return Parameters(per_class, (0.3, 0.07), 20, 320, (0.1, 0.01))


EXPERIMENTS = {
    "checkerboard-a": Experiment(
        partial(checkerboard, "a"),
        _artificial(4),
        (None, 28.14, 0.9645, 0.9064, 0.9360),
        (0.1127, 36.58, 0.9391, 0.9378, 0.9379),
    ),
    "checkerboard-b": Experiment(
        partial(checkerboard, "b"),
        _artificial(2),
        (None, 23.54, 0.9494, 0.4935, 0.6065),
        (0.5217, 36.84, 0.9206, 0.9028, 0.9091),
    ),
    "checkerboard-c": Experiment(
        partial(checkerboard, "c"),
        _artificial(6),
        (None, 27.42, 0.9558, 0.4371, 0.5681),
        (0.6336, 45.90, 0.9239, 0.9350, 0.9312),
    ),
    "checkerboard-noise-a": Experiment(
        partial(checkerboard, "a", noise=True),
        _artificial(4),
        (None, 27.20, 0.9591, 0.9005, 0.9293),
        (0.1094, 35.83, 0.9349, 0.9355, 0.9352),
    ),
    "checkerboard-noise-b": Experiment(
        partial(checkerboard, "b", noise=True),
        _artificial(2),
        (None, 22.25, 0.9482, 0.4908, 0.6054),
        (0.5387, 36.81, 0.9280, 0.9059, 0.9114),
    ),
    "checkerboard-noise-c": Experiment(
        partial(checkerboard, "c", noise=True),
        _artificial(6),
        (None, 25.36, 0.9512, 0.4351, 0.5637),
        (0.6348, 45.50, 0.9331, 0.9356, 0.9357),
    ),
    "blossom": Experiment(
        blossom,
        _artificial(5),
        (None, 27.33, 0.9649, 0.9713, 0.9680),
        (0.1, 30.72, 0.9559, 0.9755, 0.9661),
    ),
    "usps": Experiment(
        _usps,
        Parameters(1, (0.4, 0.01), 20, 400, (0.1, 0.001)),
        (None, 64.19, 0.9129, 0.5954, 0.7526),
        (0.6986, 77.25, 0.8913, 0.8470, 0.8698),
    ),
    "letter": Experiment(
        partial(_first_classes_known, "letter", 14),
        Parameters(1, (0.01, 0.001), 20, 400, (0.01, 0.001), epochs=300),
        (None, 210.70, 0.8051, 0.7015, 0.7562),
        (0.8112, 235.24, 0.8023, 0.7800, 0.7925),
    ),
    "outdoor": Experiment(
        partial(_first_classes_known, "outdoor", 20),
        Parameters(5, (4e-5, 1e-5), 5, 900, (4e-5, 1e-5)),
        (None, 286.63, 0.8989, 0.6665, 0.7818),
        (0.4135, 286.64, 0.9003, 0.6674, 0.7805),
    ),
}
PUBLISHED = tuple(EXPERIMENTS)
# Table II weighs the known data of C as a quarter, which fits this reading and not the text's.
EXPERIMENTS["checkerboard-c-one-row"] = EXPERIMENTS["checkerboard-c"]._replace(
    data=partial(checkerboard, "b")
)
