"""What a drive is made of: ground, and cut-outs of objects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lvq_perception.data import garden
from lvq_perception.data.drive.ground import GroundPhoto, quilt
from lvq_perception.data.garden_objects import KINDS
from lvq_perception.util.arrays import Pixels

SPLITS = ("teach", "test")
Cutout = NDArray[np.uint8]
"""(height, width, 4): blue, green and red, each multiplied by the fourth, which is the cover."""
GRASS_TINTS = {
    "teach": [(1.0, 1.0, 1.0), (0.9, 1.05, 1.25)],
    "test": [(1.1, 0.9, 0.9), (1.0, 1.08, 1.12)],
}


@dataclass(frozen=True, eq=False)
class World:
    """Ground and objects, in two splits that share no picture."""

    name: str
    labels: tuple[str, ...]
    """The kinds of object that are meant to be taught."""
    strangers: tuple[str, ...]
    """Further kinds, which are meant to stay untaught."""
    ground: Callable[[str], Pixels] = field(repr=False)
    """A split's strip of ground."""
    cutout: Callable[[str, str, np.random.Generator], Cutout] = field(repr=False)
    """A random picture of a label, from a split."""


@cache
def simulated_world() -> World:
    """The simulated garden's drawn objects on drawn grass. It needs no data."""

    @cache
    def ground(split: str) -> Pixels:
        tinted = [(garden.grass() * np.array(tint)).clip(0, 255) for tint in GRASS_TINTS[split]]
        photos = [GroundPhoto(pixels.astype(np.uint8)) for pixels in tinted]
        return quilt(photos, np.random.default_rng(SPLITS.index(split)))

    def cutout(label: str, split: str, rng: np.random.Generator) -> Cutout:
        sun = np.array([rng.uniform(-1, 1), rng.uniform(0.4, 1)])
        colours, cover = garden.sprite(KINDS[label], sun, rng)
        return trimmed(np.dstack([colours, 255 * cover]).clip(0, 255).astype(np.uint8))

    return World("simulated", tuple(KINDS), (), ground, cutout)


def trimmed(cutout: Cutout) -> Cutout:
    """The cut-out without its empty margin."""
    x, y, width, height = cv2.boundingRect((cutout[..., 3] > 64).astype(np.uint8))
    return cutout[y : y + height, x : x + width].copy()
