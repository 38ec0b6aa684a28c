"""What the obstacle node looks up by a frame's stamp: its ground mask, and the odometry."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from lvq_perception.mapping.odometry import Fix, Odometry, Pose2D
from lvq_perception.ros.convert.messages import seconds
from lvq_perception.ros.topics.any_qos import subscribe_to_any
from lvq_perception.ros.topics.camera_geometry import NotYetError, Transforms
from lvq_perception.ros.topics.unwatched import UNWATCHED, waiting_messages
from lvq_perception.types import FrameResult
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError

_KEPT_MASKS, _SAME_STAMP = 100, 1e-5
_SILENCE_SECONDS, _TAKE_SECONDS = 2.0, 0.25
_AT_ONCE, _AT_LAST = 0.03, 0.25
"""Seconds by which the odometry is extrapolated to a frame: before waiting for more, and after."""


class GroundMasks:
    """The masks that wait for their results."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic, self._masks = node, topic, deque[Image](maxlen=2 * _KEPT_MASKS)
        self._sources = subscribe_to_any(node, Image, topic, lambda _: None, _KEPT_MASKS, UNWATCHED)

    def of(self, result: FrameResult, may_wait: bool) -> Pixels | None:
        """None if the result has no mask that can be read."""
        for source in self._sources:
            self._masks += waiting_messages(source)
        for mask in reversed(self._masks):
            is_of_camera = mask.header.frame_id == result.frame_id
            if is_of_camera and abs(seconds(mask.header) - result.stamp) < _SAME_STAMP:
                return self._read(mask)
        has_source = self._node.count_publishers(self._node.resolve_topic_name(self._topic))
        if may_wait and result.region and has_source:
            raise NotYetError("the ground mask has not come")
        return None

    def _read(self, mask: Image) -> Pixels | None:
        is_whole = 0 < mask.width <= mask.step and 0 < mask.height * mask.step == len(mask.data)
        if mask.encoding != "mono8" or not is_whole:
            text = f"{self._topic} must be a whole mono8 image; it is {mask.encoding[:20]!r}"
            self._node.get_logger().error(text, throttle_duration_sec=60)
            return None
        return np.frombuffer(mask.data, np.uint8).reshape(mask.height, -1)[:, : mask.width]


class OdometrySource:
    """The robot's pose from `odom`, or from tf while that topic is silent or of no use."""

    def __init__(self, node: Node, transforms: Transforms | None) -> None:
        self._topic, self._transforms = node.resolve_topic_name("odom"), transforms
        self._odometry = Odometry()
        self._messages = deque[OdometryMessage](maxlen=2000)
        self._heard_at = self._usable_at = self._found_in_tf_at = -math.inf
        self._complaint = ""
        self.source = "none"
        """`odom`, `tf` or `none`, for the last frame."""
        self.lack = ""
        """With `none`, the cause and the cure."""
        qos = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._source = node.create_subscription(
            OdometryMessage, "odom", lambda _: None, qos, callback_group=UNWATCHED
        )
        node.create_timer(_TAKE_SECONDS, self._take, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def fix(self, robot: Header, odom_frame: str, may_wait: bool) -> Fix | None:
        """Of the robot's frame at a stamp. `odom_frame` is the one to look for in tf."""
        self._take()
        self._add_messages(robot.frame_id)
        now, stamp = time.monotonic(), seconds(robot)
        if now - self._usable_at < _SILENCE_SECONDS:
            source, lack = "odom", f"the stamps on {self._topic} do not reach those of the frames"
        else:
            source, lack = "tf", f"nothing comes on {self._topic}, and tf has no {odom_frame!r}"
            if now - self._heard_at < _SILENCE_SECONDS:
                lack = self._complaint
            if (pose := self._from_tf(robot, odom_frame)) is not None:
                self._odometry.add(stamp, pose, odom_frame)
                self._found_in_tf_at = now
        is_alive = now - max(self._usable_at, self._found_in_tf_at) < _SILENCE_SECONDS
        fix = self._odometry.at(stamp, _AT_ONCE if may_wait and is_alive else _AT_LAST)
        if fix is None and may_wait and is_alive and self._odometry.is_before(stamp):
            raise NotYetError("the odometry has not reached the frame")
        self.source, self.lack = (source, "") if fix else ("none", lack)
        return fix

    def on_map(self, fix: Fix, map_frame: str) -> tuple[str, Pose2D] | None:
        """The map's frame with the robot's pose in it, if tf or the odometry knows of one."""
        if fix.frame_id == map_frame:
            return map_frame, fix.pose
        drift = self._from_tf(Header(frame_id=fix.frame_id), map_frame)
        return None if drift is None else (map_frame, drift.compose(fix.pose))

    def _take(self) -> None:
        if messages := waiting_messages(self._source):
            self._heard_at = time.monotonic()
            self._messages += messages

    def _add_messages(self, robot_frame: str) -> None:
        offsets: dict[str, Pose2D | None] = {robot_frame: Pose2D()}
        while self._messages:
            message = self._messages.popleft()
            child, pose = message.child_frame_id, message.pose.pose
            if child not in offsets:
                offsets[child] = self._from_tf(Header(frame_id=robot_frame), child)
            level = _level(pose.position, pose.orientation)
            if (offset := offsets[child]) is None:
                self._complaint = (
                    f"{self._topic} tells the pose of {child[:60]!r}, and tf has no way from there "
                    f"to {robot_frame!r}; publish that transform"
                )
            elif level is None:
                self._complaint = f"the poses on {self._topic} are not finite, or lack a rotation"
            else:
                frame_id = message.header.frame_id
                self._odometry.add(seconds(message.header), level.compose(offset), frame_id)
                self._usable_at = self._heard_at

    def _from_tf(self, frame: Header, parent: str) -> Pose2D | None:
        if self._transforms is None:
            return None
        try:
            found = self._transforms.lookup(frame, parent)
        except LvqError:
            return None
        return _level(found.translation, found.rotation)


def _level(at: Any, turn: Any) -> Pose2D | None:
    """A pose as seen from above. None if it is no pose."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    if not (0.5 < math.hypot(x, y, z, w) < 2 and math.hypot(at.x, at.y) < 1e8):
        return None
    return Pose2D(at.x, at.y, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z))
