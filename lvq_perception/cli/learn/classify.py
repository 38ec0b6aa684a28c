"""`lvq classify`: name every item."""

import argparse

from lvq_perception.cli.options import add_data, add_json, add_profile, add_settings, read_vectors
from lvq_perception.cli.output import print_json, print_table, progress
from lvq_perception.data.image_files import full_size, in_photo
from lvq_perception.profile.folder import Profile
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import VisionSettings
from lvq_perception.types import Result

_BATCH = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_profile(parser)
    add_json(parser)
    add_settings(parser, VisionSettings)


def run(args: argparse.Namespace) -> None:
    Profile.require_exists(args.profile)
    data = read_vectors(args, args.profile, labels=False)
    embedded, results = data.embedded, []
    with Recognizer(args.profile, writable=False, progress=progress) as recognizer:
        for start in progress(range(0, len(embedded.vectors), _BATCH), "Classifying"):
            results += recognizer.classify_vectors(embedded.vectors[start : start + _BATCH])
    items = data.dataset.items
    boxes = map(in_photo, embedded.boxes, map(full_size, items))
    rows = [
        {"item": item.name, **vars(result if found else Result()), "box": box and list(box)}
        for item, result, found, box in zip(items, results, embedded.found, boxes, strict=True)
    ]
    if args.json:
        for row in rows:
            print_json(row)
    else:
        cells = (
            (row["item"], row["label"] or "-", f"{row['certainty']:.2f}", "novel" * row["novel"])
            for row in rows
        )
        print_table(data.dataset.name, ["item", "label", "certainty", ""], cells)
