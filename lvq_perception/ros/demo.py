"""The real nodes as child processes, and a bag replayed into them."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from rclpy.node import Node

from lvq_perception.competence.estimate import Estimate
from lvq_perception.errors import LvqError
from lvq_perception.progress import Progress
from lvq_perception.ros.diagnostics import values_of
from lvq_perception.ros.player import play
from lvq_perception.ros.remote import Remote

_AHEAD = 8
"""Frames that may be on their way at once."""
_PATIENCE = 300.0


@dataclass(frozen=True)
class Replayed:
    """What the nodes published."""

    results: list[dict[str, Any]]
    receipts: list[dict[str, Any]]
    estimate: Estimate
    decision: dict[str, Any]


def replay_into_nodes(
    node: Node,
    bags: tuple[Path, Path],
    lessons: int,
    parameters: Mapping[str, Mapping[str, Any]],
    tell: Callable[[str], None],
    progress: Progress,
) -> Replayed:
    """Start the recognizer and the supervisor in the node's namespace, with these parameters.
    Play a bag with so many lessons, wait for the calibration, and play one without labels."""
    with ExitStack() as stack:
        folder, namespace = bags[0].parent, node.get_namespace()
        checks = [
            stack.enter_context(_running(name, values, folder, namespace))
            for name, values in parameters.items()
        ]
        remote = Remote(node, lambda: [check() for check in checks])
        results, decisions = (
            remote.follow("recognizer/result"),
            remote.follow("supervisor/decision"),
        )
        reports: list[tuple[Estimate, dict[str, str]]] = []
        remote.follow_competence(lambda estimate, m: reports.append((estimate, values_of(m))))
        remote.wait(lambda: reports and decisions, _PATIENCE, "the nodes did not start")
        told = ""

        def keep_up(needed: int) -> None:
            nonlocal told
            remote.wait(
                lambda: len(results) + int(reports[-1][1].get("frames_dropped", 0)) >= needed,
                _PATIENCE,
                "the recognizer has stopped answering",
            )
            if told != decisions[-1]["decision"]:
                told = decisions[-1]["decision"]
                tell(f"after {len(remote.receipts)} lessons, {told}: {decisions[-1]['reason']}")

        def settle() -> None:
            """Wait for a report from after now in which no calibration is under way."""
            count = len(reports) + 1
            remote.wait(
                lambda: len(reports) > count and reports[-1][1]["calibrating"] == "false",
                _PATIENCE,
                "the calibration did not finish",
            )

        taught = play(node, bags[0], rate=0, pace=lambda n: keep_up(n - _AHEAD), progress=progress)
        keep_up(taught)
        remote.wait(lambda: len(remote.receipts) >= lessons, _PATIENCE, "a receipt is missing")
        settle()
        shown = play(
            node, bags[1], rate=0, pace=lambda n: keep_up(taught + n - _AHEAD), progress=progress
        )
        keep_up(taught + shown)
        settle()
        count = len(decisions) + 1
        remote.wait(lambda: len(decisions) > count, _PATIENCE, "the supervisor is silent")
        return Replayed(results, remote.receipts, reports[-1][0], decisions[-1])


@contextmanager
def _running(
    name: str, parameters: Mapping[str, Any], folder: Path, namespace: str
) -> Iterator[Callable[[], None]]:
    """Run a node, and give a function that fails if it has ended."""
    config, log = folder / f"{name}.yaml", folder / f"{name}.log"
    document = {"/**": {"ros__parameters": dict(parameters)}}
    config.write_text(yaml.safe_dump(document, allow_unicode=True), encoding="utf-8")
    command = [sys.executable, "-m", f"lvq_perception.ros.{name}_node", "--ros-args"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, "-r", f"__ns:={namespace}", "--params-file", str(config)],
            stdout=output,
            stderr=output,
        )

    def check() -> None:
        if process.poll() is not None:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise LvqError(f"the {name} ended early: {last.removeprefix('lvq: ')}")

    try:
        yield check
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
