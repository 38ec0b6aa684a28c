"""The JSON that the obstacle node reads and writes.

It also reads messages of other programs, which may leave keys out. A key that is missing or
garbled must never lose an obstacle, so such a value is read as its most cautious one.
"""

import math
from collections.abc import Sequence
from typing import Any

from lvq_perception.competence.policy import Decision, Heartbeat
from lvq_perception.json_codec.outputs import Json, object_to_json
from lvq_perception.types import Box, ClassInfo, FrameResult, ObjectResult
from lvq_perception.vision.ground import PlacedObject

_USUAL_VALID_SECONDS, _MAX_VALID_SECONDS = 2.5, 30.0
_MAX_OBJECTS = 1000


def placed_to_json(stamp: float, frame_id: str, objects: Sequence[PlacedObject]) -> Json:
    """For `obstacles/objects`."""
    rows = [
        object_to_json(each.seen)
        | {
            "obstacle": each.obstacle,
            "reason": each.reason,
            "position": each.position and [round(value, 4) for value in each.position],
            "width": round(each.width, 4),
        }
        for each in objects
    ]
    return {"stamp": stamp, "frame_id": frame_id, "objects": rows}


def read_result(fields: Json) -> FrameResult:
    """A message of `recognizer/result`."""
    if "objects" in fields:
        objects = fields["objects"]
    else:  # Only the main object, as the first release sent it.
        objects = [fields] if fields["box"] or fields.get("approach") is not None else []
    if not isinstance(objects, list) or len(objects) > _MAX_OBJECTS:
        raise ValueError(f'"objects" must be a list of at most {_MAX_OBJECTS}')
    width, height = map(int, fields.get("size") or (0, 0))
    if not 0 <= (stamp := float(fields["stamp"])) < 2**31:
        raise ValueError('"stamp" must be in seconds')
    size = (width, height) if min(width, height) > 0 else None
    frame_id, fault = (str(fields.get(key) or "") for key in ("frame_id", "fault"))
    return FrameResult(stamp, frame_id, tuple(map(_object, objects)), size, fault)


def read_roles(fields: Json) -> list[ClassInfo]:
    """The labels and roles in a message of `recognizer/classes`."""
    rows = fields["classes"]
    return [ClassInfo(str(row["label"]), 0, 0, None, role=str(row.get("role"))) for row in rows]


def read_decision(fields: Json) -> Heartbeat:
    """A message of `supervisor/decision`, as far as obstacles depend on it."""
    decision = Decision(str(fields["decision"]), str(fields.get("reason", "")))
    valid_for = _finite(fields.get("valid_for", _USUAL_VALID_SECONDS))
    return Heartbeat(decision, 0.0, min(valid_for, _MAX_VALID_SECONDS), 0.0)


def _object(fields: Json) -> ObjectResult:
    label, cut, approach = fields.get("label"), bool(fields.get("cut")), fields.get("approach")
    box = Box(*map(round, fields["box"])) if fields.get("box") else None
    if box and min(box.width, box.height) < 0:
        raise ValueError('"box" must be [x, y, width, height]')
    steady = fields.get("approach_label", label)
    return ObjectResult(
        None if label is None else str(label),
        _finite(fields.get("certainty")),
        fields.get("novel") is not False,
        str(fields.get("source") or "") or None,
        box,
        approach if type(approach) is int and abs(approach) < 2**63 else None,
        None if steady is None else str(steady),
        _finite(fields.get("score")),
        cut,
        # The recognizer always states it. For a program that does not, a whole view counts.
        fields.get("confirmed", not cut) is True,
    )


def _finite(value: Any) -> float:
    return float(value) if type(value) in (int, float) and math.isfinite(value) else 0.0
