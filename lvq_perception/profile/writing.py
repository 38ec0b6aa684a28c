"""New journal entries, checked before anything is written."""

import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import FORGET, OFFLINE, ONLINE, RENAME, UNDO, Entry, History
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.journal_dataset import JournalDataset
from lvq_perception.profile.space import checked_vectors, fitted_to
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key
from lvq_perception.util.progress import Progress


def write_lessons(
    profile: Profile, history: History, lessons: Iterable[Lesson], kind: str
) -> tuple[list[Entry], list[tuple[Entry, Lesson]]]:
    """Put all lessons on disk, or none. A lesson that is already there is not written again.

    Returns the entry that holds each lesson, and the new entries with their lessons.
    """
    profile.require_writable()
    blank = not history.class_of and not history.approaches()
    dimension = 0 if blank else profile.header.dimension
    holders = []
    new: dict[tuple[str, str], tuple[Entry, Lesson]] = {}
    for lesson in lessons:
        vectors = checked_vectors(lesson.vectors, dimension)
        lesson = replace(lesson, label=clean_label(lesson.label), vectors=vectors)
        dimension, digest = vectors.shape[1], lesson.digest
        key = label_key(lesson.label), digest
        if (holder := history.twin(lesson.label, digest, kind)) is None:
            number = history.last + len(new) + 1
            entry = Entry(number, kind, lesson.label, "", lesson.continues, len(vectors), digest)
            start, end = map(float, lesson.stamps)
            origin = replace(entry, request=lesson.request, first_stamp=start, last_stamp=end)
            holder, _ = new.setdefault(key, (replace(origin, time=time.time()), lesson))
        holders.append(holder)
    unknown = {label for label, _ in new if history.find(label) is None}
    if unknown and len(history.classes) + len(unknown) > limits.CLASSES:
        raise LvqError(f"a profile holds at most {limits.CLASSES} classes; forget or merge some")
    if new and blank:
        first = np.concatenate([lesson.vectors for _, lesson in new.values()])
        profile.set_header(fitted_to(profile.header, first))
    if new:
        profile.journal.append(new.values())
    return holders, list(new.values())


def fit_offline(profile: Profile, lessons: Iterable[Lesson], progress: Progress) -> None:
    """Give a new profile its offline model. The lessons stay in the journal, for calibration."""
    _, new = write_lessons(profile, History(), lessons, OFFLINE)
    if not new:
        raise LvqError("there is nothing to train on; give labelled frames that show an object")
    dataset = JournalDataset(profile, History(entry for entry, _ in new))
    approaches = list(dataset.approaches(dataset.learnt).values())
    profile.save("offline", dataset.learners.offline(approaches, progress))


def correction(history: History, kind: str, label: str, new_label: str, request: str) -> Entry:
    """The entry for an undo, a forget or a rename. It says what it applies to."""
    entry = Entry(history.last + 1, kind, request=request, time=time.time())
    if kind == UNDO:
        if (change := history.last_change()) is None:
            raise LvqError("there is nothing to undo")
        return replace(entry, label=change.label, refers_to=change.number)
    if (taught := history.find(clean_label(label))) is None:
        raise LvqError(f"no class has the label {label!r}; `lvq profile show` lists them")
    if kind == FORGET and not taught.approaches(ONLINE):
        raise LvqError(
            f"{taught.label!r} belongs to the offline model, which never changes; "
            "train a new profile without it"
        )
    new_label = clean_label(new_label) if kind == RENAME else ""
    return replace(entry, label=taught.label, new_label=new_label)
