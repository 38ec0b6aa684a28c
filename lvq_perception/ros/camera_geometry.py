"""A camera's lens from `camera_info`, and its pose from parameters or from tf2."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from lvq_perception.ros.any_qos import subscribe_to_any
from lvq_perception.settings import Ground
from lvq_perception.types import Box
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.ground import Lens, Pose

try:
    import tf2_ros
except ImportError:
    tf2_ros = None

UNDER_CAMERA = "camera_ground"
"""The coordinate frame on the ground under a camera whose pose is given by parameters."""
_SET_POSE = "set camera_height and camera_pitch"


class CameraGeometry:
    """`lens` and `pose` fail with the cure while they are not known."""

    def __init__(self, node: Node, settings: Callable[[], Ground]) -> None:
        self._node, self._settings = node, settings
        self.info: CameraInfo | None = None
        subscribe_to_any(node, CameraInfo, "camera_info", lambda info: setattr(self, "info", info))
        self._transforms = None
        if tf2_ros is not None and not settings().camera_height:
            self._transforms = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._transforms, node)

    @property
    def uses_tf(self) -> bool:
        """Whether the pose is left to tf2."""
        return not self._settings().camera_height

    def lens(self) -> Lens:
        """From the latest `camera_info`."""
        if (info := self.info) is None:
            topic = self._node.resolve_topic_name("camera_info")
            raise LvqError(f"nothing has come on {topic}; remap camera_info to the camera's topic")
        roi = Box(info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
        size, binning = (info.width, info.height), (info.binning_x, info.binning_y)
        if self._settings().rectified:
            return Lens.of(size, [*info.p[:3], *info.p[4:7]], roi=roi, binning=binning)
        return Lens.of(size, info.k, info.distortion_model, info.d, roi, binning)

    def pose(self, frame: Header) -> tuple[Pose, str]:
        """The camera's pose when it took a frame, and the name of the ground's coordinates."""
        settings = self._settings()
        if not self.uses_tf:
            return Pose.mounted(settings.camera_height, settings.camera_pitch), UNDER_CAMERA
        if self._transforms is None:
            raise LvqError(f"the camera's pose is unknown; {_SET_POSE}, or start it with tf2_ros")
        try:
            found = self._transforms.lookup_transform(
                settings.ground_frame, frame.frame_id, Time.from_msg(frame.stamp)
            ).transform
        except tf2_ros.TransformException as error:
            raise LvqError(
                f"the camera's pose is unknown: tf has no way from {frame.frame_id!r} to "
                f"{settings.ground_frame!r} ({str(error).strip()}); publish it, or {_SET_POSE}"
            ) from None
        at, turn = found.translation, found.rotation
        return Pose((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)), settings.ground_frame
