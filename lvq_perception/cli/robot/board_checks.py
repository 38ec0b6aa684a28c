"""What `lvq doctor` says about the speed of the board that it runs on."""

from collections.abc import Iterator
from dataclasses import replace

from lvq_perception.cli.output import progress
from lvq_perception.evaluation.board import RATE, SIGHT, Speed, machine, measure_speed
from lvq_perception.evaluation.board_advice import Advice, advise
from lvq_perception.ros.tools.installation_checks import FAULT, NOTE, OK, WARNING, Finding
from lvq_perception.settings import Runtime
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import DEFAULT_BACKBONE
from lvq_perception.vision.crop import OBJECTS
from lvq_perception.vision.graph_cache import cached_graph
from lvq_perception.vision.manifest import parse_variant
from lvq_perception.vision.patch_tokens import cached_detector_graph

_CHECKS = {1: "speed", 2: "speed, two cameras"}


def check_board(backbone: str, runtime: Runtime, seconds: float) -> Iterator[Finding]:
    """Trial drives of so many seconds each, with a backbone that is at hand."""
    needed = cached_detector_graph(), cached_graph(parse_variant(DEFAULT_BACKBONE))
    if not runtime.weights and not all(each.is_file() for each in needed):
        cure = "run `lvq bench` once while there is a network"
        yield Finding("speed", NOTE, f"it is not measured without the detector; {cure}")
        return

    def trial(threads: int, rate: int, cameras: int) -> Speed:
        settings = vars(replace(runtime, threads=threads)) | {"backbone": backbone, "crop": OBJECTS}
        return measure_speed(seconds, settings, progress, rate=rate, cameras=cameras)

    share_cores()
    board = machine()
    text = "{processor} ({architecture}); cores: {cores}; load: {load}".format(**board)
    if board["load"] > board["cores"] / 2:
        yield Finding("board", NOTE, f"{text}. Other programs are busy, and slow the trials")
    else:
        yield Finding("board", OK, text)
    try:
        yield from map(_finding, advise(trial, board["cores"]))
    except LvqError as error:
        yield Finding("speed", FAULT, str(error))


def _finding(advice: Advice) -> Finding:
    speed, check = advice.speed, _CHECKS[advice.cameras]
    if not advice.holds:
        return Finding(
            check,
            WARNING if advice.cameras == 1 else NOTE,
            f"too slow to drive: {speed.results_a_second:.1f} results a second, up to "
            f"{speed.slowest_ms:.0f} ms late; run a feature_node on another machine",
        )
    return Finding(
        check,
        OK if advice.rate == RATE else NOTE,
        f"with `threads: {advice.threads}` it holds 640 × 480 at {advice.rate} Hz, on "
        f"{speed.busy_cores:.1f} cores. Drive at {speed.advised_speed:.2f} m/s at most, if the "
        f"camera sees {SIGHT:.1f} m of ground",
    )
