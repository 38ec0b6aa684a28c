"""Speed and memory, ours beside the peers' in one run."""

import os
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.speed.rows import FASTER, UNDER, Row
from benchmarks.speed.suite import BENCHMARKS, run_benchmark
from benchmarks.speed.workload import QUICK, Sizes, Workload
from lvq_perception.cli.main import Parser
from lvq_perception.cli.options import add_json, add_settings
from lvq_perception.cli.output import print_json, print_table, progress, say
from lvq_perception.evaluation.board import machine
from lvq_perception.settings import Runtime
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import load_backbone

_LARGE_FRAMES = Path(__file__).parents[2] / "config" / "large_frames.xml"


def main() -> None:
    parser = Parser(description=__doc__)
    parser.epilog = "Letter is looked for in the folder that LVQ_DATA names."
    parser.add_argument(
        "--quick", action="store_true", help="use smaller sizes than the targets are stated for"
    )
    parser.add_argument(
        "--only", nargs="+", metavar="NAMES", help=f"run only some of {', '.join(BENCHMARKS)}"
    )
    add_json(parser)
    add_settings(parser, Runtime)
    args = parser.parse_args()

    names = " ".join(args.only or BENCHMARKS).replace(",", " ").lower().split()
    if unknown := [name for name in names or [""] if name not in BENCHMARKS]:
        raise LvqError(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")
    sizes, runtime = QUICK if args.quick else Sizes(), Runtime.pick(vars(args))
    setup = machine("river", "sklvq") | {
        "device": runtime.device,
        "threads": runtime.threads,
        "quick": args.quick,
    }
    if runtime.device != "cpu":  # A device that was asked for and does not work is an error.
        load_backbone(sizes.backbone, **vars(runtime))
    share_cores()
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    if "drive" in names:  # It sends frames one by one, and would wait long for each lost piece.
        os.environ.setdefault("FASTDDS_DEFAULT_PROFILES_FILE", str(_LARGE_FRAMES))
    with tempfile.TemporaryDirectory(prefix="lvq_bench_") as scratch:
        load = Workload(Path(scratch), sizes, runtime, progress)
        rows = [(name, row) for name in dict.fromkeys(names) for row in run_benchmark(name, load)]
    if args.json:
        print_json(setup | {"rows": [{"name": name} | row.record() for name, row in rows]})
    else:
        _show(setup, rows)


def _show(setup: dict[str, Any], rows: list[tuple[str, Row]]) -> None:
    print_table(
        "Speed and memory" + (", at smaller sizes than the targets'" if setup["quick"] else ""),
        ["name", "work", "ours", "beside", "theirs", "ratio", "target", "met"],
        ([name, row.work, *_cells(row)] for name, row in rows),
    )
    say(
        "{processor} ({architecture}); cores: {cores}; load before the run: {load}. "
        "The networks run on {device} with threads: {threads}, all else on one.".format(**setup)
    )
    say(", ".join(f"{package} {version}" for package, version in setup["versions"].items()))
    for name, method in dict.fromkeys((n, row.method) for n, row in rows if row.ours is not None):
        say("")
        say(f"{name}: {method}")


def _cells(row: Row) -> list[str]:
    if row.ours is None:
        return ["", f"not run: {row.method}", "", "", "", "not run"]
    times = "× faster" if row.rule == FASTER else "×"
    target = ""
    if row.target is not None:
        bound = "at least" if row.rule == FASTER else row.rule
        target = f"{bound} {row.target:.3g}{f' {row.unit}' if row.rule == UNDER else times}"
    return [
        f"{_rounded(row.ours)} {row.unit}",
        row.beside,
        "" if row.theirs is None else f"{_rounded(row.theirs)} {row.unit}",
        "" if row.ratio is None else f"{_rounded(row.ratio)}{times}",
        target,
        {True: "yes", False: "NO", None: ""}[row.met],
    ]


def _rounded(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


if __name__ == "__main__":
    main()
