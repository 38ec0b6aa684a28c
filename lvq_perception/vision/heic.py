"""HEIC photos, by pi-heif: its wheel holds libheif and a decoder (LGPL), and no encoder."""

import re
from typing import BinaryIO, cast

import cv2
import numpy as np

from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError

BYTES_A_PIXEL = 5
"""libheif decodes a photo whole: its planes, and then its colours."""
_START = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)(?!.*avif)", re.DOTALL)
_FAULTS = OSError, ValueError, SyntaxError, RuntimeError, EOFError
_DAMAGED = "the HEIC file is cut off or damaged; copy it again"


def is_heic(file: BinaryIO) -> bool:
    """By the first bytes."""
    start = file.read(32)
    file.seek(0)
    return bool(_START.match(start))


class Heic:
    """The main picture of a file, upright. It is not decoded until `pixels` is called."""

    def __init__(self, file: BinaryIO) -> None:
        import pi_heif

        try:
            self._file = pi_heif.open_heif(file, bgr_mode=True, remove_stride=False)
        except _FAULTS:
            raise LvqError(_DAMAGED) from None
        self.size: tuple[int, int] = self._file.size

    def pixels(self, size: tuple[int, int]) -> Pixels:
        """Shrunk to this width and height."""
        try:
            data, (width, height), stride = self._file.data, self._file.size, self._file.stride
        except _FAULTS:
            raise LvqError(_DAMAGED) from None
        channels = len(self._file.mode)
        whole = np.ndarray((height, width, channels), np.uint8, data, 0, (stride, channels, 1))
        small = cv2.resize(whole, size, interpolation=cv2.INTER_AREA).reshape(*size[::-1], -1)
        return cast(
            Pixels, np.ascontiguousarray(small[..., [0, 1, 2] if channels > 2 else [0] * 3])
        )
