"""The incremental GLVQ of Limberg, Wersing and Ritter: a fixed number of prototypes a class."""

import numpy as np

from lvq_perception.learning.paper.codebook import (
    Codebook,
    Steps,
    View,
    checked_frames,
    checked_labels,
)
from lvq_perception.learning.paper.compiler import kernel
from lvq_perception.learning.paper.kernels import add_prototype, descend, look
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats, Ints

_STEPS = Steps(prototypes=0.2, metric=0.0, steepness=1.0)


@kernel
def _learn(
    book: Codebook, view: View, frames: Floats, labels: Ints, per_class: int, steps: Steps
) -> None:
    for n in range(len(frames)):
        present = 0
        for k in range(book.size[0]):
            present += book.labels[k] == labels[n]
        if present < per_class:
            add_prototype(book, frames[n], labels[n])
        else:
            look(book, frames[n], view)
            descend(book, frames[n], labels[n], view, steps)


class IncrementalGLVQ:
    """A class's first frames become its prototypes, and each later one makes a GLVQ step."""

    def __init__(self, dimension: int, per_class: int = 5, steps: Steps = _STEPS) -> None:
        self._dimension, self._per_class, self._steps = dimension, per_class, steps.times()
        self._book = Codebook.empty(np.zeros((0, dimension)))

    def learn(self, frames: Floats, label: int) -> None:
        """Learn frames of one object, one by one."""
        self.learn_stream(frames, np.full(len(frames), label))

    def learn_stream(self, frames: Floats, labels: Ints) -> None:
        """Learn frames in order, each with its own label."""
        frames = checked_frames(frames, self._dimension)
        labels = checked_labels(labels, len(frames))
        room = int(self._book.size[0]) + self._per_class * len(np.unique(labels))
        if room > len(self._book.labels):
            self._book = self._book.with_room(2 * room)
        _learn(self._book, self._book.view(), frames, labels, self._per_class, self._steps)

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        return self._book.predict(frames, online=True)
