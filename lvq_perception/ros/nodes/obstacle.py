"""The `obstacles` node: a map of the recognizer's objects and ground, for a planner."""

import json
import math
import time
import traceback
from collections import deque
from dataclasses import replace
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header, String

from lvq_perception.json_codec import obstacles as codec
from lvq_perception.json_codec.outputs import READ_ERRORS
from lvq_perception.mapping.blades import BladeGuard
from lvq_perception.mapping.memory import HOLD_SECONDS
from lvq_perception.mapping.obstacles import ObstacleMapper
from lvq_perception.mapping.survey import Surveyor
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.diagnostics import stamped, status
from lvq_perception.ros.convert.messages import stamp_message
from lvq_perception.ros.nodes.parameters import Parameters
from lvq_perception.ros.topics.any_qos import subscribe_to_any
from lvq_perception.ros.topics.camera_geometry import CameraGeometry, NotYetError
from lvq_perception.ros.topics.map_inputs import GroundMasks, OdometrySource
from lvq_perception.ros.topics.map_outputs import MapOutputs
from lvq_perception.settings import Ground
from lvq_perception.types import ClassInfo, FrameResult
from lvq_perception.util.errors import LvqError

_SILENCE_SECONDS = 2.0
_WAIT_SECONDS, _RETRY_SECONDS = 0.5, 0.02
"""How long a result waits for its mask, tf and the odometry, and how often it looks."""
_STOP_AFTER_SECONDS, _STOP_PERIOD = 1.0, 0.1
"""`obstacles/stop` stops the robot once no sound frame has come for so long."""
_MAX_WAITING = 100
_CLASSES = "recognizer/classes"


class ObstacleNode(Node):
    """It maps only in answer to a result, so a silent recognizer clears nothing."""

    def __init__(self) -> None:
        super().__init__("obstacles", automatically_declare_parameters_from_overrides=True)
        self._declared = Parameters(self, Ground)
        self._settings = partial(self._declared.group, Ground)
        self._mapper = ObstacleMapper(self._settings, time.monotonic)
        self._surveyor = Surveyor()
        self._blades = BladeGuard(time.monotonic)
        self._heard, self._error, self._logged = -math.inf, "", ""
        self._blind_range: float | None = None
        self._blind_reason = "no result has been placed yet"
        self._classes: list[ClassInfo] = []
        self._waiting: deque[tuple[float, FrameResult]] = deque(maxlen=_MAX_WAITING)
        """Results that are not yet placed, each with the time when it came."""
        self._outputs, self._saw_at = MapOutputs(self), -math.inf
        self._speed = 0.0
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def start(self) -> None:
        """Listen."""
        typed.say_if_missing(self)
        self._camera = CameraGeometry(self, self._settings)
        self._masks = GroundMasks(self)
        self._odometry = OdometrySource(self, self._camera.transforms)
        subscribe_to_any(self, String, _CLASSES, self._take_classes)
        self.create_subscription(String, "supervisor/decision", self._take_decision, 1)
        self.create_subscription(String, "recognizer/result", self._take_result, 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._report, clock=steady)
        self.create_timer(_STOP_PERIOD, self._stop_if_blind, clock=steady)
        self._retry = self.create_timer(_RETRY_SECONDS, self._place_waiting, clock=steady)

    def _take_classes(self, message: String) -> None:
        try:
            self._classes = codec.read_roles(json.loads(message.data))
        except READ_ERRORS as error:
            self._classes = []
            self.get_logger().error(f"unreadable classes: {error!r}", throttle_duration_sec=60)

    def _take_decision(self, message: String) -> None:
        try:
            self._mapper.passing.hear_decision(codec.read_decision(json.loads(message.data)))
        except READ_ERRORS as error:
            self._mapper.passing.hear_decision(None)
            self.get_logger().error(f"unreadable decision: {error!r}", throttle_duration_sec=60)

    def _take_result(self, message: String) -> None:
        self._heard = time.monotonic()
        try:
            result = codec.read_result(json.loads(message.data))
        except READ_ERRORS as error:
            self._error = f"a result cannot be read ({str(error)[:80]!r})"
            self._blades.stop(self._error)
            return
        self._waiting.append((self._heard, result))
        self._place_waiting()

    def _place_waiting(self) -> None:
        """In order. While a result lacks something, the executor goes on, and a timer retries."""
        while self._waiting:
            heard, result = self._waiting[0]
            may_wait = time.monotonic() - heard < _WAIT_SECONDS
            try:
                self._map(result, may_wait)
                self._error = ""
            except NotYetError as error:
                if may_wait:
                    self._retry.reset()
                    return
                self._error = str(error)
            except LvqError as error:
                self._error = str(error)
            except Exception as error:  # Whatever it is, the status must not stay green.
                self._error = f"a result cannot be placed ({error!r})"
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=60)
            if self._error:
                self._blades.stop(self._error)
            self._waiting.popleft()
        self._retry.cancel()

    def _map(self, result: FrameResult, may_wait: bool) -> None:
        frame = Header(stamp=stamp_message(result.stamp), frame_id=result.frame_id)
        lens, (pose, ground_frame) = self._camera.lens(), self._camera.pose(frame)
        robot = Header(stamp=frame.stamp, frame_id=ground_frame)
        result = replace(result, ground=self._masks.of(result, may_wait))
        fix = self._odometry.fix(robot, self._settings().odom_frame, may_wait)
        # Roles hold only while whoever stated them is there to take them back.
        has_source = self.count_publishers(self.resolve_topic_name(_CLASSES))
        self._mapper.passing.classes = self._classes if has_source else ()
        age = self.get_clock().now().nanoseconds / 1e9 - result.stamp
        scene = self._mapper.place(result, lens, pose, age, fix)
        self._blind_range, self._blind_reason = scene.blind_range, scene.blind_reason
        if not scene.blind_reason:
            self._saw_at = time.monotonic()
        self._speed = scene.advised_speed
        self._blades.see(scene, self._settings().blade_distance)
        if self._blades.why_stopped():  # At once, and not with the next beat.
            self._outputs.publish_blades(False)
        camera = (frame, pose) if self._camera.uses_tf else None
        self._outputs.publish(scene, result.stamp, robot, camera)
        if fix and result.size and not scene.blind_reason:
            on_map = self._odometry.on_map(fix, self._settings().map_frame)
            view = lens.for_frames(result.size), pose
            if survey := self._surveyor.survey(result.stamp, fix, on_map, view, scene):
                self._outputs.publish_survey(survey)

    def _stop_if_blind(self) -> None:
        base = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings().ground_frame)
        is_blind = time.monotonic() - self._saw_at > _STOP_AFTER_SECONDS
        self._outputs.publish_stop(is_blind, base)
        self._outputs.publish_speed(0.0 if is_blind else self._speed)
        self._outputs.publish_blades(not self._blades.why_stopped())

    def _health(self) -> tuple[bytes, str]:
        if time.monotonic() - self._heard <= _SILENCE_SECONDS:
            if self._error:
                return DiagnosticStatus.ERROR, self._error
            if reason := self._blind_reason:
                return DiagnosticStatus.WARN, f"nothing is cleared: {reason}"
            if lack := self._odometry.lack:
                held = f"marks are held for {HOLD_SECONDS:g} s only"
                return DiagnosticStatus.WARN, f"there is no odometry, so {held}: {lack}"
            return DiagnosticStatus.OK, "placing objects on the ground"
        try:
            self._camera.lens()
            assert self._camera.info is not None
            self._camera.pose(Header(frame_id=self._camera.info.header.frame_id))
        except LvqError as error:
            return DiagnosticStatus.ERROR, str(error)
        return DiagnosticStatus.WARN, "the recognizer is silent, so nothing is marked or cleared"

    def _report(self) -> None:
        level, message = self._health()
        if level == DiagnosticStatus.ERROR and message[:30] != self._logged:
            self._logged = message[:30]
            self.get_logger().warning(f"no obstacles are published: {message}")
        values = {
            "pose": "tf" if self._camera.uses_tf else "parameters",
            "odometry": self._odometry.source,
            "blind_range": self._blind_range,
            "advised_speed": self._speed,
            "blades": self._blades.why_stopped() or "allowed",
        }
        if proposal := self._mapper.mounting.proposal:
            values |= {f"fitted_{name}": value for name, value in proposal._asdict().items()}
        statuses = [status(self, "obstacles", level, message, values)]
        if complaints := "; ".join(self._declared.complaints):
            statuses.append(status(self, "parameters", DiagnosticStatus.WARN, complaints, {}))
        self._diagnostics.publish(stamped(self, *statuses))
