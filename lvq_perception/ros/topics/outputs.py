"""Everything that the recognizer node publishes."""

import json
import logging
import math
from collections.abc import Callable, Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Float32, Float32MultiArray, Header, MultiArrayDimension, String

from lvq_perception.json_codec import outputs as codec
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.diagnostics import camera_status, competence_status, stamped, status
from lvq_perception.ros.convert.messages import (
    LATCHED,
    REQUESTS,
    json_message,
)
from lvq_perception.ros.topics.frame_outputs import FrameOutputs
from lvq_perception.runtime.reporter import GroundStatus, Report
from lvq_perception.tracking.frames import Frame
from lvq_perception.types import TOPIC_PREFIXES, FrameResult, Reply
from lvq_perception.util.arrays import Pixels

log = logging.getLogger(__name__)


class Outputs:
    """The session's listener. `health` gives the node's own statuses for each report, and
    `crop` the picture that came beside a ready vector."""

    def __init__(
        self,
        node: Node,
        health: Callable[[], list[DiagnosticStatus]],
        crop: Callable[[float], Pixels | None],
        cameras: Iterable[int],
    ) -> None:
        self._node, self._health = node, health
        self.tell_services: Callable[[Reply], None] = lambda reply: None
        self.tell_review: Callable[[Report], None] = lambda report: None
        self._frames = {n: FrameOutputs(node, f"~/{TOPIC_PREFIXES[n]}", crop) for n in cameras}
        topics: dict[str, tuple[Any, Any]] = {
            "~/taught": (String, REQUESTS),
            "~/query": (String, 10),
            "~/classes": (String, LATCHED),
            "~/accuracy": (Float32, 10),
            "~/distogram": (Float32MultiArray, 10),
            "~/competence": (DiagnosticArray, 10),
            "/diagnostics": (DiagnosticArray, 10),
        }
        if typed.msg:
            topics["~/typed/competence"] = typed.msg.Competence, 10
            topics["~/typed/query"] = typed.msg.Query, 10
            topics["~/typed/classes"] = typed.msg.Classes, LATCHED
        self._to = {
            name: node.create_publisher(kind, name, qos) for name, (kind, qos) in topics.items()
        }

    def on_result(self, frame: Frame, result: FrameResult, pixels: Pixels | None) -> None:
        """On the topics of the frame's camera."""
        self._frames[frame.camera].publish(frame, result, pixels)

    def on_reply(self, reply: Reply) -> None:
        """On `~/taught`, and to the caller of a service."""
        if reply.error:
            log.warning("a label or command was refused: %s", reply.error)
        self._to["~/taught"].publish(json_message(codec.reply_to_json(reply)))
        self.tell_services(reply)

    def on_report(self, report: Report) -> None:
        """The estimate in all its forms, with the node's health, and any query or new classes."""
        level = DiagnosticStatus.ERROR if report.last_error else DiagnosticStatus.OK
        message = stamped(
            self._node,
            competence_status(
                self._node,
                report.estimate,
                vars(report.learner)
                | {"calibrating": report.calibrating, "too_risky": json.dumps(report.too_risky)},
            ),
            status(self._node, "profile", level, report.last_error or "no write has failed", {}),
            camera_status(self._node, report.camera_fault),
            *self._ground_status(report.ground),
            *self._health(),
        )
        self._to["~/competence"].publish(message)
        self._to["/diagnostics"].publish(message)
        accuracy = report.estimate.accuracy
        self._to["~/accuracy"].publish(Float32(data=math.nan if accuracy is None else accuracy))
        distogram = Float32MultiArray(data=report.distogram.tolist())
        bins = len(report.distogram)
        distogram.layout.dim = [MultiArrayDimension(label="certainty", size=bins, stride=bins)]
        self._to["~/distogram"].publish(distogram)
        if report.query is not None:
            self._to["~/query"].publish(json_message(codec.query_to_json(report.query)))
        if report.classes is not None:
            self._to["~/classes"].publish(json_message(codec.classes_to_json(report.classes)))
        if typed.msg:
            self._report_typed(report, message.header)
        self.tell_review(report)

    def publish_health(self) -> None:
        """The node's own statuses alone, for when there may be no report to carry them."""
        self._to["/diagnostics"].publish(stamped(self._node, *self._health()))

    def close(self) -> None:
        """Withdraw the topics."""
        for outputs in self._frames.values():
            outputs.close()
        for publisher in self._to.values():
            self._node.destroy_publisher(publisher)

    def _ground_status(self, ground: GroundStatus) -> list[DiagnosticStatus]:
        if ground.recognised is None:
            return []
        level = DiagnosticStatus.WARN if ground.request else DiagnosticStatus.OK
        message = ground.request or f"it recognises {ground.recognised:.0%} of the ground ahead"
        values = {
            "ground_recognised": ground.recognised,
            "ground_lessons": ground.lessons,
            "lap_frames": ground.lap_frames,
        }
        return [status(self._node, "ground", level, message, values)]

    def _report_typed(self, report: Report, header: Header) -> None:
        self._to["~/typed/competence"].publish(typed.competence_message(report.estimate, header))
        if report.query is not None:
            self._to["~/typed/query"].publish(typed.query_message(report.query))
        if report.classes is not None:
            self._to["~/typed/classes"].publish(typed.classes_message(report.classes))
