"""`lvq demo`: the whole chain, through the real nodes, on held-out approaches."""

import argparse
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lvq_perception.cli.options import (
    add_data,
    add_json,
    add_settings,
    labelled,
    settings_of,
    vectors_of,
)
from lvq_perception.cli.output import note, print_json, print_table, progress
from lvq_perception.competence.holdout import spread
from lvq_perception.data.bag_writing import write_bag
from lvq_perception.data.dataset import Dataset
from lvq_perception.data.garden import garden
from lvq_perception.data.loading import load_dataset
from lvq_perception.evaluation.robot.splits import some_classes, split
from lvq_perception.recognizer import Recognizer
from lvq_perception.ros.context import require_ros, ros_node
from lvq_perception.settings import Recipe, Runtime, Supervision
from lvq_perception.util.errors import LvqError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without DATA it runs on a simulated garden. The profile is temporary."
    add_data(parser, optional=True)
    parser.add_argument("--seed", type=int, default=0, help="of the split (default: %(default)s)")
    parser.add_argument(
        "--frames",
        type=int,
        default=12,
        help="the most of each approach, evenly spread (default: %(default)s)",
    )
    parser.add_argument(
        "--target-accuracy",
        default=Supervision.target_accuracy,
        help="the supervisor's (default: %(default)s)",
    )
    parser.add_argument("--namespace", help="for `lvq monitor` (default: one of its own)")
    add_json(parser)
    add_settings(parser, Recipe)


def run(args: argparse.Namespace) -> None:
    require_ros()
    target = Supervision(args.target_accuracy).target_accuracy
    if args.frames < 1 or args.seed < 0:
        raise LvqError("--frames must be at least 1, and --seed at least 0")
    if args.data is None:
        dataset, args.crop = garden(args.seed), args.crop or "foreground"
    else:
        dataset = labelled(load_dataset(args.data, args.topic, progress=progress))
    factory, lessons, held_out = _parts(dataset, args.frames, args.seed)
    known = {item.label for item in factory.items}
    note(f"{dataset.name}: training the offline model on {len(known)} classes")
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    namespace = args.namespace or f"/lvq_demo_{os.getpid()}"
    with tempfile.TemporaryDirectory(prefix="lvq_demo_") as scratch:
        profile, bags = Path(scratch, "profile"), (Path(scratch, "taught"), Path(scratch, "shown"))
        data = vectors_of(factory, args, None, pictures=True)
        Recognizer.train(profile, data.lessons(), progress=progress, **data.settings).close()
        write_bag(lessons, bags[0], progress=progress)
        write_bag(held_out, bags[1], taught=(), progress=progress)
        stamps = [round(item.stamp or 0, 4) for item in load_dataset(bags[1]).items]
        count = len(lessons.approaches())
        note(
            f"Replaying {count} labelled approaches of the other classes into the nodes in "
            f"{namespace}, then {len(held_out.approaches())} held-out ones without labels"
        )
        recognizer = Runtime.chosen(settings_of(args)) | {
            "profile": str(profile),
            "input": "raw" if dataset.has_images else "features",
            "lossless": True,
        }
        parameters: dict[str, dict[str, Any]] = {
            "recognizer": recognizer,
            "supervisor": {"target_accuracy": target},
        }
        with ros_node("lvq_demo", namespace) as node:
            from lvq_perception.ros.demo import replay_into_nodes

            seen = replay_into_nodes(node, bags, count, parameters, note, progress)

    answers = {round(result["stamp"], 4): result["label"] for result in seen.results}
    truth = [item.label for item in held_out.items]
    right = np.array([answers.get(s) == label for s, label in zip(stamps, truth, strict=True)])
    is_known = np.array([label in known for label in truth])
    outcome = {
        "data": dataset.name,
        "lessons": sum("error" not in receipt for receipt in seen.receipts),
        "frames": len(right),
        "true_accuracy": float(right.mean()),
        "known": float(right[is_known].mean()) if is_known.any() else None,
        "new": float(right[~is_known].mean()) if not is_known.all() else None,
        **{key: getattr(seen.estimate, key) for key in ("accuracy", "low", "high", "state")},
        **{key: seen.decision[key] for key in ("decision", "reason")},
    }
    (print_json if args.json else _show)(outcome)


def _parts(dataset: Dataset, frames: int, seed: int) -> tuple[Dataset, Dataset, Dataset]:
    """Half of the classes for the offline model, the others for lessons, and a fifth held out."""
    groups = [[rows[i] for i in spread(len(rows), frames)] for rows in dataset.approaches()]
    names = [dataset.items[rows[0]].label or "" for rows in groups]
    labels = np.unique(names, return_inverse=True)[1].tolist()
    pool, test = split(labels, seed)
    known = some_classes(labels, len(set(labels)) // 2, seed)

    def part(approaches: Sequence[int]) -> Dataset:
        return dataset.select(row for index in approaches for row in groups[index])

    offline, online = ([i for i in pool if (labels[i] in known) is side] for side in (True, False))
    return part(offline), part(online), part(test)


def _show(outcome: dict[str, Any]) -> None:
    def percent(key: str) -> str:
        return "–" if outcome[key] is None else f"{100 * outcome[key]:.1f} %"

    interval = f"{percent('low')} to {percent('high')}"
    rows = [
        ("lessons taught over ROS", outcome["lessons"]),
        ("held-out frames", outcome["frames"]),
        ("true accuracy", percent("true_accuracy")),
        ("  on offline classes", percent("known")),
        ("  on taught classes", percent("new")),
        ("estimate, without labels", f"{percent('accuracy')} ({interval}), {outcome['state']}"),
        ("decision", f"{outcome['decision']}: {outcome['reason']}"),
    ]
    print_table(outcome["data"], ["", "result"], rows)
