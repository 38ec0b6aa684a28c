"""Tell whether a box shows the very thing that the owner has called `no object`.

The detector's tokens only name suspects, for they cannot tell an apple from a tomato. The `detail`
backbone decides, by comparing the box with the pictures that the correction has kept.
"""

import logging
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from lvq_perception.types import FalseBox
from lvq_perception.util.arrays import Floats, Pixels, unit
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import Backbone
from lvq_perception.vision.corrections import Correction
from lvq_perception.vision.decoding import decode_compressed

log = logging.getLogger(__name__)
_SCORES, _COSINES = (0.7, 0.95), (0.8, 0.91)
"""The cosine that a box of each score needs. A sure box is nearly always a real thing."""


class FalseBoxes:
    """Safe to call from several threads. `load` gives the `detail` backbone."""

    def __init__(self, load: Callable[[], Backbone]) -> None:
        self._load = load
        self._backbone: Backbone | None = None
        self._corrections: Mapping[int, Correction] = {}
        self._vectors: dict[int, Floats] = {}

    def correct(self, corrections: Mapping[int, Correction]) -> None:
        """Take these corrections, by journal entry. One without pictures hides nothing."""
        pictured = {n: each for n, each in corrections.items() if any(each.pictures)}
        try:
            if pictured and self._backbone is None:
                self._backbone = self._load()
        except LvqError as error:
            log.error("`no object` hides nothing, since its backbone is missing: %s", error)
            pictured = {}
        self._vectors = {n: rows for n, rows in list(self._vectors.items()) if n in pictured}
        self._corrections = pictured

    def match(
        self, suspects: Iterable[int], score: float, crop: Pixels, seen: tuple[Backbone, Floats]
    ) -> FalseBox | None:
        """The best match among these entries. `seen` is a backbone with its vector of the crop."""
        corrections, backbone = self._corrections, self._backbone
        if backbone is None or not (entries := [n for n in suspects if n in corrections]):
            return None
        vector = unit(seen[1] if seen[0] is backbone else backbone(crop))
        for entry in set(entries) - self._vectors.keys():
            pictures = map(decode_compressed, filter(None, corrections[entry].pictures))
            self._vectors[entry] = np.array([unit(backbone(each)) for each in pictures])
        vectors = self._vectors
        cosines = [(float((vectors[n] @ vector).max()), n) for n in entries if n in vectors]
        cosine, entry = max(cosines, default=(0.0, 0))
        return FalseBox(entry, cosine - float(np.interp(score, _SCORES, _COSINES)))
