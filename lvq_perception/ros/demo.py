"""The real nodes as child processes, and a bag replayed into them."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.node import Node

from lvq_perception.competence.estimate import Estimate
from lvq_perception.ros.child import running_child
from lvq_perception.ros.diagnostics import values_of
from lvq_perception.ros.player import play
from lvq_perception.ros.remote import Remote
from lvq_perception.util.progress import Progress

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
        checks: list[Callable[[], object]] = [
            stack.enter_context(running_child(name, values, folder, namespace)).check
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
