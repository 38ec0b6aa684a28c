"""The JSON that the nodes publish, from typed values and back. A key is a field of its value.

The rqt plugin reads all of these in the system's Python, which has no pydantic 2. So `from_json`
follows the fields' annotations by itself.
"""

import base64
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import GenericAlias, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from lvq_perception.competence.policy import AUTONOMOUS, Heartbeat
from lvq_perception.types import ClassInfo, FrameResult, ObjectResult, Query, Reply

T = TypeVar("T")
Json = dict[str, Any]
READ_ERRORS = ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError


def to_json(value: Any) -> Any:
    """Any typed value: a dataclass becomes an object, and a picture base64."""
    if is_dataclass(value):
        return to_json(vars(value))
    if isinstance(value, dict):
        return {key: to_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    return picture_to_json(value) if isinstance(value, bytes) else value


def from_json(kind: type[T], value: Any) -> T:
    """The inverse of `to_json`. Keys that it does not know are ignored, and one that is missing
    gets its default. Anything else raises one of `READ_ERRORS`."""
    read: T = _reader(cast(Any, kind))(value)
    return read


def object_to_json(found: ObjectResult) -> Json:
    """One item of a result's `objects`."""
    return vars(found) | {"box": found.box and list(found.box), "score": round(found.score, 4)}


def result_to_json(result: FrameResult) -> Json:
    """For `~/result`. The keys beside `objects` describe the main object."""
    main = object_to_json(result.main)
    del main["score"], main["cut"], main["confirmed"], main["living"]
    return {
        "stamp": result.stamp,
        "frame_id": result.frame_id,
        **main,
        "objects": [object_to_json(each) for each in result.objects],
        "size": result.size and list(result.size),
        "fault": result.fault,
        "region": result.region and list(result.region),
        "flow": result.flow,
        "ground_age": result.ground_age,
    }


def result_from_json(fields: Json) -> FrameResult:
    """The inverse of `result_to_json`. One without `objects` is not taken for an empty frame."""
    return from_json(FrameResult, fields | {"objects": fields["objects"]})


def reply_to_json(reply: Reply) -> Json:
    """For `~/taught`."""
    remarks = {"replaced": reply.replaced, "warning": reply.warning, "ignored": list(reply.ignored)}
    stated = {key: value for key, value in remarks.items() if value}
    if reply.receipt is None:
        return {"id": reply.id, "label": reply.label, "error": reply.error} | stated
    return {"id": reply.id, **vars(reply.receipt), "approach": reply.approach} | stated


def reply_from_json(fields: Json) -> Reply:
    """The inverse of `reply_to_json`."""
    receipt = {} if "error" in fields else {"receipt": fields, "label": None}
    return from_json(Reply, {"id": None} | fields | receipt)


def query_to_json(query: Query) -> Json:
    """For `~/query`."""
    fields: Json = to_json(query)
    return {"from": fields.pop("start"), "to": fields.pop("end")} | fields


def query_from_json(fields: Json) -> Query:
    """The inverse of `query_to_json`."""
    return from_json(Query, fields | {"start": fields["from"], "end": fields["to"]})


def classes_to_json(classes: list[ClassInfo]) -> Json:
    """For `~/classes`."""
    return {"classes": to_json(classes)}


def classes_from_json(fields: Json) -> list[ClassInfo]:
    """The inverse of `classes_to_json`."""
    return from_json(list[ClassInfo], fields["classes"])


def heartbeat_to_json(beat: Heartbeat) -> Json:
    """For the supervisor's `~/decision`."""
    fields = dict(vars(beat))
    return vars(fields.pop("decision")) | fields


def heartbeat_from_json(fields: Json) -> Heartbeat:
    """The inverse of `heartbeat_to_json`."""
    decision = fields | {"passes_harmless": passes_harmless(fields)}
    return from_json(Heartbeat, fields | {"decision": decision})


def passes_harmless(decision: Json) -> bool:
    """A supervisor of the user's own may give the decision alone."""
    return decision.get("passes_harmless", decision["decision"] == AUTONOMOUS) is True


def picture_to_json(jpeg: bytes) -> str | None:
    """Base64, or null for no picture."""
    return base64.b64encode(jpeg).decode() or None


def picture_from_json(text: str | None) -> bytes:
    """The inverse of `picture_to_json`."""
    return base64.b64decode(text or "")


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:  # Such as `Box | None`, or an id, which keeps its type.
        return lambda value: value if type(value) in parts else _reader(parts[0])(value)
    if origin is list or ... in parts:
        return lambda items: origin(map(_reader(parts[0]), items))
    if origin is tuple:
        return lambda items: tuple([_reader(p)(each) for p, each in zip(parts, items, strict=True)])
    if kind is bytes:
        return picture_from_json
    if not (hints := get_type_hints(kind)):
        return (lambda value: value is True) if kind is bool else kind
    if issubclass(kind, tuple):  # A named one, which is a list in JSON.
        read_items = _reader(GenericAlias(tuple, tuple(hints.values())))
        return lambda items: kind(*read_items(items))
    keys = {key: _reader(hint) for key, hint in hints.items()}
    return lambda value: kind(**{k: keys[k](each) for k, each in value.items() if k in keys})
