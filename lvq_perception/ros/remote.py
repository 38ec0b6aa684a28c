"""A running robot, as an operator's program sees it."""

import json
import time
import uuid
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String

from lvq_perception.competence.estimate import Estimate
from lvq_perception.ros.diagnostics import estimate_of
from lvq_perception.ros.messages import DEEP, json_message
from lvq_perception.util.errors import LvqError


class Remote:
    """Talks to the recognizer and the supervisor in a node's namespace, and spins while it waits.

    `check` is called while waiting, and may raise to end the wait.
    """

    def __init__(self, node: Node, check: Callable[[], object] = lambda: None) -> None:
        self.node, self._check = node, check
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self.receipts = self.follow("recognizer/taught")

    def follow(self, topic: str) -> list[dict[str, Any]]:
        """A list that the topic's JSON messages are added to."""
        messages: list[dict[str, Any]] = []
        self.node.create_subscription(
            String, topic, lambda message: messages.append(json.loads(message.data)), DEEP
        )
        return messages

    def follow_competence(self, take: Callable[[Estimate, DiagnosticArray], None]) -> None:
        """Pass on each report."""
        self.node.create_subscription(
            DiagnosticArray, "recognizer/competence", lambda m: take(estimate_of(m), m), 10
        )

    def wait(self, until: Callable[[], Any], seconds: float, otherwise: str) -> None:
        """Spin until the condition holds, or fail with the message."""
        deadline = time.monotonic() + seconds
        while not until():
            self._check()
            if time.monotonic() > deadline:
                raise LvqError(otherwise)
            self._executor.spin_once(timeout_sec=0.05)

    def request(self, topic: str, fields: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Send a label or a command, and return its receipt.

        It is sent again until the receipt comes, since either end of a new connection may miss the
        first message. The id keeps it from being carried out twice.
        """
        publisher = self.node.create_publisher(String, f"recognizer/{topic}", 10)
        self.wait(
            publisher.get_subscription_count,
            seconds,
            f"no recognizer listens on {publisher.topic_name}; start one, or check --namespace "
            "and ROS_DOMAIN_ID",
        )
        id, sent = uuid.uuid4().hex, 0.0

        def receipt() -> dict[str, Any] | None:
            nonlocal sent
            found = next((each for each in self.receipts if each.get("id") == id), None)
            if found is None and time.monotonic() - sent > 1:
                publisher.publish(json_message(fields | {"id": id}))
                sent = time.monotonic()
            return found

        self.wait(receipt, seconds, "no receipt has come; see whether the class table has changed")
        answer = receipt() or {}
        if "error" in answer:
            raise LvqError(answer["error"])
        return answer
