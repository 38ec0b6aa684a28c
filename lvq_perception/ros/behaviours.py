"""A condition for behaviour trees that are built with py_trees."""

import json
import math
import time
from collections.abc import Callable, Collection
from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from std_msgs.msg import String


class MayActAlone(Behaviour):
    """Succeeds while the supervisor's latest decision is one of `decisions`, and is still valid.

    Silence is a failure. A decision is timed by its arrival and not by its stamp, so that a clock
    that is wrong or has stopped cannot keep it alive.
    """

    def __init__(
        self,
        name: str = "May act alone?",
        topic: str = "supervisor/decision",
        decisions: Collection[str] = ("autonomous",),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        super().__init__(name)
        self._topic, self._decisions, self._clock = topic, set(decisions), clock
        self._latest = -math.inf, False, ""
        """Until when the last decision is valid, whether it lets the robot act, and its reason."""

    def setup(self, **kwargs: Any) -> None:
        """Listen with `node`, an rclpy node that is being spun. py_trees_ros passes its own."""
        self._node = kwargs["node"]
        self._subscription = self._node.create_subscription(String, self._topic, self._hear, 1)

    def update(self) -> Status:
        """Never RUNNING. The feedback message gives the supervisor's reason."""
        until, may_act, reason = self._latest
        is_valid = self._clock() < until
        self.feedback_message = reason if is_valid else "the supervisor is silent"
        return Status.SUCCESS if is_valid and may_act else Status.FAILURE

    def shutdown(self) -> None:
        """Stop listening."""
        self._node.destroy_subscription(self._subscription)

    def _hear(self, message: String) -> None:
        try:
            fields = json.loads(message.data)
            until, decision = self._clock() + float(fields["valid_for"]), fields["decision"]
            self._latest = until, decision in self._decisions, f"{decision}: {fields['reason']}"
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            self._latest = math.inf, False, "the supervisor's message cannot be read"
