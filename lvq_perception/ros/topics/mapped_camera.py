"""One camera of the obstacle node: its results come in, and are placed on the shared map."""

import json
import math
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header, String

from lvq_perception.json_codec import obstacles as codec
from lvq_perception.json_codec.outputs import READ_ERRORS
from lvq_perception.mapping.blades import BladeGuard
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.obstacles import GroundScene
from lvq_perception.mapping.pace import is_news
from lvq_perception.ros.convert.messages import stamp_message
from lvq_perception.ros.topics.camera_geometry import CameraGeometry, NotYetError
from lvq_perception.ros.topics.map_inputs import GroundMasks
from lvq_perception.ros.topics.map_outputs import CameraOutputs
from lvq_perception.types import TOPIC_PREFIXES, FrameResult
from lvq_perception.util.errors import LvqError

_SILENCE_SECONDS = 2.0
_WAIT_SECONDS, _RETRY_SECONDS = 0.5, 0.02
"""How long a result waits for its mask, tf and the odometry, and how often it looks."""
_STOP_AFTER_SECONDS = 1.0
"""It counts as blind once no sound frame has come for so long."""
_MAX_WAITING = 100
Place = Callable[["MappedCamera", FrameResult, Lens, Pose, Header, bool], None]
"""Maps a result, given the robot's frame at its stamp and whether it may raise `NotYetError`."""


class MappedCamera:
    """`place` is called for each result that is news, and hands its scene to `note`."""

    def __init__(self, node: Node, number: int, geometry: CameraGeometry, place: Place) -> None:
        self._node, self.number, self.geometry, self._place = node, number, geometry, place
        prefix = TOPIC_PREFIXES[number]
        self.outputs = CameraOutputs(node, f"obstacles/{prefix}")
        self._masks = GroundMasks(node, f"recognizer/{prefix}ground")
        self.blades = BladeGuard(time.monotonic)
        self.scene: GroundScene | None = None
        """Of the last result that was placed."""
        self._heard = self._saw_at = -math.inf
        self._error = ""
        self._taken: FrameResult | None = None
        self._waiting: deque[tuple[float, FrameResult]] = deque(maxlen=_MAX_WAITING)
        """Results that are not yet placed, each with the time when it came."""
        node.create_subscription(String, f"recognizer/{prefix}result", self._take_result, 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._retry = node.create_timer(_RETRY_SECONDS, self._place_waiting, clock=steady)

    @property
    def is_blind(self) -> bool:
        """Whether the robot must not drive where this camera looks."""
        return time.monotonic() - self._saw_at > _STOP_AFTER_SECONDS

    @property
    def advised_speed(self) -> float:
        """In metres a second, for driving where this camera looks."""
        return self.scene.advised_speed if self.scene and not self.is_blind else 0.0

    def note(self, scene: GroundScene, blade_distance: float) -> None:
        """A result has been placed."""
        self.scene = scene
        if not scene.blind_reason:
            self._saw_at = time.monotonic()
        self.blades.see(scene, blade_distance)

    def trouble(self) -> tuple[bytes, str] | None:
        """The level and the cause, if it does not mark and clear as it should."""
        if time.monotonic() - self._heard <= _SILENCE_SECONDS:
            if self._error:
                return DiagnosticStatus.ERROR, self._error
            reason = self.scene.blind_reason if self.scene else "no result has been placed yet"
            return (DiagnosticStatus.WARN, f"nothing is cleared: {reason}") if reason else None
        try:
            self.geometry.lens()
            assert self.geometry.info is not None
            self.geometry.pose(Header(frame_id=self.geometry.info.header.frame_id))
        except LvqError as error:
            return DiagnosticStatus.ERROR, str(error)
        return DiagnosticStatus.WARN, "the recognizer is silent, so nothing is marked or cleared"

    def _take_result(self, message: String) -> None:
        self._heard = time.monotonic()
        try:
            result = codec.read_result(json.loads(message.data))
        except READ_ERRORS as error:
            self._error = f"a result cannot be read ({str(error)[:80]!r})"
            self.blades.stop(self._error)
            return
        if self._error or is_news(result, self._taken):
            self._taken = result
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
                self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=60)
            if self._error:
                self.blades.stop(self._error)
            self._waiting.popleft()
        self._retry.cancel()

    def _map(self, result: FrameResult, may_wait: bool) -> None:
        frame = Header(stamp=stamp_message(result.stamp), frame_id=result.frame_id)
        lens, (pose, ground_frame) = self.geometry.lens(), self.geometry.pose(frame)
        result = replace(result, ground=self._masks.of(result, may_wait))
        self._place(
            self, result, lens, pose, Header(stamp=frame.stamp, frame_id=ground_frame), may_wait
        )
