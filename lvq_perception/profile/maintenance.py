"""New profiles from old ones, a batch of lessons at a time. The old ones are only read."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lvq_perception.profile.copying import DERIVED, batches, copy_side_files
from lvq_perception.profile.corrections import correction
from lvq_perception.profile.folder import Header, Profile
from lvq_perception.profile.history import CHECK, DETECTOR, OFFLINE, ONLINE, ROLE, Entry, History
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.space import extractor_for, header_for
from lvq_perception.profile.writing import save_offline, write_lessons
from lvq_perception.settings import Recipe, Runtime
from lvq_perception.types import OBSTACLE
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.backbones import Backbone
from lvq_perception.vision.decoding import decode_compressed

log = logging.getLogger(__name__)
Found = tuple[Entry, Lesson]


def rebuild(
    old: Path,
    new: Path,
    settings: Mapping[str, Any],
    *,
    fold: bool = False,
    progress: Progress = silent,
) -> None:
    """Write a new profile with the lessons in force of an old one, and with these settings changed.

    With `fold`, all lessons go into the offline model. Another backbone works from the pictures.
    """
    Profile.require_room(new)
    source = Profile(old, writable=False)
    history, header = History(source.journal.entries()), _changed(source.header, settings)
    backbone = None
    if header.backbone_identity != source.header.backbone_identity:
        _require_pictures(source, history)
        backbone = extractor_for(header, Runtime.pick(settings)).backbone

    with Profile.create(new, header) as target:
        copied = History()

        def copy(entries: Sequence[tuple[Entry, str]], kind: str) -> None:
            found = progress(
                read_lessons(source, history, entries), "Copying lessons", len(entries)
            )
            if backbone is not None and kind != DETECTOR:
                found = ((entry, _seen_by(backbone, lesson)) for entry, lesson in found)
            for batch in renumbered(found, copied, kind):
                for entry, _ in write_lessons(target, copied, batch, kind)[1]:
                    copied.add(entry)

        if factory := history.in_force(OFFLINE, ONLINE) if fold else history.in_force(OFFLINE):
            copy(factory, OFFLINE)
            save_offline(target, copied, progress)
        for kind in (CHECK,) if fold else (ONLINE, CHECK):
            copy(history.in_force(kind), kind)
        # A correction that came with a lesson was copied with it, unless that became offline.
        copy(
            [pair for pair in history.in_force(DETECTOR) if fold or not pair[0].refers_to], DETECTOR
        )
        roles = [
            replace(correction(target, copied, ROLE, each.label, each.role, 0), number=number)
            for number, each in enumerate(
                (each for each in history.classes if each.role != OBSTACLE), copied.last + 1
            )
        ]
        target.append([(entry, None) for entry in roles])
        # Whatever else holds vectors of the old backbone is of no use to a new one.
        kept = {"tracks", "competence"}
        others = {file.stem for file in old.iterdir()} - kept if backbone else set()
        if backbone:
            _move_inbox(source, history, target, backbone, progress)
        if backbone and (old / "places.npz").exists():
            log.warning("the places of objects stay behind; the robot finds them again on its way")
        for name in copy_side_files(old, target, but={*DERIVED, "offline", *others}):
            log.warning("%s is damaged, and was left out", name)


def _move_inbox(
    source: Profile, history: History, target: Profile, backbone: Backbone, progress: Progress
) -> None:
    """The finds as the new backbone sees their pictures. Those that were answered stay behind."""
    taught = {
        key for e in history.entries if history.holds(e.number) for key in (e.track, e.digest)
    }
    kept = [e for e in source.inbox.summaries().values() if not taught & {e.track, e.digest}]
    for batch in batches(progress(kept, "Copying the inbox", len(kept))):
        finds = filter(None, (source.inbox.find(each.track) for each in batch))
        target.inbox.put(
            [
                replace(f, lesson=_seen_by(backbone, f.lesson))
                for f in finds
                if any(f.lesson.pictures)
            ]
        )
    for state in {each.state for each in kept}:
        target.inbox.set_state((each.track for each in kept if each.state == state), state)
    if lost := len(kept) - len(target.inbox.summaries()):
        log.warning("%d finds of the inbox have no pictures, so they stay behind", lost)


def _changed(was: Header, settings: Mapping[str, Any]) -> Header:
    overrides = asdict(was.recipe) | Recipe.chosen(settings)
    if "backbone" in Recipe.chosen(settings):
        header = header_for(None, overrides)
    else:  # The old backbone's file need not be at hand.
        recipe = header_for(None, overrides | {"backbone": ""}).recipe
        header = replace(was, recipe=replace(recipe, backbone=was.recipe.backbone))
    if header.recipe.crop != was.recipe.crop:
        raise LvqError("the journal keeps crops and not whole frames, so the crop cannot change")
    return header


def read_lessons(
    profile: Profile, history: History, entries: Sequence[tuple[Entry, str]]
) -> Iterator[Found]:
    """Each entry's lesson under its present label, with what the detector learnt from it."""
    boxed = {entry.refers_to: entry for entry in history.detector.values()}
    for entry, label in entries:
        (missed,) = profile.journal.vectors([boxed[n]]) if (n := entry.number) in boxed else [None]
        yield entry, replace(profile.journal.lesson(entry), label=label, missed=missed)


def renumbered(found: Iterable[Found], history: History, kind: str) -> Iterator[list[Lesson]]:
    """Batches of the lessons that are new to a history, each pointing to where its approach will
    begin. The history must hold each batch before the next is taken."""
    beginnings: dict[int, int] = {}
    for batch in batches(found):
        lessons: dict[tuple[str, str], Lesson] = {}
        number = history.last + 1
        for entry, lesson in batch:
            key = lesson.label, lesson.digest
            if key not in lessons and history.twin(*key, kind) is None:
                began = 0 if kind == DETECTOR else beginnings.setdefault(entry.approach, number)
                lessons[key] = replace(lesson, continues=0 if began == number else began)
                number += 2 if lesson.missed is not None and kind == ONLINE else 1
        yield list(lessons.values())


def _require_pictures(profile: Profile, history: History) -> None:
    entries = history.in_force(OFFLINE, ONLINE, CHECK)
    if bare := [label for entry, label in entries if not any(profile.journal.pictures(entry))]:
        raise LvqError(
            f"{len(bare)} of {len(entries)} lessons (the first of {bare[0]!r}) came as bare "
            "vectors without pictures, so they cannot change backbone; keep it, or forget them"
        )


def _seen_by(backbone: Backbone, lesson: Lesson) -> Lesson:
    pictures = [picture for picture in lesson.pictures if picture]
    vectors = np.array([backbone(decode_compressed(picture)) for picture in pictures])
    return replace(lesson, vectors=vectors, pictures=pictures)
