"""Describe each patch of an image by one token of DINOv2."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.atomic import write_whole
from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.vision.backbones import provider_for
from lvq_perception.vision.manifest import parse_variant
from lvq_perception.vision.resizing import resize
from lvq_perception.vision.runtime import _open_session
from lvq_perception.vision.weights import download_weights, verify_weights, weights_in

WIDTH = 384
_PATCH, _PATCHES, _PUBLISHED_SIDE = 14, 256, 37
_VARIANT = "dinov2-small-int8"
_FILE = "detector.v0.onnx"


class PatchTokens:
    """Safe to call from several threads."""

    def __init__(self, *, device: str = "cpu", threads: int = 1, weights: str = "") -> None:
        provider = provider_for(device)
        self.session = _open_session(fetch_detector_graph(weights), provider, threads)

    def __call__(self, pixels: Pixels) -> Floats:
        """Tokens of unit length, of shape (rows, columns, WIDTH)."""
        aspect = math.sqrt(pixels.shape[0] / pixels.shape[1])
        rows = min(max(round(math.sqrt(_PATCHES) * aspect), 4), _PATCHES // 4)
        columns = _PATCHES // rows
        small = resize(pixels, columns * _PATCH, rows * _PATCH)
        patches = small.reshape(rows, _PATCH, columns, -1).swapaxes(1, 2)
        feed = {
            "patches": patches.reshape(1, rows * columns, -1),
            "rows": _resampling(rows),
            "columns": _resampling(columns),
        }
        tokens = self.session.run(None, feed)[0][0, 1:].reshape(rows, columns, WIDTH)
        return tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)


@lru_cache
def _resampling(length: int) -> Floats:
    identity = np.eye(_PUBLISHED_SIDE, dtype=np.float32)
    return np.asarray(
        cv2.resize(identity, (_PUBLISHED_SIDE, length), interpolation=cv2.INTER_CUBIC), np.float32
    )


def fetch_detector_graph(weights: str = "") -> Path:
    """The detector's graph, built first if need be. With `weights`, the hub is never asked."""
    graph, variant = cache_folder() / "detector" / _FILE, parse_variant(_VARIANT)
    folder = Path(weights).expanduser()
    if weights and not folder.is_dir():
        raise LvqError(f"{folder} is not a folder; name the folder that holds the weights")
    if weights and (folder / _FILE).is_file():
        return folder / _FILE
    if not graph.is_file():
        from safetensors.numpy import load_file

        from lvq_perception.vision.graphs.patch_graph import patch_graph

        network = variant.network
        source = weights_in(folder, network) if weights else download_weights(network)
        verify_weights(source, network)
        write_whole(graph, patch_graph(variant, load_file(source).__getitem__).SerializeToString())
    return graph
