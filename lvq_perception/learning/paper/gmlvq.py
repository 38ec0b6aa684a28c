"""Batch GLVQ (Sato and Yamada) and GMLVQ (Schneider, Biehl and Hammer): the offline model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvq_perception.learning.paper.codebook import (
    Codebook,
    Steps,
    checked_frames,
    checked_labels,
    project,
)
from lvq_perception.learning.prediction import (
    Predictions,
)
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent

BATCH_STEPS = Steps(prototypes=0.1, metric=0.3, steepness=6.0)
_LAST_STEP = 0.01
"""The last epoch's step sizes, as a share of the first's."""
_AXES = 256
"""Longer frames are fitted in this many principal axes."""


@dataclass(frozen=True, eq=False)
class GMLVQ:
    """Prototypes that never change, under the distance ‖Ω (x − w)‖².

    >>> model = fit_gmlvq(np.array([[0.0, 0], [0, 1], [5, 0], [5, 1]]), np.array([3, 3, 7, 7]))
    >>> model.predict(np.array([[4.0, 9]])).labels
    array([7])
    """

    prototypes: Floats
    """(k, d)"""
    labels: Ints
    """(k,)"""
    omega: Floats
    """(rank, d). It has no rows in GLVQ, whose distance is Euclidean."""

    def __post_init__(self) -> None:
        for name, kind in ("prototypes", np.float64), ("labels", np.int64), ("omega", np.float64):
            array = np.array(getattr(self, name), kind, order="C")
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        expected = self.labels.shape + self.omega.shape[1:]
        if not self.labels.size or self.prototypes.shape != expected:
            raise LvqError("the offline model's arrays do not fit together; train it again")

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        return self._book.predict(frames, online=False)

    @cached_property
    def _book(self) -> Codebook:
        return Codebook.of(self.prototypes, self.labels, self.omega)

    def state(self) -> State:
        """The model's arrays."""
        return {"prototypes": self.prototypes, "labels": self.labels, "omega": self.omega}

    @classmethod
    def from_state(cls, state: State) -> "GMLVQ":
        """The model that gave this state."""
        return cls(state["prototypes"], state["labels"], state["omega"])


def fit_gmlvq(
    frames: Floats,
    labels: Ints,
    *,
    prototypes_per_class: int = 3,
    rank: int = 64,
    epochs: int = 30,
    steps: Steps = BATCH_STEPS,
    seed: int = 0,
    progress: Progress = silent,
) -> GMLVQ:
    """Fit frames of shape (n, d) by stochastic gradient descent on the GLVQ cost.

    `rank` limits the rows of Ω; zero gives GLVQ. The step sizes fall geometrically.
    """
    from lvq_perception.learning.paper.kernels import run_epoch

    frames = checked_frames(frames, np.shape(frames)[-1])
    labels = checked_labels(labels, len(frames))
    if not frames.size:
        raise LvqError("there is nothing to train on; give at least one labelled frame")
    units = _units(frames) if rank and steps.scaled else 1.0
    frames = frames / units
    start, classes = _cluster_centres(frames, labels, prototypes_per_class, seed)
    axes = _principal_axes(frames, seed) if 0 < rank < frames.shape[1] else frames[:0]
    frames = np.ascontiguousarray(project(frames, axes))
    omega: Floats = np.eye(min(rank, frames.shape[1]), frames.shape[1])
    book = Codebook.of(project(start, axes), classes, omega / np.sqrt(max(len(omega), 1)))
    random = np.random.default_rng(seed)
    for factor in progress(np.geomspace(1, _LAST_STEP, epochs), "Fitting prototypes", epochs):
        order = random.permutation(len(frames))
        run_epoch(book, book.view(), frames, labels, order, steps.times(factor))
    prototypes, omega = book.prototypes, book.omega
    if len(axes):
        prototypes, omega = start + (prototypes - project(start, axes)) @ axes, omega @ axes
    omega = omega / units
    return GMLVQ(prototypes * units, classes, omega / (np.linalg.norm(omega) or 1))


def _units(frames: Floats) -> Floats:
    """Divisors that keep any feature from spreading more than the median feature does.

    Features that spread less stay as they are: a rarely used histogram bin is mostly noise.
    """
    spread = frames.std(axis=0)
    varying = spread[spread > 1e-9 * np.abs(frames).max(axis=0)]
    return np.maximum(spread / np.median(varying), 1) if len(varying) else np.ones(len(spread))


def _cluster_centres(frames: Floats, labels: Ints, count: int, seed: int) -> tuple[Floats, Ints]:
    """Each class's k-means centres, and their classes."""
    from sklearn.cluster import KMeans

    classes, centres = np.unique(labels), []
    for label in classes:
        members = frames[labels == label]
        clusters = min(count, len({row.tobytes() for row in members}))
        if clusters == 1:
            centres.append(members.mean(axis=0, keepdims=True))
        else:
            centres.append(KMeans(clusters, random_state=seed).fit(members).cluster_centers_)
    return np.concatenate(centres), np.repeat(classes, [len(rows) for rows in centres])


def _principal_axes(frames: Floats, seed: int) -> Floats:
    """Orthonormal rows, from the direction of most variance down."""
    from sklearn.utils.extmath import randomized_svd

    centred = frames - frames.mean(axis=0)
    return randomized_svd(centred, min(_AXES, *frames.shape), n_iter=2, random_state=seed)[2]
