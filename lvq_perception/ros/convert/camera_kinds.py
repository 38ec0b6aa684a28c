"""The message types that a camera's topic may carry."""

from contextlib import suppress
from importlib import import_module
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

VIDEO = "foxglove_msgs/msg/CompressedVideo"
CAMERA_KINDS: dict[str, Any] = {
    "sensor_msgs/msg/Image": Image,
    "sensor_msgs/msg/CompressedImage": CompressedImage,
}
"""By name. `VIDEO` is among them if its package, which comes with such a camera, is installed."""
with suppress(ImportError, AttributeError):  # Its first releases had no video.
    CAMERA_KINDS[VIDEO] = import_module("foxglove_msgs.msg").CompressedVideo


def header_of(message: Any) -> Header:
    """CompressedVideo has a header's fields, but no header."""
    if isinstance(message, Image | CompressedImage):
        return message.header
    return Header(stamp=message.timestamp, frame_id=message.frame_id)
