"""`lvq bench`: how fast this machine finds, follows and names objects."""

import argparse
from dataclasses import asdict

from lvq_perception.cli.options import add_json, add_settings, settings_of
from lvq_perception.cli.output import print_json, print_table, progress, say
from lvq_perception.evaluation.board import RATE, SIGHT, machine, measure_speed
from lvq_perception.settings import Cores, Recipe, Runtime
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.crop import OBJECTS

_MAX_SECONDS = 600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Without --crop, it measures {OBJECTS}, as a robot's camera uses."
    parser.add_argument("--seconds", type=int, default=15, help="to drive (default: %(default)s)")
    add_json(parser)
    add_settings(parser, Recipe, Runtime, Cores)


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.seconds <= _MAX_SECONDS:
        raise LvqError(f"cannot drive for {args.seconds} s; set --seconds to 1 to {_MAX_SECONDS}")
    share_cores(Cores.pick(vars(args)).math_threads)
    runtime = Runtime.pick(vars(args))
    setup = machine() | {"device": runtime.device, "threads": runtime.threads}
    speed = measure_speed(args.seconds, {"crop": OBJECTS} | settings_of(args), progress)
    if args.json:
        print_json(setup | asdict(speed))
        return
    print_table(
        f"A drawn drive of {args.seconds} s, in 640×480 at {RATE} Hz",
        ["results a second", "median latency", "worst latency", "busy cores", "memory"],
        [
            [
                f"{speed.results_a_second:.1f}",
                f"{speed.median_ms:.0f} ms",
                f"{speed.slowest_ms:.0f} ms",
                f"{speed.busy_cores:.2f}",
                f"{speed.memory_mb:.0f} MB",
            ]
        ],
    )
    if speed.advised_speed is not None:
        limit = f"Drive at {speed.advised_speed:.2f} m/s at most"
        say(f"{limit}, if the camera sees {SIGHT:.1f} m of ground.")
    say(f"With {speed.backbone} and crop {speed.crop}. Passing frames through ROS costs extra.")
    say(
        "{processor} ({architecture}); cores: {cores}; load before the run: {load}. "
        "The networks run on {device} with threads: {threads}.".format(**setup)
    )
