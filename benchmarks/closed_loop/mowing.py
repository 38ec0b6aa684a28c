"""One mower in one garden, until its planner finds nothing more to mow."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from benchmarks.closed_loop.garden import START, Garden, Thing
from benchmarks.closed_loop.perception import FAST, Board, Perception, Truth, covered_by
from benchmarks.closed_loop.planner import (
    BLADE_RADIUS,
    CENTRES,
    LANE,
    MARGIN,
    RADIUS,
    Node,
    Planner,
    PlotMap,
    cells_of,
    next_to,
    place_of,
)
from lvq_perception.mapping.grid import CELL_METRES
from lvq_perception.mapping.odometry import Pose2D

PERIOD, FIRST_STAMP = FAST.period, 1000.0
STRIDE, _TURN = LANE / 2, math.pi / 6
"""In one move, which takes a PERIOD unless a lower speed is advised: 0.5 m/s, and 120° a second."""
_LOOK = math.radians(7.5)
"""In one move of a slow look round, which sees each place often enough to remove a mark."""
_LOOKS = 24
"""Quarter turns of looking, with nothing new mown, until it has finished. They outlast the room
that is kept around an animal."""
_SLIP, _SIDE_SLIP, _TURN_SLIP, _VEER = 0.04, 0.02, 0.01, 0.002
"""Standard deviations in each move: shares of the way and of the turn, and radians."""
_NEEDLESS_METRES = 0.15
"""A stop is needless if the way that was refused had this much room beyond the margin."""
_STOP_AFTER, _GIVE_UP_AFTER = 1.0, 10.0
"""Seconds of a fault until the wheels stop, as with `obstacles/stop`, and until the run ends."""


class _RunEndedError(Exception):
    """With the cause."""


@dataclass
class Run:
    """What truly happened."""

    track: list[Pose2D] = field(default_factory=list)
    metres: float = 0.0
    contacts: list[tuple[Thing, Pose2D]] = field(default_factory=list)
    needless_stops: int = 0
    mown: float = 0.0
    """The share of the lawn that the blade can reach."""
    ended_by: str = ""
    """A fault or the limit on frames, unless the planner had finished."""
    plot: PlotMap | None = None


class Mowing:
    """The planner acts on the frame before the last, as perception takes time."""

    def __init__(
        self, garden: Garden, perception: Perception, max_frames: int, board: Board = FAST
    ) -> None:
        self._period = board.period
        self._garden, self._perception, self._max_frames = garden, perception, max_frames
        self._planner, self._run = Planner(), Run()
        self._mower = self._odometry = Pose2D(*START)
        self._rng, self._sound_at = np.random.default_rng(garden.seed), 0.0
        self._slip = 0.0 if isinstance(perception, Truth) else 1.0

    def run(self) -> Run:
        """It looks all round at the start, and slowly whenever it knows of nothing to mow."""
        node, heading, looks = (0, 0), 0, 0
        refused: set[Node] = set()
        try:
            self._turn(math.tau)
            while looks < _LOOKS:
                if (towards := self._planner.heading(node, heading)) is None:
                    self._turn(math.pi / 2, _LOOK)
                    heading, looks = (heading + 1) % 4, looks + 1
                    continue
                ahead = next_to(node, heading)
                if towards != heading and ahead not in self._planner.mown | refused:
                    refused.add(ahead)
                    self._note_stop()
                if towards != heading:
                    self._turn(math.remainder(towards - heading, 4) * math.pi / 2)
                    heading = towards
                if self._drive(next_to(node, heading)):
                    node = next_to(node, heading)
                    looks = looks if node in self._planner.mown else 0
                    self._planner.mown.add(node)
        except _RunEndedError as end:
            self._run.ended_by = str(end)
        self._run.mown = _share_mown(self._garden, self._run.track)
        return self._run

    def _turn(self, angle: float, step: float = _TURN) -> None:
        for _ in range(round(abs(angle) / step)):
            self._move(0.0, math.copysign(step, angle))

    def _drive(self, to: Node) -> bool:
        """To the next point, or back again if a mark or the bumper stops it."""
        for done in range(round(LANE / STRIDE)):
            if not self._planner.may_go(np.array(self._odometry[:2]), place_of(to)):
                self._note_stop(LANE - done * STRIDE)
            elif touched := self._touched():
                self._run.contacts.append((touched, self._mower))
                self._planner.bumped.add(to)
            else:
                self._move(STRIDE, 0.0)
                continue
            for _ in range(done):
                self._move(-STRIDE, 0.0)
            return False
        return True

    def _touched(self) -> Thing | None:
        """What the next stride would run into."""
        here, there = self._mower.apply(np.array([[0, 0], [STRIDE, 0]]))
        things = self._garden.things
        return next((t for t in things if t.distance(there) < min(RADIUS, t.distance(here))), None)

    def _note_stop(self, metres: float = LANE) -> None:
        there = self._mower.apply(np.array([metres, 0]))
        room = min(thing.distance(there) for thing in self._garden.things) - RADIUS - MARGIN
        self._run.needless_stops += room > _NEEDLESS_METRES

    @property
    def _silence(self) -> float:
        """Seconds since the last sound frame."""
        return len(self._run.track) * self._period - self._sound_at

    def _move(self, metres: float, angle: float) -> None:
        while self._silence > _STOP_AFTER or (metres and not self._perception.speed):
            if self._silence > _GIVE_UP_AFTER:
                raise _RunEndedError(self._perception.fault)
            self._frame()
        slip, side, turn, veer = self._slip * self._rng.normal(
            0, (_SLIP, _SIDE_SLIP, _TURN_SLIP, _VEER)
        )
        true = np.array([metres * (1 + slip), metres * side, angle * (1 + turn) + veer])
        seconds = max(PERIOD, metres and abs(metres) / self._perception.speed)
        frames = math.ceil(seconds / self._period - 1e-6)
        for _ in range(frames):
            self._mower = self._mower.compose(Pose2D(*(true / frames).tolist()))
            self._odometry = self._odometry.compose(Pose2D(metres / frames, 0, angle / frames))
            self._run.metres += abs(true[0]) / frames
            self._frame()

    def _frame(self) -> None:
        run = self._run
        if len(run.track) >= self._max_frames:
            raise _RunEndedError("the limit on frames")
        run.track.append(self._mower)
        now = len(run.track) * self._period
        self._garden.walk(self._period, np.array(self._mower[:2]))
        if run.plot:
            self._planner.tell(run.plot, np.array(self._odometry[:2]))
        run.plot = self._perception.look(FIRST_STAMP + now, self._mower, self._odometry)
        if not self._perception.fault:
            self._sound_at = now


def _share_mown(garden: Garden, track: list[Pose2D]) -> float:
    def distance(cells: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.distance_transform_edt(~cells) * CELL_METRES)

    parts, _ = ndimage.label(distance(covered_by([*garden.fixed, *garden.scans])) >= RADIUS)
    reachable = distance(parts == parts[cells_of(START[None])]) <= BLADE_RADIUS
    mown = np.zeros(CENTRES.shape[:2], bool)
    for x, y, _ in track:
        mown |= np.hypot(CENTRES[..., 0] - x, CENTRES[..., 1] - y) <= BLADE_RADIUS
    return float(mown[reachable].mean())
