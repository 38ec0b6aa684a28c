"""The recognizer's input from a second camera."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from lvq_perception.ros.topics.camera import CameraInput
from lvq_perception.ros.topics.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.runtime.frame_worker import FrameWorker
from lvq_perception.settings import Camera
from lvq_perception.tracking.frames import Frame
from lvq_perception.types import SECOND


class SecondCameraInput(CameraInput):
    """As the first camera's, on another topic."""

    def __init__(
        self,
        node: Node,
        subscriptions: OrderedSubscriptions,
        settings: Camera,
        put: Callable[[Frame, int], None],
        topic: str,
    ) -> None:
        self._own_topic = node.resolve_topic_name(topic)
        if settings.input == "compressed" and not self._own_topic.endswith("/compressed"):
            self._own_topic += "/compressed"
        super().__init__(node, subscriptions, settings, lambda frame: put(frame, SECOND))

    def status(self, worker: FrameWorker, **more: Any) -> DiagnosticStatus:
        """Under names of its own, since readers join the values of all statuses."""
        status = super().status(worker, **more)
        status.name = status.name.removesuffix("frames") + "second frames"
        for pair in status.values:
            pair.key = f"second_{pair.key}"
        return status

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self.topic = self._own_topic
        super()._subscribe(reliability)
