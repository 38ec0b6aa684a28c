"""`python -m benchmarks.ground fit PICTURES` and `python -m benchmarks.ground measure`."""

import argparse
import os
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.detector.litter import load_litter
from benchmarks.ground.fitting import fit
from benchmarks.ground.gardens import garden
from benchmarks.ground.measuring import Bench
from benchmarks.ground.pictures import CachedTokens, landscapes, photographs
from benchmarks.ground.scenes import scenes
from benchmarks.ground.textures import Textures
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.drivable.readout import SHIPPED

_GARDENS = 1800


def main() -> None:
    """Run one of the two commands on the public data in LVQ_DATA."""
    parser = argparse.ArgumentParser("python -m benchmarks ground", description=__doc__)
    commands = parser.add_subparsers(required=True)
    fitting = commands.add_parser("fit", help="fit the numbers that ship")
    fitting.add_argument("pictures", type=Path, help="the folder that docs/ground.md describes")
    fitting.add_argument("--output", type=Path, default=SHIPPED)
    fitting.set_defaults(run=_fit)
    measuring = commands.add_parser("measure", help="print the table of docs/ground.md")
    measuring.add_argument("--only", nargs="+", metavar="PART", help="such as scenes or lawn")
    measuring.add_argument("--tuning", action="store_true", help="use the pictures for tuning")
    measuring.set_defaults(run=_measure)
    arguments = parser.parse_args()
    if not (data := os.environ.get("LVQ_DATA")):
        parser.error("set LVQ_DATA to the folder of the public data")
    cv2.setNumThreads(1)
    try:
        arguments.run(Path(data), arguments)
    except LvqError as error:
        sys.exit(str(error))


def _fit(data: Path, arguments: argparse.Namespace) -> None:
    tokens = CachedTokens()
    litter = [photo for photo in load_litter(data) if photo.cc_by]
    photos = photographs(data, arguments.pictures, tokens)
    views = landscapes(arguments.pictures)
    textures = Textures([*photos, *views], arguments.pictures)
    gardens = [garden(textures, number) for number in range(_GARDENS)]
    readout = fit([*scenes(photos, views, litter), *gardens], tokens)
    halves = {name: numbers.astype(np.float16) for name, numbers in readout._asdict().items()}
    np.savez_compressed(arguments.output, **halves)


def _measure(data: Path, arguments: argparse.Namespace) -> None:
    bench = Bench(data, arguments.tuning)
    parts = bench.parts()
    if unknown := set(arguments.only or ()) - set(parts):
        raise LvqError(f"there is no part {unknown.pop()!r}; use {', '.join(parts)}")
    for name in arguments.only or parts:
        parts[name]()
    print(bench.table())


if __name__ == "__main__":
    main()
