"""The messages that people send: labels on `~/teach`, commands on `~/command`, and look-ups.

A key is declared as a field of the typed value, and a command or look-up as a row of its table.
"""

import json
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    SkipValidation,
    StrictInt,
    TypeAdapter,
    ValidationError,
    WrapValidator,
)

from lvq_perception.json_codec.outputs import READ_ERRORS, Json, picture_from_json
from lvq_perception.review_types import ANSWER, DISMISS, PHOTO, RESTORE, SEPARATE
from lvq_perception.types import FIRST, ROLES, SECOND, Box, MessageId
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key

T = TypeVar("T")
MAX_MESSAGE_LENGTH, MAX_APPROACHES, MAX_PAGE = 2_000_000, 500, 100
"""Only a message with a photo may be that long."""
START_LAP, FINISH_LAP, CANCEL_LAP = "start_lap", "finish_lap", "cancel_lap"
_TEACH_KEYS = "label", "from", "to", "approach", "stamp", "box", "camera"
_SELECTING = {
    *_TEACH_KEYS[:-1],
    *("command", "entry", "role", "labels", "entries", "approaches", "track", "bbox", "new_label"),
    *("start", "end", "begin", "stop", "since", "until"),
}
"""Keys by which a sender means to pick frames, lessons or classes. Ignoring one would carry the
message out on something else."""
_Side = Annotated[float, Field(strict=True, gt=-(2**31), lt=2**31)]
_SIDES = TypeAdapter(tuple[_Side, _Side, _Side, _Side])
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def must_be(what: str) -> WrapValidator:
    """Last in a key's annotation: what its sender is told if the value is refused."""

    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except READ_ERRORS:
            raise ValueError(what) from None

    return WrapValidator(check)


def _between(low: int, high: int) -> WrapValidator:
    def check(value: Any, validate: Any) -> Any:
        if type(value) not in (int, float) or not low <= value <= high:
            raise ValueError(f"a number from {low} to {high}")
        return validate(value)

    return WrapValidator(check)


def _label(value: Any) -> str:
    if isinstance(value, str) and "\N{REPLACEMENT CHARACTER}" in value:  # rclpy's doing.
        raise LvqError(f"{value[:40]!r} did not arrive as UTF-8; set the sender's encoding")
    return clean_label(str(value) if type(value) is int else value)


def _drawn_box(value: Any) -> Box:
    sides = _SIDES.validate_python(value)
    if min(sides[2:]) < limits.BOX_SIDE:
        raise LvqError(
            f'"box" is {value[2]} × {value[3]}, and a side must be at least {limits.BOX_SIDE} '
            "pixels; give [x, y, width, height] in pixels, not in shares of the frame"
        )
    return Box(*map(round, sides))


Label = Annotated[str, PlainValidator(_label)]
Seconds = Annotated[
    float | None,
    Field(strict=True, gt=-(2.0**63), lt=2.0**63),
    must_be("a stamp in seconds, such as 12.5"),
]
DrawnBox = Annotated[
    Box | None,
    PlainValidator(_drawn_box),
    must_be("[x, y, width, height] in the pixels of the frame"),
]
Photo = Annotated[bytes, PlainValidator(picture_from_json), must_be("a JPEG or a PNG in base64")]


@dataclass(frozen=True)
class TeachRequest:
    """A label for a numbered track, for a box in one frame, for a range of stamps, or else for
    the main object."""

    label: Label
    start: Annotated[Seconds, Field(alias="from")] = None
    end: Annotated[Seconds, Field(alias="to")] = None
    id: SkipValidation[MessageId] = None
    approach: Annotated[StrictInt | None, must_be("the whole number from a result or a query")] = (
        None
    )
    stamp: Seconds = None
    box: DrawnBox = None
    ignored: tuple[str, ...] = ()
    camera: Annotated[StrictInt | None, Field(ge=FIRST, le=SECOND), must_be("1 or 2")] = None
    """In whose frame the box was drawn. By default the first one's."""

    @property
    def key(self) -> str:
        """The same for a message that is sent again. Empty without an id."""
        boxed = (self.stamp, self.box, *[SECOND] * (self.camera == SECOND)) if self.box else ()
        return _key(self.id, label_key(self.label), self.start, self.end, self.approach, *boxed)


@dataclass(frozen=True)
class Command:
    """One of `COMMANDS`. Unless it is of a subclass, it corrects what was taught."""

    kind: str
    label: Label = ""
    to: Label = ""
    """The new label, or the role."""
    id: SkipValidation[MessageId] = None
    entry: Annotated[StrictInt, Field(ge=1), must_be("the whole number from a receipt")] = 0
    ignored: tuple[str, ...] = ()
    role: Annotated[
        str,
        BeforeValidator(TypeAdapter(Literal[ROLES]).validate_python),
        BeforeValidator(label_key),
        must_be(" or ".join(ROLES)),
    ] = ""
    """For a rename, the role that the class is to have afterwards."""

    @property
    def follows_labels(self) -> bool:
        """Whether it may mean a label that was sent before it, and still waits for its frames."""
        return type(self) is Command

    @property
    def key(self) -> str:
        """The same for a message that is sent again. Empty without an id."""
        more = filter(None, (self.entry, self.role))
        return _key(self.id, self.kind, label_key(self.label), self.to, *more)


@dataclass(frozen=True)
class MergeCommand(Command):
    """Sending it again is harmless, since a second merge changes nothing."""

    profile: Annotated[
        Path,
        BeforeValidator(TypeAdapter(Annotated[str, Field(pattern="^/")]).validate_python),
        must_be("the full path of a folder"),
    ] = Path()


@dataclass(frozen=True)
class LapCommand(Command):
    """Starts, finishes or cancels a teaching lap."""


@dataclass(frozen=True)
class ReviewCommand(Command):
    """For the inbox, or with a photo."""

    approaches: Annotated[
        tuple[StrictInt, ...],
        Field(min_length=1, max_length=MAX_APPROACHES),
        AfterValidator(lambda numbers: tuple(dict.fromkeys(numbers))),
        must_be(f"a list of 1 to {MAX_APPROACHES} whole numbers"),
    ] = ()
    photo: Photo = b""
    box: DrawnBox = None

    @property
    def key(self) -> str:
        """The same for a message that is sent again. Empty without an id."""
        content = self.kind, label_key(self.label), self.approaches, len(self.photo), self.box
        return _key(self.id, *content)


@dataclass(frozen=True)
class Lookup:
    """One of `LOOKUPS`. It changes nothing."""

    kind: str
    id: SkipValidation[MessageId] = None
    label: Label = ""
    offset: Annotated[int, _between(0, 2**31)] = 0
    limit: Annotated[int, _between(1, MAX_PAGE)] = 10
    hours: Annotated[float, _between(0, 24 * 366)] = 24.0
    approach: Annotated[int, _between(0, 2**63)] = 0
    photo: Photo = b""


class Form(NamedTuple):
    """The typed value of a command or look-up, the keys that it needs, and those it may have."""

    value: type[Any]
    needs: tuple[str, ...] = ()
    may_have: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        """All that it takes."""
        return self.needs + self.may_have


COMMANDS = {
    "undo": Form(Command, may_have=("entry",)),
    "forget": Form(Command, ("label",)),
    "rename": Form(Command, ("label", "to"), may_have=("role",)),
    "role": Form(Command, ("label", "role")),
    "remove": Form(Command, ("entry",)),
    "relabel": Form(Command, ("entry", "to")),
    "erase": Form(Command, may_have=("label",)),
    "merge": Form(MergeCommand, ("profile",)),
    **dict.fromkeys((START_LAP, FINISH_LAP, CANCEL_LAP), Form(LapCommand)),
    ANSWER: Form(ReviewCommand, ("label", "approaches")),
    DISMISS: Form(ReviewCommand, ("approaches",)),
    RESTORE: Form(ReviewCommand, ("approaches",)),
    SEPARATE: Form(ReviewCommand, ("approaches",)),
    PHOTO: Form(ReviewCommand, ("label", "photo"), may_have=("box",)),
}
LOOKUPS = {
    "inbox": Form(Lookup, may_have=("offset", "limit")),
    "waiting": Form(Lookup),
    "dismissed": Form(Lookup, may_have=("offset", "limit")),
    "lessons": Form(Lookup, may_have=("label", "offset", "limit")),
    "suspects": Form(Lookup, may_have=("limit",)),
    "history": Form(Lookup, may_have=("hours",)),
    "picture": Form(Lookup, may_have=("approach",)),
    "places": Form(Lookup),
    "place": Form(Lookup, ("approach",)),
    "detect": Form(Lookup, ("photo",)),
}
Request = TeachRequest | Command


class MessageError(LvqError):
    """A message that cannot be followed. It keeps the sender's id for the receipt."""

    def __init__(self, cause: str, id: MessageId = None) -> None:
        super().__init__(cause)
        self.id = id


def parse_teach(text: str) -> TeachRequest:
    """Read a bare label, or a JSON object with `label`."""
    fields = _fields(text, "label", limits.MESSAGE_LENGTH)
    cure = 'a label takes "from" and "to", "approach", or "stamp" and "box"'
    if "command" in fields:
        cure = "send commands to the topic `command`"
    ignored = _other_keys(fields, _TEACH_KEYS, cure)
    given = {key for key in _TEACH_KEYS if fields.get(key) is not None}
    if given & {"approach", "from"}:  # Such as a result that is sent back with another label.
        ignored += tuple(key for key in ("stamp", "box") if key in fields)
    if "camera" in given and fields["camera"] != SECOND and "box" not in given.difference(ignored):
        ignored += ("camera",)
    request = _read(TeachRequest, fields, ["label", *given.difference(ignored)])
    start, end = request.start, request.end
    if (start is None) != (end is None):
        raise MessageError('give both "from" and "to", or neither', request.id)
    if start is not None and end is not None and start > end:
        raise MessageError(f'"from" ({start}) is later than "to" ({end}); swap them', request.id)
    if (request.stamp is None) != (request.box is None):
        cure = 'give both "stamp" and "box", or name the frames by "from" and "to"'
        raise MessageError(cure, request.id)
    if request.camera == SECOND and request.box is None and request.approach is None:
        cure = 'a label for the second camera needs "approach", or "stamp" and "box"'
        raise MessageError(cure, request.id)
    return replace(request, ignored=ignored)


def teach_to_json(request: TeachRequest) -> Json:
    """The inverse of `parse_teach`."""
    fields = vars(request) | {"from": request.start, "to": request.end}
    return {key: fields[key] for key in (*_TEACH_KEYS, "id") if fields[key] is not None}


def parse_command(text: str) -> Command:
    """Read a bare command, or a JSON object with `command` and the keys that this needs."""
    command: Command = _parse(text, "command", COMMANDS)
    return replace(command, to=command.role, role="") if command.kind == "role" else command


def parse_lookup(text: str) -> Lookup:
    """Read a JSON object with `lookup`."""
    lookup: Lookup = _parse(text, "lookup", LOOKUPS)
    return lookup


def _parse(text: str, verb: str, forms: Mapping[str, Form]) -> Any:
    fields = _fields(text, verb, MAX_MESSAGE_LENGTH)
    kind, id = str(fields.get(verb)), fields.get("id")
    form = forms.get(kind)
    if form is None or "photo" not in form.keys:
        _check_length(text, limits.MESSAGE_LENGTH)
    if form is None:
        raise MessageError(f'"{verb}" must be one of {", ".join(forms)}', id)
    takes = " and ".join(f'"{key}"' for key in form.keys) or "no more keys"
    keys = [*form.needs, *(key for key in form.may_have if fields.get(key) not in (None, ""))]
    if form.value is Command:
        cure = f"{kind} takes {takes}; `remove` takes back one lesson by its entry"
        ignored = _other_keys(fields, (verb, *form.keys), cure)
        return replace(_read(Command, fields, keys, kind=kind), ignored=ignored)
    if fields.keys() - {verb, "id", *form.keys}:
        raise MessageError(f"{kind} takes {'only ' * bool(form.keys)}{takes}", id)
    return _read(form.value, fields, keys, kind=kind)


def _read(value: type[T], fields: Json, keys: Collection[str], **more: str) -> T:
    """The typed value, from these keys of the message and its id."""
    id = fields.get("id")
    try:
        given = {key: fields[key] for key in keys}
        read: T = _adapter(value).validate_python(given | {"id": id} | more)
    except KeyError as key:
        raise MessageError(f'the message has no "{key.args[0]}"; add it', id) from None
    except ValidationError as errors:
        error = errors.errors()[0]
        what = error.get("ctx", {}).get("error")
        cause = f"must be {what}" if what else f"is refused: {error['msg'].lower()}"
        raise MessageError(f'"{error["loc"][0]}" {cause}', id) from None
    except LvqError as error:
        raise MessageError(str(error), id) from None
    return read


def _key(id: MessageId, *content: object) -> str:
    return "" if id is None else json.dumps([id, *content])


def _check_length(text: str, limit: int) -> None:
    if len(text) > limit:
        raise MessageError(f"the message has {len(text)} characters; the limit is {limit}")


def _fields(text: str, bare: str, limit: int) -> Json:
    """The keys of a JSON object. Other text is the value of the key `bare`."""
    _check_length(text, limit)
    if not text.lstrip().startswith("{"):
        return {bare: text.strip()}
    try:
        fields: Json = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MessageError(f"the message starts like JSON but is not ({error})") from None
    id = fields.get("id")
    if isinstance(id, list | dict) or (isinstance(id, float) and not math.isfinite(id)):
        raise MessageError('"id" must be text or a number')
    return fields


def _other_keys(fields: Json, known: Collection[str], cure: str) -> tuple[str, ...]:
    """The keys that are ignored. One that selects something is refused instead."""
    others = tuple(key for key in fields if key not in known and key != "id")
    for key in others:
        if key.strip().lower() in _SELECTING and fields[key] not in (None, ""):
            cause = f"{json.dumps(key)} has no meaning in this message, so nothing was done"
            raise MessageError(f"{cause}: {cure}", fields.get("id"))
    return others
