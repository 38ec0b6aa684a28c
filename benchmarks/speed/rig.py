"""Cameras, wheels and an owner for a real recognizer and obstacle node, which it times over DDS."""

import json
import math
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Float32, Header, String

from benchmarks.speed.film import Film
from benchmarks.speed.workload import RATE
from lvq_perception.json_codec.outputs import Json
from lvq_perception.ros.context import ros_node
from lvq_perception.ros.convert.diagnostics import values_of
from lvq_perception.ros.convert.messages import (
    DEEP,
    LATCHED,
    image_message,
    json_message,
    seconds,
    stamp_message,
)
from lvq_perception.ros.tools.child import Child, running_child
from lvq_perception.ros.tools.remote import Remote
from lvq_perception.ros.topics.camera_geometry import UNDER_CAMERA
from lvq_perception.types import TOPIC_PREFIXES
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

_PATIENCE, _GAP, _BETWEEN_PLAYS = 120.0, 1.2, 50.0
"""Seconds; the seconds between two plays, which end all tracks; and the metres between them."""
_SKIPPED = 2.0
"""Seconds after which a frame is taken to get no result."""
_DAYS_AGO, _WARM_UPS = 10 * 86400, 20
_IMAGES = "image", "rear/image"


@dataclass
class Play:
    """What one showing of the film has given. Times are those of the wall clock."""

    start: float
    """The stamp of frame 0."""
    sent: list[float] = field(default_factory=list)
    results: dict[int, list[tuple[int, float, Json]]] = field(default_factory=dict)
    """By camera: each result's frame, when it came, and the result."""
    clouds: list[tuple[int, float, Floats]] = field(default_factory=list)
    advised: list[float] = field(default_factory=list)

    def frame_at(self, stamp: float) -> int:
        return round((stamp - self.start) * RATE)

    def is_answered(self) -> bool:
        """Whether the last frame that was sent has its results."""
        lasts = (each[-1][0] if each else -1 for each in self.results.values())
        return all(last == len(self.sent) - 1 for last in lasts)

    def answered(self) -> float:
        """The share of frames that got a result."""
        return float(np.mean([len(each) for each in self.results.values()]) / len(self.sent))

    def latencies(self) -> Floats:
        """Of the first camera. A frame that gave way to a newer one waits for that one's result."""
        frames, times = np.array([each[:2] for each in self.results[1]]).T
        times = np.append(times, self.sent[-1] + _SKIPPED)
        return np.asarray(times[np.searchsorted(frames, range(len(self.sent)))] - self.sent)


class Rig:
    """A second camera looks backwards, and so sees the film in reverse."""

    def __init__(self, node: Node, children: Sequence[Child], film: Film, cameras: int) -> None:
        self._node, self._children, self._film = node, children, film
        self.recognizer, self.mapper = (each.process.pid for each in children)
        self.namespace, self.report, self._plays = node.get_namespace(), dict[str, str](), 0
        self.watch: Callable[[], object] = lambda: None
        """Called again and again while the rig waits."""
        self._play, self._remote = Play(2.0**31), Remote(node, self._check)
        self._remote.follow_competence(lambda _, message: self._take_report(message))
        self._cameras = [node.create_publisher(Image, topic, 5) for topic in _IMAGES[:cameras]]
        self._wheels = node.create_publisher(Odometry, "odom", 10)
        self._owner = node.create_publisher(String, "recognizer/teach", DEEP)
        width, height = film.camera.size
        info = CameraInfo(width=width, height=height, k=film.camera.matrix.ravel())
        for number, topic in enumerate(_IMAGES[:cameras], 1):
            lens = topic.replace("image", "camera_info")
            node.create_publisher(CameraInfo, lens, LATCHED).publish(info)
            results = f"recognizer/{TOPIC_PREFIXES[number]}result"
            node.create_subscription(String, results, partial(self._take_result, number), DEEP)
        node.create_subscription(PointCloud2, "obstacles", self._take_cloud, DEEP)
        speed = "obstacles/advised_speed"
        node.create_subscription(Float32, speed, lambda m: self._play.advised.append(m.data), 10)

    def warm_up(self) -> None:
        """Return once frames go all the way, and no calibration is under way."""
        self._remote.wait(lambda: self.report.get("calibrating") == "false", _PATIENCE, "no report")
        if not any(self.play(RATE // 3, in_step=True).clouds for _ in range(_WARM_UPS)):
            raise LvqError("the obstacle node published no cloud")

    def play(self, frames: int, *, teach: bool = False, in_step: bool = False) -> Play:
        """Show so many frames at the camera's rate. The owner names two objects a second.

        `in_step` holds each frame back until the one before has its result, so that none is
        dropped however busy the machine is. Its stamps are of another day, and so tell no age.
        """
        self.rest(_GAP if self._plays else 0)
        self._plays += 1
        self._play = play = Play(time.time() - _DAYS_AGO * in_step)
        play.results = {number: [] for number in range(1, len(self._cameras) + 1)}

        def is_ready() -> bool:  # DDS can lose a large frame until the next one is sent.
            return not play.sent or play.is_answered() or time.time() - play.sent[-1] > _SKIPPED

        def step() -> None:
            if len(play.sent) < frames and (not in_step or is_ready()):
                self._show(play)
                if teach and len(play.sent) % (RATE // 2) == 0:
                    self._teach(play)

        def is_over() -> bool:
            return len(play.sent) == frames and is_ready()

        timer = self._node.create_timer(1 / RATE, step)
        self._remote.wait(is_over, _PATIENCE + frames, "the last frame got no result")
        self._node.destroy_timer(timer)
        return play

    def rest(self, seconds: float) -> None:
        """Send nothing for so long."""
        end = time.monotonic() + seconds
        self._remote.wait(lambda: time.monotonic() >= end, math.inf, "")

    def _show(self, play: Play) -> None:
        number, frames = len(play.sent), self._film.frames
        stamp = stamp_message(play.start + number / RATE)
        odometry = Odometry(
            header=Header(stamp=stamp, frame_id="odom"), child_frame_id=UNDER_CAMERA
        )
        odometry.pose.pose.position.x = self._plays * _BETWEEN_PLAYS + self._film.driven(number)
        self._wheels.publish(odometry)
        shown = zip(self._cameras, _IMAGES, (frames[number], frames[-1 - number]), strict=False)
        messages = [(to, image_message(p, Header(stamp=stamp, frame_id=n))) for to, n, p in shown]
        play.sent.append(time.time())
        for camera, message in messages:
            camera.publish(message)

    def _teach(self, play: Play) -> None:
        for frame, _, result in play.results[1][-1:]:
            if result["box"] and (label := self._film.label_of(frame, result["box"])):
                self._owner.publish(json_message({"label": label, "approach": result["approach"]}))

    def _take_result(self, camera: int, message: String) -> None:
        now, result = time.time(), json.loads(message.data)
        if (frame := self._play.frame_at(result["stamp"])) >= 0:
            self._play.results[camera].append((frame, now, result))

    def _take_cloud(self, cloud: PointCloud2) -> None:
        now, points = time.time(), np.frombuffer(cloud.data, "<f4").reshape(-1, 3)[:, :2]
        if (frame := self._play.frame_at(seconds(cloud.header))) >= 0:
            self._play.clouds.append((frame, now, points))

    def _take_report(self, message: DiagnosticArray) -> None:
        self.report = values_of(message)

    def _check(self) -> None:
        for child in self._children:
            child.check()
        self.watch()


@contextmanager
def running_rig(
    parameters: Mapping[str, Any], folder: Path, film: Film, cameras: int
) -> Iterator[Rig]:
    """Both nodes, ready for a play. `parameters` are the recognizer's."""
    mounting = {"camera_height": film.camera.height, "camera_pitch": film.camera.pitch}
    nodes = {"recognizer": dict(parameters), "obstacle": dict[str, Any](mounting)}
    if cameras == 2:
        nodes["recognizer"]["second_image"] = _IMAGES[1]
        rear = {"camera_info": "rear/camera_info", "camera_x": -0.5, "camera_yaw": math.pi}
        nodes["obstacle"] |= {f"second_{name}": each for name, each in (mounting | rear).items()}
    with ros_node("lvq_bench", f"/lvq_bench_{uuid.uuid4().hex}") as node, ExitStack() as stack:
        children = [
            stack.enter_context(running_child(name, own, folder, node.get_namespace()))
            for name, own in nodes.items()
        ]
        rig = Rig(node, children, film, cameras)
        rig.warm_up()
        yield rig
