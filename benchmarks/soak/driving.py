"""An endless drive on which no object comes twice, and the camera and the owner that go with it."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String

from lvq_perception.data.drive import Camera, Drive, DriveFrame, World, shuffled
from lvq_perception.data.drive.world import Cutout
from lvq_perception.evaluation.simulated_robot import Owner
from lvq_perception.json_codec.outputs import result_from_json
from lvq_perception.json_codec.requests import teach_to_json
from lvq_perception.ros.convert.messages import DEEP, LATCHED, image_message, json_message
from lvq_perception.ros.tools.endless_drive import camera_info
from lvq_perception.ros.tools.remote import Remote

SPEED = 0.25
"""Metres a second."""
_PASSES_A_LAP, _PATIENCE = 100, 300.0


class Driver:
    """Publishes frames with odometry, each once the last is answered, and labels some objects."""

    def __init__(self, remote: Remote, world: World, rate: float, label_every: int) -> None:
        self._remote, self._rate, self._label_every = remote, rate, label_every
        self._frames, self._due = _frames(_ever_new(world), rate), 0.0
        node = remote.node
        self._images = node.create_publisher(Image, "image", 2)
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._labels = node.create_publisher(String, "recognizer/teach", DEEP)
        node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(camera_info(Camera()))
        self._results = remote.follow("recognizer/result")
        self.frames = self.objects = 0
        remote.wait(self._images.get_subscription_count, _PATIENCE, "the recognizer did not start")
        time.sleep(2)  # The listener's side of the match comes a little later.

    def step(self) -> None:
        """One frame. The stamps are by a clock of the drive's own, on which none is late."""
        owner, frame = next(self._frames)
        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + 1 / self._rate
        stamp = Time(nanoseconds=round(frame.stamp * 1e9)).to_msg()
        odometry = Odometry(header=Header(stamp=stamp, frame_id="map"))
        odometry.child_frame_id, odometry.pose.pose.position.x = (
            "camera_ground",
            SPEED * frame.stamp,
        )
        self._odometry.publish(odometry)
        self._images.publish(image_message(frame.pixels, Header(stamp=stamp, frame_id="camera")))
        self._remote.wait(lambda: self._results, _PATIENCE, "the recognizer has stopped answering")
        result = result_from_json(self._results.pop())
        self.frames += 1
        for label in owner.watch(frame, result):
            self.objects += 1
            if self.objects % self._label_every == 0:
                self._labels.publish(json_message(teach_to_json(label)))

    def teaching_lap(self, seconds: float) -> None:
        """Drive on, and make a lesson of the ground."""
        self.step()
        self._remote.request("command", {"command": "start_lap"}, _PATIENCE)
        for _ in range(round(seconds * self._rate)):
            self.step()
        self._remote.request("command", {"command": "finish_lap"}, _PATIENCE)


def _ever_new(world: World) -> World:
    """Each object gets colours and proportions of its own."""

    def cutout(label: str, split: str, rng: np.random.Generator) -> Cutout:
        picture = np.rot90(world.cutout(label, split, rng), int(rng.integers(4)))
        mixed = picture[..., :3] @ rng.dirichlet([0.3] * 3, 3).T * rng.uniform(0.4, 1, 3)
        rows = np.linspace(0, len(picture) - 1, round(len(picture) * rng.uniform(0.7, 1.4)))
        return np.dstack([mixed.astype(np.uint8), picture[..., 3]])[rows.astype(int)]

    return replace(world, cutout=cutout)


def _frames(world: World, rate: float) -> Iterator[tuple[Owner, DriveFrame]]:
    start = 1.0
    for lap in itertools.count():
        script = shuffled(world.labels + world.strangers, _PASSES_A_LAP, lap, bare_every=10)
        drive = Drive(world, [None, *script], seed=lap, rate=rate, speed=SPEED, start=start)
        owner = Owner(draws_boxes=False)
        yield from ((owner, frame) for frame in drive)
        start += len(drive) / rate
