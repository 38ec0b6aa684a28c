"""Messages that pile up in the middleware while the executor is busy."""

import os

import pytest

rclpy = pytest.importorskip("rclpy")

from rclpy.duration import Duration  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from std_msgs.msg import String  # noqa: E402

from lvq_perception.ros.ordered_subscriptions import OrderedSubscriptions  # noqa: E402
from support.live import wait  # noqa: E402


@pytest.fixture
def node():
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("inlets", namespace=f"/inlets_{os.getpid()}", context=context)
    yield node
    node.destroy_node()
    context.try_shutdown()


def test_labels_keep_their_place_among_frames(node):
    inlets, heard = OrderedSubscriptions(node), []
    topics = ["frame", "label", "command"]
    publishers = {topic: node.create_publisher(String, topic, 200) for topic in topics}
    for topic in topics:
        inlets.subscribe(String, topic, lambda message: heard.append(message.data), 200)
    wait(lambda: all(each.get_subscription_count() for each in publishers.values()))

    order = (["frame"] * 7 + ["label"]) * 12 + ["command"] * 12
    for number, topic in enumerate(order):
        publishers[topic].publish(String(data=str(number)))
    assert all(each.wait_for_all_acked(Duration(seconds=60)) for each in publishers.values())

    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    wait(lambda: executor.spin_once(timeout_sec=0.1) or len(heard) == len(order))
    assert heard == [str(number) for number in range(len(order))]
