"""The uncompressed encodings of sensor_msgs/Image."""

import re
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError

# ROS names a Bayer pattern by its first two rows, OpenCV by the second row's second and third cell.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_FAMILIES = {
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
# Encoding: channels, bytes a channel, conversion.
_PACKED = {
    **{
        f"{name}{8 * size}": (n, size, code)
        for name, (n, code) in _FAMILIES.items()
        for size in (1, 2)
    },
    "uyvy": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
}
_ALIASES = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "yuy2": "yuyv",
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
# BT.601 in studio range, which OpenCV takes for the other YUV encodings.
_YUV_TO_BGR = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_ZERO = np.array([16, 128, 128])


def check_size(width: int, height: int) -> None:
    """Raise unless an image of this size has pixels, and not too many."""
    if width <= 0 or height <= 0:
        raise LvqError(f"the frame is empty ({width}×{height}); check the camera")
    if width * height > limits.IMAGE_PIXELS:
        raise LvqError(
            f"the frame is {width}×{height} and the limit is {limits.IMAGE_PIXELS:,} pixels; "
            "scale it down"
        )


def is_depth(encoding: str) -> bool:
    """Whether an encoding is one of those that depth cameras use."""
    return bool(re.fullmatch(r"(16u|16s|32f|64f)c1", encoding.strip().lower()))


def decode_raw(
    encoding: str, width: int, height: int, step: int, is_bigendian: bool | int, data: Any
) -> Pixels:
    """The pixels of a sensor_msgs/Image. `data` is any buffer, and the result does not share it.

    Of 16 bits the upper 8 are kept. A `step` of 0 stands for rows without padding.
    """
    name = encoding.strip().lower()
    name = _ALIASES.get(name, name)
    if name not in (*_PACKED, *_HALF_CHROMA, "nv24"):
        raise LvqError(_refusal(encoding))
    width, height, step = int(width), int(height), int(step)
    check_size(width, height)
    view = memoryview(data)
    content = np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
    if name not in _PACKED:
        return _planar(name, width, height, step, content)

    channels, size, conversion = _PACKED[name]
    if channels == 2 and width % 2:
        raise LvqError(f"{name} needs an even width, not {width}; check the camera's driver")
    if name.startswith("bayer") and min(width, height) < 3:
        raise LvqError(f"{width}×{height} is too small for {name}; check the camera's driver")
    rows = _rows(content, height, width * channels * size, step)
    upper = 0 if is_bigendian else size - 1
    image = rows[:, upper::size].reshape(height, width, channels)
    return image.copy() if conversion is None else cast(Pixels, cv2.cvtColor(image, conversion))


def _planar(name: str, width: int, height: int, step: int, content: NDArray[np.uint8]) -> Pixels:
    """A plane of brightness, then one of interleaved chroma."""
    # Drivers differ: `step` is a row of the first plane, or all the data over the height, or
    # twice the width, because sensor_msgs counts two channels for these encodings.
    halves = 6 if name == "nv24" else 3  # Half bytes for each pixel.
    luma_step, remainder = divmod(2 * step, halves)
    if step == 2 * width and 2 * len(content) == halves * width * height:
        step = width
    elif step == 2 * width and len(content) == height * step:
        raise LvqError(
            f"{name} with a step of twice the width does not say where its colours begin; have "
            "the camera's driver give the length of a row of brightness as the step"
        )
    elif len(content) == height * step and luma_step >= width and not remainder:
        step = luma_step
    if name == "nv24":
        step = step or width
        luma = _rows(content, height, width, step)
        chroma = _rows(content, height, 2 * width, 2 * step, start=height * step)
        yuv = np.dstack([luma, chroma.reshape(height, width, 2)])
        affine = np.column_stack([_YUV_TO_BGR, -_YUV_TO_BGR @ _YUV_ZERO])
        return cast(Pixels, cv2.transform(yuv, affine))
    if width % 2 or height % 2:
        raise LvqError(f"{name} needs even sides, not {width}×{height}; check the camera's driver")
    planes = _rows(content, height * 3 // 2, width, step)
    return cast(Pixels, cv2.cvtColor(planes, _HALF_CHROMA[name]))


def _rows(
    content: NDArray[np.uint8], count: int, length: int, step: int, start: int = 0
) -> NDArray[np.uint8]:
    """Rows of `length` bytes that begin every `step` bytes."""
    step = step or length
    if step < length:
        raise LvqError(
            f"the frame's step is {step} bytes but a row needs {length}; check the camera's driver"
        )
    end = start + count * step
    if len(content) < end:
        raise LvqError(
            f"the frame holds {len(content)} bytes but its size and step need {end}; "
            "check the camera's driver"
        )
    return content[start:end].reshape(count, step)[:, :length]


def _refusal(encoding: str) -> str:
    if is_depth(encoding):
        return f"{encoding.strip()} is a depth image; use the camera's colour topic"
    return (
        f"the encoding {encoding[:40]!r} is not a known one for colour or grey; "
        "have the camera publish rgb8, bgr8, mono8, a Bayer or a YUV encoding"
    )
