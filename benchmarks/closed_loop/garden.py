"""A garden as it truly is: its slope, its hedges and bed, and what lies and walks on its lawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

SCANS = {
    "tune": (
        "a_toy_airplane", "apple", "baseball", "bowl", "e_cups", "flat_screwdriver",
        "foam_brick", "knife", "large_clamp", "mini_soccer_ball", "orange", "tomato_soup_can",
    ),
    "test": (
        "banana", "bleach_cleanser", "chain", "f_lego_duplo", "fork", "golf_ball",
        "hammer", "lemon", "mug", "pear", "power_drill", "sponge",
    ),
}  # fmt: skip
LAWN = np.array([4.5, 3.5])
"""Metres between the hedges, from the origin."""
START = np.array([1.0, 1.0])
START_RADIUS = 0.75
"""Nothing lies this near the start, as about a charging station, and the planner knows so."""
HEDGE, BED, WALKER = "hedge", "bed", "walker"
HEDGE_DEPTH, WALKER_SIZE, _WALKER_SPEED = 0.5, np.array([0.2, 0.13, 0.11]), 0.15


@dataclass(frozen=True, eq=False)
class Thing:
    """Something that the mower must not touch."""

    name: str
    outline: Floats
    """(n, 2): its convex hull from above."""
    height: float
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """For a scan: x, y and yaw of its own frame."""

    def distance(self, point: Floats) -> float:
        """From its outline. Negative inside."""
        return -cv2.pointPolygonTest(self.outline.astype("f4"), tuple(map(float, point)), True)


class Garden:
    """`seed` lays it out. Unless the `scans` are named, three gardens in a row hold each scan of
    the split once."""

    def __init__(self, data: Path, split: str, seed: int, scans: Sequence[str] = ()) -> None:
        self.data, self.split, self.seed = data, split, seed
        rng = np.random.default_rng([seed, list(SCANS).index(split)])
        self._slope, self._phase = rng.uniform(-0.08, 0.08, 2), rng.uniform(0, math.tau, 2)
        self.sun = rng.uniform(0, math.tau)
        """The direction in which shadows fall."""
        (x, y), d = LAWN, HEDGE_DEPTH
        sides = (-d, -d, x + d, 0), (-d, y, x + d, y + d), (-d, 0, 0, y), (x, 0, x + d, y)
        self.fixed = [Thing(HEDGE, _rectangle(*side), 1.0) for side in sides]
        self.fixed.append(Thing(BED, _rectangle(x - rng.uniform(1, 1.6), y - 0.7, x, y), 0.15))
        self.scans: list[Thing] = []
        for name in scans or SCANS[split][seed % 3 :: 3]:
            self.scans.append(self.laid(name, self._spot(rng), rng.uniform(0, math.tau)))
        self._walker_at, self._walker_way = np.array([rng.uniform(2.2, 2.6), 0.3]), 1.0

    @property
    def walker(self) -> Thing:
        """An animal of a hedgehog's size, which crosses the lawn to and fro."""
        angles = np.linspace(0, math.tau, 12, endpoint=False)
        ellipse = np.column_stack([np.cos(angles), np.sin(angles)]) * WALKER_SIZE[1::-1] / 2
        x, y = self._walker_at
        return Thing(WALKER, self._walker_at + ellipse, WALKER_SIZE[2], (x, y, math.pi / 2))

    @property
    def things(self) -> list[Thing]:
        """All of them, as they are now."""
        return [*self.fixed, *self.scans, self.walker]

    def walk(self, seconds: float, mower: Floats) -> None:
        """The walker turns at the hedges, and before it would walk into the mower."""
        ahead = self._walker_at + np.array([0, self._walker_way * _WALKER_SPEED * seconds])
        is_near = math.dist(ahead, mower) < min(0.45, math.dist(self._walker_at, mower))
        if is_near or not 0.15 < ahead[1] < LAWN[1] - 0.15:
            self._walker_way *= -1
        else:
            self._walker_at = ahead

    def elevation(self, points: Floats) -> Floats:
        """Of (…, 2) points: a slope of up to 8 % each way, and waves of 3 cm that are 3 m long."""
        waves = 0.03 * np.sin(points * math.tau / 3 + self._phase).prod(axis=-1)
        return np.asarray(points @ self._slope + waves)

    def axes(self, at: Floats, yaw: float) -> Floats:
        """The columns are ahead, left and up, for something that stands on the ground."""
        steps = 0.15 * np.eye(2)
        up = np.append((self.elevation(at - steps) - self.elevation(at + steps)) / 0.3, 1)
        up /= np.linalg.norm(up)
        left = np.cross(up, (math.cos(yaw), math.sin(yaw), 0))
        left /= np.linalg.norm(left)
        return np.column_stack([np.cross(left, up), left, up])

    def laid(self, name: str, at: Floats, yaw: float) -> Thing:
        """A scan, with the middle of its outline at a place."""
        hull, height = _shape(self.data / "ycb" / name / "textured.obj")
        turned = hull @ np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
        x, y = origin = at - (turned.min(axis=0) + turned.max(axis=0)) / 2
        return Thing(name, turned + origin, height, (x, y, yaw))

    def _spot(self, rng: np.random.Generator) -> Floats:
        while True:
            spot = rng.uniform(0, LAWN)
            gap = min(thing.distance(spot) for thing in (*self.fixed, *self.scans))
            if gap > 0.5 and math.dist(spot, START) > START_RADIUS + 0.25:
                return spot


@cache
def _shape(path: Path) -> tuple[Floats, float]:
    if not path.is_file():
        raise LvqError(f"{path} is missing; docs/drive.md lists the data that is needed")
    rows = [line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v ")]
    vertices = np.array(rows, np.float32)
    return cv2.convexHull(vertices[:, :2].copy())[:, 0].astype(float), float(vertices[:, 2].max())


def _rectangle(left: float, low: float, right: float, high: float) -> Floats:
    return np.array([(left, low), (right, low), (right, high), (left, high)], float)
