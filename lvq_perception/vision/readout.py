"""The `detail` read-out: a vector from the middle of DINOv2's pass, and from the object's colours.

Stored profiles hold these vectors, so nothing here may change. Another read-out needs another name.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lvq_perception.util.arrays import Floats, Pixels, unit

TOKEN_LAYERS = 6, 9, 11
"""Whose patch tokens are read, from one. The first gives the layout, the second the mask."""
ATTENTION_LAYER = 11

_KIND_VALUES, _LOOK_VALUES, _LAYOUT_VALUES, _COLOUR_BINS = 300, 384, 96, 7
_LOOK_WEIGHT, _LAYOUT_WEIGHT, _COLOUR_WEIGHT = 2.0, 2.2, 0.8
DIMENSION = _KIND_VALUES + _LOOK_VALUES + 3 * _LAYOUT_VALUES + _COLOUR_BINS**2

# Widths of bell curves, as shares of the crop's side.
_SEED_WIDTH, _MASK_WIDTH, _CELL_WIDTH = 0.25, 0.4375, 0.0875
_CONTRASTS = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32) / 4
"""Of four cells: left against right, top against bottom, and one diagonal against the other."""
_CHROMA_LIMIT, _DARK = 0.6, 0.1
_SAMPLES = 4
"""Colours along the side of a patch."""


class DetailReadout:
    """Joins four blocks: the kind of thing, and the object's look, layout and colour."""

    def __init__(self, side: int, width: int) -> None:
        """For a grid of `side` × `side` patches, whose tokens have `width` values."""
        self._side = side
        rim = np.pad(np.zeros((side - 2, side - 2), np.float32), 1, constant_values=1)
        self._rim = _shares(rim.ravel())
        self._seed_window, self._mask_window = _bell(side, _SEED_WIDTH), _bell(side, _MASK_WIDTH)
        offsets = -_CELL_WIDTH, _CELL_WIDTH
        self._cells = np.array([_bell(side, _CELL_WIDTH, y, x) for y in offsets for x in offsets])
        self._shorten_kind = _projection(width, _KIND_VALUES)
        self._shorten_layout = _projection(width, _LAYOUT_VALUES)

    def __call__(
        self, rgb: Pixels, class_token: Floats, attention: Floats, layers: Sequence[Floats]
    ) -> Floats:
        """From the network's input, its output, the class token's attention of shape
        (heads, patches), and the (patches, width) tokens of each of `TOKEN_LAYERS`."""
        tokens = [unit(each - each.mean(axis=1, keepdims=True)) for each in layers]
        mask = self._mask(attention, tokens[1])
        cells = _shares(self._cells * np.sqrt(mask)) @ tokens[0]
        blocks = [
            unit(class_token) @ self._shorten_kind,
            _LOOK_WEIGHT * unit(np.sum([mask @ each for each in tokens], axis=0)),
            _LAYOUT_WEIGHT * (_CONTRASTS @ cells @ self._shorten_layout).ravel(),
            _COLOUR_WEIGHT * np.sqrt(self._colours(rgb, mask)),
        ]
        return np.concatenate(blocks, dtype=np.float32)

    def _mask(self, attention: Floats, tokens: Floats) -> Floats:
        """Each patch's share of the object: how much more it resembles what the class token
        attends to near the middle than it resembles the crop's rim."""
        seed = _shares(_shares(attention).mean(axis=0) * self._seed_window)
        likeness = tokens @ unit((seed - self._rim) @ tokens)
        return _shares(np.maximum(likeness - likeness @ self._rim, 1e-4) ** 2 * self._mask_window)

    def _colours(self, rgb: Pixels, mask: Floats) -> Floats:
        """The masked histogram of red against green and yellow against blue, whatever the
        brightness. Each pixel is shared between the nearest bins."""
        small = cv2.resize(rgb, (_SAMPLES * self._side,) * 2, interpolation=cv2.INTER_AREA)
        red, green, blue = small.reshape(-1, 3).T.astype(np.float32) / 255
        chroma = np.array([red - green, (red + green - 2 * blue) / math.sqrt(3)])
        chroma = np.clip(chroma / (red + green + blue + _DARK) / _CHROMA_LIMIT, -1, 1)
        places = (chroma + 1) * ((_COLOUR_BINS - 1) / 2)
        bins = np.arange(_COLOUR_BINS, dtype=np.float32)[:, None]
        rows, columns = np.maximum(1 - np.abs(places[:, None] - bins), 0)
        weights = mask.reshape(self._side, -1).repeat(_SAMPLES, 0).repeat(_SAMPLES, 1).ravel()
        return np.asarray((rows * weights / _SAMPLES**2) @ columns.T).ravel()


def _bell(side: int, width: float, y: float = 0, x: float = 0) -> Floats:
    """A Gaussian over the patches, centred so far from the crop's middle."""
    places = (np.arange(side) + 0.5) / side - 0.5
    squares = (places[:, None] - y) ** 2 + (places - x) ** 2
    return np.exp(-squares / (2 * width**2)).ravel().astype(np.float32)


def _projection(width: int, count: int) -> Floats:
    """Shortens tokens to `count` values, and about keeps their distances.

    A token's values have no order, so the first cosines of the DCT serve as a random projection
    would, and need no seed.
    """
    phases = np.outer(np.arange(width) + 0.5, np.arange(1, count + 1)) * np.pi / width
    return (np.cos(phases) * math.sqrt(2 / count)).astype(np.float32)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30))
