"""Subscriptions whose messages are passed on in the order in which they were sent.

An executor takes one message from each topic in turn, so a label would overtake the frames that
wait before it, and meet the previous object.
"""

import heapq
import logging
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

from lvq_perception.ros.topics.unwatched import next_message

log = logging.getLogger(__name__)
Take = Callable[[Any], None]
_MAX_ROUNDS = 2000
"""So that a flood cannot keep the executor from its timers and services."""


class _DrainInstead(ReentrantCallbackGroup):
    """Where the executor is about to take a message, calls `drain` and declines.

    Humble's executor drops the time of sending from a message that it takes itself.
    """

    def __init__(self, drain: Callable[[], None]) -> None:
        super().__init__()
        self._drain = drain

    def beginning_execution(self, entity: Any) -> Any:
        self._drain()
        return False


class OrderedSubscriptions:
    """A message on any of the topics brings along all that wait. For a single-threaded executor."""

    def __init__(self, node: Node) -> None:
        self._node, self.group = node, _DrainInstead(self.drain)
        self._takers: dict[Subscription, Take] = {}

    def subscribe(self, kind: Any, topic: str, take: Take, qos: QoSProfile | int) -> Subscription:
        """As the node's `create_subscription`."""
        subscription = self._node.create_subscription(
            kind, topic, lambda message: None, qos, callback_group=self.group
        )
        self._takers[subscription] = take
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        """As the node's `destroy_subscription`."""
        del self._takers[subscription]
        self._node.destroy_subscription(subscription)

    def drain(self) -> None:
        """Pass on all messages that wait."""
        topics: dict[Subscription, list[tuple[int, Take, Any]]] = {}
        for _ in range(_MAX_ROUNDS):
            more = [(each, found) for each in self._takers if (found := next_message(each))]
            if not more:
                break
            for subscription, (message, info) in more:
                waiting = topics.setdefault(subscription, [])
                waiting.append((info["source_timestamp"], self._takers[subscription], message))
        # Not by arrival, which is late for whatever had to be sent again. If the senders' clocks
        # differ, each topic still keeps its own order.
        for _, take, message in heapq.merge(*topics.values(), key=lambda each: each[0]):
            try:
                take(message)
            except (RuntimeError, ValueError) as error:
                # The node outlives these, but its executor would never wait on the topic again.
                log.error("a message was passed over: %s", error)
