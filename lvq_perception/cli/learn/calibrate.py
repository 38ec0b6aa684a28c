"""`lvq calibrate`: fit the accuracy estimator."""

import argparse

from lvq_perception.cli.options import add_data, add_profile, add_settings, read_vectors
from lvq_perception.cli.output import progress, say
from lvq_perception.profile.folder import Profile
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Cores, VisionSettings
from lvq_perception.util.cores import share_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser, optional=True)
    add_profile(parser)
    add_settings(parser, VisionSettings)


def run(args: argparse.Namespace) -> None:
    Profile.require_exists(args.profile)
    share_cores(Cores.pick(vars(args)).math_threads)
    data = args.data and read_vectors(args, args.profile, labels=True, pictures=True)
    checks = data.lessons() if data else []
    with Recognizer(args.profile, progress=progress) as recognizer:
        count = len(recognizer.calibrate(checks).novelties)
    if data:
        say(data.dataset.summary())
    say(f"Calibrated {args.profile} on {count} held-out approaches.")
