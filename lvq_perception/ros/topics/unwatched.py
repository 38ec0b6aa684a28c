"""Keep from the executor what need not wake it.

rclpy builds its wait set anew for every message, in Python, with two events for each publisher.
A small board cannot spare that time.
"""

import logging
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

log = logging.getLogger(__name__)


class _Unwatched(ReentrantCallbackGroup):
    def add_entity(self, entity: Any) -> None:
        pass

    def can_execute(self, entity: Any) -> Any:
        return False


UNWATCHED = _Unwatched()
"""The callback group of a subscription whose messages wait for `next_message`."""


class UnwatchedPublishers(Node):
    """A node that does not hear of a listener whose QoS it cannot meet. That listener is told."""

    def create_publisher(self, *args: Any, **keys: Any) -> Publisher:
        """As any node's."""
        keys["callback_group"] = UNWATCHED
        return super().create_publisher(*args, **keys)


def next_message(subscription: Subscription) -> tuple[Any, Any] | None:
    """The oldest that waits, with what is known of its sending."""
    # rclpy has no public call that takes a waiting message, so this does as its executors do.
    try:
        with subscription.handle:
            return subscription.handle.take_message(subscription.msg_type, False)
    except (RuntimeError, ValueError) as error:
        log.error("a message on %s cannot be read: %s", subscription.topic_name, error)
        return None


def waiting_messages(subscription: Subscription) -> list[Any]:
    """All that wait, oldest first. A flood ends at the depth of the queue."""
    messages: list[Any] = []
    while len(messages) < subscription.qos_profile.depth and (found := next_message(subscription)):
        messages.append(found[0])
    return messages
