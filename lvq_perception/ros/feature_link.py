"""The recognizer's end of the line from a feature node."""

import json
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from lvq_perception.arrays import Floats
from lvq_perception.errors import LvqError
from lvq_perception.recognizer import Recognizer
from lvq_perception.ros.messages import DEEP, LATCHED, seconds, vector_of


class FeatureLink:
    """Lets vectors through unless their sender names another backbone than the profile's."""

    def __init__(
        self, node: Node, recognizer: Recognizer, put_picture: Callable[[float, bytes], None]
    ) -> None:
        self._node, self._recognizer = node, recognizer
        self._announced, self._refusal = False, ""
        topic = node.resolve_topic_name("features")
        self._info_topic = f"{topic}/info"
        self._subscriptions = [
            node.create_subscription(String, self._info_topic, self._take_info, LATCHED),
            node.create_subscription(
                CompressedImage,
                f"{topic}/crop",
                lambda crop: put_picture(seconds(crop.header), bytes(crop.data)),
                DEEP,
            ),
        ]

    def read(self, message: Image) -> Floats | None:
        """The vector, or None if the feature node found no object."""
        if not self._node.count_publishers(self._info_topic):
            return vector_of(message)  # From a replay or a program that makes no claim.
        if self._refusal or not self._announced:
            raise LvqError(
                self._refusal or f"waiting for the backbone's name on {self._info_topic}"
            )
        vector = vector_of(message)
        return vector if len(vector) else None

    def close(self) -> None:
        """Stop listening."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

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
        self._announced = True
