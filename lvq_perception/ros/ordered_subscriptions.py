"""Subscriptions whose messages are passed on in the order in which they were sent.

An executor takes one message from each topic in turn, so a label would overtake the frames that
wait before it, and meet the previous object.
"""

import heapq
import logging
import math
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

log = logging.getLogger(__name__)
Take = Callable[[Any], None]
_SENT = "source_timestamp"
_MAX_ROUNDS = 2000
"""So that a flood cannot keep the executor from its timers and services."""


class OrderedSubscriptions:
    """The first message to be taken brings along all that wait on any of the topics."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._takers: dict[Subscription, Take] = {}

    def subscribe(self, kind: Any, topic: str, take: Take, qos: QoSProfile | int) -> Subscription:
        """As the node's `create_subscription`."""
        # Humble tells a callback no time. There, a frame counts as first and a text as last.
        guess = {_SENT: math.inf if kind.__name__ == "String" else -1}
        callback: Any = (
            (lambda message, info: self._drain(take, message, info))
            if hasattr(Subscription, "CallbackType")
            else (lambda message: self._drain(take, message, guess))
        )
        subscription = self._node.create_subscription(kind, topic, callback, qos)
        self._takers[subscription] = take
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        """As the node's `destroy_subscription`."""
        del self._takers[subscription]
        self._node.destroy_subscription(subscription)

    def _drain(self, take: Take, message: Any, info: Any) -> None:
        topics = {take: [(take, message, info)]}
        for _ in range(_MAX_ROUNDS):
            more = [(t, *found) for s, t in self._takers.items() if (found := _next_of(s))]
            if not more:
                break
            for each in more:
                topics.setdefault(each[0], []).append(each)
        # Not by arrival, which is late for whatever had to be sent again. If the senders' clocks
        # differ, each topic still keeps its own order.
        for take, message, _ in heapq.merge(*topics.values(), key=lambda m: m[2][_SENT]):
            take(message)


def _next_of(subscription: Subscription) -> tuple[Any, Any] | None:
    try:
        with subscription.handle:
            return subscription.handle.take_message(subscription.msg_type, False)
    except (RuntimeError, ValueError) as error:
        log.error("a message on %s cannot be read: %s", subscription.topic_name, error)
        return None
