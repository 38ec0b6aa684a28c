"""Find what stands out from the ground."""

import cv2
import numpy as np

from lvq_perception.arrays import Pixels
from lvq_perception.vision.box import Box
from lvq_perception.vision.resizing import shrink


def find_foreground(pixels: Pixels) -> Box | None:
    """The box around the largest region whose colour is unlike the frame's usual colour."""
    lab = cv2.cvtColor(shrink(pixels, 80), cv2.COLOR_BGR2Lab).astype(np.float32)
    offsets = lab - np.median(lab, axis=(0, 1))
    spread = 1.48 * np.median(np.abs(offsets), axis=(0, 1)) + 2
    mask = (np.linalg.norm(offsets / spread, axis=2) > 4).astype(np.uint8)
    count, _, regions, _ = cv2.connectedComponentsWithStats(mask)
    if count < 2 or regions[1:, 4].max() < 12:
        return None
    x, y, width, height = regions[1 + regions[1:, 4].argmax(), :4] * pixels.shape[1] / lab.shape[1]
    return Box(
        int(x),
        int(y),
        min(int(width), pixels.shape[1] - int(x)),
        min(int(height), pixels.shape[0] - int(y)),
    )
