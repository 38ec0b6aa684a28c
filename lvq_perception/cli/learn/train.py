"""`lvq train`: fit the offline model of a new profile."""

import argparse

from lvq_perception.cli.options import add_data, add_profile, add_settings, read_vectors
from lvq_perception.cli.output import progress, say
from lvq_perception.data.columns import record_columns
from lvq_perception.profile.folder import Profile
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_profile(parser)
    add_settings(parser, Recipe)


def run(args: argparse.Namespace) -> None:
    Profile.require_room(args.profile)
    data = read_vectors(args, None, labels=True, pictures=True)
    lessons = data.lessons()
    with Recognizer.train(args.profile, lessons, progress=progress, **data.settings) as recognizer:
        record_columns(recognizer.profile, data.dataset.columns)
        classes = len(recognizer.labels)
        say(data.dataset.summary())
        say(f"Trained {args.profile} on {len(lessons)} approaches of {classes} classes.")
        lacks = recognizer.model.missing_for_calibration()
        say(f"It is uncalibrated, and needs {lacks}." if lacks else "It is calibrated.")
