"""A camera's lens from `camera_info`, and its pose from parameters or from tf2."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.obstacles import mounted_pose, second_mounted_pose
from lvq_perception.mapping.odometry import Pose2D
from lvq_perception.ros.topics.any_qos import subscribe_to_any
from lvq_perception.settings import Ground, SecondMounting
from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

try:
    import tf2_ros
    from tf2_msgs.msg import TFMessage
except ImportError:
    tf2_ros = None

UNDER_CAMERA = "camera_ground"
"""The coordinate frame on the ground under a camera whose pose is given by parameters."""
_SET_POSE = "set camera_height and camera_pitch"
_TF_DEPTH = 100


class NotYetError(LvqError):
    """Something that a frame needs has not come, though it may in a moment."""


class Transforms:
    """tf as Nav2 has it: `tf` and `tf_static` in the node's namespace. Only a robot that has
    never published either of them is looked for in the global `/tf` and `/tf_static`."""

    def __init__(self, node: Node) -> None:
        self._node, self._has_own = node, False
        self._own, self._global = (
            (node.resolve_topic_name(f"{root}tf"), node.resolve_topic_name(f"{root}tf_static"))
            for root in ("", "/")
        )
        self._buffers = {topics: self._listen(*topics) for topics in {self._own, self._global}}

    def lookup(self, frame: Header, parent: str) -> Any:
        """A `Transform`, at the frame's stamp. It never waits, as this thread feeds the buffer."""
        self._has_own = self._has_own or any(map(self._node.count_publishers, self._own))
        topics = self._own if self._has_own else self._global
        try:
            stamp = Time.from_msg(frame.stamp)
            return (
                self._buffers[topics].lookup_transform_core(parent, frame.frame_id, stamp).transform
            )
        except tf2_ros.TransformException as error:
            raise NotYetError(
                f"tf has no way from {frame.frame_id!r} to {parent!r} on {' and '.join(topics)} "
                f"({str(error).strip()})"
            ) from None

    def _listen(self, moving: str, static: str) -> Any:
        buffer = tf2_ros.Buffer()
        for topic, store, durability in (
            (moving, buffer.set_transform, DurabilityPolicy.VOLATILE),
            (static, buffer.set_transform_static, DurabilityPolicy.TRANSIENT_LOCAL),
        ):
            qos = QoSProfile(depth=_TF_DEPTH, durability=durability)
            self._node.create_subscription(TFMessage, topic, partial(_store_all, store), qos)
        return buffer


def transforms_of(node: Node) -> Transforms | None:
    """None where tf2 is not installed."""
    return None if tf2_ros is None else Transforms(node)


def _store_all(store: Callable[[Any, str], None], message: Any) -> None:
    for transform in message.transforms:
        store(transform, "tf")


class CameraGeometry:
    """`lens` and `pose` fail with the cure while they are not known."""

    def __init__(
        self,
        node: Node,
        settings: Callable[[], Ground],
        transforms: Transforms | None,
        second: Callable[[], SecondMounting] | None = None,
    ) -> None:
        """With `second`, it is the second camera's."""
        self._node, self._settings, self._second = node, settings, second
        self.info: CameraInfo | None = None
        self._topic, self._transforms = (
            second().second_camera_info if second else "camera_info",
            transforms,
        )
        subscribe_to_any(node, CameraInfo, self._topic, lambda info: setattr(self, "info", info))

    @property
    def uses_tf(self) -> bool:
        """Whether the pose is left to tf2."""
        return not self._settings().camera_height

    def lens(self) -> Lens:
        """From the latest `camera_info`."""
        if (info := self.info) is None:
            topic = self._node.resolve_topic_name(self._topic)
            cure = "set second_camera_info" if self._second else "remap camera_info"
            raise LvqError(f"nothing has come on {topic}; {cure} to the camera's topic")
        roi = Box(info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
        size, binning = (info.width, info.height), (info.binning_x, info.binning_y)
        if self._settings().rectified:
            return Lens.of(size, [*info.p[:3], *info.p[4:7]], roi=roi, binning=binning)
        return Lens.of(size, info.k, info.distortion_model, info.d, roi, binning)

    def pose(self, frame: Header) -> tuple[Pose, str]:
        """The camera's pose when it took a frame, and the name of the ground's coordinates."""
        settings = self._settings()
        if not self.uses_tf:
            pose = second_mounted_pose(self._second()) if self._second else mounted_pose(settings)
            return pose, UNDER_CAMERA
        if self._second and self._second().second_camera_height:
            raise LvqError(f"second_camera_height needs the first camera's pose too; {_SET_POSE}")
        if self._transforms is None:
            raise LvqError(f"the camera's pose is unknown; {_SET_POSE}, or start it with tf2_ros")
        try:
            found = self._transforms.lookup(frame, settings.ground_frame)
        except NotYetError as error:
            raise NotYetError(
                f"the camera's pose is unknown: {error}; publish it, or {_SET_POSE}"
            ) from None
        at, turn = found.translation, found.rotation
        pose = Pose((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
        pose.check_optical(frame.frame_id)
        return pose, settings.ground_frame

    def ray_origin(self, points: Floats, pose: Pose, frame_id: str) -> tuple[Floats, str]:
        """Points on the ground in a frame whose origin lies at or under the camera, and that
        frame's name. `frame_id` is that of the camera's images."""
        if self.uses_tf:
            return pose.from_camera(points), frame_id
        if self._second is None:
            return points, UNDER_CAMERA
        under = Pose2D(*pose.position[:2], self._second().second_camera_yaw or 0.0)
        return under.inverse().apply(points), f"second_{UNDER_CAMERA}"
