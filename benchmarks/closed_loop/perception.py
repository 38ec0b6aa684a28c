"""The three things that may tell the planner about the plot."""

import base64
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from benchmarks.closed_loop.garden import START, Garden, Thing
from benchmarks.closed_loop.planner import CENTRES, CORNER, PlotMap, cells_of
from benchmarks.closed_loop.rendering import Renderer
from lvq_perception import Recognizer
from lvq_perception.json_codec.requests import FINISH_LAP, START_LAP, TeachRequest, parse_command
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.grid import CELL_METRES
from lvq_perception.mapping.obstacles import GroundScene, ObstacleMapper
from lvq_perception.mapping.odometry import Fix, Odometry, Pose2D
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.settings import Ground, Streaming
from lvq_perception.tracking.frames import Frame
from lvq_perception.tracking.workers import AT_ONCE, delayed
from lvq_perception.types import KEEP_OFF, Box, FrameResult
from lvq_perception.util.errors import LvqError


class Board(NamedTuple):
    """How quickly the robot's computer works, in seconds."""

    period: float
    """Between frames."""
    delays: tuple[float, float] | None = None
    """That a pass of the detector and a naming take. None if they are done within their frame."""
    latency: float = 0.0


FAST, THIRD_OF_A_CORE = Board(0.25), Board(1 / 12, (0.6, 0.3), 0.12)


class Perception(Protocol):
    """The picture is taken from the true pose, `mower`. The map is in the odometry's frame."""

    fault: str
    speed: float
    """The most metres a second that it allows."""

    def look(self, stamp: float, mower: Pose2D, odometry: Pose2D) -> PlotMap: ...


def covered_by(things: Iterable[Thing]) -> np.ndarray:
    """The plot's cells that they touch."""
    cells = np.zeros(CENTRES.shape[:2], np.uint8)
    for thing in things:
        cv2.fillConvexPoly(
            cells, np.floor((thing.outline - CORNER) / CELL_METRES).astype("i4"), (1,)
        )
    return cells.view(bool)


class Truth:
    """Everything, all round, as it is now."""

    fault, speed = "", math.inf

    def __init__(self, garden: Garden) -> None:
        self._garden = garden

    def look(self, stamp: float, mower: Pose2D, odometry: Pose2D) -> PlotMap:
        blocked = covered_by(self._garden.things)
        return PlotMap(blocked, ~blocked)


class Product:
    """The grid that `obstacle_node` publishes, from the code that the nodes run."""

    def __init__(self, recognizer: Recognizer, renderer: Renderer, board: Board = FAST) -> None:
        self._camera, self._now = renderer.camera, 0.0
        self._robot = RobotState(recognizer, Streaming, lambda: self._now)
        networks = delayed(lambda: self._now, *board.delays) if board.delays else AT_ONCE
        self._pipeline, self._latency = CameraPipeline(self._robot, networks), board.latency
        self._lens = Lens.of(self._camera.size, self._camera.matrix)
        self._pose = Pose.mounted(self._camera.height, self._camera.pitch)
        self.enter(renderer)

    def enter(self, renderer: Renderer) -> None:
        """Start in this garden, with an empty map."""
        self._renderer, self.fault, self.speed = renderer, "", math.inf
        self._mapper, self._odometry = ObstacleMapper(Ground, lambda: self._now), Odometry()

    def teach(self, track: list[Pose2D], period: float) -> None:
        """What an owner does on the page: a lap along the track, and one `keep off` on a hedge."""
        for number, mower in enumerate(track):
            self._step(period * (number + 1), mower)
            if number == 0:
                self._pipeline.request(parse_command(START_LAP))
        self._pipeline.request(parse_command(FINISH_LAP))
        stamp, (width, height) = period * (len(track) + 1), self._camera.size
        self._step(
            stamp, Pose2D(START[0], START[1], math.pi)
        )  # The hedge fills the top quarter of this frame.
        box = Box(width // 4, 0, width // 2, height // 5)
        self._pipeline.request(TeachRequest(KEEP_OFF, stamp=stamp, box=box))
        self._pipeline.finish_labels()
        if errors := [reply.error for reply in self._robot.replies if reply.error]:
            raise LvqError(f"a lesson was refused: {errors[0]}")

    def look(self, stamp: float, mower: Pose2D, odometry: Pose2D) -> PlotMap:
        self._odometry.add(stamp, odometry.compose(self._camera.mount))
        fix = self._odometry.at(stamp, 0)
        result = self._step(stamp, mower)
        scene = self._mapper.place(result, self._lens, self._pose, self._latency, fix)
        assert scene.grid is not None and fix is not None
        self._after_frame(scene, fix, mower)
        self.fault, self.speed = scene.blind_reason, scene.advised_speed
        columns, rows = ((CENTRES - scene.grid.corner) / CELL_METRES).astype(int).transpose(2, 0, 1)
        cells = scene.grid.cells[rows, columns]
        return PlotMap(cells == 100, cells == 0)

    def _after_frame(self, scene: GroundScene, fix: Fix, mower: Pose2D) -> None:
        """For what else runs on the robot."""

    def _step(self, stamp: float, mower: Pose2D) -> FrameResult:
        self._now = stamp
        return self._pipeline.step(Frame(stamp, "camera", self._renderer.frame(mower)))


class Release:
    """The clouds of release d191668, in a model of Nav2's obstacle layer as that release sets it
    up. Footprint clearing and recoveries are left out, which favours the release."""

    speed = math.inf

    def __init__(self, checkout: Path, profile: Path, renderer: Renderer) -> None:
        self._renderer, self._camera, self.fault = renderer, renderer.camera, ""
        camera = self._camera
        setup = json.dumps([str(profile), camera.size, camera.matrix, camera.height, camera.pitch])
        self._worker = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("release_worker.py"), setup],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": str(checkout)},
            text=True,
        )
        self._blocked, self._seen = np.zeros((2, *CENTRES.shape[:2]), bool)

    def close(self) -> None:
        """End the worker."""
        self._worker.communicate()

    def look(self, stamp: float, mower: Pose2D, odometry: Pose2D) -> PlotMap:
        assert self._worker.stdin and self._worker.stdout
        pixels = base64.b64encode(self._renderer.frame(mower).tobytes()).decode()
        print(json.dumps([stamp, pixels]), file=self._worker.stdin, flush=True)
        if not (line := self._worker.stdout.readline()):
            raise LvqError("the release has ended; --release must be a checkout of d191668")
        marks, ends, blind_range, self.fault = json.loads(line)
        camera, ends = odometry.compose(self._camera.mount), np.reshape(ends, (-1, 2))
        rays = ends[:, None] * np.linspace(0, 1, 120)[:, None]
        ranges = np.hypot(rays[..., 0], rays[..., 1])
        self._seen[cells_of(camera.apply(rays.reshape(-1, 2)))] = True
        self._blocked[cells_of(camera.apply(rays[ranges >= blind_range + CELL_METRES]))] = False
        marks = np.reshape(marks, (-1, 2))
        self._blocked[cells_of(camera.apply(marks[np.hypot(*marks.T) <= 2.5]))] = True
        return PlotMap(self._blocked.copy(), self._seen & ~self._blocked)
