"""The one place where typed values become the messages of `lvq_perception_msgs`, and back.

That package is optional. Without it `msg` and `srv` are None, and nothing else here may be called.
"""

import array
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Point
from rclpy.node import Node
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header

from lvq_perception.competence.estimate import Estimate, Share
from lvq_perception.competence.policy import Heartbeat
from lvq_perception.json_codec.outputs import Json
from lvq_perception.ros.convert.messages import stamp_message, stamp_seconds
from lvq_perception.types import ClassInfo, FrameResult, ObjectResult, Query, Reply

if TYPE_CHECKING:  # The supervisor has no need to load these.
    from lvq_perception.mapping.geometry import PlacedObject
    from lvq_perception.teaching.lessons import LessonInfo

msg: Any = None
srv: Any = None
with suppress(ImportError):
    # In a checkout, the package's source folder can be imported too, and holds nothing.
    if hasattr(import_module("lvq_perception_msgs.msg"), "Objects"):
        msg, srv = (import_module(f"lvq_perception_msgs.{part}") for part in ("msg", "srv"))


def say_if_missing(node: Node) -> None:
    """For a node to call once."""
    if msg is None:
        node.get_logger().info("lvq_perception_msgs is not installed, so this node uses JSON only")


def objects_message(result: FrameResult, header: Header) -> Any:
    """An `Objects`."""
    width, height = result.size or (0, 0)
    objects = [_object_message(each) for each in result.objects]
    return msg.Objects(
        header=header, width=width, height=height, fault=result.fault, objects=objects
    )


def placed_message(objects: Sequence["PlacedObject"], header: Header) -> Any:
    """A `PlacedObjects`."""
    message = msg.PlacedObjects(header=header)
    for each in objects:
        x, y, z = (*each.position, 0.0) if each.position else (math.nan,) * 3
        message.objects.append(
            msg.PlacedObject(
                seen=_object_message(each.seen),
                obstacle=each.obstacle,
                reason=each.reason,
                position=Point(x=x, y=y, z=z),
                width=each.width,
            )
        )
    return message


def competence_message(estimate: Estimate, header: Header) -> Any:
    """A `Competence`. It has all of the estimate that the supervisor decides by."""
    message, values = msg.Competence(header=header), dict(vars(estimate))
    del values["cause"]
    for share in values.pop("shares"):
        message.shares.append(msg.Share(**{k: float(v) for k, v in share._asdict().items()}))
    for label, accuracy in values.pop("weakest"):
        message.weakest_labels.append(label)
        message.weakest_accuracies.append(accuracy)
    for name, value in values.items():
        setattr(message, name, math.nan if value is None else type(getattr(message, name))(value))
    return message


def estimate_of(message: Any) -> Estimate:
    """The inverse of `competence_message`."""

    def value_of(name: str) -> Any:
        if name == "shares":
            return tuple(Share(s.certainty, s.person_share, s.robot_errors) for s in message.shares)
        if name == "weakest":
            return tuple(zip(message.weakest_labels, message.weakest_accuracies, strict=False))
        value = getattr(message, name)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    names = (each.name for each in fields(Estimate) if each.name != "cause")
    return Estimate(**{name: value_of(name) for name in names})


def decision_message(beat: Heartbeat) -> Any:
    """A `Decision`."""
    return msg.Decision(
        header=Header(stamp=stamp_message(beat.stamp)),
        decision=beat.decision.decision,
        reason=beat.decision.reason,
        valid_for=beat.valid_for,
        target_accuracy=beat.target_accuracy,
        certainty_threshold=_or_nan(beat.decision.certainty_threshold),
        person_share=_or_nan(beat.decision.person_share),
        labels_to_go=beat.decision.labels_to_go or 0,
        passes_harmless=beat.decision.passes_harmless,
    )


def query_message(query: Query) -> Any:
    """A `Query`."""
    return msg.Query(
        approach=query.approach,
        start=stamp_message(query.start or 0),
        end=stamp_message(query.end or 0),
        label=query.label or "",
        certainty=float(query.certainty),
        novel=bool(query.novel),
        reason=query.reason,
        like=list(query.like),
        thumbnail=array.array("B", query.thumbnail),
    )


def classes_message(classes: Sequence[ClassInfo]) -> Any:
    """A `Classes`."""
    rows = [
        msg.ClassInfo(
            label=each.label,
            role=each.role,
            approaches=each.approaches,
            offline_approaches=each.offline_approaches,
            hit_rate=_or_nan(each.hit_rate),
            accuracy=_or_nan(each.accuracy),
            confused_with=list(each.confused_with),
            thumbnail=array.array("B", each.thumbnail),
        )
        for each in classes
    ]
    return msg.Classes(classes=rows)


def lesson_message(lesson: "LessonInfo") -> Any:
    """A `LessonInfo`."""
    return msg.LessonInfo(
        entry=lesson.entry,
        label=lesson.label,
        frames=lesson.frames,
        time=stamp_message(lesson.time),
        approach=lesson.approach or 0,
        thumbnail=array.array("B", lesson.thumbnail),
    )


def receipt_message(reply: Reply) -> Any:
    """The `Receipt` of a reply that has one."""
    remarks = {"replaced": reply.replaced, "warning": reply.warning}
    return msg.Receipt(**vars(reply.receipt), approach=reply.approach or 0, **remarks)


def teach_fields(request: Any) -> Json:
    """A request of `Teach` as the JSON of `~/teach`, so that both are checked alike."""
    stated: Json = {"label": request.label, "approach": request.approach or None}
    start, end, stamp = map(stamp_seconds, (request.start, request.end, request.stamp))
    if start or end:
        stated |= {"from": start, "to": end}
    box = [request.box.x_offset, request.box.y_offset, request.box.width, request.box.height]
    if stamp or any(box):
        stated |= {"stamp": stamp, "box": box}
    return stated


def command_fields(request: Any) -> Json:
    """A request of `Correct` as the JSON of `~/command`."""
    stated = {key: getattr(request, key) for key in ("command", "label", "entry", "to", "role")}
    return {key: value for key, value in stated.items() if value}


def _object_message(found: ObjectResult) -> Any:
    x, y, width, height = (max(int(each), 0) for each in found.box or (0, 0, 0, 0))
    return msg.TrackedObject(
        approach=found.approach or 0,
        box=RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height),
        score=float(found.score),
        cut=bool(found.cut),
        label=found.label or "",
        approach_label=found.approach_label or "",
        certainty=float(found.certainty),
        novel=bool(found.novel),
        confirmed=bool(found.confirmed),
        living=bool(found.living),
        living_unknown=found.living is None,
        source=found.source or "",
    )


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else float(value)
