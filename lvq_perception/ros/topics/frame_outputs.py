"""What the recognizer node publishes about each frame of one camera."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Float32, String

from lvq_perception.json_codec import outputs as codec
from lvq_perception.ros.convert import typed, vision_messages
from lvq_perception.ros.convert.messages import DEEP, image_message, jpeg_message, json_message
from lvq_perception.tracking.frames import Frame
from lvq_perception.types import FrameResult
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.annotation import annotated, tinted
from lvq_perception.vision.decoding import encode_jpeg
from lvq_perception.vision.resizing import shrink

_VIEW_INTERVAL, _VIEW_SIDE = 0.09, 800
_RESULT_FORMS = {
    "typed/objects": typed.objects_message,
    "classification": vision_messages.classification_message,
    "detections": vision_messages.detections_message,
}


class FrameOutputs:
    """Its topics begin with `prefix`. `crop` gives the picture that came beside a ready vector."""

    def __init__(self, node: Node, prefix: str, crop: Callable[[float], Pixels | None]) -> None:
        self._node, self._crop, self._viewed_at = node, crop, -math.inf
        topics: dict[str, tuple[Any, Any]] = {
            "result": (String, DEEP),
            "ground": (Image, 100),
            "certainty": (Float32, 10),
            "view/compressed": (CompressedImage, 1),
            "annotated": (Image, 1),
            "annotated/compressed": (CompressedImage, 1),
        }
        if vision_messages.msg:
            topics["classification"] = vision_messages.msg.Classification, DEEP
            topics["detections"] = vision_messages.msg.Detection2DArray, DEEP
        if typed.msg:
            topics["typed/objects"] = typed.msg.Objects, DEEP
        self._to = {
            name: node.create_publisher(kind, prefix + name, qos)
            for name, (kind, qos) in topics.items()
        }

    def publish(self, frame: Frame, result: FrameResult, pixels: Pixels | None) -> None:
        """The result, and its other forms for whoever listens to them."""
        if result.ground is not None:  # First, so that whoever hears the result has its ground.
            self._to["ground"].publish(image_message(result.ground, frame.header))
        self._to["result"].publish(json_message(codec.result_to_json(result)))
        self._to["certainty"].publish(Float32(data=float(result.main.certainty)))
        for topic, message_of in _RESULT_FORMS.items():
            if topic in self._to and self._to[topic].get_subscription_count():
                self._to[topic].publish(message_of(result, frame.header))
        self._publish_view(frame, pixels, result.ground)
        raw, compressed = self._to["annotated"], self._to["annotated/compressed"]
        wants_raw, wants_compressed = (to.get_subscription_count() for to in (raw, compressed))
        if not wants_raw and not wants_compressed:
            return
        if pixels is None and (pixels := self._crop(frame.stamp)) is None:
            return
        picture = annotated(pixels, result)
        if wants_raw:
            raw.publish(image_message(picture, frame.header))
        if wants_compressed:
            compressed.publish(jpeg_message(encode_jpeg(picture, quality=80), frame.header))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in self._to.values():
            self._node.destroy_publisher(publisher)

    def _publish_view(self, frame: Frame, pixels: Pixels | None, ground: Pixels | None) -> None:
        """The picture without boxes, small and a few times a second, while somebody looks at it."""
        view, now = self._to["view/compressed"], time.monotonic()
        if now - self._viewed_at < _VIEW_INTERVAL or not view.get_subscription_count():
            return
        if (pixels := self._crop(frame.stamp) if pixels is None else pixels) is not None:
            self._viewed_at = now
            small = tinted(shrink(pixels, _VIEW_SIDE), ground)
            view.publish(jpeg_message(encode_jpeg(small, quality=75), frame.header))
