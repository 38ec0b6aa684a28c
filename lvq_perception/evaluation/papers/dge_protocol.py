"""The DGE paper's protocol: fit an estimator on one half of the data, and test it on the other."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.regressors import REGRESSORS, fit_regressor
from lvq_perception.learning.paper.incremental_glvq import IncrementalGLVQ
from lvq_perception.learning.paper.knn import KNN
from lvq_perception.util.arrays import Floats, Ints

Model = IncrementalGLVQ | KNN
CLASSIFIERS: dict[str, Callable[[int], Model]] = {"glvq": IncrementalGLVQ, "knn": KNN}
SELECTIONS = ("random", "active")
BATCH = 20
"""The paper's S_b."""
SHUFFLES = 5
"""The paper's N_ri."""
MAX_BATCHES = 50
MIN_UNSEEN = 15


class Task(NamedTuple):
    """Labelled frames, a key of `CLASSIFIERS`, and one of `SELECTIONS`."""

    frames: Floats
    labels: Ints
    classifier: str
    selection: str

    def new_model(self) -> Model:
        """A classifier that knows nothing."""
        return CLASSIFIERS[self.classifier](self.frames.shape[1])

    def part(self, indices: Ints) -> "Task":
        """The same task on these frames, in this order."""
        return self._replace(frames=self.frames[indices], labels=self.labels[indices])


class Batch(NamedTuple):
    """The frames of one batch, and afterwards the distogram of the unseen ones and the accuracy."""

    taught: Ints
    distogram: Floats
    accuracy: float


class Run(NamedTuple):
    """One teaching run on the second half. All but `right_before` hold a value for each batch."""

    truth: Floats
    estimates: dict[str, Floats]
    """DGE's, for each regressor."""
    cross_validation: Floats
    right_before: Floats
    """For each frame taught, 1 if it was classified rightly just before."""

    def interleaved(self, window: int) -> Floats:
        """Test-then-train accuracy over the last `window` frames taught."""
        ends = BATCH * np.arange(1, len(self.truth) + 1)
        return np.array([self.right_before[:end][-window:].mean() for end in ends])


def teach(task: Task) -> Iterator[Batch]:
    """Teach a new model batch by batch: the next frames in order, or the least certain ones."""
    model, neighbours = task.new_model(), None
    unseen = np.arange(len(task.labels))
    certainty: Floats = np.zeros(len(unseen))
    for _ in range(min(MAX_BATCHES, (len(unseen) - MIN_UNSEEN) // BATCH)):
        if task.selection == "active":
            unseen = unseen[np.argsort(certainty[unseen], kind="stable")]
        taught, unseen = unseen[:BATCH], unseen[BATCH:]
        model.learn_stream(task.frames[taught], task.labels[taught])
        if isinstance(model, KNN):
            neighbours = model.neighbours(task.frames, neighbours)
            answers = neighbours.predictions()
        else:
            answers = model.predict(task.frames)
        certainty, right = answers.certainty, answers.labels == task.labels
        yield Batch(taught, distogram(certainty[unseen]), right[unseen].mean())


def right_before(taught: Task) -> Floats:
    """Classify each frame, then learn it."""
    model, right = taught.new_model(), []
    for frame, label in zip(taught.frames[:, None], taught.labels, strict=True):
        right.append(model.predict(frame).labels[0] == label)
        model.learn(frame, label)
    return np.array(right, float)


def cross_validate(taught: Task, random: np.random.Generator) -> float:
    """Two-fold accuracy on the frames taught so far."""
    first = random.permutation(len(taught.labels)) % 2 == 0
    right = 0
    for fold in first, ~first:
        model = taught.new_model()
        model.learn_stream(taught.frames[fold], taught.labels[fold])
        right += (model.predict(taught.frames[~fold]).labels == taught.labels[~fold]).sum()
    return float(right / len(first))


def run_once(task: Task, seed: int) -> Run:
    """Figure 1, for one random split into halves."""
    random = np.random.default_rng(seed)
    first, second = np.array_split(random.permutation(len(task.labels)), 2)
    lessons = [b for _ in range(SHUFFLES) for b in teach(task.part(random.permutation(first)))]
    _, distograms, accuracies = map(np.array, zip(*lessons, strict=True))
    regressors = {kind: fit_regressor(kind, distograms, accuracies, seed) for kind in REGRESSORS}

    task = task.part(second)
    batches, distograms, truth = map(np.array, zip(*teach(task), strict=True))
    so_far = (task.part(batches[: n + 1].ravel()) for n in range(len(batches)))
    return Run(
        truth,
        {kind: regressor.predict(distograms) for kind, regressor in regressors.items()},
        np.array([cross_validate(taught, random) for taught in so_far]),
        right_before(task.part(batches.ravel())),
    )
