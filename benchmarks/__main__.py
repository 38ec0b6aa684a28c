"""`python -m benchmarks NAME ...`, from the repository's root, runs `benchmarks.NAME`."""

import argparse
import runpy
import sys

from lvq_perception.cli.main import Parser, exit_status

BENCHMARKS = {
    "speed": "speed and memory, beside peers",
    "soak": "an hour through the real nodes: memory, files and bytes written",
    "storage": "the files of a large profile, and the memory of an undo",
    "drive": "finding, following and naming on a simulated drive",
    "autonomy": "whether autonomy is earned, and lost when it should be",
    "closed_loop": "a simulated mower, steered by the map: contacts and lawn mown",
    "novelty": "untaught objects that are called known, with few classes and with many",
    "detector": "fit and measure the detector",
    "ground": "fit and measure the ground read-out",
    "living": "fit and measure `living`, and the suggested names",
    "backbones": "score backbones on the public data",
}


def main() -> None:
    """The benchmark runs as a program, and reads the arguments after its name."""
    parser = Parser(
        prog="python -m benchmarks",
        epilog="\n".join(f"{name:13}{job}" for name, job in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", metavar="NAME", choices=BENCHMARKS, help="each has its own --help")
    name = parser.parse_args(sys.argv[1:2]).name
    sys.argv[:2] = [f"{parser.prog} {name}"]
    runpy.run_module(f"benchmarks.{name}", run_name="__main__")


if __name__ == "__main__":
    sys.exit(exit_status(main))
