"""The simulated garden's objects, as lists of parts on a canvas of 100 × 100 units, y down."""

from typing import NamedTuple

import numpy as np

from lvq_perception.util.arrays import Floats

WOOD, STEEL, DARK, WHITE = "c8965a", "a9b1bb", "2b2624", "f4f1e8"
RED, BLUE, YELLOW, ORANGE = "d8352b", "2f6fd0", "f2c227", "ee7f22"
CLAY, BROWN, SKIN, PINK = "c9633a", "70482a", "f0bf9a", "e8609c"
PAINT = "paint"
"""Stands for the colour in which this approach's specimen is painted."""


class Part(NamedTuple):
    """A filled polygon, or with a width a stroke along the (n, 2) points."""

    colour: str
    points: Floats
    width: float = 0


class Kind(NamedTuple):
    """The paints that a kind comes in, its parts from back to front, and its greatest tilt."""

    paints: tuple[str, ...]
    parts: list[Part]
    tilt: float = 14


def _path(colour: str, *xy: float, width: float = 0) -> Part:
    return Part(colour, np.array(xy, float).reshape(-1, 2), width)


def _oval(
    colour: str,
    x: float,
    y: float,
    rx: float,
    ry: float | None = None,
    arc: tuple[float, float] = (0, 360),
    width: float = 0,
) -> Part:
    angles = np.radians(np.linspace(*arc, 40))
    points = np.column_stack([x + rx * np.cos(angles), y + (ry or rx) * np.sin(angles)])
    return Part(colour, points, width)


def _spines(colour: str, radius: float, count: int) -> Part:
    angles = np.radians(np.linspace(172, 350, 2 * count + 1))
    radii = radius * np.where(np.arange(len(angles)) % 2, 1, 0.8)
    return Part(colour, np.column_stack([48 + radii * np.cos(angles), 68 + radii * np.sin(angles)]))


# fmt: off
KINDS = {
    "rake": Kind((RED, BLUE), [
        _path(WOOD, 50, 6, 50, 66, width=7),
        *(_path(PAINT, x, 72, x, 89, width=4) for x in range(23, 78, 9)),
        _path(PAINT, 50, 56, 50, 70, width=9), _path(PAINT, 23, 71, 77, 71, width=8),
    ], tilt=70),
    "watering can": Kind((BLUE, STEEL), [
        _oval(PAINT, 76, 54, 16, 18, (-100, 100), width=5),
        _oval(PAINT, 57, 36, 15, 17, (180, 360), width=4),
        _path(PAINT, 40, 72, 14, 38, width=8), _path(YELLOW, 4, 39, 18, 26, 21, 43, 15, 46),
        _path(PAINT, 38, 35, 76, 35, 80, 81, 70, 85, 44, 85, 34, 81), _oval(DARK, 57, 36, 16, 4),
    ]),
    "ball": Kind((RED, BLUE), [
        _oval(WHITE, 50, 50, 34),
        *(_oval(colour, 50, 50, 34, 34, arc) for colour, arc in
          ((PAINT, (90, 270)), (YELLOW, (-90, 90)))),
        _oval(WHITE, 50, 50, 21, 34), _oval(PAINT, 50, 50, 8, 34),
    ], tilt=180),
    "hedgehog": Kind((BROWN, "5c4a3c"), [
        _oval(DARK, 30, 77, 6, 4), _oval(DARK, 62, 77, 6, 4), _oval("d9b98c", 48, 67, 34, 10),
        _spines(PAINT, 44, 17), _spines("96724c", 35, 14), _spines(PAINT, 25, 10),
        _path("e2c49a", 68, 52, 80, 55, 95, 67, 82, 74, 64, 73),
        _oval(DARK, 94, 66, 3), _oval(DARK, 80, 62, 2), _oval("c59a78", 70, 54, 4),
    ]),
    "flower pot": Kind((PINK, YELLOW), [
        _path(CLAY, 28, 50, 72, 50, 65, 92, 35, 92), _oval(DARK, 50, 47, 23, 6),
        _path("2c6b2f", 50, 48, 50, 24, width=4),
        *(_oval(PAINT, 50 + 11 * np.cos(a), 23 + 11 * np.sin(a), 7) for a in np.arange(6) * 1.047),
        _oval(BROWN, 50, 23, 6), _path(CLAY, 24, 48, 76, 48, 75, 59, 25, 59),
    ]),
    "hose": Kind((YELLOW, ORANGE), [
        *(_oval(PAINT, 46, y, r, 0.72 * r, width=6)
          for y, r in ((52, 37), (49, 30), (50, 23), (45, 34))),
        _oval(PAINT, 50, 52, 30, 30, (30, 120), width=6),
        _path(STEEL, 76, 67, 88, 56, width=9), _path(RED, 88, 56, 93, 51, width=6),
    ], tilt=35),
    "boot": Kind((YELLOW, RED), [
        _path(PAINT, 22, 14, 56, 14, 55, 54, 62, 61, 82, 67, 88, 74, 88, 82, 22, 82, 25, 56),
        _path(DARK, 21, 81, 89, 81, 88, 88, 50, 88, 44, 85, 42, 90, 21, 90),
        _path(WHITE, 24, 23, 54, 23, width=3), _oval(DARK, 39, 14, 16, 4),
    ]),
    "gnome": Kind((BLUE, ORANGE), [
        _oval(DARK, 39, 91, 10, 5), _oval(DARK, 61, 91, 10, 5), _oval(PAINT, 50, 70, 22, 21),
        _oval(SKIN, 27, 72, 5), _oval(SKIN, 73, 72, 5), _oval(SKIN, 50, 45, 15, 13),
        _path(WHITE, 34, 47, 50, 51, 66, 47, 63, 64, 50, 80, 37, 64), _oval("e8907c", 50, 49, 4),
        _oval(DARK, 44, 44, 1.6), _oval(DARK, 56, 44, 1.6), _path(RED, 32, 40, 55, 3, 68, 40),
    ]),
    "bucket": Kind((BLUE, RED), [
        _path(PAINT, 20, 36, 80, 36, 72, 84, 62, 89, 38, 89, 28, 84),
        _oval(PAINT, 50, 36, 32, 11), _oval(DARK, 50, 36, 27, 8),
        _oval(STEEL, 50, 38, 31, 29, (180, 360), width=3), _path(WOOD, 43, 9, 57, 9, width=6),
    ]),
    "trowel": Kind((ORANGE, RED), [
        _path(STEEL, 33, 50, 67, 50, 68, 66, 61, 82, 50, 95, 39, 82, 32, 66),
        _path("7d858f", 50, 36, 50, 62, width=5), _path(PAINT, 50, 11, 50, 35, width=13),
        _oval(DARK, 50, 11, 2.5),
    ], tilt=70),
    "mushroom": Kind((RED, CLAY), [
        _path(WHITE, 42, 48, 58, 48, 63, 85, 50, 89, 37, 85), _oval("dcc9a4", 50, 51, 36, 7),
        _oval(PAINT, 50, 50, 38, 35, (180, 360)),
        *(_oval(WHITE, x, y, r, 0.8 * r)
          for x, y, r in ((28, 40, 5), (45, 26, 5), (53, 41, 4), (67, 31, 4), (76, 43, 3))),
    ]),
    "wheelbarrow": Kind((RED, BLUE), [
        _path(STEEL, 22, 72, 62, 58, 94, 36, width=4),
        _path(STEEL, 56, 60, 68, 82, 72, 52, width=4),
        _oval(DARK, 22, 72, 14), _oval(YELLOW, 22, 72, 6), _oval(BROWN, 43, 35, 28, 12),
        _path(PAINT, 7, 34, 79, 36, 68, 61, 30, 63), _path(DARK, 87, 41, 95, 35, width=6),
    ]),
    "pumpkin": Kind((ORANGE, "e8a030"), [
        _path(BROWN, 49, 32, 51, 19, 57, 15, width=7),
        *(_oval(PAINT, x, 57, rx, ry) for x, rx, ry in
          ((26, 16, 24), (74, 16, 24), (37, 15, 28), (63, 15, 28), (50, 12, 29))),
    ]),
    "toy duck": Kind((YELLOW, WHITE), [
        _path(PAINT, 8, 42, 34, 56, 20, 72), _oval(PAINT, 46, 66, 33, 21),
        _oval(ORANGE, 84, 38, 11, 5), _oval(PAINT, 63, 33, 18), _oval(PAINT, 42, 64, 17, 10),
        _oval(DARK, 69, 28, 2.6),
    ]),
}
# fmt: on
