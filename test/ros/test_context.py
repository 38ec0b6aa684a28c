"""The node of one command."""

import pytest

pytest.importorskip("rclpy")

from rclpy.executors import SingleThreadedExecutor

from lvq_perception.ros.context import ros_node


def test_the_executor_ends_with_its_node_and_is_not_left_to_the_garbage_collector():
    with ros_node("brief") as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        executor.spin_once(timeout_sec=0)
        assert executor.get_nodes() == [node]
    assert executor.get_nodes() == []
