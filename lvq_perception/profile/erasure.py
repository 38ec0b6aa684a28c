"""Erase for good whatever is no longer in force, so that no byte of its pictures is left.

An erased entry keeps its number, as a marker without label, vectors or pictures. The inbox is
cleared first, and the journal then changes in one transaction. So a kill costs nothing that is in
force, and erasing again finishes the job.
"""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import replace

from lvq_perception.profile.checkpoints import delete_outdated_checkpoints
from lvq_perception.profile.corrections import correction
from lvq_perception.profile.folder import PLACE_PICTURES, Profile
from lvq_perception.profile.history import (
    CHECK,
    DETECTOR,
    ERASE,
    ERASED,
    FORGET,
    LOST,
    OFFLINE,
    RELABEL,
    REMOVE,
    RENAME,
    ROLE,
    UNDO,
    Entry,
    History,
)
from lvq_perception.profile.model_state import ModelState
from lvq_perception.types import Receipt
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key


def erase(model: ModelState, label: str = "", request: str = "") -> Receipt:
    """With a label, that class is forgotten first. The receipt counts the erased frames."""
    profile, before = model.profile, model.history
    profile.require_writable()
    request = request and hashlib.sha256(request.encode()).hexdigest()  # It holds the label.
    if done := before.requests.get(request):  # A kill may have cut the first attempt short.
        _remove_traces(profile, before)
        return Receipt(label, 0, done.number, repeated=True)

    wanted = _without_class(profile, before, clean_label(label)) if label else before
    needed = set(_needed(wanted))
    gone = [entry for entry in before.entries if entry.number not in needed]
    markers = {entry.number: _marker(entry) for entry in gone}
    entries = [markers.get(entry.number, entry) for entry in before.entries]
    entries += _restated(wanted, History(entries))
    entries.append(Entry(len(entries) + 1, ERASE, request=request, time=time.time()))
    lessons = [entry for entry in gone if entry.frames]
    frames = sum(entry.frames for entry in lessons if entry.kind != DETECTOR)

    def commit() -> None:
        nonlocal frames
        pictures = (jpeg for entry in lessons for jpeg in profile.journal.pictures(entry))
        taught = [entry for entry in before.entries if entry.frames]
        frames += profile.inbox.erase(taught, lessons, pictures)
        profile.append([(entry, None) for entry in entries[before.last :]], [*markers.values()])

    model.relearn(History(entries), commit)
    _remove_traces(profile, model.history)
    return Receipt(label, frames, len(entries))


def _without_class(profile: Profile, history: History, label: str) -> History:
    taught, key = history.find(label), label_key(label)
    if taught is not None and taught.approaches(OFFLINE):
        raise LvqError(
            f"{taught.label!r} is part of the offline model, which never changes, so nothing was "
            "erased; train a new profile without it, and delete this one"
        )
    if taught is None and any(
        key in (label_key(entry.label), label_key(entry.new_label)) for entry in history.entries
    ):
        return history.after([Entry(history.last + 1, FORGET, label)])  # It may have checks.
    return history.after([correction(profile, history, FORGET, label, "", 0)])


def _needed(history: History) -> Iterator[int]:
    """The numbers of the entries in force with frames, of the corrections that apply to those,
    and of the markers."""
    undone = {entry.refers_to for entry in history.entries if entry.kind == UNDO}
    checks = {entry.number for entry, _ in history.in_force(CHECK)}
    labels: set[str] = set()
    for entry in history.entries:
        if entry.frames:
            is_needed = history.holds(entry.number) or entry.number in checks
        elif entry.kind == RELABEL:
            is_needed = history.holds(entry.refers_to) and entry.change not in undone
        elif entry.kind in (RENAME, ROLE):
            is_needed = label_key(entry.label) in labels and entry.change not in undone
        else:
            is_needed = entry.kind in (ERASE, ERASED, LOST)
        if is_needed:
            labels.add(
                label_key(entry.new_label if entry.kind in (RENAME, RELABEL) else entry.label)
            )
            yield entry.number


def _marker(entry: Entry) -> Entry:
    """The digest keeps a merge from bringing the lesson back. A request is kept unless it holds a
    label, so that an undo that is sent again does not take back something else."""
    request = entry.request if entry.kind in (UNDO, REMOVE) else ""
    return Entry(entry.number, ERASED, digest=entry.digest, request=request, time=entry.time)


def _restated(wanted: History, left: History) -> list[Entry]:
    """The corrections that give each class the spelling and the role that it had from an erased
    entry."""
    entries = []
    for was, now in zip(wanted.classes, left.classes, strict=True):
        if now.label != was.label:
            entries.append(Entry(0, RENAME, now.label, was.label, time=time.time()))
        if now.role != was.role:
            entries.append(Entry(0, ROLE, was.label, was.role, time=time.time()))
    return [replace(entry, number=number) for number, entry in enumerate(entries, left.last + 1)]


def _remove_traces(profile: Profile, history: History) -> None:
    """Deleted rows may linger in a database's free space, and in files that were put aside."""
    profile.journal.compact()
    profile.inbox.compact()
    (profile.folder / f"{PLACE_PICTURES}.npz").unlink(missing_ok=True)  # New ones will come.
    delete_outdated_checkpoints(profile, history)
    profile.delete_leftovers()
