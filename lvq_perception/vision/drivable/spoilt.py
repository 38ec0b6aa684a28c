"""Find spoilt parts of a picture from its pixels alone, quickly enough for every frame."""

import cv2
import numpy as np

from lvq_perception.util.arrays import Bools, Floats, Pixels

_COLUMNS, _ROWS, _BLOCK = 24, 18, 8
_FLAT, _STREAKED, _WHOLE_ROW = 0.2, 0.15, 0.85
"""A step between pixels in grey levels; steps down against those across; a share of a row."""
_CODEC_GREY = 116, 140
_LOST_DETAIL = 0.4
_SEAM, _UNRELATED, _SEAM_PARTS, _SEAM_REACH = 1.2, 0.82, 8, 16
_GRAIN, _GRAIN_BREAK, _CODEC_BREAK = 0.38, 0.24, 0.15
"""The correlation of adjoining rows on a grainy surface, how far it falls at a tear, and how far it
may fall anyway between a codec's blocks."""
_SOFT_SIGN = np.array([step / (abs(step) + 3) for step in range(-128, 128)], np.float32)
"""Of a step in grey levels plus 128, so that one bright line cannot decide."""


class Blocks:
    """Brightness and detail in a coarse grid over one picture."""

    def __init__(self, pixels: Pixels) -> None:
        small = cv2.resize(pixels, (_BLOCK * _COLUMNS, _BLOCK * _ROWS))
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
        self._pixels, self._grey, self._level = pixels, grey, _means(grey)
        self._across, self._down = (
            _means(np.abs(cv2.Sobel(grey, -1, *order, ksize=1))) / 2 for order in ((1, 0), (0, 1))
        )
        self.detail = (self._across + self._down) / (self._level + 6)

    def levels(self, shape: tuple[int, ...]) -> Floats:
        """The brightness in a finer grid."""
        return np.asarray(cv2.resize(cv2.blur(self._grey, (3, 3)), shape[::-1]))

    def broken(self) -> Bools:
        """The rows that a decoder has filled with grey, has smeared, or has torn off."""
        is_flat = np.maximum(self._across, self._down) < _FLAT
        is_streaked = ~is_flat & (self._down < np.minimum(_STREAKED * self._across, 3 * _FLAT))
        is_filled = (is_flat | is_streaked).mean(axis=1) > _WHOLE_ROW
        is_grey = (self._level > _CODEC_GREY[0]) & (self._level < _CODEC_GREY[1])
        # A clear sky is flat too, but does not reach down to the wheels. Night and glare may.
        is_lit = (self._level.mean(axis=1) > 20) & (self._level.mean(axis=1) < 240)
        reaches_down = np.logical_and.accumulate((is_filled & is_lit)[::-1])[::-1]
        rows = is_filled & (is_grey.all(axis=1) | (is_streaked.mean(axis=1) > 0.4)) | reaches_down
        if (seam := _seam(self._pixels)) is not None:
            rows[seam * _ROWS // len(self._pixels) :] = True
        rows = np.convolve(rows, np.ones(3), "same") > 0  # The block in which the damage begins.
        return np.repeat(rows[:, None], _COLUMNS, axis=1)

    def lost_detail(self, before: "Blocks") -> Bools:
        """The blocks that have far less detail than any near them had a moment ago."""
        least = cv2.erode(before.detail, np.ones((3, 3), np.uint8))
        return np.asarray(self.detail < _LOST_DETAIL * least)


def _means(plane: Floats) -> Floats:
    return np.asarray(cv2.resize(plane, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA))


def _seam(pixels: Pixels) -> int | None:
    """The first row at which one surface breaks off across the whole width, and goes on."""
    reach = _SEAM_REACH
    if len(pixels) < 4 * reach or pixels.shape[1] < _BLOCK * _COLUMNS:
        return None
    green = pixels[:, :: pixels.shape[1] // (_BLOCK * _COLUMNS), 1]
    green = np.ascontiguousarray(green[:, : green.shape[1] // _SEAM_PARTS * _SEAM_PARTS])
    steps = cv2.absdiff(green[1:], green[:-1])
    means = np.asarray(cv2.reduce(steps, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F))
    # The edges of a codec's blocks repeat within the reach, and a real edge is several rows wide.
    others = np.ones((2 * reach + 1, 1), np.uint8)
    others[reach] = 0
    for row in np.flatnonzero(means > _SEAM * cv2.dilate(means, others) + 0.5):
        if not reach <= row < len(steps) - reach:
            continue
        # Across a tear, a pixel is no more like the one below it than like those beside that.
        aside = [cv2.absdiff(green[row], np.roll(green[row + 1], n)).mean() for n in (-5, -3, 3, 5)]
        if means[row] < _UNRELATED * np.mean(aside):
            continue
        parts = steps[row - 3 : row + 4].reshape(7, _SEAM_PARTS, -1).mean(axis=2)
        around = green[row + 1 - reach : row + 1 + reach].reshape(2, reach, _SEAM_PARTS, -1)
        is_broken = parts[3] > 1.1 * np.median(parts, axis=0)
        is_level = np.ptp(np.log(around.mean(axis=(1, 3)) + 6), axis=0) < 0.25
        above, below = (
            np.array(cv2.mean(pixels[start : start + reach])[:3]) + 6
            for start in (row + 1 - reach, row + 1)
        )
        is_alike = np.abs(np.log(above / below)).max() < 0.12 and is_level.sum() >= _SEAM_PARTS - 2
        if is_alike and is_broken.sum() >= _SEAM_PARTS - 1:
            return int(row) + 1
    return _break_in_grain(green, others)


def _break_in_grain(green: Pixels, others: Pixels) -> int | None:
    """On a sharp lawn the step at a tear does not stand out, but the blades of grass end there."""
    grain = cv2.LUT(cv2.addWeighted(green, 1, cv2.blur(green, (7, 1)), -1, 128), _SOFT_SIGN)
    lengths = np.sqrt(np.einsum("ij,ij->i", grain, grain)) + 1e-3
    likeness = np.einsum("ij,ij->i", grain[1:], grain[:-1]) / lengths[1:] / lengths[:-1]
    usual = cv2.erode(likeness[:, None], others)[:, 0]
    fall = usual - likeness
    fall[_BLOCK - 1 :: _BLOCK] -= _CODEC_BREAK
    is_break = (usual > _GRAIN) & (fall > _GRAIN_BREAK)
    rows = np.flatnonzero(is_break[_SEAM_REACH:-_SEAM_REACH])
    return int(rows[0]) + _SEAM_REACH + 1 if len(rows) else None
