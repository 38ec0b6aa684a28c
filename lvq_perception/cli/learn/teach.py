"""`lvq teach`: learn online, approach by approach."""

import argparse
from dataclasses import replace

from lvq_perception.cli.options import (
    Vectors,
    add_data,
    add_profile,
    add_settings,
    keep_calibrated,
    read_data,
    read_vectors,
)
from lvq_perception.cli.output import progress, say
from lvq_perception.data.columns import record_columns
from lvq_perception.data.missed_boxes import corrections_for
from lvq_perception.profile.journal import Lesson
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_profile(parser)
    add_settings(parser, Recipe)
    parser.add_argument("--dry-run", action="store_true", help="say what DATA holds; teach nothing")


def run(args: argparse.Namespace) -> None:
    if args.dry_run:
        say(read_data(args, args.profile, labels=True).summary())
        return
    data = read_vectors(args, args.profile, labels=True, pictures=True)
    lessons = _with_corrections(data)
    with Recognizer(args.profile, progress=progress, **data.settings) as recognizer:
        if not recognizer.profile.header.dimension:
            record_columns(recognizer.profile, data.dataset.columns)
        receipts = recognizer.teach_all(lessons)
        new = [receipt for receipt in receipts if not receipt.repeated]
        say(data.dataset.summary())
        say(
            f"Taught {len(new)} approaches ({sum(receipt.frames for receipt in new)} frames); "
            f"{args.profile} knows {len(recognizer.labels)} classes."
        )
        if len(new) < len(lessons):
            say(f"{len(lessons) - len(new)} approaches had been taught before, and were skipped.")
        if missed := sum(
            lesson.missed is not None and not receipt.repeated
            for lesson, receipt in zip(lessons, receipts, strict=True)
        ):
            say(f"The detector had missed {missed} of the boxes, and learnt from them.")
        keep_calibrated(recognizer)


def _with_corrections(data: Vectors) -> list[Lesson]:
    """The lessons. One whose box the detector misses, in its middle frame, corrects it too."""
    lessons = data.lessons()
    if data.extractor is None or data.extractor.detector is None:
        return lessons
    middles = sorted((rows[len(rows) // 2], n) for n, rows in enumerate(data.approaches()))
    boxed = [(row, n) for row, n in middles if data.dataset.items[row].box]
    found = corrections_for(data.dataset.select(row for row, _ in boxed), data.extractor.detector)
    for (_, n), missed in zip(
        boxed, progress(found, "Looking for the boxes", len(boxed)), strict=True
    ):
        lessons[n] = replace(lessons[n], missed=missed)
    return lessons
