"""Notice between two passes of the detector that something has turned up on free ground."""

import cv2
import numpy as np

from lvq_perception.types import FREE
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.resizing import shrink

_SIDE = 80
"""A thing that is 4 % of the picture wide then covers three pixels by three."""
_MIN_STEP, _TIMES_USUAL = 16, 6
"""A pixel has changed if a colour has by so many levels, and by so many times the usual."""
_BLOCK, _MARGIN = np.ones((2, 2), np.uint8), np.ones((3, 3), np.uint8)


class ChangeWatch:
    """Compares each frame with the one before, once the ground's motion is taken out."""

    def __init__(self) -> None:
        self._before: Pixels | None = None

    def step(self, picture: Pixels, width: int, flow: Floats | None, ground: Pixels | None) -> bool:
        """`picture` is the frame at any size. `flow` is the homography from the frame before, for
        frames of this `width`, and `ground` is the mask of that frame."""
        now = shrink(picture, _SIDE)
        before, self._before = self._before, now
        if flow is None or ground is None or before is None or before.shape != now.shape:
            return False
        size, factor = now.shape[1::-1], now.shape[1] / width
        scale = np.array([[factor, 0, -0.5], [0, factor, -0.5], [0, 0, 1]])
        flags, moved = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, before.copy()
        homography = scale @ flow @ np.linalg.inv(scale)
        cv2.warpPerspective(now, homography, size, moved, flags, cv2.BORDER_TRANSPARENT)
        blue, green, red = cv2.split(cv2.absdiff(moved, before))
        steps = cv2.max(cv2.max(blue, green), red)
        is_free = cv2.resize(ground, size, interpolation=cv2.INTER_NEAREST) == FREE
        free = cv2.erode(is_free.view(np.uint8), _MARGIN)
        limit = max(_MIN_STEP, _TIMES_USUAL * cv2.mean(steps, free)[0])
        return bool(cv2.erode(free * (steps > limit), _BLOCK).any())
