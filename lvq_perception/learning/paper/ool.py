"""OOL: a frozen offline model and an online one, of which the more certain answers."""

import numpy as np

from lvq_perception.learning.paper.codebook import Codebook, checked_frames, fill
from lvq_perception.learning.paper.drift import DRIFT_RULES, Correction, DriftRules
from lvq_perception.learning.paper.gmlvq import GMLVQ
from lvq_perception.learning.paper.iolvq import IOLVQ, ONLINE_RULES, OnlineRules
from lvq_perception.learning.paper.selection import Offline, answer_all, learn_all
from lvq_perception.learning.prediction import Predictions, no_predictions
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.errors import LvqError


class OOL:
    """The architecture of Fischer, Hammer and Wersing, with their correction of confidence drift.

    >>> factory = GMLVQ(np.array([[0.0, 0], [5, 0]]), np.array([0, 1]), np.eye(2) / 2**0.5)
    >>> robot = OOL(factory, dimension=2)
    >>> robot.learn(np.array([[0.0, 9]]), 2)
    >>> robot.predict(np.array([[1.0, 8], [4, 0]])).labels
    array([2, 1])
    """

    def __init__(
        self,
        offline: GMLVQ | None,
        dimension: int,
        *,
        drift_correction: bool = True,
        rules: OnlineRules = ONLINE_RULES,
        drift: DriftRules = DRIFT_RULES,
    ) -> None:
        if offline is not None and offline.prototypes.shape[1] != dimension:
            raise LvqError(
                f"the offline model takes {offline.prototypes.shape[1]} values a frame, "
                f"not {dimension}; use the features that it was trained on"
            )
        self.offline = offline
        self.online = IOLVQ(dimension, rules)
        self._drift = drift._replace(steps=drift.steps.times())
        self._offline = unused = Codebook.empty(np.zeros((0, dimension)))
        self._correction = Correction.of(unused)
        if offline is not None:
            self._offline = Codebook.of(**offline.state())
            if drift_correction and len(offline.omega):  # GLVQ has no metric that could mislead.
                self._correction = Correction.of(Codebook.of(**offline.state()))

    @property
    def alpha(self) -> float | None:
        """The weight of the correcting metric, or None where there is none."""
        return float(self._correction.alpha[0]) if self._correction.book.size[0] else None

    @property
    def prototype_count(self) -> int:
        """Offline and online prototypes together: the paper's |W|."""
        return len(self._offline.labels) + self.online.prototype_count

    def learn(self, frames: Floats, label: int) -> None:
        """Learn frames of one object, one by one."""
        self.learn_stream(frames, np.full(len(frames), label))

    def learn_stream(self, frames: Floats, labels: Ints) -> None:
        """Learn frames in order, each with its own label."""
        self.online.feed(learn_all, frames, labels, self._with_views(), self._drift)

    def prepare(self) -> None:
        """Nothing to do: each lesson leaves this learner ready to answer."""

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        frames = checked_frames(frames, self.online.dimension)
        if not self.prototype_count:
            return no_predictions(len(frames))
        count, book = len(frames), self.online.book
        answers = np.empty(count, np.int64), np.empty(count), np.empty(count), np.empty(count, bool)
        answer_all(book, book.view(), self._with_views(), frames, answers)
        return Predictions(*answers)

    def state(self) -> State:
        """A copy of the online model and the correction."""
        learnt = _learnt(self._correction)
        return self.online.state() | {name: array.copy() for name, array in learnt.items()}

    def restore(self, state: State) -> None:
        """Go on from the state of an OOL with the same offline model and settings."""
        book = self._correction.book
        correction = Correction.of(Codebook.of(book.prototypes, book.labels, book.omega))
        for name, array in _learnt(correction).items():
            fill(array, state[name])
        self.online.restore(state)
        self._correction = correction

    def _with_views(self) -> Offline:
        book, correction = self._offline, self._correction
        return Offline(book, book.view(), correction, correction.book.view())


def _learnt(correction: Correction) -> State:
    return {
        "correction_omega": correction.book.omega,
        "correction_images": correction.book.images,
        "alpha": correction.alpha,
        "counter": correction.counter,
    }
