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
from lvq_perception.profile.space import check_source, expect_vectors, extractor_for, header_for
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
            found = progress(_lessons(source, history, entries), "Copying lessons", len(entries))
            if backbone is not None and kind != DETECTOR:
                found = ((entry, _seen_by(backbone, lesson)) for entry, lesson in found)
            for batch in _renumbered(found, copied, kind):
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
        others = {file.stem for file in old.iterdir()} - {"tracks"} if backbone else set()
        for name in copy_side_files(old, target, but={*DERIVED, "offline", *others}):
            log.warning("%s is damaged, and was left out", name)


def lessons_to_merge(target: Profile, known: History, other: Path) -> Iterator[list[Lesson]]:
    """What another robot was taught, in batches. `known` must hold each before the next is taken.

    Frames that the target has ever held are passed over, so that merging again changes nothing,
    and brings back nothing that was undone since.
    """
    source = Profile(other, writable=False)
    history, theirs, ours = History(source.journal.entries()), source.header, target.header
    if not (wanted := history.in_force(ONLINE)):
        return
    if ours.dimension or ours.backbone_identity:
        try:
            check_source(ours, theirs.recipe.backbone, theirs.backbone_identity, theirs.recipe.crop)
        except LvqError as error:
            raise LvqError(f"{other}: {error}, with `lvq profile rebuild`") from None
    else:
        expect_vectors(target, theirs.recipe.backbone, theirs.backbone_identity, theirs.recipe.crop)
    own, foreign = target.load("columns"), source.load("columns")
    if own and foreign and not np.array_equal(own["names"], foreign["names"]):
        raise LvqError(
            f"{other} was taught from other columns, or in another order; teach its data"
        )
    held = {entry.digest for entry in known.entries if entry.kind != CHECK}
    fresh = _lessons(source, history, [pair for pair in wanted if pair[0].digest not in held])
    # Another robot's tracks and spot checks say nothing of this one's.
    foreign_lessons = ((e, replace(each, track=0, spot_check=False)) for e, each in fresh)
    yield from _renumbered(foreign_lessons, known, ONLINE)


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


def _lessons(
    profile: Profile, history: History, entries: Sequence[tuple[Entry, str]]
) -> Iterator[Found]:
    boxed = {entry.refers_to: entry for entry in history.detector.values()}
    for entry, label in entries:
        (missed,) = profile.journal.vectors([boxed[n]]) if (n := entry.number) in boxed else [None]
        yield entry, replace(profile.journal.lesson(entry), label=label, missed=missed)


def _renumbered(found: Iterable[Found], history: History, kind: str) -> Iterator[list[Lesson]]:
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
