"""The JSON that the obstacle node reads and writes.

It also reads messages of other programs, which may leave keys out. A key that is missing or
garbled must never lose an obstacle, so such a value is read as its most cautious one.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, get_type_hints

from pydantic import (
    ConfigDict,
    Field,
    FiniteFloat,
    OnErrorOmit,
    PlainValidator,
    TypeAdapter,
    with_config,
)
from typing_extensions import TypedDict

from lvq_perception.competence.policy import Decision, Heartbeat
from lvq_perception.json_codec.outputs import Json, object_to_json, passes_harmless
from lvq_perception.mapping.geometry import PlacedObject
from lvq_perception.types import HARMLESS, OBSTACLE, Box, ClassInfo, Flow, FrameResult, ObjectResult

_MAX_VALID_SECONDS = 30.0
_MAX_OBJECTS = 1000
_Point = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
_FLOW: TypeAdapter[Any] = TypeAdapter(
    tuple[FiniteFloat, Annotated[tuple[_Point, ...], Field(min_length=4, max_length=1000)]] | None
)
_CAUTIOUS = vars(ObjectResult(novel=True, cut=True))
"""What each key of an object reads as, if it is missing or garbled."""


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
    objects = fields["objects"]
    if not isinstance(objects, list) or len(objects) > _MAX_OBJECTS:
        raise ValueError(f'"objects" must be a list of at most {_MAX_OBJECTS}')
    width, height = map(int, fields.get("size") or (0, 0))
    if not 0 <= (stamp := float(fields["stamp"])) < 2**31:
        raise ValueError('"stamp" must be in seconds')
    size = (width, height) if min(width, height) > 0 else None
    if not isinstance(fault := fields.get("fault"), str):
        fault = 'the result has no `fault`, which must be "" for a sound camera'
    frame_id, region = str(fields.get("frame_id") or ""), _box(fields.get("region"))
    flow = _FLOW.validate_python(fields.get("flow"))
    found = tuple(map(_object, objects))
    if (age := _SECONDS.validate_python(fields.get("ground_age", 0.0))) < 0:
        raise ValueError('"ground_age" must be in seconds')
    return FrameResult(
        stamp, frame_id, found, size, fault, region, flow=flow and Flow(*flow), ground_age=age
    )


def read_roles(fields: Json) -> list[ClassInfo]:
    """The labels and roles in a message of `recognizer/classes`. In doubt, `obstacle` wins."""
    harmless: dict[str, bool] = {}
    for row in fields["classes"]:
        label = str(row["label"])
        harmless[label] = harmless.get(label, True) and row.get("role") == HARMLESS
    return [
        ClassInfo(label, 0, 0, None, role=HARMLESS if is_harmless else OBSTACLE)
        for label, is_harmless in harmless.items()
    ]


def read_decision(fields: Json) -> Heartbeat:
    """A message of `supervisor/decision`, as far as obstacles depend on it."""
    word, reason = str(fields["decision"]), str(fields.get("reason", ""))
    decision = Decision(word, reason, passes_harmless=passes_harmless(fields))
    valid_for = 0.0
    with suppress(ValueError):
        valid_for = _SECONDS.validate_python(fields["valid_for"])
    return Heartbeat(decision, 0.0, min(valid_for, _MAX_VALID_SECONDS), 0.0)


def _object(fields: Json) -> ObjectResult:
    keys: Json = _CAUTIOUS | {"box": _box(fields.get("box"))} | _OBJECT.validate_python(fields)
    keys["confirmed"] &= not keys["cut"] and fields.get("living", False) is False
    return ObjectResult(**keys)


def _box(value: Any) -> Box | None:
    box = Box(*map(round, value)) if value else None
    if box and min(box.width, box.height) < 0:
        raise ValueError("a box or a region must be [x, y, width, height]")
    return box


def _object_reader() -> TypeAdapter[Json]:
    """Reads the fields of `ObjectResult`, and leaves out those that are garbled. A garbled label
    stays, as text that names no class."""
    label = Annotated[str | Annotated[Any, PlainValidator(str)] | None, _FIRST_FIT]
    kinds = get_type_hints(ObjectResult) | {
        "label": label,
        "approach_label": label,
        "approach": Annotated[int, Field(gt=-(2**63), lt=2**63)],
    }
    keys = {key: OnErrorOmit[kind] for key, kind in kinds.items() if key != "box"}  # type: ignore
    return TypeAdapter(with_config(_STRICT)(TypedDict("Keys", keys, total=False)))  # type: ignore


_FIRST_FIT = Field(union_mode="left_to_right")
_STRICT = ConfigDict(strict=True, allow_inf_nan=False)
_OBJECT, _SECONDS = _object_reader(), TypeAdapter(float, config=_STRICT)
