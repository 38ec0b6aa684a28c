"""The `obstacles` node: a map of the recognizer's objects and ground, for a planner."""

import json
import time
from copy import deepcopy
from dataclasses import replace
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from std_msgs.msg import Header, String

from lvq_perception.json_codec import obstacles as codec
from lvq_perception.json_codec.outputs import READ_ERRORS
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.memory import HOLD_SECONDS
from lvq_perception.mapping.obstacles import ObstacleMapper
from lvq_perception.mapping.survey import Surveyor
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.diagnostics import stamped, status
from lvq_perception.ros.nodes.parameters import Parameters
from lvq_perception.ros.topics.any_qos import subscribe_to_any
from lvq_perception.ros.topics.camera_geometry import CameraGeometry, transforms_of
from lvq_perception.ros.topics.map_inputs import OdometrySource
from lvq_perception.ros.topics.map_outputs import MapOutputs
from lvq_perception.ros.topics.mapped_camera import MappedCamera
from lvq_perception.ros.topics.unwatched import UnwatchedPublishers
from lvq_perception.settings import Ground, SecondMounting
from lvq_perception.types import FIRST, SECOND, ClassInfo, FrameResult
from lvq_perception.util.errors import LvqError

_STOP_PERIOD = 0.1
_CLASSES, _SECOND = "recognizer/classes", "recognizer/second/result"


class ObstacleNode(UnwatchedPublishers):
    """It maps only in answer to a result, so a silent recognizer clears nothing."""

    def __init__(self) -> None:
        super().__init__("obstacles", automatically_declare_parameters_from_overrides=True)
        self._declared = Parameters(self, Ground, SecondMounting)
        self._settings = partial(self._declared.group, Ground)
        self._mapper = ObstacleMapper(self._settings, time.monotonic)
        self._surveyors = {FIRST: (first := Surveyor()), SECOND: deepcopy(first)}
        """A copy gives the odometry's frame the same name."""
        self._classes: list[ClassInfo] = []
        self._logged: dict[int, str] = {}
        self._outputs = MapOutputs(self)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def start(self) -> None:
        """Listen."""
        typed.say_if_missing(self)
        transforms, second = transforms_of(self), partial(self._declared.group, SecondMounting)
        self._odometry = OdometrySource(self, transforms)
        subscribe_to_any(self, String, _CLASSES, self._take_classes)
        self.create_subscription(String, "supervisor/decision", self._take_decision, 1)
        geometries = {FIRST: CameraGeometry(self, self._settings, transforms)}
        if topic := second().second_camera_info:
            if self.resolve_topic_name(topic) == self.resolve_topic_name("camera_info"):
                raise LvqError(f"both cameras are given {topic}; correct `second_camera_info`")
            geometries[SECOND] = CameraGeometry(self, self._settings, transforms, second)
        self._cameras = [MappedCamera(self, *each, self._place) for each in geometries.items()]
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._report, clock=steady)
        self.create_timer(_STOP_PERIOD, self._stop_if_blind, clock=steady)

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

    def _place(
        self,
        camera: MappedCamera,
        result: FrameResult,
        lens: Lens,
        pose: Pose,
        robot: Header,
        may_wait: bool,
    ) -> None:
        fix = self._odometry.fix(robot, self._settings().odom_frame, may_wait)
        # Roles hold only while whoever stated them is there to take them back.
        has_source = self.count_publishers(self.resolve_topic_name(_CLASSES))
        self._mapper.passing.classes = self._classes if has_source else ()
        age = self.get_clock().now().nanoseconds / 1e9 - result.stamp
        scene = self._mapper.place(result, lens, pose, age, fix, camera.number)
        camera.note(scene, self._settings().blade_distance)
        if self._why_blades_stop():  # At once, and not with the next beat.
            self._outputs.publish_blades(False)
        ends = camera.geometry.ray_origin(scene.free_ends, pose, result.frame_id)
        self._outputs.publish(scene, robot, *ends)
        camera.outputs.publish(scene, result.stamp, robot)
        if fix and result.size and not scene.blind_reason:
            on_map = self._odometry.on_map(fix, self._settings().map_frame)
            view, surveyor = (lens.for_frames(result.size), pose), self._surveyors[camera.number]
            if survey := surveyor.survey(result.stamp, fix, on_map, view, scene):
                # The recognizer looks for driven ground in the first camera's frames.
                driven = survey.driven_box if camera.number == FIRST else None
                self._outputs.publish_survey(replace(survey, driven_box=driven))

    def _why_blades_stop(self) -> str:
        """Each camera must allow them: what covers a lens may be a hand."""
        causes = ((camera.number, camera.blades.why_stopped()) for camera in self._cameras)
        return next((_of_camera(number, cause) for number, cause in causes if cause), "")

    def _stop_if_blind(self) -> None:
        base = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings().ground_frame)
        for camera in self._cameras:
            camera.outputs.publish_stop(camera.is_blind, base)
            camera.outputs.publish_speed(camera.advised_speed)
        self._outputs.publish_blades(not self._why_blades_stop())

    def _status(self, camera: MappedCamera) -> DiagnosticStatus:
        level, message = DiagnosticStatus.OK, "placing objects on the ground"
        if trouble := camera.trouble():
            level, message = trouble
        elif lack := self._odometry.lack:
            held = f"marks are held for {HOLD_SECONDS:g} s only"
            level, message = DiagnosticStatus.WARN, f"there is no odometry, so {held}: {lack}"
        if level == DiagnosticStatus.ERROR and message[:30] != self._logged.get(camera.number):
            self._logged[camera.number] = message[:30]
            warning = _of_camera(camera.number, f"no obstacles are published: {message}")
            self.get_logger().warning(warning)
        values: dict[str, object] = {
            "blind_range": camera.scene and camera.scene.blind_range,
            "advised_speed": camera.advised_speed,
        }
        if proposal := self._mapper.mounting_of(camera.number).proposal:
            values |= {f"fitted_{name}": value for name, value in proposal._asdict().items()}
        if camera.number == SECOND:
            own = {f"second_{name}": value for name, value in values.items()}
            return status(self, "second camera", level, _of_camera(SECOND, message), own)
        shared = {
            "pose": "tf" if camera.geometry.uses_tf else "parameters",
            "odometry": self._odometry.source,
            "blades": self._why_blades_stop() or "allowed",
        }
        return status(self, "obstacles", level, message, shared | values)

    def _report(self) -> None:
        statuses = [self._status(camera) for camera in self._cameras]
        if len(self._cameras) == 1 and self.count_publishers(self.resolve_topic_name(_SECOND)):
            cause = "the recognizer's second camera is not mapped; set `second_camera_info`"
            statuses.append(status(self, "second camera", DiagnosticStatus.ERROR, cause, {}))
        if complaints := "; ".join(self._declared.complaints):
            statuses.append(status(self, "parameters", DiagnosticStatus.WARN, complaints, {}))
        self._diagnostics.publish(stamped(self, *statuses))


def _of_camera(number: int, text: str) -> str:
    return f"second camera: {text}" if number == SECOND else text
