"""A camera and a teacher that time a recognizer node over DDS."""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import String

from benchmarks.speed.message_path import camera_message
from benchmarks.speed.workload import RATE
from lvq_perception.ros.context import ros_node
from lvq_perception.ros.convert.diagnostics import values_of
from lvq_perception.ros.convert.messages import DEEP, json_message
from lvq_perception.ros.tools.child import Child, running_child
from lvq_perception.ros.tools.remote import Remote
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError

_PATIENCE = 120.0


class Probe:
    """Shows approaches of equal length over and over, and labels them by their stamps."""

    def __init__(self, node: Node, child: Child, approaches: Sequence[tuple[str, list[Pixels]]]):
        self.pid, self._child, self._approaches = child.process.pid, child, approaches
        self.watch: Callable[[], object] = lambda: None
        """Called again and again while the probe waits."""
        self.reports: list[dict[str, str]] = []
        self.results: list[tuple[int, float]] = []
        """The number of each frame that was answered, and when its result came."""
        self._sent: list[float] = []
        self._labels = 0
        self._remote = Remote(node, self._check)
        self._remote.follow_competence(lambda _, message: self._take_report(message))
        node.create_subscription(String, "recognizer/result", self._take, DEEP)
        self._camera = node.create_publisher(Image, "image", 5)
        self._teacher = node.create_publisher(String, "recognizer/teach", DEEP)

    def first_result(self) -> float:
        """Run the camera until a result comes, and give the monotonic time of that."""
        with self._every_frame(self._show):
            self._wait(lambda: self.results, "no result came")
        return self.results[0][1]

    def settle(self) -> None:
        """Wait for all receipts, and then for a fresh report with no calibration under way."""
        self._wait(lambda: len(self._remote.receipts) >= self._labels, "a receipt is missing")
        count = len(self.reports) + 1
        self._wait(
            lambda: len(self.reports) > count and self.reports[-1]["calibrating"] == "false",
            "the recognizer did not come to rest",
        )

    def rest(self, seconds: float) -> None:
        """Send nothing for so long."""
        end = time.monotonic() + seconds
        self._remote.wait(lambda: time.monotonic() >= end, np.inf, "")

    def one_frame(self) -> float:
        """Seconds from sending a frame to its result."""
        self._show()
        return float(self._latencies(len(self._sent) - 1)[0])

    def one_label(self) -> float:
        """Show the rest of an approach. Seconds from sending its label to the receipt."""
        self.one_frame()
        while not self._is_between_approaches():
            self.one_frame()
        start = time.monotonic()
        self._teach({})
        self._wait(lambda: len(self._remote.receipts) >= self._labels, "a receipt is missing")
        return time.monotonic() - start

    def stream(self, frames: int, *, teach: bool) -> Floats:
        """The latency of each of so many frames at the camera's rate.

        A frame that gives way to a newer one waits for that one's result: a stall counts in full.
        """
        first, length = len(self._sent), len(self._approaches[0][1])

        def step() -> None:
            if len(self._sent) < first + frames:
                self._show()
                if teach and self._is_between_approaches():
                    last = len(self._sent)
                    self._teach({"from": (last - length + 0.5) / RATE, "to": (last + 0.5) / RATE})

        with self._every_frame(step):
            self._wait(lambda: len(self._sent) >= first + frames, "the camera is stuck")
        return self._latencies(first)

    def _latencies(self, first: int) -> Floats:
        last = len(self._sent)
        self._wait(lambda: self.results and self.results[-1][0] == last, "a result is missing")
        numbers, times = np.array(self.results).T
        return times[np.searchsorted(numbers, np.arange(first, last) + 1)] - self._sent[first:]

    def _place(self, index: int) -> tuple[int, int, int]:
        """The lap, the approach and the step of a frame."""
        approach, step = divmod(index, len(self._approaches[0][1]))
        return *divmod(approach, len(self._approaches)), step

    def _is_between_approaches(self) -> bool:
        return self._place(len(self._sent))[2] == 0

    def _show(self) -> None:
        lap, approach, step = self._place(len(self._sent))
        # The same frames again would be no lesson, so each lap is shifted a little.
        pixels = np.roll(self._approaches[approach][1][step], lap, axis=1)
        message = camera_message(pixels, len(self._sent) + 1)
        self._sent.append(time.monotonic())
        self._camera.publish(message)

    def _teach(self, stamps: dict[str, float]) -> None:
        label = self._approaches[self._place(len(self._sent) - 1)[1]][0]
        self._labels += 1
        self._teacher.publish(json_message({"label": label} | stamps))

    def _take(self, message: String) -> None:
        self.results.append((round(json.loads(message.data)["stamp"] * RATE), time.monotonic()))

    def _take_report(self, message: DiagnosticArray) -> None:
        self.reports.append(values_of(message))

    def _check(self) -> None:
        self._child.check()
        self.watch()

    def _wait(self, until: Callable[[], Any], otherwise: str) -> None:
        self._remote.wait(until, _PATIENCE, otherwise)
        for receipt in self._remote.receipts:
            if "error" in receipt:
                raise LvqError(f"a label was refused: {receipt['error']}")

    @contextmanager
    def _every_frame(self, step: Callable[[], None]) -> Iterator[None]:
        timer = self._remote.node.create_timer(1 / RATE, step)
        try:
            yield
        finally:
            self._remote.node.destroy_timer(timer)


@contextmanager
def probed_node(
    parameters: Mapping[str, Any], folder: Path, approaches: Sequence[tuple[str, list[Pixels]]]
) -> Iterator[tuple[Probe, float]]:
    """Start a recognizer in a namespace of its own. Gives its probe, and when it was started."""
    with ros_node("lvq_bench", f"/lvq_bench_{uuid.uuid4().hex}") as node:
        start = time.monotonic()
        with running_child("recognizer", parameters, folder, node.get_namespace()) as child:
            yield Probe(node, child, approaches), start
