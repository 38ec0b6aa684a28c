"""Everything that the recognizer node publishes."""

import math
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Float32, Float32MultiArray, MultiArrayDimension, String

from lvq_perception.live.annotation import annotated
from lvq_perception.live.inbox import Arrival
from lvq_perception.live.session import Report
from lvq_perception.ros.diagnostics import competence_status, stamped, status
from lvq_perception.ros.messages import DEEP, LATCHED, image_message, jpeg_message, json_message
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.decoding import encode_jpeg

try:
    from vision_msgs.msg import Classification, ObjectHypothesis
except ImportError:
    Classification = None


class Outputs:
    """The session's listener. `health` gives the node's own statuses for each report, and
    `crop` the picture that came beside a ready vector."""

    def __init__(
        self,
        node: Node,
        health: Callable[[], list[DiagnosticStatus]],
        crop: Callable[[float], Pixels | None],
    ) -> None:
        self._node, self._health, self._crop = node, health, crop
        topics: dict[str, tuple[Any, Any]] = {
            "~/result": (String, DEEP),
            "~/taught": (String, DEEP),
            "~/query": (String, 10),
            "~/classes": (String, LATCHED),
            "~/certainty": (Float32, 10),
            "~/accuracy": (Float32, 10),
            "~/distogram": (Float32MultiArray, 10),
            "~/competence": (DiagnosticArray, 10),
            "/diagnostics": (DiagnosticArray, 10),
            "~/annotated": (Image, 1),
            "~/annotated/compressed": (CompressedImage, 1),
        }
        if Classification is not None:
            topics["~/classification"] = Classification, DEEP
        self._to = {
            name: node.create_publisher(kind, name, qos) for name, (kind, qos) in topics.items()
        }

    def on_result(self, frame: Arrival, result: dict[str, Any], pixels: Pixels | None) -> None:
        """The result, and its other forms for whoever listens to them."""
        self._to["~/result"].publish(json_message(result))
        self._to["~/certainty"].publish(Float32(data=float(result["certainty"])))
        if Classification is not None:
            guesses = [] if result["label"] is None else [result["label"]]
            results = [ObjectHypothesis(class_id=g, score=result["certainty"]) for g in guesses]
            self._to["~/classification"].publish(
                Classification(header=frame.header, results=results)
            )
        raw, compressed = self._to["~/annotated"], self._to["~/annotated/compressed"]
        wants_raw, wants_compressed = (to.get_subscription_count() for to in (raw, compressed))
        if not wants_raw and not wants_compressed:
            return
        if pixels is None and (pixels := self._crop(frame.stamp)) is None:
            return
        picture = annotated(pixels, result)
        if wants_raw:
            raw.publish(image_message(picture, frame.header))
        if wants_compressed:
            compressed.publish(jpeg_message(encode_jpeg(picture, quality=80), frame.header))

    def on_receipt(self, receipt: dict[str, Any]) -> None:
        """On `~/taught`."""
        self._to["~/taught"].publish(json_message(receipt))

    def on_report(self, report: Report) -> None:
        """The estimate in all its forms, with the node's health."""
        level = DiagnosticStatus.ERROR if report.trouble else DiagnosticStatus.OK
        message = stamped(
            self._node,
            competence_status(self._node, report.estimate, report.learner),
            status(self._node, "profile", level, report.trouble or "no write has failed", {}),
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

    def on_query(self, query: dict[str, Any]) -> None:
        """On `~/query`."""
        self._to["~/query"].publish(json_message(query))

    def on_classes(self, classes: list[dict[str, Any]]) -> None:
        """On `~/classes`, latched."""
        self._to["~/classes"].publish(json_message({"classes": classes}))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in self._to.values():
            self._node.destroy_publisher(publisher)
