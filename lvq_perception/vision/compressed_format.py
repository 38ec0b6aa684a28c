"""What the `format` of a sensor_msgs/CompressedImage says about its pixels.

compressed_image_transport writes `<camera's encoding>; <codec> compressed <stored encoding>`, and
leaves the last word out where it stored the camera's pixels as they were.
"""

import re
from typing import NamedTuple

import numpy as np

from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.raw import decode_raw, is_depth

_VIDEO_CODECS = {"h264": "h264", "h265": "hevc", "hevc": "hevc", "av1": "libdav1d", "vp9": "vp9"}


class _Encodings(NamedTuple):
    camera: str
    stored: str


def _encodings(format: str) -> _Encodings:
    camera, semicolon, rest = format.lower().partition(";")
    if not semicolon:
        return _Encodings("", "")
    stored = re.search(r"compressed\s+(\w+)", rest)
    return _Encodings(camera.strip(), stored[1] if stored else camera.strip())


def video_codec(format: str) -> str | None:
    """FFmpeg's decoder for a format of video. None for any other format."""
    return _VIDEO_CODECS.get(format.strip().lower().replace(".", ""))


def check_format(format: str) -> None:
    """Raise if the message is no picture that can be decoded by itself."""
    if "compresseddepth" in format.lower() or is_depth(_encodings(format).camera):
        raise LvqError("the frame is a depth image; use the camera's colour topic")
    if video_codec(format):
        raise LvqError(
            f"the frame is {format.strip()} video; use a topic with JPEG, PNG or raw frames"
        )


def as_bgr(pixels: Pixels, format: str) -> Pixels:
    """The true colours of a message whose image file decoded to these pixels."""
    camera, stored = _encodings(format)
    if stored.startswith("rgb"):
        return np.ascontiguousarray(pixels[..., ::-1])
    mosaic = re.fullmatch(r"(bayer_[rgb]{4})(8|16)", camera)
    if mosaic and np.array_equal(pixels[..., 0], pixels[..., 2]):
        height, width = pixels.shape[:2]
        return decode_raw(f"{mosaic[1]}8", width, height, 0, False, pixels[..., 0])
    return pixels


def lost_colour(format: str) -> str | None:
    """Why a colour camera's compressed frames are grey, if the format shows that they are.

    >>> lost_colour("rgb8; jpeg compressed bgr8"), lost_colour("mono8; jpeg compressed mono8")
    (None, None)
    """
    camera, stored = _encodings(format)
    if stored.startswith("mono") and re.match(r"yu|uyvy|nv|bayer|(8|16)uc[34]", camera):
        return (
            f"the frames are grey, as compressed_image_transport drops the colour of {camera}; "
            "have the camera publish rgb8, or use its raw topic"
        )
    return None
