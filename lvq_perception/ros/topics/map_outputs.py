"""The topics of the obstacle node."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Bool, Float32, Header, String
from visualization_msgs.msg import MarkerArray

from lvq_perception.json_codec.obstacles import placed_to_json
from lvq_perception.json_codec.outputs import to_json
from lvq_perception.mapping.geometry import Pose
from lvq_perception.mapping.obstacles import GroundScene
from lvq_perception.mapping.survey import Survey
from lvq_perception.ros.convert import obstacle_messages as messages
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.messages import LATCHED, json_message

_STOP_POINTS = 8
"""More than a polygon of Nav2's collision monitor needs by default."""


class MapOutputs:
    """A frame that proves nothing gives no scan, no clearing cloud and no empty cloud."""

    def __init__(self, node: Node) -> None:
        self._cloud = node.create_publisher(PointCloud2, "obstacles", 10)
        self._clearing = node.create_publisher(PointCloud2, "obstacles/clearing", 10)
        self._scan = node.create_publisher(LaserScan, "obstacles/scan", 10)
        self._grid = node.create_publisher(OccupancyGrid, "obstacles/grid", LATCHED)
        self._stop = node.create_publisher(PointCloud2, "obstacles/stop", 10)
        self._blades = node.create_publisher(Bool, "obstacles/blades_allowed", 1)
        self._speed = node.create_publisher(Float32, "obstacles/advised_speed", 1)
        self._markers = node.create_publisher(MarkerArray, "obstacles/markers", 10)
        self._objects = node.create_publisher(String, "obstacles/objects", 10)
        self._survey = node.create_publisher(String, "obstacles/survey", 50)
        self._typed = typed.msg and node.create_publisher(
            typed.msg.PlacedObjects, "obstacles/typed/objects", 10
        )

    def publish(
        self, scene: GroundScene, stamp: float, robot: Header, camera: tuple[Header, Pose] | None
    ) -> None:
        """`camera` is the camera's frame and pose, unless the robot's frame lies under it."""
        if len(scene.occupied) or not scene.blind_reason:
            self._cloud.publish(messages.cloud_message(scene.occupied, robot))
        if scene.grid:
            self._grid.publish(messages.grid_message(scene.grid, robot.stamp))
        if not scene.blind_reason:
            # Nav2 clears from the origin of the cloud's frame, which must lie at the camera.
            ends = camera[1].from_camera(scene.free_ends) if camera else scene.free_ends
            self._clearing.publish(messages.cloud_message(ends, camera[0] if camera else robot))
            self._scan.publish(messages.scan_message(scene.scan, robot))
        elif not scene.objects:
            return
        self._objects.publish(json_message(placed_to_json(stamp, robot.frame_id, scene.objects)))
        self._markers.publish(messages.markers_message(scene.objects, robot))
        if self._typed:
            self._typed.publish(typed.placed_message(scene.objects, robot))

    def publish_survey(self, survey: Survey) -> None:
        """For the recognizer, which keeps the objects' places."""
        self._survey.publish(json_message(to_json(survey)))

    def publish_blades(self, allowed: bool) -> None:
        """Never latched: a listener must take silence for a stop."""
        self._blades.publish(Bool(data=allowed))

    def publish_speed(self, advised: float) -> None:
        """In metres a second. Never latched, as above."""
        self._speed.publish(Float32(data=advised))

    def publish_stop(self, is_blind: bool, base: Header) -> None:
        """Points inside the robot while it is blind: Humble's collision monitor stops for points
        only, and takes a source that has fallen silent for a clear way."""
        self._stop.publish(messages.cloud_message(np.zeros((_STOP_POINTS * is_blind, 2)), base))
