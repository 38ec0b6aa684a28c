"""A robot on its threads, so that neither the disk nor a report holds up a frame.

The caller's thread only queues frames and requests. `robot_state` says what the others own.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Protocol

from lvq_perception.json_codec.requests import Request
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.calibrator import InChildProcess
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.runtime.frame_worker import FrameWorker
from lvq_perception.runtime.reporter import Report
from lvq_perception.runtime.robot_state import RobotState, Work
from lvq_perception.settings import Streaming
from lvq_perception.tracking.frames import Frame
from lvq_perception.tracking.workers import AT_ONCE, on_threads
from lvq_perception.types import FIRST, SECOND, FrameResult, Reply
from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels

_WATCH = 0.2
"""Seconds between two looks for a camera fault, which is reported at once."""


class Listener(Protocol):
    """Whoever passes the session's output on. It is called from the session's threads."""

    def on_result(self, frame: Frame, result: FrameResult, pixels: Pixels | None) -> None:
        """One for every frame that was processed, from the thread of `frame.camera`."""

    def on_reply(self, reply: Reply) -> None:
        """One for every label or command."""

    def on_report(self, report: Report) -> None:
        """Each second of wall time, whatever the ROS clock does, and when the camera fails."""


class Session:
    """Frames and requests can be put at once, and are worked on from `start` until `close`.

    If it is `lossless`, every frame waits for the networks, so that a replay always gives the same.
    With `second`, it has a second camera with those settings. All requests queue behind the first
    camera's frames, which keeps them in their order.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        settings: Callable[[], Streaming],
        listener: Listener,
        *,
        lossless: bool = False,
        second: Callable[[], Streaming] | None = None,
    ) -> None:
        self._listener = listener
        self.robot = RobotState(
            recognizer, settings, time.monotonic, carry_out=self._defer, calibrate=InChildProcess
        )
        self._networks = ExitStack()
        networks = AT_ONCE if lossless else self._networks.enter_context(on_threads())
        self._failures = failures = self.robot.failures
        self.cameras = {FIRST: CameraPipeline(self.robot, networks)}
        if second:
            self.cameras[SECOND] = CameraPipeline(self.robot, networks, second)
        self.workers = {
            n: FrameWorker(lossless, failures, each.place, self._step, self._attend, each.tick)
            for n, each in self.cameras.items()
        }
        self.camera, self.worker = self.cameras[FIRST], self.workers[FIRST]
        self._room = threading.Semaphore(limits.PENDING_LABELS)
        self._arrivals: deque[float] = deque(maxlen=limits.LABELS_PER_SECOND)
        self._stop = threading.Event()
        self._lessons = ThreadPoolExecutor(1, "lessons")
        self._frames = [failures.thread("frames", each.run) for each in self.workers.values()]
        self._reports = failures.thread("report", self._keep_reporting)

    def start(self) -> None:
        """Start the threads. The first report follows at once."""
        for thread in (*self._frames, self._reports):
            thread.start()

    def put_frame(self, frame: Frame, camera: int = FIRST) -> None:
        """Hand over a frame. This returns at once."""
        frame.camera = camera
        self.workers[camera].put(frame)

    def put_request(self, request: Request) -> None:
        """Hand over a label or a command. This returns at once, and a reply follows."""
        now = time.monotonic()
        if len(self._arrivals) == self._arrivals.maxlen and now - self._arrivals[0] < 1:
            excess = f"more than {limits.LABELS_PER_SECOND} labels a second"
        elif not self._room.acquire(blocking=False):
            excess = f"{limits.PENDING_LABELS} labels are pending"
        else:
            self._arrivals.append(now)
            return self.worker.queue.put_request(request)
        cause = f"{excess}, which is the limit; send it again later"
        return self._listener.on_reply(Reply(request.id, error=cause))

    def close(self) -> None:
        """Finish the lessons that have come, and store what a restart needs."""
        for worker, thread in zip(self.workers.values(), self._frames, strict=True):
            worker.queue.close()
            if thread.is_alive():
                thread.join()
        self._networks.close()
        self.camera.finish_labels()
        self._lessons.shutdown()
        self._stop.set()
        if self._reports.is_alive():
            self._reports.join()
        self.robot.close()

    def _step(self, frame: Frame) -> float:
        camera = self.cameras[frame.camera]
        camera.step(frame, partial(self._listener.on_result, frame))
        return camera.least_interval

    def _attend(self, request: Request, last_frame_seen: bool) -> None:
        try:
            self.camera.request(request, last_frame_seen)
        except Exception as error:
            refusal = Reply(request.id, error=f"the robot failed on this message ({error!r})")
            self._defer(lambda: refusal)
            raise

    def _defer(self, work: Work) -> None:
        def reply() -> None:
            with self._failures.surviving("a lesson"):
                self._listener.on_reply(work())
            self._room.release()

        self._lessons.submit(reply)

    def _keep_reporting(self) -> None:
        due, reported = time.monotonic(), ""
        while not self._stop.wait(min(max(0.0, due - time.monotonic()), _WATCH)):
            fault, now = self.robot.fault(), time.monotonic()
            if now < due and (reported or not fault):
                continue
            due, reported = max(min(due, now) + 1, now), fault
            # The supervisor takes a missing report as a reason to delegate.
            with self._failures.surviving("the report"):
                self._listener.on_report(self.robot.report())
