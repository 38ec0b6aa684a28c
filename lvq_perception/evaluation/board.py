"""How fast this machine is at the robot's work."""

import os
import platform
import re
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil

from lvq_perception.data.drive import Camera, Drive, shuffled, simulated_world
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.obstacles import ObstacleMapper
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.mapping.pace import advised_speed, is_news, sight
from lvq_perception.mapping.view import ground_view
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.reporter import Report
from lvq_perception.runtime.session import Session
from lvq_perception.settings import Ground, Streaming
from lvq_perception.tracking.frames import Frame
from lvq_perception.types import FIRST, MAX_GROUND_AGE, Box, FrameResult, Reply
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent

RATE = 30
"""The camera's frames a second."""
_SPEED, _DRAWN = 0.5, range(45, 90)
"""Metres a second, and the frames of the drive over which the robot goes to and fro."""
_CAMERA, _GROUND = Camera(), Ground()
_LENS = Lens.of(_CAMERA.size, _CAMERA.matrix.ravel().tolist())
_POSE = Pose.mounted(_CAMERA.height, _CAMERA.pitch)
SIGHT = sight(ground_view(_LENS, _POSE, Box(0, 0, *_CAMERA.size), _GROUND.max_range))
"""The depth in metres of the ground that the drawn camera sees."""


class Answer(NamedTuple):
    """One result. Times are seconds since the first frame."""

    stamp: float
    came: float
    ground_age: float


@dataclass(frozen=True)
class Speed:
    """Of the node's threads and the map, without ROS. Times are wall times."""

    backbone: str
    crop: str
    frames: int
    """That got a result, of one camera."""
    results_a_second: float
    median_ms: float
    slowest_ms: float
    """From a frame to its result."""
    busy_cores: float
    memory_mb: float
    advised_speed: float | None
    """In metres a second, for a camera with `SIGHT`. None unless the crop finds the ground."""


class _Listener:
    """Maps the results, as the obstacle node would."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.answers: dict[int, list[Answer]] = {}
        self._mapper = ObstacleMapper(lambda: _GROUND, time.monotonic)
        self._mapped: dict[int, FrameResult] = {}
        self._lock = threading.Lock()

    def on_result(self, frame: Frame, result: FrameResult, pixels: Pixels | None) -> None:
        with self._lock:
            if result.ground is not None and is_news(result, self._mapped.get(frame.camera)):
                self._mapped[frame.camera] = result
                fix = Fix(Pose2D(_SPEED * _shown_at(result.stamp) / RATE))
                self._mapper.place(result, _LENS, _POSE, 0.0, fix, frame.camera)
            answer = Answer(result.stamp, time.monotonic() - self.start, result.ground_age)
            self.answers.setdefault(frame.camera, []).append(answer)

    def on_reply(self, reply: Reply) -> None: ...
    def on_report(self, report: Report) -> None: ...


def measure_speed(
    seconds: float,
    settings: dict[str, Any],
    progress: Progress = silent,
    *,
    rate: int = RATE,
    cameras: int = 1,
) -> Speed:
    """Drive to and fro past drawn objects, in real time. A slow machine gives fewer results, and
    takes no longer. Of two cameras, the figures are those of the worse."""
    film, streaming, listener = _film(), Streaming(), _Listener()
    with (
        TemporaryDirectory(prefix="lvq_drive_") as folder,
        Recognizer(folder, images=True, **settings) as recognizer,
    ):
        second = (lambda: streaming) if cameras == 2 else None
        with closing(Session(recognizer, lambda: streaming, listener, second=second)) as session:

            def show(stamp: float) -> None:
                for camera in session.cameras:
                    number = _shown_at(stamp) if camera == FIRST else -1 - _shown_at(stamp)
                    session.put_frame(Frame(stamp, "camera", film[number]), camera)

            session.start()
            show(0.0)  # A first frame waits for both networks, and is not timed.
            _wait_for(session, listener, 0.0)
            count = max(round(seconds * rate), 1)
            listener.start, used = time.monotonic(), time.process_time()
            for number in progress(range(1, count + 1), "Driving"):
                time.sleep(max(listener.start + number / rate - time.monotonic(), 0))
                show(number / rate)
            _wait_for(session, listener, count / rate)
            busy = (time.process_time() - used) / (time.monotonic() - listener.start)
            memory = psutil.Process().memory_info().rss - sum(each.nbytes for each in film)
        recipe, finds_ground = (
            recognizer.profile.header.recipe,
            recognizer.viewer.extractor.detector,
        )
    answers = list(listener.answers.values())
    frames = min(map(len, answers)) - 1
    latencies = [each.came - each.stamp for own in answers for each in own[1:]]
    return Speed(
        recipe.backbone,
        recipe.crop,
        frames,
        rate * frames / count,
        1000 * float(np.median(latencies)),
        1000 * max(latencies),
        busy,
        memory / 1e6,
        min(map(speed_held, answers)) if finds_ground else None,
    )


def speed_held(answers: list[Answer]) -> float:
    """By the oldest that the ground got: until a result comes, the robot has the one before."""
    pairs = pairwise(answers)
    oldest = max(now.came - before.stamp + before.ground_age for before, now in pairs)
    return advised_speed(SIGHT, oldest) if oldest < MAX_GROUND_AGE else 0.0


def _wait_for(session: Session, listener: _Listener, stamp: float) -> None:
    """The newest frame is never dropped, so it gets a result or is refused."""
    for camera, worker in session.workers.items():
        while not any(each.stamp == stamp for each in listener.answers.get(camera, [])[-1:]):
            if cause := worker.stats.rejection or session.robot.failures.current():
                raise LvqError(f"the trial drive failed: {cause}")
            time.sleep(0.005)


@cache
def _film() -> list[Pixels]:
    world = simulated_world()
    drive = Drive(world, shuffled(world.labels, 12), rate=RATE, speed=_SPEED, in_view=4)
    return [drive[number].pixels for number in _DRAWN]


def _shown_at(stamp: float) -> int:
    last = len(_DRAWN) - 1
    return last - abs(round(stamp * RATE) % (2 * last) - last)


def machine(*peers: str) -> dict[str, Any]:
    """The hardware, how busy it has been for the last minute, and the versions that matter."""
    cpu_info = Path("/proc/cpuinfo")
    processor = platform.processor() or "unknown processor"
    with suppress(OSError):
        if named := re.search(r"(?m)^(?:model name|Model)\s*: (.+)", cpu_info.read_text()):
            processor = named[1]
    versions = {"python": platform.python_version()}
    for package in ("numpy", "onnxruntime", "onnxruntime-gpu", *peers):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "processor": processor,
        "architecture": platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "load": round(os.getloadavg()[0], 2),
        "versions": versions,
    }
