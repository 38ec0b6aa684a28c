"""Checks of a running robot, for `lvq doctor`. They only listen."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from lvq_perception.mapping.mounting import Mounting
from lvq_perception.ros.convert.camera_kinds import CAMERA_KINDS, VIDEO, header_of
from lvq_perception.ros.convert.diagnostics import values_of
from lvq_perception.ros.convert.messages import seconds
from lvq_perception.ros.tools.installation_checks import FAULT, NOTE, OK, WARNING, Finding
from lvq_perception.ros.tools.remote import Remote
from lvq_perception.util.errors import LvqError

_OWN_PICTURES = "/annotated", "/annotated/compressed", "/view/compressed", "/ground"
_LEVELS = {DiagnosticStatus.OK: OK, DiagnosticStatus.WARN: WARNING}
_SEGMENT_BYTES = 512 * 2**10
"""Fast DDS's default shared memory, which a best-effort frame must fit into."""
_MAX_LAG_SECONDS = 1.0
_DISCOVERY_SECONDS = 5.0
"""DDS may find the camera's process later than the nodes'."""
_LARGE_FRAMES = "start the camera with the Fast DDS profile config/large_frames.xml"


class RobotCheckup:
    """Listens in the node's namespace when it is made, for at most `patience` seconds a step."""

    def __init__(self, node: Node, image: str | None, patience: float) -> None:
        self._node, self._remote, self._patience = node, Remote(node), patience
        self.values: dict[str, str] = {}
        """Of the recognizer's last report. Empty if none came."""
        self._statuses: list[DiagnosticStatus] = []
        self._obstacles: DiagnosticStatus | None = None
        self._second_side: DiagnosticStatus | None = None
        self._node_time, self._clock_offset = 0.0, 0.0
        self._frame: tuple[int, float, float] | None = None
        """The last one's bytes, its stamp, and when it came."""
        self._decisions = self._remote.follow("supervisor/decision")
        node.create_subscription(DiagnosticArray, "recognizer/competence", self._take_report, 1)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._take_diagnostics, 100)
        self._listen(lambda: self.values and self._decisions and self._obstacles)
        self._topic = node.resolve_topic_name(image) if image else self.values.get("topic", "")
        if self._topic:
            self._listen(lambda: node.count_publishers(self._topic), _DISCOVERY_SECONDS)
        self._cameras = node.get_publishers_info_by_topic(self._topic) if self._topic else []
        self._best_effort = any(
            each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for each in self._cameras
        )
        if self._cameras and (kind := CAMERA_KINDS.get(self._cameras[0].topic_type)):
            qos = QoSProfile(depth=1, reliability=self._cameras[0].qos_profile.reliability)
            node.create_subscription(kind, self._topic, self._take_frame, qos)
            self._listen(lambda: self._frame)

    def findings(self, must_run: bool) -> Iterator[Finding]:
        """`must_run` makes it a fault if there is no recognizer."""
        if not self.values:
            yield Finding("recognizer", FAULT if must_run else NOTE, self._why_no_recognizer())
        if self._topic:
            yield from self._camera()
        if self.values:
            yield from self._nodes()
        yield from self._clock()

    def _why_no_recognizer(self) -> str:
        here = self._node.get_namespace()
        nodes = self._node.get_node_names_and_namespaces()
        places = sorted({namespace for name, namespace in nodes if name == "recognizer"})
        if here in places:
            return f"it runs in {here} but is not active; `ros2 lifecycle set` it to activate"
        if places:
            return f"none runs in {here}; give --namespace {' or '.join(places)}"
        return (
            f"none runs in {here} on domain {self._node.context.get_domain_id()}; start "
            "garden.launch.xml, or set the robot's ROS_DOMAIN_ID"
        )

    def _camera(self) -> Iterator[Finding]:
        topic = self._topic
        if not self._cameras:
            offered = [
                name
                for name, kinds in self._node.get_topic_names_and_types()
                if CAMERA_KINDS.keys() & kinds and self._node.count_publishers(name)
                if not name.endswith(_OWN_PICTURES)
            ]
            cure = f"launch with image:= one of {', '.join(offered)}" if offered else "start it"
            yield Finding("camera topic", FAULT, f"no camera publishes on {topic}; {cure}")
            return
        kind = self._cameras[0].topic_type
        if kind not in CAMERA_KINDS:
            cure = "install foxglove_msgs" if kind == VIDEO else "name an image's topic"
            yield Finding("camera topic", FAULT, f"{topic} carries {kind}; {cure}")
            return
        if self._frame or self._best_effort:
            yield Finding("camera topic", OK, f"{topic} carries {kind}")
        else:
            yield Finding("camera topic", FAULT, f"{topic} is silent; restart the camera's driver")
        offer = "best-effort" if self._best_effort else "reliably"
        if self._best_effort and self.values.get("reliability") == "reliable":
            cure = "the recognizer insists on reliable; set `reliability` to auto"
            yield Finding("camera QoS", FAULT, f"the camera publishes {offer}, and {cure}")
        else:
            yield Finding("camera QoS", OK, f"the camera publishes {offer}")
        if self._frame:
            size = f"a frame has {self._frame[0] >> 10} KiB"
            if self._best_effort and self._frame[0] > _SEGMENT_BYTES:
                text = f"{size}, and such best-effort frames get lost unless you {_LARGE_FRAMES}"
                yield Finding("large frames", WARNING, text)
            else:
                yield Finding("large frames", OK, size)
        elif self._best_effort:
            text = f"no frame arrives: the camera is silent, or they get lost; {_LARGE_FRAMES}"
            yield Finding("large frames", FAULT, text)

    def _nodes(self) -> Iterator[Finding]:
        for each in self._statuses:
            part = each.name.rpartition(": ")[2]
            level = _LEVELS.get(each.level, FAULT)
            if part == "competence" and level != OK:  # Such as a robot that is still being taught.
                level = NOTE
            yield Finding(f"recognizer: {part}", level, each.message)
        if self.values.get("crop") == "full" and self.values.get("provider"):
            text = "`full` names bare ground too; a robot that drives needs garden.launch.xml"
            yield Finding("crop", NOTE, text)
        if self._decisions:
            yield Finding("supervisor", OK, "{decision}: {reason}".format(**self._decisions[-1]))
        else:
            yield Finding("supervisor", WARNING, "it is silent; start supervisor_node")
        if (found := self._obstacles) is None:
            yield Finding("camera pose", NOTE, "no obstacle_node runs; garden.launch.xml starts it")
        else:
            values = {pair.key: pair.value for pair in found.values}
            fitted = [values.pop(f"fitted_{name}", "") for name in Mounting._fields]
            speed = float(values.pop("advised_speed", 0))
            facts = "".join(f"; {key}: {value}" for key, value in values.items())
            level = _LEVELS.get(found.level, FAULT)
            yield Finding("camera pose", level, found.message + facts * (level == OK))
            if all(fitted):
                text = f"the last metres of driving fit {Mounting(*map(float, fitted))}"
            else:
                text = "drive 4 m straight over open ground, with odometry, to have it measured"
            yield Finding("camera mounting", NOTE, text)
            text = f"the robot advises {speed:.2f} m/s at most; stop it to have settings tried"
            yield Finding("speed", OK if speed else NOTE, text)
        if second := self._second_side:
            yield Finding("second camera pose", _LEVELS.get(second.level, FAULT), second.message)

    def _clock(self) -> Iterator[Finding]:
        if self.values and not self._node_time:
            text = "the nodes wait for /clock, which is silent; launch with use_sim_time:=false"
            yield Finding("clock", FAULT, text)
        elif self._frame and not self._frame[1]:
            text = "the frames have no stamps, which tf and Nav2 need; let the driver set them"
            yield Finding("clock", WARNING, text)
        elif self._frame:
            lag = self._frame[2] + self._clock_offset - self._frame[1]
            text = f"the camera's stamps are {abs(lag):.2f} s {'old' if lag >= 0 else 'ahead'}"
            if abs(lag) > _MAX_LAG_SECONDS:
                cure = "synchronise the machines with chrony, or set use_sim_time for a replay"
                yield Finding("clock", WARNING, f"{text}; {cure}")
            else:
                yield Finding("clock", OK, text)

    def _listen(self, until: Any, most: float = math.inf) -> None:
        with suppress(LvqError):  # Silence is a finding.
            self._remote.wait(until, min(self._patience, most), "")

    def _take_report(self, message: DiagnosticArray) -> None:
        self.values, self._statuses = values_of(message), list(message.status)
        self._node_time = seconds(message.header)
        self._clock_offset = self._node_time - time.time()

    def _take_diagnostics(self, message: DiagnosticArray) -> None:
        for each in message.status:
            if each.hardware_id == self._node.get_namespace() and each.name.endswith(": obstacles"):
                sides = (other for other in message.status if other.name.endswith("second camera"))
                self._obstacles, self._second_side = each, next(sides, None)

    def _take_frame(self, message: Any) -> None:
        self._frame = len(message.data), seconds(header_of(message)), time.time()
