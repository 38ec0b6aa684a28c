"""The messages that people send: labels on `~/teach`, corrections on `~/command`."""

import json
import math
from dataclasses import dataclass
from typing import Any

from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key

MessageId = str | int | float | None
COMMANDS = ("undo", "forget", "rename")


@dataclass(frozen=True)
class TeachRequest:
    """A label for a range of stamps, for a numbered approach, or else for the approach in view."""

    label: str
    start: float | None = None
    end: float | None = None
    id: MessageId = None
    approach: int | None = None

    @property
    def key(self) -> str:
        """The same for a message that is sent again. Empty without an id."""
        return _key(self.id, label_key(self.label), self.start, self.end, self.approach)


@dataclass(frozen=True)
class Command:
    """`undo`, `forget` with a label, or `rename` with a label and its new name."""

    kind: str
    label: str = ""
    new_label: str = ""
    id: MessageId = None

    @property
    def key(self) -> str:
        """The same for a message that is sent again. Empty without an id."""
        return _key(self.id, self.kind, label_key(self.label), self.new_label)


class MessageError(LvqError):
    """A message that cannot be followed. It keeps the sender's id for the receipt."""

    def __init__(self, cause: str, id: MessageId = None) -> None:
        super().__init__(cause)
        self.id = id


def parse_teach(text: str) -> TeachRequest:
    """Read a bare label, or JSON with `label` and perhaps `from`, `to`, `approach`, `id`."""
    fields = _fields(text, bare="label")
    try:
        start, end = _seconds(fields, "from"), _seconds(fields, "to")
        if (start is None) != (end is None):
            raise LvqError('give both "from" and "to", or neither')
        if start is not None and end is not None and start > end:
            raise LvqError(f'"from" ({start}) is later than "to" ({end}); swap them')
        approach = fields.get("approach")
        if approach is not None and type(approach) is not int:
            raise LvqError('"approach" must be the whole number from a result or a query')
        return TeachRequest(_label(fields, "label"), start, end, fields.get("id"), approach)
    except LvqError as error:
        raise MessageError(str(error), fields.get("id")) from None


def parse_command(text: str) -> Command:
    """Read a JSON object with `command` and, as that needs them, `label` and `to`."""
    fields = _fields(text, bare="command")
    try:
        kind = fields.get("command")
        if kind not in COMMANDS:
            raise LvqError(f'"command" must be one of {", ".join(COMMANDS)}')
        label = "" if kind == "undo" else _label(fields, "label")
        new_label = _label(fields, "to") if kind == "rename" else ""
        return Command(kind, label, new_label, fields.get("id"))
    except LvqError as error:
        raise MessageError(str(error), fields.get("id")) from None


def _key(id: MessageId, *content: object) -> str:
    return "" if id is None else json.dumps([id, *content])


def _fields(text: str, bare: str) -> dict[str, Any]:
    """The keys of a JSON object. Other text is the value of the key `bare`."""
    if len(text) > limits.MESSAGE_LENGTH:
        raise MessageError(
            f"the message has {len(text)} characters; the limit is {limits.MESSAGE_LENGTH}"
        )
    if not text.lstrip().startswith("{"):
        return {bare: text.strip()}
    try:
        fields: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MessageError(f"the message starts like JSON but is not ({error})") from None
    id = fields.get("id")
    if isinstance(id, list | dict) or (isinstance(id, float) and not math.isfinite(id)):
        raise MessageError('"id" must be text or a number')
    return fields


def _label(fields: dict[str, Any], key: str) -> str:
    if key not in fields:
        raise LvqError(f'the message has no "{key}"; add it')
    value = fields[key]
    if isinstance(value, str) and "\N{REPLACEMENT CHARACTER}" in value:  # rclpy's doing.
        raise LvqError(f"{value[:40]!r} did not arrive as UTF-8; set the sender's encoding")
    return clean_label(str(value) if type(value) is int else value)


def _seconds(fields: dict[str, Any], key: str) -> float | None:
    value = fields.get(key)
    if value is None:
        return None
    if type(value) not in (int, float) or not abs(value) < 2**63:
        raise LvqError(f'"{key}" must be a stamp in seconds, such as 12.5')
    return float(value)
