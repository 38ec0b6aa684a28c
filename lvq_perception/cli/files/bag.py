"""`lvq bag`: write a rosbag2 with frames and labels."""

import argparse
from pathlib import Path

from lvq_perception.cli.output import progress, say
from lvq_perception.data.bag_writing import STORAGES, write_bag
from lvq_perception.data.loading import KINDS, load_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help=KINDS)
    parser.add_argument("out", metavar="OUT", type=Path, help="the new bag's folder")
    parser.add_argument("--topic", help="the frames' topic, if DATA is a bag with several")
    parser.add_argument(
        "--storage", choices=STORAGES, default="sqlite3", help="(default: %(default)s)"
    )
    parser.add_argument("--compressed", action="store_true", help="store the images as JPEG")
    parser.add_argument(
        "--rate", type=float, default=10.0, help="frames a second (default: %(default)g)"
    )
    parser.add_argument("--no-labels", action="store_true", help="write the frames only")


def run(args: argparse.Namespace) -> None:
    dataset = load_dataset(args.data, args.topic, progress=progress, labels=not args.no_labels)
    labelled = {item.approach for item in dataset.items if item.label is not None}
    taught = set() if args.no_labels else labelled
    write_bag(
        dataset,
        args.out,
        storage=args.storage,
        compressed=args.compressed,
        rate=args.rate,
        taught=taught,
        progress=progress,
    )
    say(
        f"Wrote {len(dataset.items)} frames in {len(dataset.approaches())} approaches, "
        f"{len(taught)} of them labelled, to {args.out}"
    )
