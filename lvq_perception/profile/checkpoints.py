"""Earlier states of the learner, so that a correction replays only the lessons since one."""

import hashlib
import logging
from contextlib import suppress

import numpy as np

from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import History
from lvq_perception.profile.row_store import CHECKPOINTS
from lvq_perception.util.arrays import Ints, State

log = logging.getLogger(__name__)
EVERY = 50
"""Learnt entries between two checkpoints. Two are kept, so one is always at least so far back."""


def is_kept(count: int, total: int) -> bool:
    """Whether the state after `count` of `total` learnt entries is one of the two to keep."""
    return count % EVERY == 0 and total - count < len(CHECKPOINTS) * EVERY


def save_checkpoint(profile: Profile, history: History, count: int, state: State) -> None:
    """Store the state after the history's first so many learnt entries. It only saves time."""
    marks = {"learnt": np.array(count), "lineage": lineage(history, count)}
    try:
        profile.save(CHECKPOINTS[count // EVERY % len(CHECKPOINTS)], state | marks)
    except StorageError as error:
        log.warning("%s", error)


def load_checkpoint(profile: Profile, history: History) -> tuple[int, State] | None:
    """The latest stored state that this history passes through, and its count of entries."""
    counts = {name: _stored_count(profile, history, name) for name in CHECKPOINTS}
    for name in sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True):
        with suppress(StorageError):
            state = profile.load(name) or {}
            if count := _count(state, history):  # A writer may have replaced it meanwhile.
                return count, state
    return None


def delete_outdated_checkpoints(profile: Profile, history: History) -> None:
    """Delete those that this history does not pass through. They hold lessons that are gone."""
    for name in CHECKPOINTS:
        if not _stored_count(profile, history, name):
            (profile.folder / f"{name}.npz").unlink(missing_ok=True)
    profile.compact_rows()


def _stored_count(profile: Profile, history: History, name: str) -> int:
    with suppress(StorageError):  # A damaged one is as good as none.
        return _count(profile.peek(name) or {}, history)
    return 0


def _count(state: State, history: History) -> int:
    """Of a checkpoint's learnt entries. Zero unless the history passes through it."""
    with suppress(KeyError, TypeError):
        count = int(state["learnt"])
        is_reached = 0 < count <= len(history.class_of)
        if is_reached and np.array_equal(state["lineage"], lineage(history, count)):
            return count
    return 0


def lineage(history: History, count: int) -> Ints:
    """Equal for two histories whose first so many learnt entries are the same, class for class."""
    numbers, classes = (
        np.fromiter(each, int, count) for each in (history.class_of, history.class_of.values())
    )
    times = np.array(
        [history.entries[number - 1].time for number in numbers[[0, -1]]] if count else []
    )
    digest = hashlib.sha256(numbers.tobytes() + classes.tobytes() + times.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
