"""A teaching lap while it is under way."""

import threading
from collections.abc import Sequence

from lvq_perception.types import Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.drivable import Lap
from lvq_perception.vision.patch_tokens import Tokens


class SharedLap:
    """The passes of all cameras add to it, from any thread."""

    def __init__(self) -> None:
        self._lap, self._lock, self._is_open = Lap(), threading.Lock(), True

    @property
    def frames(self) -> int:
        """How many have shown plain ground."""
        return self._lap.frames

    def add(self, pixels: Pixels, region: Box, tokens: Tokens, boxes: Sequence[Box]) -> None:
        """As `Lap.add`. A pass that ends after the lap adds nothing."""
        with self._lock:
            if self._is_open:
                self._lap.add(pixels, region, tokens, boxes)

    def close(self) -> Lap:
        """The lap, which no longer changes."""
        with self._lock:
            self._is_open = False
        return self._lap
