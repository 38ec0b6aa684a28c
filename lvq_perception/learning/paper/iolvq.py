"""ioLVQ: GMLVQ that starts empty, and inserts and deletes prototypes as it goes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lvq_perception.learning.paper.codebook import (
    Codebook,
    Steps,
    View,
    checked_frames,
    checked_labels,
    fill,
    resized,
)
from lvq_perception.learning.paper.compiler import kernel
from lvq_perception.learning.paper.kernels import (
    NONE,
    add_prototype,
    best_match,
    copy,
    descend,
    look,
    own_and_other,
    similarity_to,
)
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.errors import LvqError

_ERRORS, _FRAMES = range(2)


class OnlineRules(NamedTuple):
    """The settings of ioLVQ."""

    steps: Steps = Steps(prototypes=0.03, metric=0.2, steepness=4.0)
    errors_per_insertion: int = 5
    """The paper's g_max."""
    frames_per_deletion: int = 900
    """The paper's r_num."""
    rank: int = 128
    """The most rows that Ω has. For longer frames it starts as a fixed random projection."""


ONLINE_RULES = OnlineRules()


class Ledger(NamedTuple):
    """What ioLVQ notes in order to insert and delete."""

    merit: Floats
    """(room,): η, the summed RelSim of the frames that each prototype has won."""
    error_frames: Floats
    """(g_max, d): the set S."""
    error_labels: Ints
    error_similarity: Floats
    counts: Ints
    """The errors in S, and the frames since the last deletion."""


@kernel
def _insert(book: Codebook, ledger: Ledger) -> None:
    """For each class in S, its error of lowest RelSim becomes a prototype. S is cleared."""
    labels, count = ledger.error_labels, ledger.counts[_ERRORS]
    for n in range(count):
        if own_and_other(ledger.error_similarity, labels, count, labels[n])[0] == n:
            ledger.merit[book.size[0]] = 0.0
            add_prototype(book, ledger.error_frames[n], labels[n])
    ledger.counts[_ERRORS] = 0


@kernel
def _delete(book: Codebook, merit: Floats) -> None:
    """Delete the prototypes of negative η, except for the best of each class.

    The last prototype takes the place of a deleted one.
    """
    for k in range(book.size[0] - 1, -1, -1):
        if merit[k] >= 0:
            continue
        last = book.size[0] - 1
        for peer in range(last + 1):
            if peer != k and book.labels[peer] == book.labels[k] and merit[peer] >= merit[k]:
                copy(book.prototypes[last], book.prototypes[k])
                copy(book.images[last], book.images[k])
                book.labels[k], merit[k], book.size[0] = book.labels[last], merit[last], last
                break


@kernel
def learn_one(
    book: Codebook, ledger: Ledger, frame: Floats, label: int, view: View, rules: OnlineRules
) -> None:
    """Learn a frame that the view has looked at."""
    size, counts = book.size[0], ledger.counts
    if own_and_other(view.distances, book.labels, size, label)[0] == NONE:
        ledger.merit[size] = 0.0
        add_prototype(book, frame, label)
    else:
        winner = best_match(view.distances, size)
        similarity = similarity_to(view.distances, book.labels, size, label)
        ledger.merit[winner] += similarity
        if similarity < 0:
            n = counts[_ERRORS]
            copy(frame, ledger.error_frames[n])
            ledger.error_labels[n], ledger.error_similarity[n] = label, similarity
            counts[_ERRORS] += 1
        descend(book, frame, label, view, rules.steps)
        if counts[_ERRORS] == rules.errors_per_insertion:
            _insert(book, ledger)
    counts[_FRAMES] += 1
    if counts[_FRAMES] >= rules.frames_per_deletion:
        _delete(book, ledger.merit)
        counts[_FRAMES] = 0


@kernel
def is_full(book: Codebook, rules: OnlineRules) -> bool:
    """Whether the next frame might insert more prototypes than there is room for."""
    return book.size[0] + rules.errors_per_insertion > len(book.labels)


@kernel
def _learn(
    book: Codebook, view: View, ledger: Ledger, rules: OnlineRules, frames: Floats, labels: Ints
) -> int:
    for n in range(len(frames)):
        if is_full(book, rules):
            return n
        look(book, frames[n], view)
        learn_one(book, ledger, frames[n], labels[n], view, rules)
    return len(frames)


class IOLVQ:
    """The online model, after Fischer, Hammer and Wersing.

    >>> model = IOLVQ(dimension=2)
    >>> model.learn_stream(np.array([[0.0, 0], [5, 0]]), np.array([3, 7]))
    >>> model.predict(np.array([[4.0, 1]])).labels
    array([7])
    """

    def __init__(self, dimension: int, rules: OnlineRules = ONLINE_RULES) -> None:
        if min(dimension, rules.rank, rules.errors_per_insertion, rules.frames_per_deletion) < 1:
            raise LvqError("ioLVQ got a dimension, rank, g_max or r_num below 1; raise it")
        self.dimension = dimension
        self.rules = rules._replace(steps=rules.steps.times())
        self.book = Codebook.empty(_first_omega(dimension, rules.rank))
        self.ledger = self._new_ledger(0)

    @property
    def prototype_count(self) -> int:
        """How many prototypes there are now."""
        return int(self.book.size[0])

    def learn(self, frames: Floats, label: int) -> None:
        """Learn frames of one object, one by one."""
        self.learn_stream(frames, np.full(len(frames), label))

    def learn_stream(self, frames: Floats, labels: Ints) -> None:
        """Learn frames in order, each with its own label."""
        self.feed(_learn, frames, labels)

    def feed(self, learn: Callable[..., int], frames: Floats, labels: Ints, *more: object) -> None:
        """Run a kernel that returns how many frames it learnt before the codebook was full."""
        frames = checked_frames(frames, self.dimension)
        labels = checked_labels(labels, len(frames))
        done = 0
        while True:
            model = self.book, self.book.view(), self.ledger, self.rules
            done += learn(*model, frames[done:], labels[done:], *more)
            if done == len(frames):
                return
            room = 2 * (self.prototype_count + self.rules.errors_per_insertion)
            self.book = self.book.with_room(room)
            self.ledger = self.ledger._replace(merit=resized(self.ledger.merit, room))

    def predict(self, frames: Floats) -> Predictions:
        """Answer for frames of shape (n, d)."""
        return self.book.predict(frames, online=True)

    def state(self) -> State:
        """A copy of everything that was learnt."""
        ledger = self.ledger._replace(merit=self.ledger.merit[: self.prototype_count])
        return self.book.state() | {name: a.copy() for name, a in ledger._asdict().items()}

    def restore(self, state: State) -> None:
        """Go on from the state of a model with the same dimension and rules."""
        book = Codebook.from_state(state, self.book.omega.shape)
        ledger = self._new_ledger(len(book.labels))
        for name, array in ledger._asdict().items():
            fill(array, state[name])
        if not 0 <= ledger.counts[_ERRORS] < self.rules.errors_per_insertion:
            raise LvqError("the saved model is damaged; rebuild the profile")
        self.book, self.ledger = book, ledger

    def _new_ledger(self, room: int) -> Ledger:
        errors = self.rules.errors_per_insertion
        return Ledger(
            np.zeros(room),
            np.zeros((errors, self.dimension)),
            np.zeros(errors, np.int64),
            np.zeros(errors),
            np.zeros(2, np.int64),
        )


def _first_omega(dimension: int, rank: int) -> Floats:
    """The Euclidean metric, or as near to it as the rank allows."""
    if dimension <= rank:
        return np.eye(dimension) / np.sqrt(dimension)
    # RandomState's numbers are the same in every version of NumPy, so a journal replays alike.
    axes, _ = np.linalg.qr(np.random.RandomState(0).standard_normal((dimension, rank)))
    return axes.T / np.sqrt(rank)
