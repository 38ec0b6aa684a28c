"""A frame with its box, label and certainty drawn in."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lvq_perception.util.arrays import Pixels

_KNOWN, _NOVEL, _NOTHING = (90, 200, 60), (40, 170, 255), (200, 200, 200)


def annotated(pixels: Pixels, result: dict[str, Any]) -> Pixels:
    """A copy of the frame that shows a result."""
    canvas = pixels.copy()
    height, width = canvas.shape[:2]
    size = max(11, height // 20)
    if result["approach"] is None:
        colour, words = _NOTHING, ["no object"]
    elif result["label"] is None:
        colour, words = _NOVEL, ["nothing learnt yet"]
    else:
        colour = _NOVEL if result["novel"] else _KNOWN
        doubt = "novel, perhaps " if result["novel"] else ""
        words = [doubt + result["label"], f"{result['certainty']:.2f}"]
    x, y, box_width, box_height = result["box"] or (0, 0, width, height)
    corner = x + box_width - 1, y + box_height - 1
    cv2.rectangle(canvas, (x, y), corner, colour, max(1, size // 7))
    caption = np.hstack([_lettering(word, size, colour) for word in words])[:height, :width]
    top, left = max(0, y - len(caption)), min(x, width - caption.shape[1])
    canvas[top : top + len(caption), left : left + caption.shape[1]] = caption
    return canvas


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, colour: tuple[int, int, int]) -> Pixels:
    """Pillow draws it, because OpenCV 4 writes every letter beyond ASCII as question marks."""
    font = _font(size)
    strip = Image.new("RGB", (int(font.getlength(text)) + size // 2, size * 3 // 2), colour)
    ImageDraw.Draw(strip).text((size // 4, size // 6), text, (0, 0, 0), font)
    return np.asarray(strip)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    import matplotlib

    return ImageFont.truetype(
        str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")), size
    )
