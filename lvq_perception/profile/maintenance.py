"""New profiles from old ones. The old ones are only read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lvq_perception.profile.corrections import correction
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import CHECK, DETECTOR, OFFLINE, ONLINE, ROLE, Entry, History
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.space import check_source, expect_vectors, extractor_for, header_for
from lvq_perception.profile.writing import fit_offline, write_lessons
from lvq_perception.settings import Recipe, Runtime
from lvq_perception.types import OBSTACLE
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.backbones import Backbone
from lvq_perception.vision.decoding import decode_compressed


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
    history, was = History(source.journal.entries()), source.header
    overrides = asdict(was.recipe) | Recipe.chosen(settings)
    if "backbone" in Recipe.chosen(settings):
        header = header_for(None, overrides)
    else:  # The old backbone's file need not be at hand.
        recipe = replace(
            header_for(None, overrides | {"backbone": ""}).recipe, backbone=was.recipe.backbone
        )
        header = replace(was, recipe=recipe)
    if header.recipe.crop != was.recipe.crop:
        raise LvqError("the journal keeps crops and not whole frames, so the crop cannot change")
    backbone = None
    if header.backbone_identity != was.backbone_identity:
        _require_pictures(source, history)
        backbone = extractor_for(header, Runtime.pick(settings)).backbone

    def lessons(*kinds: str) -> list[tuple[Entry, Lesson]]:
        found = list(_lessons(source, history, history.in_force(*kinds)))
        if backbone is None:
            return found
        return [(e, _seen_by(backbone, each)) for e, each in progress(found, "Extracting features")]

    with Profile.create(new, header) as target:
        if factory := lessons(OFFLINE, ONLINE) if fold else lessons(OFFLINE):
            fit_offline(target, _renumbered(factory, History(), OFFLINE), progress)
        for kind in (CHECK,) if fold else (ONLINE, CHECK):
            copied = History(target.journal.entries())
            write_lessons(target, copied, _renumbered(lessons(kind), copied, kind), kind)
        _copy_the_rest(source, history, target)


def lessons_to_merge(target: Profile, known: History, other: Path) -> list[Lesson]:
    """What another robot was taught. Frames that the target has ever held are passed over, so
    that merging again changes nothing, and brings back nothing that was undone since."""
    source = Profile(other, writable=False)
    history, theirs, ours = History(source.journal.entries()), source.header, target.header
    if not (wanted := history.in_force(ONLINE)):
        return []
    if ours.dimension or ours.backbone_identity:
        try:
            check_source(ours, theirs.recipe.backbone, theirs.backbone_identity, theirs.recipe.crop)
        except LvqError as error:
            raise LvqError(f"{other}: {error}, with `lvq profile rebuild`") from None
    else:
        expect_vectors(target, theirs.recipe.backbone, theirs.backbone_identity, theirs.recipe.crop)
    held = {entry.digest for entry in known.entries if entry.kind != CHECK}
    fresh = list(_lessons(source, history, [pair for pair in wanted if pair[0].digest not in held]))
    return _renumbered(fresh, known, ONLINE)


def _copy_the_rest(source: Profile, history: History, target: Profile) -> None:
    """False boxes, roles, and the count of tracks. None of them depends on the backbone."""
    copied = History(target.journal.entries())
    held = {entry.digest for entry in copied.detector.values()}
    rest = [pair for pair in history.in_force(DETECTOR) if pair[0].digest not in held]
    write_lessons(target, copied, (each for _, each in _lessons(source, history, rest)), DETECTOR)
    for taught in history.classes:
        if taught.role != OBSTACLE:
            copied = History(target.journal.entries())
            target.append([(correction(target, copied, ROLE, taught.label, taught.role, 0), None)])
    if (tracks := source.load("tracks")) is not None:
        target.save("tracks", tracks)


def _lessons(
    profile: Profile, history: History, entries: Sequence[tuple[Entry, str]]
) -> Iterator[tuple[Entry, Lesson]]:
    vectors = profile.journal.vectors(entry for entry, _ in entries)
    boxed = {entry.refers_to: entry for entry in history.detector.values()}
    for (entry, label), rows in zip(entries, vectors, strict=True):
        (missed,) = profile.journal.vectors([boxed[n]]) if (n := entry.number) in boxed else [None]
        yield entry, Lesson(label, rows, profile.journal.pictures(entry), missed=missed)


def _renumbered(found: Sequence[tuple[Entry, Lesson]], history: History, kind: str) -> list[Lesson]:
    """The lessons that are new to a history, each pointing to where its approach will begin."""
    lessons: dict[tuple[str, str], Lesson] = {}
    beginnings: dict[int, int] = {}
    for entry, lesson in found:
        key = lesson.label, lesson.digest
        if key not in lessons and history.twin(*key, kind) is None:
            lessons[key] = replace(lesson, continues=beginnings.get(entry.approach, 0))
            beginnings.setdefault(entry.approach, history.last + len(lessons))
    return list(lessons.values())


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
