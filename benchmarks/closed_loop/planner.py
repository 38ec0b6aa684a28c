"""A plain coverage planner on a lattice. It drives only on ground that it is told is free."""

import heapq
import math
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.closed_loop.garden import HEDGE_DEPTH, LAWN, START, START_RADIUS
from lvq_perception.mapping.grid import CELL_METRES
from lvq_perception.util.arrays import Bools, Floats

RADIUS, BLADE_RADIUS, MARGIN, LANE = 0.2, 0.15, 0.08, 0.25
"""In metres. The mower is round, and keeps the margin from every mark."""
CORNER = np.full(2, -HEDGE_DEPTH)
"""Of the plot, which takes in the hedges: the planner is not told where they are."""
CENTRES = CORNER + CELL_METRES * (0.5 + np.stack(
    np.meshgrid(*map(np.arange, np.round((LAWN - 2 * CORNER) / CELL_METRES))), axis=-1
))  # fmt: skip
"""(rows, columns, 2): the plot's cells."""
STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)
"""By heading, in quarter turns."""
_TURN_COST = 1.5
Node = tuple[int, int]


class PlotMap(NamedTuple):
    """What the planner is told of the plot's cells."""

    blocked: Bools
    free: Bools


def place_of(node: Node) -> Floats:
    """In metres."""
    return np.asarray(START + LANE * np.array(node))


def next_to(node: Node, heading: int) -> Node:
    """The neighbour in this direction."""
    return node[0] + STEPS[heading][0], node[1] + STEPS[heading][1]


def cells_of(points: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of those (n, 2) points that lie on the plot."""
    cells = np.floor((points - CORNER) / CELL_METRES).astype(int)
    columns, rows = cells[((cells >= 0) & (cells < CENTRES.shape[1::-1])).all(axis=1)].T
    return rows, columns


class Planner:
    """It goes to the nearest point that it has not mown, and likes to go straight on."""

    def __init__(self) -> None:
        self.mown: set[Node] = {(0, 0)}
        self.bumped: set[Node] = set()
        self._known = np.hypot(*(CENTRES - START).transpose(2, 0, 1)) < START_RADIUS
        self._room = np.zeros(self._known.shape)
        """By cell: the metres that a mower there has to spare."""

    def tell(self, plot: PlotMap, mower: Floats) -> None:
        """Where the mower has been is known too."""
        self._known |= np.hypot(*(CENTRES - mower).transpose(2, 0, 1)) < RADIUS
        to_mark, to_unknown = _distances(plot.blocked), _distances(~(plot.free | self._known))
        self._room = np.minimum(to_mark - RADIUS - MARGIN, to_unknown - RADIUS)

    def may_go(self, start: Floats, end: Floats) -> bool:
        """A mower that finds itself too near a mark may move away from it, and no nearer."""
        (x0, y0), (x1, y1) = ((np.array([start, end]) - CORNER) / CELL_METRES + 1e-3).tolist()
        rows, columns = self._room.shape
        if not (0 <= x1 < columns and 0 <= y1 < rows):
            return False
        here, *way = (
            self._room[int(y0 + (y1 - y0) * n / 4), int(x0 + (x1 - x0) * n / 4)] for n in range(5)
        )
        return bool(min(way) >= min(here, 0) and way[-1] >= min(here + CELL_METRES, 0))

    def heading(self, node: Node, heading: int) -> int | None:
        """In which to leave this point. None if nothing is left that can be reached."""
        queue: list[tuple[float, Node, int, int]] = [(0.0, node, heading, -1)]
        done = set()
        while queue:
            cost, at, facing, first = heapq.heappop(queue)
            if at not in self.mown:
                return first
            if (at, facing) in done:
                continue
            done.add((at, facing))
            for turned in range(4):
                to = next_to(at, turned)
                if to not in self.bumped and self.may_go(place_of(at), place_of(to)):
                    more = 1 + _TURN_COST * abs(math.remainder(turned - facing, 4))
                    heapq.heappush(queue, (cost + more, to, turned, turned if first < 0 else first))
        return None


def _distances(cells: Bools) -> Floats:
    return np.asarray(cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 0) * CELL_METRES)
