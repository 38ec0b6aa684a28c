"""`lvq estimate`: the accuracy on DATA, without reading its labels."""

import argparse
from collections import defaultdict

from lvq_perception.cli.options import (
    Vectors,
    add_data,
    add_json,
    add_profile,
    add_settings,
    read_vectors,
)
from lvq_perception.cli.output import print_json, progress, say
from lvq_perception.live.tracker import Gaps, Tracker
from lvq_perception.profile.folder import Header, Profile
from lvq_perception.profile.space import transformed
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Sight, Streaming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_profile(parser)
    add_json(parser)
    add_settings(parser, Sight)


def run(args: argparse.Namespace) -> None:
    Profile.require_exists(args.profile)
    data = read_vectors(args, args.profile, labels=False)
    with Recognizer(args.profile, writable=False, progress=progress) as recognizer:
        is_stream = data.dataset.is_stream
        approaches = _tracked(data, recognizer.profile.header) if is_stream else data.approaches()
        estimate = recognizer.estimate(data.of(rows) for rows in progress(approaches, "Estimating"))
    if args.json:
        keys = "accuracy", "low", "high", "state", "reason", "approaches"
        print_json({key: getattr(estimate, key) for key in keys})
        return
    if estimate.accuracy is not None:
        say(
            f"Accuracy {estimate.accuracy:.2f} (90 % interval {estimate.low:.2f} to "
            f"{estimate.high:.2f}) over {estimate.approaches} approaches"
        )
    say(f"State {estimate.state}" + (f": {estimate.reason}" if estimate.reason else ""))


def _tracked(data: Vectors, header: Header) -> list[list[int]]:
    """A bag's rows, grouped as the node would group them and not by their labels."""
    gaps, tracker, views = Gaps(), Tracker(), defaultdict(list)
    for row, item in enumerate(data.dataset.items):
        gaps.note(item.stamp or 0, 0, Streaming.approach_gap)
        if data.embedded.found[row]:
            tracker.observe(transformed(header, data.embedded.vectors[row]), gaps.run)
            views[tracker.view].append(row)
        else:
            tracker.miss()
    return list(views.values())
