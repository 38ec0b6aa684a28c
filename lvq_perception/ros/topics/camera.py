"""A node's one input: the subscription that matches its publisher, and that input's health."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticStatus
from numpy.typing import NDArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from lvq_perception.ros.convert.camera_kinds import CAMERA_KINDS, VIDEO, header_of
from lvq_perception.ros.convert.diagnostics import status
from lvq_perception.ros.convert.messages import DEEP, seconds, vector_of
from lvq_perception.ros.topics.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.runtime.frame_worker import FrameWorker
from lvq_perception.settings import Camera
from lvq_perception.tracking.frames import Content, Frame
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import lost_colour, video_codec
from lvq_perception.vision.decoding import decode_compressed, decode_raw

if TYPE_CHECKING:
    from lvq_perception.data.video_packets import PacketDecoder

_PACKETS = 30
"""The queue of compressed frames. One that a video loses spoils those up to its next key frame."""
_PATIENCE = 3.0
"""Seconds without frames until the diagnostics ask why."""
_KEEPING_UP = 0.9
"""The share of frames that must get a result."""
_RELIABLE, _BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


def decode(message: Image | CompressedImage) -> NDArray[Any]:
    """The pixels of a camera's message."""
    if isinstance(message, Image):
        size = message.width, message.height, message.step
        return decode_raw(message.encoding, *size, bool(message.is_bigendian), message.data)
    return decode_compressed(message.data, message.format)


def _raise(error: LvqError) -> Content:
    raise error


class CameraInput:
    """Hands each message over undecoded, so that a frame that is dropped costs nothing.

    Reliable delivery gets large frames through where best effort loses them, but cannot hear a
    best-effort camera. So by default it is used unless a publisher offers less.
    """

    def __init__(
        self,
        node: Node,
        subscriptions: OrderedSubscriptions,
        settings: Camera,
        put: Callable[[Frame], None],
        read_features: Callable[[Image], Content] = vector_of,
    ) -> None:
        self._node, self._subscriptions, self._settings, self._put = (
            node,
            subscriptions,
            settings,
            put,
        )
        is_vector = settings.input == "features"
        self._decode: Callable[[Any], Content] = read_features if is_vector else decode
        self.topic = node.resolve_topic_name("features" if is_vector else "image")
        if settings.input == "compressed" and not self.topic.endswith("/compressed"):
            self.topic += "/compressed"
        self._publishers: list[Any] = []
        self._format, self._dropped = "", 0
        self._kind: Any = CompressedImage if settings.input == "compressed" else Image
        self._video: PacketDecoder[Header] | None = None
        self._drops: deque[float] = deque(maxlen=3)
        """When the last few reports were made that found newly dropped frames."""
        self._subscribe(_BEST_EFFORT if settings.reliability == "best_effort" else _RELIABLE)
        self._timer = node.create_timer(
            0.5, self._match, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def status(self, worker: FrameWorker, **more: Any) -> DiagnosticStatus:
        """Rates, latency and drops, and the likely cause if frames are missing or bad."""
        stats, now = worker.stats, time.monotonic()
        figures = stats.figures()
        level, message = DiagnosticStatus.OK, f"listening on {self.topic}"
        if failure := worker.failures.current():
            level, message = DiagnosticStatus.ERROR, failure
        elif now - stats.last_rejected < _PATIENCE:
            blind = now - stats.last_processed > _PATIENCE
            level = DiagnosticStatus.ERROR if blind else DiagnosticStatus.WARN
            message = f"bad frames on {self.topic}: {stats.rejection}"
        elif now - max(stats.last_received, stats.started) > _PATIENCE:
            level, message = DiagnosticStatus.WARN, f"no frames on {self.topic}: {self._why()}"
        elif shortfall := self._shortfall(figures, worker.queue.dropped, now):
            level, message = DiagnosticStatus.WARN, shortfall
        elif cause := lost_colour(self._format):
            level, message = DiagnosticStatus.WARN, f"on {self.topic} {cause}"
        values = {
            "topic": self.topic,
            "reliability": self._reliability.name.lower(),
            **figures,
            "frames_dropped": worker.queue.dropped + stats.rejected,
            "last_rejection": stats.rejection or None,
        }
        return status(self._node, "frames", level, message, values | more)

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        self._subscriptions.unsubscribe(self._subscription)

    def _shortfall(self, figures: dict[str, float], dropped: int, now: float) -> str:
        """Says so if the node lags behind the camera for some seconds. A hiccup does not count."""
        if dropped > self._dropped:
            self._drops.append(now)
        self._dropped, came, answered = dropped, figures["input_rate"], figures["result_rate"]
        is_lasting = len(self._drops) == self._drops.maxlen and now - self._drops[0] < 4.5
        if not is_lasting or answered >= _KEEPING_UP * came:
            return ""
        return (
            f"it cannot keep up and sheds work: {1 - answered / came:.0%} of the frames on "
            f"{self.topic} are skipped, so that results stay fresh; lower the camera's rate, or "
            "give the node more processor time"
        )

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        depth = DEEP if self._settings.queues else 5 if self._kind is Image else _PACKETS
        qos = QoSProfile(depth=depth, reliability=reliability)
        self._subscription = self._subscriptions.subscribe(self._kind, self.topic, self._take, qos)
        self._reliability = reliability

    def _take(self, message: Any) -> None:
        self._format = getattr(message, "format", "")
        if video_codec(self._format) or not isinstance(message, Image | CompressedImage):
            self._take_video(message, header_of(message))
        else:
            self._hand_over(message.header, partial(self._decode, message), len(message.data))

    def _take_video(self, message: Any, header: Header) -> None:
        """Each frame is decoded at once, since the next one needs it."""
        try:
            from lvq_perception.data.video_packets import PacketDecoder  # PyAV is an extra.
        except LvqError as error:
            self._hand_over(header, partial(_raise, error), 0)
            return
        self._video = self._video or PacketDecoder()
        ready = self._video.feed(message.format, bytes(message.data), seconds(header), header)
        for its_header, pixels in ready:
            self._hand_over(its_header, pixels, self._video.frame_bytes)

    def _hand_over(self, header: Header, work: Callable[[], Content], size: int) -> None:
        self._put(Frame(seconds(header), header.frame_id, work, size, header))

    def _match(self) -> None:
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        kind, reliability = self._offered_kind(), self._reliability
        if self._settings.reliability == "auto" and self._publishers:
            reliability = _BEST_EFFORT if self._offered_best_effort() else _RELIABLE
        if (kind, reliability) != (self._kind, self._reliability):
            self._subscriptions.unsubscribe(self._subscription)
            self._kind = kind
            self._subscribe(reliability)

    def _offered_kind(self) -> Any:
        """CompressedVideo is taken in place of pictures, whenever the topic carries that."""
        offered = {each.topic_type for each in self._publishers}
        if offered == {VIDEO} and VIDEO in CAMERA_KINDS and self._settings.input != "features":
            return CAMERA_KINDS[VIDEO]
        if not offered:
            return self._kind
        return CompressedImage if self._settings.input == "compressed" else Image

    def _offered_best_effort(self) -> bool:
        return any(each.qos_profile.reliability == _BEST_EFFORT for each in self._publishers)

    def _why(self) -> str:
        if not self._publishers:
            return "no publisher; start the camera, or check the remapping and ROS_DOMAIN_ID"
        if not any(
            each.topic_type.endswith(f"/{self._kind.__name__}") for each in self._publishers
        ):
            offered = self._publishers[0].topic_type
            if offered == VIDEO and VIDEO not in CAMERA_KINDS:
                return f"it carries {offered}; install the package foxglove_msgs"
            return f"it carries {offered}; check the parameter `input`"
        if not self._offered_best_effort():
            return "its publisher is silent"
        if self._reliability == _RELIABLE:
            return "the camera publishes best-effort; set `reliability` to auto"
        return (
            "its publisher is silent, or large best-effort frames get lost; "
            "start the camera with the Fast DDS profile config/large_frames.xml"
        )
