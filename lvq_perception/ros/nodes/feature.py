"""The `feature_extractor` node: the backbone alone, for a machine other than the recognizer's."""

from contextlib import ExitStack, closing

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from lvq_perception.live.inbox import Arrival
from lvq_perception.live.pump import Pump
from lvq_perception.profile.space import extractor_for, header_for
from lvq_perception.ros.camera import CameraInput
from lvq_perception.ros.diagnostics import stamped
from lvq_perception.ros.messages import DEEP, LATCHED, jpeg_message, json_message, vector_message
from lvq_perception.ros.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.ros.parameters import Parameters
from lvq_perception.settings import Camera, Cores, Runtime, Sight
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError


class FeatureNode(Node):
    """Publishes a vector and a small crop for each frame, and names its backbone."""

    def __init__(self) -> None:
        super().__init__("feature_extractor")
        self._running = ExitStack()
        self._settings = Parameters(self, Sight, Runtime, Cores, Camera)

    def start(self) -> None:
        """Load the backbone, and listen."""
        camera = self._settings.group(Camera)
        if camera.input == "features":
            raise LvqError("feature_node makes features; set `input` to raw or compressed")
        share_cores(self._settings.group(Cores).math_threads)
        header = header_for(None, self._settings.values)
        self._extractor = extractor_for(header, self._settings.group(Runtime))
        backbone, topic = self._extractor.backbone, self.resolve_topic_name("features")
        info = {
            "backbone": backbone.name,
            "identity": backbone.identity,
            "crop": str(self._extractor.crop),
            "dimension": backbone.dimension,
        }
        self.create_publisher(String, f"{topic}/info", LATCHED).publish(json_message(info))
        self._crops = self.create_publisher(CompressedImage, f"{topic}/crop", 30)
        self._vectors = self.create_publisher(Image, topic, DEEP)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._pump = self._running.enter_context(closing(Pump(camera.queues, self._process)))
        self._camera = self._running.enter_context(
            closing(CameraInput(self, OrderedSubscriptions(self), camera, self._pump.put))
        )
        self.create_timer(1.0, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        """End the frame thread first."""
        self._running.close()
        super().destroy_node()

    def _process(self, frame: Arrival) -> None:
        sighting = self._extractor.extract(np.asarray(frame.decode()))
        if not frame.stamp:  # The stamp is all that ties a crop to its vector.
            frame.header.stamp = Clock().now().to_msg()
        if sighting is not None:
            self._crops.publish(jpeg_message(sighting.picture(), frame.header))
        vector = np.zeros(0) if sighting is None else sighting.vector
        self._vectors.publish(vector_message(vector, frame.header))

    def _report(self) -> None:
        backbone = self._extractor.backbone
        frames = self._camera.status(self._pump, backbone=backbone.name, provider=backbone.provider)
        self._diagnostics.publish(stamped(self, frames))
