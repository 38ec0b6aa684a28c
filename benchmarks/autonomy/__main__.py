"""Whether autonomy is earned, and lost when it should be."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.autonomy.competence import CROPS, evaluate_drive, evaluate_situations
from benchmarks.autonomy.figures import cell, side_by_side, told
from benchmarks.drive.options import add_drive, world_of
from lvq_perception.cli.main import Parser
from lvq_perception.cli.options import seeds_of, settings_of
from lvq_perception.cli.output import note, print_json, print_table, progress
from lvq_perception.settings import Cores, Streaming
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError


def main() -> None:
    parser = Parser(description=__doc__)
    add_drive(parser)
    parser.add_argument("--max-risk", help="as the node's setting of that name")
    args = parser.parse_args()
    seeds = seeds_of(args)
    if args.crop and args.crop not in CROPS:
        raise LvqError(f"this knows the crops {' and '.join(CROPS)}; leave --crop out for both")
    settings = Streaming.pick({"max_risk": args.max_risk})
    share_cores(Cores.pick(vars(args)).math_threads)
    world, recipe = world_of(args.data), settings_of(args)
    crops = [args.crop] if args.crop else CROPS
    found = [evaluate_drive(world, crop, seeds, recipe, settings, progress) for crop in crops]
    drives, camera = [drive for drive, _ in found], [row for _, rows in found for row in rows]
    situations = []
    if (folder := args.data or os.environ.get("LVQ_DATA")) and not args.crop:
        situations = evaluate_situations(Path(folder).expanduser(), seeds, recipe, progress)
    elif not args.crop:
        note("The situations on signs and outdoor need the public data, and are left out")
    if args.json:
        tables = {"drive": drives, "camera": camera, "situations": situations}
        print_json({"data": world.name, "seeds": len(seeds), **tables})
    else:
        _show(f"A drive in the {world.name} world ({len(seeds)} seeds)", drives, camera, situations)


def _show(title: str, *tables: Sequence[Mapping[str, Any]]) -> None:
    drives, camera, situations = tables
    print_table(title, ["", *(each["crop"] for each in drives)], side_by_side(drives))
    if camera:
        rows = [
            [each["camera"], f"{each['stale']} of {each['runs']}", cell(each["seconds"], ".1f")]
            for each in camera
        ]
        print_table("The camera", ["", "runs stale", "within seconds"], rows)
    if situations:
        rows = [[each["situation"], each["data"], each["runs"], told(each)] for each in situations]
        print_table("Cut approaches, replayed", ["", "data", "runs", "outcome"], rows)


if __name__ == "__main__":
    main()
