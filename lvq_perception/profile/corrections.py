"""The journal entries that change what earlier ones mean."""

import time
from collections.abc import Sequence
from dataclasses import replace

from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import (
    FORGET,
    OFFLINE,
    ONLINE,
    RELABEL,
    REMOVE,
    RENAME,
    ROLE,
    UNDO,
    Entry,
    History,
)
from lvq_perception.profile.writing import require_class_label, require_room_for
from lvq_perception.types import ROLES, Receipt
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label


def correction(
    profile: Profile, history: History, kind: str, label: str, to: str, number: int
) -> Entry:
    """The entry for a command, which says what it applies to.

    `label` names a class and `number` a lesson. `to` is the new label, or the role.
    """
    entry = Entry(history.last + 1, kind, time=time.time())
    if kind in (RENAME, RELABEL):
        require_class_label(profile, to := clean_label(to))
        entry = replace(entry, new_label=to)
    if kind == UNDO:
        if (change := history.last_change()) is None:
            raise LvqError("there is nothing to undo")
        lessons = (e for e in history.entries[change.number - 1 :] if e.change == change.number)
        named = next((each for each in lessons if each.frames), change)
        return replace(entry, label=named.label, refers_to=change.number)
    if kind in (REMOVE, RELABEL):
        require_room_for(history, [to] if kind == RELABEL else [])
        lesson = _lesson(history, number, kind)
        return replace(entry, label=history.label_of(lesson), refers_to=lesson.number)
    if (taught := history.find(clean_label(label))) is None:
        raise LvqError(f"no class has the label {label!r}; `lvq profile show` lists them")
    if kind == FORGET and not taught.approaches(ONLINE):
        raise _offline(repr(taught.label))
    if kind == ROLE and to not in ROLES:
        raise LvqError(f"there is no role {to!r}; use {' or '.join(ROLES)}")
    return replace(entry, label=taught.label, new_label=to if kind == ROLE else entry.new_label)


def removals(history: History, numbers: Sequence[int]) -> list[Entry]:
    """The entries that remove these lessons in one change."""
    first, entries = history.last + 1, list[Entry]()
    for number in numbers:
        label = history.label_of(_lesson(history, number, REMOVE))
        entry = Entry(first + len(entries), REMOVE, label, refers_to=number, time=time.time())
        entries.append(replace(entry, part_of=first if entries else 0))
    return entries


def receipt_of(entry: Entry, frames: int, *, repeated: bool = False) -> Receipt:
    """The receipt for a correction, with the label that its class or lesson now has."""
    label = entry.new_label if entry.kind in (RENAME, RELABEL) else entry.label
    return Receipt(label, frames, entry.number, repeated)


def _lesson(history: History, number: int, kind: str) -> Entry:
    held = history.holds(number) if kind == REMOVE else number in history.class_of
    if not held:
        raise LvqError(f"entry {number} is no lesson in force; take the `entry` of its receipt")
    if (lesson := history.entries[number - 1]).kind == OFFLINE:
        raise _offline(f"entry {number}")
    return lesson


def _offline(what: str) -> LvqError:
    return LvqError(
        f"{what} belongs to the offline model, which never changes; train a new profile without it"
    )
