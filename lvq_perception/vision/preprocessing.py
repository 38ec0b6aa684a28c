"""What an ONNX model wants to be fed: read from its input, and from a YAML file beside it."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.yaml_files import read_yaml
from lvq_perception.vision.manifest import SIZES
from lvq_perception.vision.resizing import ENLARGING, resize

_TYPES = {
    "tensor(uint8)": np.uint8,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
}
_CHOICES = {"channels": ("rgb", "bgr"), "enlarge": tuple(ENLARGING)}


@dataclass(frozen=True)
class Preprocessing:
    """The keys of `model.yaml` beside `model.onnx`. The defaults are those of ImageNet models."""

    size: int = 224
    """The side of the input, where the model leaves it open."""
    enlarge: str = "linear"
    """The interpolation for a crop that is smaller than the input."""
    channels: str = "rgb"
    scale: float = 255.0
    """A model that takes floats gets `(byte / scale - mean) / std`; one that takes bytes, bytes."""
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    output: str = ""
    """The name of the output to read, if it is not the first."""


def read_preprocessing(model: Path) -> Preprocessing:
    """What the YAML file beside the model states, if there is one."""
    path = model.with_suffix(".yaml")
    if not path.exists():
        return Preprocessing()
    stated = read_yaml(path)
    try:
        if not isinstance(stated, dict):
            raise ValueError("it holds no keys")
        return Preprocessing(**{key.lower(): _value(key.lower(), v) for key, v in stated.items()})
    except (ValueError, TypeError) as error:
        keys = ", ".join(field.name for field in fields(Preprocessing))
        raise LvqError(
            f"cannot read {path} ({' '.join(str(error).split())}); "
            f"write `key: value` lines with the keys {keys}"
        ) from error


def _value(key: str, text: Any) -> Any:
    if key == "size":
        if int(text) not in range(1, SIZES.stop):
            raise ValueError(f"size must be from 1 to {SIZES[-1]}")
        return int(text)
    if choices := _CHOICES.get(key):
        if str(text).lower() not in choices:
            raise ValueError(f"{key} must be {' or '.join(choices)}")
        return text.lower()
    if key in ("scale", "mean", "std"):
        numbers = tuple(map(float, text if isinstance(text, list) else [text] * 3))
        if len(numbers) != 3 or not all(map(math.isfinite, numbers)):
            raise ValueError(f"{key} must be one finite number or three")
        if key != "mean" and min(numbers) <= 0:
            raise ValueError(f"{key} must be above zero")
        return float(text) if key == "scale" else numbers
    if key == "output":
        return str(text)
    raise ValueError(f"there is no key {key!r}")


def input_shapes(shape: list[Any]) -> list[list[Any]]:
    """The shapes that an input may mean, likeliest first, if it leaves its channels open.

    >>> input_shapes(["n", "c", "h", "w"])
    [['n', 3, 'h', 'w'], ['n', 'c', 'h', 3]]
    """
    if len(shape) != 4 or 3 in (shape[1], shape[3]):
        return [shape]
    axes = (3, 1) if "chan" in str(shape[3]).lower() else (1, 3)
    shapes = [[*shape[:i], 3, *shape[i + 1 :]] for i in axes if not isinstance(shape[i], int)]
    return shapes or [shape]


class ImageInput:
    """Turns pixels into the tensor that one input of a model takes."""

    def __init__(self, shape: list[Any], kind: str, preprocessing: Preprocessing) -> None:
        """`shape` and `kind` are as ONNX Runtime reports them. A ValueError says what is amiss."""
        if kind not in _TYPES or len(shape) != 4 or 3 not in (shape[1], shape[3]):
            raise ValueError(f"its input is a {kind} of shape {shape}")
        self.channels_first = shape[1] == 3
        sides = shape[2:] if self.channels_first else shape[1:3]
        self._height, self._width = (
            side if isinstance(side, int) and side > 0 else preprocessing.size for side in sides
        )
        self._type = _TYPES[kind]
        self._rgb, self._enlarge = preprocessing.channels == "rgb", preprocessing.enlarge
        levels = np.arange(256).reshape(1, 256, 1) / preprocessing.scale
        self._table = ((levels - preprocessing.mean) / preprocessing.std).astype(np.float32)

    def __call__(self, pixels: Pixels) -> NDArray[Any]:
        """A batch of this one image."""
        image: NDArray[Any] = resize(pixels, self._width, self._height, self._enlarge)
        if self._rgb:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        if self._type is not np.uint8:
            image = cv2.LUT(image, self._table)
        if self.channels_first:
            image = image.transpose(2, 0, 1)
        return np.ascontiguousarray(image[None], dtype=self._type)
