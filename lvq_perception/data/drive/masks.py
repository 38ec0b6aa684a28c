"""Cuts objects out of photographs."""

import cv2
import numpy as np

from lvq_perception.data.drive.world import Cutout, trimmed
from lvq_perception.util.arrays import Pixels

GRABCUT_SIDE = 200


def off_blue(photo: Pixels) -> Cutout:
    """The object before a blue screen."""
    blue, green, red = np.moveaxis(cv2.GaussianBlur(photo, (3, 3), 0).astype(np.float32), 2, 0)
    screen = blue - np.maximum(green, red) > 0.2 * blue + 6
    photo = photo.copy()
    photo[..., 0] = np.minimum(photo[..., 0], photo[..., 1:].max(axis=2))  # The screen's glow.
    return _cut(photo, (~screen).astype(np.uint8))


def off_surroundings(photo: Pixels) -> Cutout:
    """The object in the middle of a photograph, told by its colours from what lies at the rim."""
    side, rim = GRABCUT_SIDE, GRABCUT_SIDE // 25
    small = cv2.resize(photo, (side, side), interpolation=cv2.INTER_AREA)
    guess = np.full((side, side), cv2.GC_BGD, np.uint8)
    guess[rim:-rim, rim:-rim] = cv2.GC_PR_BGD
    cv2.circle(guess, (side // 2, side // 2), side // 4, [cv2.GC_PR_FGD], cv2.FILLED)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, guess, (0, 0, 0, 0), *models, 4, cv2.GC_INIT_WITH_MASK)
    found = cv2.resize(255 * (guess == cv2.GC_PR_FGD).astype(np.uint8), photo.shape[1::-1])
    outlines, _ = cv2.findContours(
        (found > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return by_outline(photo, max(outlines, key=cv2.contourArea))


def by_outline(photo: Pixels, outline: np.ndarray) -> Cutout:
    """What lies inside a polygon, given as x and y in turn."""
    mask = np.zeros(photo.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.round(outline).reshape(-1, 2).astype(np.int32)], [1])
    return _cut(photo, mask)


def _cut(photo: Pixels, mask: np.ndarray) -> Cutout:
    """The mask's largest part, with a soft edge that stays inside it."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
    largest = 255 * (parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()).astype(np.uint8)
    soft = cv2.GaussianBlur(largest, (5, 5), 0).astype(np.float32)
    cover = np.clip((soft - 110) / 130, 0, 1)[..., None]
    return trimmed(np.dstack([photo * cover, 255 * cover]).round().astype(np.uint8))
