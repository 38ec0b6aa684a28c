"""A mower in simulated gardens, steered by the product's own map."""

import argparse
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2

from benchmarks.autonomy.earning import Cases
from benchmarks.autonomy.figures import means, side_by_side
from benchmarks.closed_loop.approaches import approach_all
from benchmarks.closed_loop.autonomy import earn_while_mowing
from benchmarks.closed_loop.garden import SCANS
from benchmarks.closed_loop.perception import FAST, THIRD_OF_A_CORE
from benchmarks.closed_loop.plan_view import plan_view
from benchmarks.closed_loop.rendering import PITCHES, Camera
from benchmarks.closed_loop.scores import Trial, new_recognizer, summary
from lvq_perception.cli.main import Parser
from lvq_perception.cli.options import add_json, add_seeds, seeds_of
from lvq_perception.cli.output import note, print_json, print_table, progress
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError

_MOWING = {
    "driven by": lambda row: row["by"],
    "camera m": lambda row: row["camera"] or "–",
    "driven m": lambda row: f"{row['metres']:.0f}",
    "hedge or bed hit": lambda row: row["hedge_or_bed"],
    "objects hit": lambda row: len(row["objects"]),
    "walker hit": lambda row: row["walker"],
    "contacts a km": lambda row: f"{row['contacts_per_km']:.0f}" if row["metres"] else "–",
    "mown %": lambda row: f"{100 * row['mown']:.0f}",
    "of the truth's %": lambda row: f"{100 * row['of_truth']:.0f}",
    "needless stops": lambda row: row["needless_stops"],
}
_APPROACHES = {
    "camera m": lambda row: row["camera"],
    "object": lambda row: row["name"],
    "long cm": lambda row: f"{100 * row['length']:.1f}",
    "high cm": lambda row: f"{100 * row['height']:.1f}",
    "marked from m": lambda row: f"{row['warning']:.2f}",
    "safe m/s": lambda row: f"{row['safe_speed']:.2f}",
}


def main() -> None:
    parser = Parser(description=__doc__)
    add = parser.add_argument
    parts = "mow", "approach", "autonomy"
    add("part", choices=parts, help="mow gardens, drive at each object, or be taught while mowing")
    add("data", metavar="DATA", type=Path, nargs="?", help="the public data (default: LVQ_DATA)")
    add(
        "--heights", type=float, nargs="+", choices=PITCHES, default=list(PITCHES), help="in metres"
    )
    add("--split", choices=SCANS, default="test", help="tune on `tune` only (default: %(default)s)")
    add("--gardens", type=int, default=3, help="to mow (default: %(default)s)")
    add("--frames", type=int, help="at most, in a garden (default: 1200, or 200 for autonomy)")
    add_seeds(parser)
    add("--taught", action="store_true", help="mow after a lap, and a `keep off` on a hedge")
    add("--slow", action="store_true", help="mow with the delays of a third of a core")
    add("--release", type=Path, metavar="DIR", help="mow by this checkout of d191668 instead")
    add("--pictures", type=Path, metavar="DIR", help="draw each of the product's runs from above")
    add("--only", nargs="+", default=(), metavar="NAME", help="approach only these objects")
    add_json(parser)
    args = parser.parse_args()
    if not (data := args.data or os.environ.get("LVQ_DATA")):
        raise LvqError(
            "the gardens are made from the public data; give its folder, or set LVQ_DATA"
        )
    if args.frames is None:
        args.frames = 200 if args.part == "autonomy" else 1200
    if min(args.gardens, args.frames) < 1:
        raise LvqError("--gardens and --frames must be at least 1")
    if unknown := set(args.only) - set(SCANS[args.split]):
        raise LvqError(f"{min(unknown)!r} is not one of {', '.join(SCANS[args.split])}")
    share_cores()
    if args.part == "autonomy":
        _autonomy(Path(data), args)
        return
    measure, columns = (_mow, _MOWING) if args.part == "mow" else (_approach, _APPROACHES)
    rows = measure(Path(data), args)
    if args.json:
        print_json(rows)
        return
    cells = ([cell(row) for cell in columns.values()] for row in rows)
    print_table(f"Closed loop, on the `{args.split}` gardens", list(columns), cells)
    for row in rows:
        for cause in row.get("ended_by", ()):
            note(f"a run by the {row['by']} was ended by: {cause}")


def _mow(data: Path, args: argparse.Namespace) -> list[dict[str, Any]]:
    board = THIRD_OF_A_CORE if args.slow else FAST
    trials = [Trial(data, args.split, seed, args.frames, board) for seed in range(args.gardens)]
    truths = [trial.by_truth() for trial in trials]
    rows = [{"by": "truth", "camera": None} | summary(truths, truths)]
    for height in args.heights:
        runs = []
        for trial in progress(trials, f"Mowing with the camera at {height} m", len(trials)):
            if args.release:
                runs.append(trial.by_release(Camera(height), args.release.resolve()))
                continue
            garden, run = trial.by_product(Camera(height), args.taught)
            runs.append(run)
            if args.pictures:
                args.pictures.mkdir(parents=True, exist_ok=True)
                picture = cv2.imencode(".png", plan_view(garden, run))[1]
                (args.pictures / f"garden-{trial.seed}-{height}.png").write_bytes(picture.tobytes())
        by = "release" if args.release else "product"
        rows.append({"by": by, "camera": height} | summary(runs, truths))
    return rows


def _autonomy(data: Path, args: argparse.Namespace) -> None:
    rows = []
    for height in args.heights:
        cases: Cases = defaultdict(list)
        for seed in progress(seeds_of(args), f"Teaching with the camera at {height} m"):
            run = earn_while_mowing(data, args.split, seed, Camera(height), args.frames)
            for name, values in run.items():
                cases[name] += values
        counts = {name: len(values) for name, values in cases.items()}
        rows.append({"camera": height, **means(cases), "cases": counts})
    if args.json:
        print_json(rows)
    else:
        heights = (f"{height} m" for height in args.heights)
        print_table("Autonomy in the closed loop", ["", *heights], side_by_side(rows))


def _approach(data: Path, args: argparse.Namespace) -> list[dict[str, Any]]:
    with new_recognizer() as recognizer:
        return [
            {"camera": height, **each._asdict(), "safe_speed": each.safe_speed}
            for height in progress(args.heights, "Driving at each object", len(args.heights))
            for each in approach_all(data, args.split, Camera(height), recognizer, args.only)
        ]


if __name__ == "__main__":
    main()
