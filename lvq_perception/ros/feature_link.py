"""The recognizer's end of the line from a feature node."""

import json
import time
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from lvq_perception.recognizer import Recognizer
from lvq_perception.ros.messages import DEEP, LATCHED, seconds, vector_of
from lvq_perception.ros.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

_AFTERMATH = 2.0
"""Seconds for which the vectors of a refused sender may still be on their way after its end."""


class FeatureLink:
    """Lets vectors through unless their sender names another backbone than the profile's."""

    def __init__(
        self,
        node: Node,
        inlets: OrderedSubscriptions,
        recognizer: Recognizer,
        put_picture: Callable[[float, bytes], None],
    ) -> None:
        self._node, self._inlets, self._recognizer = node, inlets, recognizer
        self._announced, self._refusal, self._claimed_at = False, "", 0.0
        topic = node.resolve_topic_name("features")
        self._info_topic = f"{topic}/info"
        self._subscriptions = [
            inlets.subscribe(String, self._info_topic, self._take_info, LATCHED),
            inlets.subscribe(
                CompressedImage,
                f"{topic}/crop",
                lambda crop: put_picture(seconds(crop.header), bytes(crop.data)),
                DEEP,
            ),
        ]

    def read(self, message: Image) -> Floats | None:
        """The vector, or None if the feature node found no object."""
        claimed = self._node.count_publishers(self._info_topic)
        if self._refusal and (claimed or time.monotonic() - self._claimed_at < _AFTERMATH):
            self._claimed_at = time.monotonic() if claimed else self._claimed_at
            raise LvqError(self._refusal)
        if claimed and not self._announced:
            raise LvqError(f"waiting for the backbone's name on {self._info_topic}")
        vector = vector_of(message)  # Without a claim, it is from a replay or another program.
        return vector if len(vector) else None

    def close(self) -> None:
        """Stop listening."""
        for subscription in self._subscriptions:
            self._inlets.unsubscribe(subscription)

    def _take_info(self, message: String) -> None:
        try:
            info = json.loads(message.data)
            backbone = str(info["backbone"])
            crop = str(info.get("crop", self._recognizer.profile.header.recipe.crop))
            self._recognizer.expect_vectors(backbone, str(info.get("identity", backbone)), crop)
            self._refusal = ""
        except LvqError as error:
            self._refusal = str(error)
        except (ValueError, KeyError, TypeError, RecursionError):
            self._refusal = f'{self._info_topic} must carry a JSON object with "backbone"'
        self._announced, self._claimed_at = True, time.monotonic()
