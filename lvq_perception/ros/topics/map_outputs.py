"""The topics of the obstacle node."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Bool, Float32, Header, String
from visualization_msgs.msg import MarkerArray

from lvq_perception.json_codec.obstacles import placed_to_json
from lvq_perception.json_codec.outputs import to_json
from lvq_perception.mapping.obstacles import GroundScene
from lvq_perception.mapping.survey import Survey
from lvq_perception.ros.convert import obstacle_messages as messages
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.messages import LATCHED, json_message
from lvq_perception.util.arrays import Floats

_STOP_POINTS = 8
"""More than a polygon of Nav2's collision monitor needs by default."""


class MapOutputs:
    """The topics of the one map. A frame that proves nothing gives no scan, no clearing cloud and
    no empty cloud."""

    def __init__(self, node: Node) -> None:
        self._cloud = node.create_publisher(PointCloud2, "obstacles", 10)
        self._clearing = node.create_publisher(PointCloud2, "obstacles/clearing", 10)
        self._scan = node.create_publisher(LaserScan, "obstacles/scan", 10)
        self._grid = node.create_publisher(OccupancyGrid, "obstacles/grid", LATCHED)
        self._blades = node.create_publisher(Bool, "obstacles/blades_allowed", 1)
        self._survey = node.create_publisher(String, "obstacles/survey", 50)

    def publish(self, scene: GroundScene, robot: Header, ends: Floats, camera_frame: str) -> None:
        """`ends` are the scene's `free_ends` in `camera_frame`: Nav2 clears from the origin of a
        cloud's frame, which must lie at the camera."""
        if len(scene.occupied) or not scene.blind_reason:
            self._cloud.publish(messages.cloud_message(scene.occupied, robot))
        if scene.grid:
            self._grid.publish(messages.grid_message(scene.grid, robot.stamp))
        if not scene.blind_reason:
            camera = Header(stamp=robot.stamp, frame_id=camera_frame)
            self._clearing.publish(messages.cloud_message(ends, camera))
            self._scan.publish(messages.scan_message(scene.scan, robot))

    def publish_survey(self, survey: Survey) -> None:
        """For the recognizer, which keeps the objects' places."""
        self._survey.publish(json_message(to_json(survey)))

    def publish_blades(self, allowed: bool) -> None:
        """Never latched: a listener must take silence for a stop."""
        self._blades.publish(Bool(data=allowed))


class CameraOutputs:
    """The topics about one camera's side, which begin with `prefix`."""

    def __init__(self, node: Node, prefix: str) -> None:
        self._stop = node.create_publisher(PointCloud2, f"{prefix}stop", 10)
        self._speed = node.create_publisher(Float32, f"{prefix}advised_speed", 1)
        self._markers = node.create_publisher(MarkerArray, f"{prefix}markers", 10)
        self._objects = node.create_publisher(String, f"{prefix}objects", 10)
        self._typed = typed.msg and node.create_publisher(
            typed.msg.PlacedObjects, f"{prefix}typed/objects", 10
        )

    def publish(self, scene: GroundScene, stamp: float, robot: Header) -> None:
        """The frame's objects. One that proves nothing does not say that there are none."""
        if scene.blind_reason and not scene.objects:
            return
        self._objects.publish(json_message(placed_to_json(stamp, robot.frame_id, scene.objects)))
        if self._markers.get_subscription_count():
            self._markers.publish(messages.markers_message(scene.objects, robot))
        if self._typed:
            self._typed.publish(typed.placed_message(scene.objects, robot))

    def publish_speed(self, advised: float) -> None:
        """In metres a second. Never latched: a listener must take silence for a stop."""
        self._speed.publish(Float32(data=advised))

    def publish_stop(self, is_blind: bool, base: Header) -> None:
        """Points inside the robot while it is blind: Humble's collision monitor stops for points
        only, and takes a source that has fallen silent for a clear way."""
        self._stop.publish(messages.cloud_message(np.zeros((_STOP_POINTS * is_blind, 2)), base))
