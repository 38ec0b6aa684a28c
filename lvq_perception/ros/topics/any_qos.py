"""Hear a topic whatever QoS its publishers offer."""

from collections.abc import Callable, Collection
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription


def subscribe_to_any(
    node: Node,
    kind: Any,
    topic: str,
    take: Callable[[Any], None],
    depth: int = 1,
    group: CallbackGroup | None = None,
) -> Collection[Subscription]:
    """For a topic on which it does no harm that a message may be taken twice. Gives a live view of
    the subscriptions.

    Best effort hears every publisher, but may lose a message, and misses a latched one. So each
    better offer gets a subscription of its own once it turns up.
    """
    topic, made = node.resolve_topic_name(topic), dict[object, Subscription]()

    def subscribe(reliability: ReliabilityPolicy, durability: DurabilityPolicy) -> None:
        if (reliability, durability) not in made:
            qos = QoSProfile(depth=depth, reliability=reliability, durability=durability)
            new = node.create_subscription(kind, topic, take, qos, callback_group=group)
            made[reliability, durability] = new

    def match() -> None:
        for publisher in node.get_publishers_info_by_topic(topic):
            subscribe(publisher.qos_profile.reliability, publisher.qos_profile.durability)

    subscribe(ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE)
    node.create_timer(0.25, match, clock=Clock(clock_type=ClockType.STEADY_TIME))
    return made.values()
