"""`lvq teach`: learn online, approach by approach."""

import argparse

from lvq_perception.cli.options import (
    add_data,
    add_profile,
    add_settings,
    keep_calibrated,
    read_vectors,
)
from lvq_perception.cli.output import progress, say
from lvq_perception.data.columns import record_columns
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_profile(parser)
    add_settings(parser, Recipe)


def run(args: argparse.Namespace) -> None:
    data = read_vectors(args, args.profile, labels=True, pictures=True)
    lessons = data.lessons()
    with Recognizer(args.profile, progress=progress, **data.settings) as recognizer:
        if not recognizer.profile.header.dimension:
            record_columns(recognizer.profile, data.dataset.columns)
        new = [receipt for receipt in recognizer.teach_all(lessons) if not receipt.repeated]
        say(
            f"Taught {len(new)} approaches ({sum(receipt.frames for receipt in new)} frames); "
            f"{args.profile} knows {len(recognizer.labels)} classes."
        )
        if len(new) < len(lessons):
            say(f"{len(lessons) - len(new)} approaches had been taught before, and were skipped.")
        keep_calibrated(recognizer)
