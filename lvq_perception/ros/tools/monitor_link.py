"""A viewer's line to one robot. It has no thread: whoever draws calls `take`."""

import itertools
import os
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.validate_namespace import validate_namespace
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Float32MultiArray, String

from lvq_perception.ros.convert.diagnostics import estimate_of, values_of
from lvq_perception.ros.convert.messages import LATCHED, json_message, seconds
from lvq_perception.util.errors import LvqError

_COMPETENCE, _PLACED = "recognizer/competence", "obstacles/objects"
_CAMERA = "result", "picture", "placed", "second result", "second picture", "second placed"
_QUEUE = 100
_numbers = itertools.count()


def _text(message: String) -> str:
    return str(message.data)


def _picture(message: CompressedImage) -> tuple[float, bytes]:
    return seconds(message.header), bytes(message.data)


def _report(message: DiagnosticArray) -> tuple[Any, ...]:
    """The estimate, all values, and what the node complains of beside its estimate."""
    complaints = [
        each.message
        for each in message.status
        if each.level != DiagnosticStatus.OK and not each.name.endswith(": competence")
    ]
    values = values_of(message)
    for each in message.status:
        if each.level != DiagnosticStatus.OK and each.name.endswith(": camera"):
            values["camera_fault"] = each.message
    return estimate_of(message), values, complaints


_TOPICS: dict[str, tuple[str, Any, Any, Callable[[Any], Any]]] = {
    "report": (_COMPETENCE, DiagnosticArray, 1, _report),
    "distogram": ("recognizer/distogram", Float32MultiArray, 1, lambda m: list(m.data)),
    "classes": ("recognizer/classes", String, LATCHED, _text),
    "query": ("recognizer/query", String, 10, _text),
    "receipt": ("recognizer/taught", String, _QUEUE, _text),
    "decision": ("supervisor/decision", String, 1, _text),
    "inbox": ("recognizer/inbox", String, LATCHED, _text),
    "answer": ("recognizer/found", String, 16, _text),
    "result": ("recognizer/result", String, 30, _text),
    "placed": (_PLACED, String, 1, _text),
}
_SECOND_CAMERA = {
    "second result": ("recognizer/second/result", String, 30, _text),
    "second picture": ("recognizer/second/view/compressed", CompressedImage, 1, _picture),
    "second placed": ("obstacles/second/objects", String, 1, _text),
}
_REQUESTS = "teach", "command", "lookup"
_VIEWERS = {
    "monitor": ("recognizer/annotated/compressed", _REQUESTS),
    "page": ("recognizer/view/compressed", _REQUESTS),
    "mqtt": ("recognizer/view/compressed", ()),
}
"""The pictures that each shows, and the topics on which it may speak to the recognizer."""


class MonitorLink:
    """It has a node of its own, so that changing robots never disturbs rqt's spinning thread."""

    def __init__(self, context: Context, viewer: str = "monitor") -> None:
        name = f"lvq_{viewer}_{os.getpid()}_{next(_numbers)}"
        self._node = Node(
            name, context=context, use_global_arguments=False, start_parameter_services=False
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self._node)
        self._heard: deque[tuple[str, Any]] = deque(maxlen=_QUEUE)
        pictures, self._requests = _VIEWERS[viewer]
        self._topics = _TOPICS | {"picture": (pictures, CompressedImage, 1, _picture)}
        self._topics |= _SECOND_CAMERA if viewer == "page" else {}
        self._subscriptions: dict[str, Any] = {}
        self._watches = viewer != "page"
        self._publishers: dict[str, Any] = {}
        self.namespace = "/"

    def connect(self, namespace: str) -> None:
        """Follow the robot in this namespace, and no longer the last one."""
        namespace = "/" + namespace.strip().strip("/")
        try:
            validate_namespace(namespace)
        except InvalidNamespaceException:
            raise LvqError(
                f"{namespace!r} is not a ROS namespace; use letters, digits and _, as in /robot1"
            ) from None
        for subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
        self.namespace, prefix = namespace, namespace.rstrip("/")
        kinds = [kind for kind in self._topics if self._watches or kind not in _CAMERA]
        self._subscriptions = {kind: self._subscribe(kind) for kind in kinds}
        self._publishers = {
            topic: self._node.create_publisher(String, f"{prefix}/recognizer/{topic}", 10)
            for topic in self._requests
        }

    def watch_camera(self, watches: bool) -> None:
        """Take pictures and results, or not. The robot makes no picture that nobody takes."""
        if watches != self._watches:
            self._watches = watches
            for kind in (each for each in _CAMERA if each in self._topics):
                if watches:
                    self._subscriptions[kind] = self._subscribe(kind)
                else:
                    self._node.destroy_subscription(self._subscriptions.pop(kind))

    def take(self) -> list[tuple[str, Any]]:
        """What has come since the last call, as (kind, content). This does not wait."""
        idle = 0
        while idle < 2 and len(self._heard) < _QUEUE and self._node.context.ok():
            before = len(self._heard)
            self._executor.spin_once(timeout_sec=0)
            idle = idle + 1 if len(self._heard) == before else 0
        heard = list(self._heard)
        self._heard.clear()
        return heard

    def send(self, topic: str, fields: dict[str, Any]) -> None:
        """Publish on one of the recognizer's topics, and only once."""
        publisher = self._publishers[topic]
        if not publisher.get_subscription_count():
            raise LvqError(
                f"no recognizer listens on {publisher.topic_name}; start one, or pick another robot"
            )
        publisher.publish(json_message(fields))

    def has_obstacle_node(self) -> bool:
        """Whether one runs for this robot, even if it has nothing to say."""
        return bool(self._node.count_publishers(f"{self.namespace.rstrip('/')}/{_PLACED}"))

    def robots(self) -> list[str]:
        """The namespaces in which a recognizer is configured."""
        topics = self._node.get_topic_names_and_types() if self._node.context.ok() else []
        return sorted(
            topic.removesuffix(f"/{_COMPETENCE}") or "/"
            for topic, _ in topics
            if topic.endswith(f"/{_COMPETENCE}") and self._node.count_publishers(topic)
        )

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        self._node.destroy_node()

    def _subscribe(self, kind: str) -> Any:
        topic, type_, qos, _ = self._topics[kind]
        name = f"{self.namespace.rstrip('/')}/{topic}"
        return self._node.create_subscription(type_, name, partial(self._put, kind), qos)

    def _put(self, kind: str, message: Any) -> None:
        try:
            self._heard.append((kind, self._topics[kind][3](message)))
        except LvqError as error:
            self._heard.append(("fault", str(error)))
