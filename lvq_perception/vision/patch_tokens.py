"""Describe each patch of an image by a token of DINOv2.

Profiles store `late` tokens in their corrections. They are layer 9 under the network's final
normalisation, scaled to unit length, and a faster graph must keep them so.
"""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.vision.backbones import provider_for
from lvq_perception.vision.graph_cache import graph_in, is_cached, replacing, store_graph
from lvq_perception.vision.manifest import parse_variant
from lvq_perception.vision.resizing import resize
from lvq_perception.vision.runtime import open_session
from lvq_perception.vision.weights import download_weights, weights_from

WIDTH = 384
VARIANT = "dinov2-small-int8"
_PATCH, _MAX_PATCHES, _MIN_SIDE, _PUBLISHED_SIDE = 14, 256, 4, 37
# Raise the number when the graph's builder changes, so that old graphs are left aside.
_FILE = "detector.v1.onnx"


class Tokens(NamedTuple):
    """Each is of shape (rows, columns, WIDTH), and each token has unit length."""

    early: Floats
    """After layer 3: colour and texture."""
    late: Floats
    """After layer 9: what the patch is a part of."""


class PatchTokens:
    """Safe to call from several threads. `session.run(None, feed(pixels))` is its bare call."""

    def __init__(self, *, device: str = "cpu", threads: int = 1, weights: str = "") -> None:
        provider = provider_for(device)
        self.session = open_session(fetch_detector_graph(weights), provider, threads)

    def feed(self, pixels: Pixels) -> dict[str, NDArray[Any]]:
        """The session's input: about 256 patches, in a grid of the image's proportions."""
        rows = round(math.sqrt(_MAX_PATCHES * pixels.shape[0] / pixels.shape[1]))
        rows = min(max(rows, _MIN_SIDE), _MAX_PATCHES // _MIN_SIDE)
        columns = _MAX_PATCHES // rows
        small = resize(pixels, columns * _PATCH, rows * _PATCH)
        patches = small.reshape(rows, _PATCH, columns, -1).swapaxes(1, 2)
        numbers = 1 + np.arange(rows * columns, dtype=np.int64).reshape(rows, columns)
        return {
            "patches": patches.reshape(1, rows * columns, -1),
            "rows": _resampling(rows),
            "columns": _resampling(columns),
            "anchors": np.append(0, numbers[1::3, 1::3]),
        }

    def __call__(self, pixels: Pixels) -> Tokens:
        """The tokens of an image of any size."""
        feed = self.feed(pixels)
        try:
            outputs = self.session.run(list(Tokens._fields), feed)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise LvqError(
                f"the detector failed on a frame ({error}); check the device's memory"
            ) from error
        grids = (out[0, 1:].reshape(len(feed["rows"]), -1, WIDTH) for out in outputs)
        return Tokens(*(grid / np.linalg.norm(grid, axis=-1, keepdims=True) for grid in grids))


@lru_cache
def _resampling(length: int) -> Floats:
    """The matrix that resamples one axis of the position embeddings bicubically."""
    identity = np.eye(_PUBLISHED_SIDE, dtype=np.float32)
    matrix = cv2.resize(identity, (_PUBLISHED_SIDE, length), interpolation=cv2.INTER_CUBIC)
    return np.asarray(matrix, np.float32)


def cached_detector_graph() -> Path:
    """Where the graph of the published weights is kept. It may not exist."""
    return cache_folder() / "detector" / _FILE


def fetch_detector_graph(weights: str = "") -> Path:
    """The detector's graph, checked, and built first if need be.

    `weights` names a folder with DINOv2's published weights, or with a graph built elsewhere. When
    it is given, the hub is never asked.
    """
    graph, faults = cached_detector_graph(), list[str]()
    if copy := graph_in(weights, _FILE, faults):
        return copy
    with replacing(faults):
        if not is_cached(graph, faults):
            from safetensors import safe_open

            from lvq_perception.vision.graphs.patch_graph import patch_graph

            with safe_open(published_weights(weights), framework="numpy") as file:
                model = patch_graph(parse_variant(VARIANT), file.get_tensor)
            store_graph(graph, model.SerializeToString())
    return graph


def published_weights(weights: str = "") -> Path:
    """DINOv2's checked weights, from the folder `weights` or else from the hub."""
    network = parse_variant(VARIANT).network
    return weights_from(weights, network) if weights else download_weights(network)
