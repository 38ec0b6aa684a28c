"""The `feature_extractor` node: the backbone alone, for a machine other than the recognizer's."""

import itertools
import json
import secrets
import time
from contextlib import ExitStack, closing

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from lvq_perception.json_codec.outputs import READ_ERRORS
from lvq_perception.profile.space import extractor_for, header_for
from lvq_perception.ros.convert.diagnostics import stamped
from lvq_perception.ros.convert.messages import (
    DEEP,
    LATCHED,
    jpeg_message,
    json_message,
    seconds,
    vector_message,
)
from lvq_perception.ros.convert.scene_message import corrections_of, scene_message
from lvq_perception.ros.convert.view_message import View, view_message
from lvq_perception.ros.nodes.parameters import Parameters
from lvq_perception.ros.topics.camera import CameraInput
from lvq_perception.ros.topics.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.ros.topics.unwatched import UnwatchedPublishers
from lvq_perception.runtime.failures import Failures
from lvq_perception.runtime.frame_worker import FrameWorker
from lvq_perception.settings import Camera, Cores, Runtime, Tracking, VisionSettings
from lvq_perception.tracking.frames import Frame, Stream
from lvq_perception.tracking.scene_reader import SceneReader
from lvq_perception.tracking.workers import AT_ONCE, on_threads
from lvq_perception.types import Detection
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.crop import OBJECTS
from lvq_perception.vision.decoding import encode_jpeg
from lvq_perception.vision.extractor import picture_of
from lvq_perception.vision.runtime import release_freed_memory

_PREVIEW_SIDE = 400


class FeatureNode(UnwatchedPublishers):
    """Publishes the vectors of each frame and a small picture, and names its backbone."""

    def __init__(self) -> None:
        super().__init__("feature_extractor", automatically_declare_parameters_from_overrides=True)
        self._running = ExitStack()
        self._settings = Parameters(self, VisionSettings, Runtime, Cores, Camera, Tracking)

    def start(self) -> None:
        """Load the backbone, and listen."""
        camera = self._settings.group(Camera)
        if camera.input == "features":
            raise LvqError("feature_node makes features; set `input` to raw or compressed")
        share_cores(self._settings.group(Cores).math_threads)
        header = header_for(None, {"crop": OBJECTS} | VisionSettings.chosen(self._settings.values))
        self._extractor = extractor_for(header, self._settings.group(Runtime))
        release_freed_memory()
        topic = self.resolve_topic_name("features")
        self._info = self.create_publisher(String, f"{topic}/info", LATCHED)
        self._announce()
        self._unsure = frozenset[int]()
        self.create_subscription(String, f"{topic}/unsure", self._take_unsure, LATCHED)
        self._crops = self.create_publisher(CompressedImage, f"{topic}/crop", 30)
        self._views = self.create_publisher(String, f"{topic}/view", DEEP)
        self._vectors = self.create_publisher(Image, topic, DEEP)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(Image, f"{topic}/corrections", self._correct, LATCHED)
        numbers = itertools.count(1 + secrets.randbits(48))  # Others than before a restart.
        networks = AT_ONCE if camera.queues else self._running.enter_context(on_threads())
        self._stream = Stream()
        self._read = SceneReader(self._extractor, numbers.__next__, networks)
        self._worker = FrameWorker(camera.queues, Failures(), self._place, self._process)
        thread = self._worker.failures.thread("frames", self._worker.run)
        thread.start()
        self._running.callback(thread.join)
        self._running.callback(self._worker.queue.close)
        self._camera = self._running.enter_context(
            closing(CameraInput(self, OrderedSubscriptions(self), camera, self._worker.put))
        )
        self.create_timer(1.0, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        """End the frame thread first."""
        self._running.close()
        super().destroy_node()

    def _announce(self) -> None:
        backbone = self._extractor.backbone
        info = {
            "backbone": backbone.name,
            "identity": backbone.identity,
            "crop": str(self._extractor.crop),
            "dimension": backbone.dimension,
        }
        self._info.publish(json_message(info))

    def _take_unsure(self, message: String) -> None:
        try:
            self._unsure = frozenset(map(int, json.loads(message.data)["tracks"]))
        except READ_ERRORS as error:
            self.get_logger().error(f"unreadable tracks: {error!r}", throttle_duration_sec=60)

    def _place(self, frame: Frame) -> None:
        self._stream.place(frame, time.monotonic(), self._settings.group(Tracking).approach_gap)

    def _process(self, frame: Frame) -> float:
        pixels, header = np.asarray(frame.decode()), frame.header
        scene = self._read(frame, pixels, self._settings.group(Tracking), self._unsure)
        found = scene.detections
        if not frame.stamp:  # The stamp is all that ties a picture to its vectors.
            header.stamp = Clock().now().to_msg()
        assert scene.check is not None
        main = found[0] if found else Detection(None)
        view = View(seconds(header), scene.check, main.box, main.cut, main.living)
        self._views.publish(view_message(view))
        if self._extractor.detector is not None:
            self._crops.publish(jpeg_message(encode_jpeg(pixels, _PREVIEW_SIDE, 75), header))
            self._vectors.publish(scene_message(scene, header))
        elif found:
            self._crops.publish(jpeg_message(picture_of(found[0].crop) or b"", header))
            self._vectors.publish(vector_message(np.asarray(found[0].vector), header))
        else:
            self._vectors.publish(vector_message(np.zeros(0), header))
        return self._read.least_interval

    def _correct(self, message: Image) -> None:
        try:
            self._extractor.correct(corrections_of(message))
        except (LvqError, ValueError) as error:
            self.get_logger().error(str(error))

    def _report(self) -> None:
        backbone = self._extractor.backbone
        frames = self._camera.status(
            self._worker, backbone=backbone.name, provider=backbone.provider
        )
        self._diagnostics.publish(stamped(self, frames))
