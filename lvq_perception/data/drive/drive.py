"""A gapless drive past objects on the ground, with the truth about every frame."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.data.dataset import Dataset, Item, in_memory
from lvq_perception.data.drive import drawing, route
from lvq_perception.data.drive.camera import Camera, turned
from lvq_perception.data.drive.ground import PIXELS_PER_METRE
from lvq_perception.data.drive.route import MAX_OBJECTS_IN_VIEW, Placement
from lvq_perception.data.drive.world import SPLITS, Cutout, World
from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError

EXPOSURE_SECONDS = 0.006
PARKED_SECONDS = 5.0
WOBBLES = {  # Standard deviation, and the range of cycles a metre (light: a second).
    "pitch": (0.005, 2.0, 9.0),
    "roll": (0.006, 2.0, 9.0),
    "yaw": (0.02, 0.15, 0.8),
    "sway": (0.015, 0.1, 0.4),
    "brightness": (0.15, 0.02, 0.2),
    "warmth": (0.04, 0.01, 0.1),
}


@dataclass(frozen=True)
class TrueObject:
    """An object of which a frame shows at least one pixel."""

    id: int
    """Its number among the drive's objects, from 0."""
    label: str
    box: Box
    """Around the part that can be seen."""
    visible: float
    """The share of the object that is neither outside the frame nor behind another object."""
    cut: bool
    """Whether the frame's edge cuts it."""
    position: tuple[float, float]
    """Its foot, in metres ahead and to the left of the ground under the camera."""


class DriveFrame(NamedTuple):
    """One frame, and the objects in it by rising `id`."""

    stamp: float
    pixels: Pixels
    objects: list[TrueObject]


class Drive:
    """The frames of one drive. `drive[n]` draws frame n, which depends on the arguments alone.

    `script` names the objects in the order in which they lie along the way; a None in it is a
    stretch of `bare` seconds with nothing in view. docs/drive.md explains the other arguments.
    """

    def __init__(
        self,
        world: World,
        script: Sequence[str | None],
        *,
        seed: int = 0,
        split: str = "test",
        rate: float = 15.0,
        size: tuple[int, int] | None = None,
        camera: Camera | None = None,
        speed: float = 0.5,
        in_view: int = 3,
        gap: float = 0.0,
        bare: float = 2.0,
        moving: float = 0.0,
        stops: Sequence[tuple[float, float]] = (),
        seconds: float | None = None,
        shake: float = 1.0,
        light: float | Callable[[float], float] | None = None,
        start: float = 0.0,
    ) -> None:
        labels = [label for label in script if label is not None]
        known = world.labels + world.strangers
        if unknown := [label for label in labels if label not in known]:
            raise LvqError(f"the {world.name} world has no {unknown[0]!r}; use {', '.join(known)}")
        if split not in SPLITS:
            raise LvqError(f"a drive has no split {split!r}; use {' or '.join(SPLITS)}")
        if not (rate > 0 and all(0 <= x < math.inf for x in (seed, speed, gap, bare, shake))):
            raise LvqError("a drive needs a rate above 0, and no negative seed, speed or time")
        if not 1 <= in_view <= MAX_OBJECTS_IN_VIEW or (
            not speed and len(labels) > MAX_OBJECTS_IN_VIEW
        ):
            raise LvqError(f"a drive has room for 1 to {MAX_OBJECTS_IN_VIEW} objects in view")
        camera = camera or Camera()
        self.camera = replace(camera, size=size) if size else camera
        self.world, self.split, self.rate, self.speed, self.start = world, split, rate, speed, start
        self._stops, self._shake, self._light = sorted(stops), shake, light
        self._key = seed, SPLITS.index(split)

        rng = np.random.default_rng(self._key)
        spread, slowest, fastest = np.array(list(WOBBLES.values())).T[..., None]
        self._waves = (
            spread * math.sqrt(2 / 4),
            2 * np.pi * rng.uniform(slowest, fastest, (len(WOBBLES), 4)),
            rng.uniform(0, 2 * np.pi, (len(WOBBLES), 4)),
        )
        self._ground_start, self._sun = rng.random(), rng.uniform(-1, 1)
        if speed:
            self.objects, length = route.along_the_way(
                script,
                self.camera,
                rng,
                in_view=in_view,
                gap=gap * speed,
                bare=bare * speed,
                moving=moving,
            )
            natural = self._time_at(length)
        else:
            self.objects = route.all_in_view(labels, self.camera, rng, moving)
            natural = PARKED_SECONDS
        self.seconds = natural if seconds is None else seconds
        self._places = np.array([placed.along for placed in self.objects])
        self._cutout = lru_cache(maxsize=2 * MAX_OBJECTS_IN_VIEW)(self._choose_cutout)

    def __len__(self) -> int:
        return math.ceil(self.seconds * self.rate - 1e-9)

    def __iter__(self) -> Iterator[DriveFrame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> DriveFrame:
        index = range(len(self))[index]
        time, camera = index / self.rate, self.camera
        travelled = self.travelled(time)
        spread, pace, phase = self._waves
        clock = np.array([travelled] * 4 + [time] * 2)[:, None]
        wobbles = (spread * np.sin(pace * clock + phase)).sum(axis=1)
        pitch, roll, yaw, sway = self._shake * wobbles[:4]
        to_camera = camera.from_ground(camera.pitch + pitch, roll)
        to_robot = turned(-yaw) @ np.array([[1, 0, -travelled], [0, 1, -sway], [0, 0, 1]])

        strip = self.world.ground(self.split)
        column, row = strip.shape[1] / 2, self._ground_start * len(strip)
        scale = PIXELS_PER_METRE
        row += math.ceil((scale * travelled - row) / len(strip)) * len(strip)  # Whole laps.
        to_strip = np.array([[0, -scale, column], [-scale, 0, row], [0, 0, 1]])
        pixels = drawing.ground_view(strip, camera, to_strip @ np.linalg.inv(to_camera @ to_robot))
        objects = self._draw_objects(pixels, time, to_robot, to_camera)

        speed = (self.travelled(time + EXPOSURE_SECONDS) - travelled) / EXPOSURE_SECONDS
        flow = camera.matrix[0, 0] * speed * math.sin(camera.pitch) ** 2 / camera.height
        rng = np.random.default_rng([*self._key, 2, index])
        gains = self._gains(time, *wobbles[4:])
        pixels = drawing.exposed(pixels, gains, flow * EXPOSURE_SECONDS, rng)
        return DriveFrame(self.start + time, pixels, objects)

    def travelled(self, time: float) -> float:
        """The metres driven in the first `time` seconds."""
        stopped = sum(min(max(time - at, 0.0), seconds) for at, seconds in self._stops)
        return self.speed * (time - stopped)

    def dataset(self) -> Dataset:
        """The frames as one unlabelled stream. Give `write_bag` this drive's `rate`."""
        items = [Item(n, None, 0, self.start + n / self.rate) for n in range(len(self))]
        return Dataset(
            f"drive through the {self.world.name} world",
            items,
            lambda wanted: (in_memory(self[index].pixels) for index in wanted),
            has_images=True,
            is_stream=True,
        )

    def _time_at(self, metres: float) -> float:
        time = metres / self.speed
        for at, seconds in self._stops:
            time += seconds if at < time else 0.0
        return time

    def _gains(self, time: float, brightness: float, warmth: float) -> Floats:
        if self._light is None:
            return np.exp(np.array([brightness - warmth, brightness, brightness + warmth]))
        return np.full(3, self._light(time) if callable(self._light) else self._light, float)

    def _choose_cutout(self, placed: Placement) -> Cutout:
        rng = np.random.default_rng([*self._key, 1, placed.id])
        return self.world.cutout(placed.label, self.split, rng)

    def _left_of_path(self, placed: Placement, time: float) -> float:
        if not placed.velocity:
            return placed.left
        middle = placed.along - self.camera.ahead_at(0.0)
        passing = self._time_at(middle) if self.speed else self.seconds / 2
        return placed.left + placed.velocity * (time - passing)

    def _draw_objects(
        self, pixels: Pixels, time: float, to_robot: Floats, to_camera: Floats
    ) -> list[TrueObject]:
        """Draw from far to near, and note which object each pixel ends up showing."""
        near, far = route.view_range(self.camera)
        ahead = self._places - self.travelled(time)
        close = np.flatnonzero((ahead > near - route.SLACK) & (ahead < far + route.SLACK))
        owner = np.zeros(pixels.shape[:2], np.uint8)
        drawn = []
        for mark, index in enumerate(sorted(close, key=lambda i: -ahead[i]), 1):
            placed = self.objects[index]
            position = to_robot @ (placed.along, self._left_of_path(placed, time), 1)
            point = to_camera @ position
            if abs(point[0]) - placed.size > point[2] * math.tan(self.camera.field_of_view / 2):
                continue  # Far outside the view, a distortion polynomial folds back into it.
            foot, top = self.camera.project(np.array([point, point - (0, placed.size, 0)]))
            side = float(np.linalg.norm(top - foot))
            if stamped := drawing.stamp(pixels, self._cutout(placed), foot, side, self._sun):
                stamped.window.cut(owner)[stamped.mask] = mark
                drawn.append((placed, mark, stamped, (float(position[0]), float(position[1]))))
        objects = []
        for placed, mark, (window, _, area, cut), place in drawn:
            seen = (window.cut(owner) == mark).view(np.uint8)
            if count := cv2.countNonZero(seen):
                x, y, width, height = cv2.boundingRect(seen)
                box = Box(window.x + x, window.y + y, width, height)
                objects.append(TrueObject(placed.id, placed.label, box, count / area, cut, place))
        return sorted(objects, key=lambda found: found.id)
