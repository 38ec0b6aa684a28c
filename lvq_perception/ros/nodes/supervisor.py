"""The `supervisor` node: a heartbeat that says who is in charge."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Bool, String

from lvq_perception.competence.estimate import Estimate
from lvq_perception.competence.policy import (
    AUTONOMOUS,
    DELEGATE,
    LEARN,
    SHARE,
    Decision,
    Heartbeat,
    decide,
)
from lvq_perception.json_codec.outputs import heartbeat_to_json
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.diagnostics import estimate_of
from lvq_perception.ros.convert.messages import json_message
from lvq_perception.ros.nodes.parameters import Parameters
from lvq_perception.settings import Supervision
from lvq_perception.util.errors import LvqError

PERIOD, VALID_FOR = 1.0, 2.5
_SAY = {DELEGATE: 0, LEARN: 1, SHARE: 2, AUTONOMOUS: 3}
"""A decision that gives the robot less say does not wait for the next beat."""


class SupervisorNode(Node):
    """It beats in wall time, so that a missing `/clock` cannot freeze it. Nothing is latched."""

    def __init__(self) -> None:
        super().__init__("supervisor", automatically_declare_parameters_from_overrides=True)
        self._settings = Parameters(self, Supervision)
        self._estimate: Estimate | None = None
        self._heard, self._previous = 0.0, Decision(DELEGATE, "")
        self._decisions = self.create_publisher(String, "~/decision", 10)
        self._autonomous = self.create_publisher(Bool, "~/autonomous", 10)
        self._typed = typed.msg and self.create_publisher(
            typed.msg.Decision, "~/typed/decision", 10
        )
        self._typed_heard = -math.inf

    def start(self) -> None:
        """Listen, and beat."""
        self.create_subscription(DiagnosticArray, "recognizer/competence", self._take, 10)
        typed.say_if_missing(self)
        if typed.msg:
            topic = "recognizer/typed/competence"
            self.create_subscription(typed.msg.Competence, topic, self._take_typed, 10)
        self.create_timer(PERIOD, self._beat, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _take(self, message: DiagnosticArray) -> None:
        """The diagnostics serve for a recognizer that sends no typed competence."""
        if time.monotonic() - self._typed_heard > 1.5 * PERIOD:
            try:
                self._hear(estimate_of(message))
            except LvqError as error:
                self.get_logger().error(str(error), throttle_duration_sec=60)
                self._hear(None)

    def _take_typed(self, message: object) -> None:
        self._typed_heard = time.monotonic()
        self._hear(typed.estimate_of(message))

    def _hear(self, estimate: Estimate | None) -> None:
        self._estimate, self._heard = estimate, time.monotonic()
        now, before = self._decide(), self._previous
        has_less_say = _SAY[now.decision] < _SAY[before.decision]
        if has_less_say or now.passes_harmless < before.passes_harmless:
            self._beat()

    def _decide(self) -> Decision:
        settings = self._settings.group(Supervision)
        fresh = time.monotonic() - self._heard <= settings.timeout
        return decide(self._estimate if fresh else None, settings, self._previous.decision)

    def _beat(self) -> None:
        settings, decision = self._settings.group(Supervision), self._decide()
        if decision.decision != self._previous.decision:
            self.get_logger().info(f"{decision.decision}: {decision.reason}")
        self._previous = decision
        now = self.get_clock().now().nanoseconds / 1e9
        beat = Heartbeat(decision, now, VALID_FOR, settings.target_accuracy)
        self._decisions.publish(json_message(heartbeat_to_json(beat)))
        self._autonomous.publish(Bool(data=decision.decision == AUTONOMOUS))
        if self._typed:
            self._typed.publish(typed.decision_message(beat))
