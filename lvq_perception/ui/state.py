"""What a viewer knows of a robot, and how old that is. It needs no Qt or ROS."""

import json
import math
import time
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from lvq_perception.competence.estimate import OK, Estimate
from lvq_perception.competence.policy import Heartbeat
from lvq_perception.json_codec import outputs as codec
from lvq_perception.json_codec.outputs import Json
from lvq_perception.review_types import ReviewStatus
from lvq_perception.types import (
    HARMLESS,
    OBSTACLE,
    ClassInfo,
    FrameResult,
    ObjectResult,
    Query,
    Reply,
)
from lvq_perception.ui.placements import Placements
from lvq_perception.ui.shots import Pick, Shot, ShotPairing
from lvq_perception.ui.wording import change_words, receipt_words
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key

STALE_AFTER = 3.0
"""Seconds of silence after which a topic's last message is no longer the present."""
RECEIPT_WAIT = 10.0
OPEN_QUERIES = 8
HISTORY = 3600
"""Reports that are kept. One comes each second."""
_REMEMBERED = 100
"""Requests, their outcomes, and look-ups."""


class Point(NamedTuple):
    """One report's numbers. `trusted` is whether its state was `ok`."""

    time: float
    accuracy: float
    low: float
    high: float
    trusted: bool


class Notice(NamedTuple):
    """The last word on a label or an undo. Its tone is `good`, `bad` or `quiet`."""

    text: str
    tone: str = "quiet"


class Change(NamedTuple):
    """A lesson or a correction: an entry of the journal, and the words that follow `Undo`."""

    entry: int
    words: str


class Outcome(NamedTuple):
    """The reply to a label or a command, and that in words."""

    notice: Notice
    reply: Reply
    change: Change | None
    """What an undo would have to name to take it back."""


@dataclass(frozen=True)
class _Request:
    fields: Json
    sent: float
    joined_as: str


def describe(found: ObjectResult) -> str:
    """An answer in a few words."""
    if found.approach is None:
        return "no object"
    if found.label is None:
        return "nothing learnt yet"
    return f"{'novel, perhaps ' * found.novel}{found.label}, certainty {found.certainty:.2f}"


class RobotState:
    """Messages go in through `take`. Labels go out through `send(topic, fields)`."""

    def __init__(
        self,
        send: Callable[[str, dict[str, Any]], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._send, self.clock = send, clock
        self._heard: dict[str, float] = {}
        self._requests: dict[str, _Request] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._answers: dict[str, Json | None] = {}
        self._notice = Notice("")
        self._changes: dict[int, str] = {}
        self._own_change: Change | None = None
        self._newest_entry = 0
        self._queries: dict[int, Query] = {}
        self.estimate: Estimate | None = None
        self.values: dict[str, str] = {}
        self.complaints: list[str] = []
        self.too_risky: list[str] = []
        """The harmless classes that `max_risk` keeps from being passed."""
        self.history: deque[Point] = deque(maxlen=HISTORY)
        self.distogram: list[float] = []
        self.heartbeat: Heartbeat | None = None
        self.result: FrameResult | None = None
        self._shots, self._second_shots = ShotPairing(), ShotPairing()
        self.placed: Placements | None = None
        self.second_placed: Placements | None = None
        self.classes: list[ClassInfo] = []
        self.review: ReviewStatus | None = None

    def take(self, kind: str, content: Any) -> None:
        """One item from the link. What cannot be read is reported, and counts as silence."""
        try:
            self._read(kind, content)
            self._heard[kind] = self.clock()
        except codec.READ_ERRORS as error:
            self.warn(f"a {kind} message cannot be read ({error!r})")

    def heard(self, kind: str) -> float:
        """When the last message of this kind came, or zero."""
        return self._heard.get(kind, 0.0)

    def age(self, kind: str) -> float:
        """Seconds since the last message of this kind; infinite if none has come."""
        return self.clock() - self._heard.get(kind, -math.inf)

    def is_stale(self, kind: str) -> bool:
        """Whether that is too long ago. A decision says itself how long it holds."""
        own = self.heartbeat if kind == "decision" else None
        return not self.age(kind) <= (own.valid_for if own else STALE_AFTER)

    def number(self, key: str) -> float:
        """A value of the last report, or NaN if it has none."""
        try:
            return float(self.values[key])
        except (KeyError, ValueError):
            return math.nan

    @property
    def has_detector(self) -> bool:
        """Whether a box can be drawn for the robot, or called `no object`."""
        return self.values.get("crop") == "objects"

    @property
    def shot(self) -> Shot | None:
        """The latest picture, with the result of the same frame."""
        return self._shots.latest

    @property
    def second_shot(self) -> Shot | None:
        """The same of a second camera."""
        return self._second_shots.latest

    @property
    def has_second_camera(self) -> bool:
        """By the last report."""
        return "second_topic" in self.values

    @property
    def queries(self) -> list[Query]:
        """The open ones, oldest first."""
        return [] if self.is_stale("report") else list(self._queries.values())

    @property
    def notice(self) -> Notice:
        """What became of the last label or undo."""
        last = next(reversed(self._requests.values()), None)
        if last and self._notice.tone == "quiet" and self.clock() - last.sent > RECEIPT_WAIT:
            return Notice("No receipt has come; see whether the class table has changed", "bad")
        return self._notice

    def teach(self, label: str, approach: int | None = None, pick: Pick | None = None) -> bool:
        """Label an approach, a pick, or else the main object. Returns whether it was sent."""
        try:
            fields: dict[str, Any] = {"label": clean_label(label)}
        except LvqError as error:
            self.warn(str(error))
            return False
        if pick is not None:
            fields, approach = fields | pick.fields(), pick.approach
        elif approach is None and self.result and not self.is_stale("result"):
            approach = self.result.main.approach
        if approach is not None:
            fields["approach"] = approach
        return self._request("teach", fields)

    @property
    def undoable(self) -> Change | None:
        """The last change that was made here, or else the robot's last, whoever made it."""
        if self._own_change:
            return self._own_change
        review = self.review
        if review and review.last_entry and review.entries >= self._newest_entry:
            return Change(review.last_entry, review.last_change)
        return None

    def undo(self, change: Change) -> None:
        """Take back this change, and no other."""
        self.command("undo", entry=change.entry)

    def find_class(self, label: object) -> ClassInfo | None:
        """The class that bears a label, in any spelling."""
        key = label_key(str(label))
        return next((each for each in self.classes if label_key(each.label) == key), None)

    def command(self, kind: str, **fields: Any) -> bool:
        """Send a correction, or a command for the inbox. Returns whether it was sent."""
        return self._request("command", {"command": kind, **fields})

    def skip(self, approach: int) -> None:
        """Close a query without an answer."""
        self._queries.pop(approach, None)

    def warn(self, cause: str) -> None:
        """Show an error."""
        self._notice = Notice(cause[:1].upper() + cause[1:], "bad")

    def request(self, topic: str, fields: Json) -> str:
        """Send a label or a command, and give the id for its `outcome`."""
        id = uuid.uuid4().hex
        self._send(topic, fields | {"id": id})
        _put(self._requests, id, _Request(fields, self.clock(), self._joined_as(fields)))
        self._notice = Notice("Waiting for the receipt…")
        return id

    def outcome(self, id: str) -> Outcome | None:
        """What became of a request, once that is known."""
        return self._outcomes.get(id)

    def look_up(self, kind: str, fields: Json) -> str:
        """Ask the recognizer for a list, and give the id for its `answer`."""
        id = uuid.uuid4().hex
        self._send("lookup", fields | {"lookup": kind, "id": id})
        _put(self._answers, id, None)
        return id

    def answer(self, id: str) -> Json | None:
        """The answer to a look-up, once it has come. It is given only once."""
        return self._answers.pop(id) if self._answers.get(id) else None

    def _request(self, topic: str, fields: Json) -> bool:
        try:
            self.request(topic, fields)
        except LvqError as error:
            self.warn(str(error))
            return False
        return True

    def _joined_as(self, fields: Json) -> str:
        """If this rename makes one class of two, the role of that class."""
        if fields.get("command") != "rename":
            return ""
        old, new = self.find_class(fields.get("label")), self.find_class(fields.get("to"))
        if old is None or new is None or old is new:
            return ""
        return fields.get("role") or (HARMLESS if old.role == new.role == HARMLESS else OBSTACLE)

    def _read(self, kind: str, content: Any) -> None:
        match kind:
            case "report":
                self._read_report(*content)
            case "distogram":
                self.distogram = [share if 0 <= share <= 1 else 0.0 for share in content]
            case "picture":
                self._shots.add_picture(*content)
            case "result":
                self.result = codec.result_from_json(json.loads(content))
                self._shots.add_result(self.result)
            case "placed":
                self.placed = Placements.from_json(json.loads(content))
            case "second picture":
                self._second_shots.add_picture(*content)
            case "second result":
                self._second_shots.add_result(codec.result_from_json(json.loads(content)))
            case "second placed":
                self.second_placed = Placements.from_json(json.loads(content))
            case "classes":
                self.classes = codec.classes_from_json(json.loads(content))
            case "decision":
                self.heartbeat = codec.heartbeat_from_json(json.loads(content))
            case "query":
                query = codec.query_from_json(json.loads(content))
                queries = self._queries | {query.approach: query}
                self._queries = dict(list(queries.items())[-OPEN_QUERIES:])
            case "receipt":
                self._read_reply(codec.reply_from_json(json.loads(content)))
            case "inbox":
                self.review = codec.from_json(ReviewStatus, json.loads(content))
                _put(self._changes, self.review.last_entry, self.review.last_change)
            case "answer":
                if (id := (answer := json.loads(content))["id"]) in self._answers:
                    self._answers[id] = answer
            case "fault":
                self.warn(content)

    def _read_report(self, estimate: Estimate, values: dict[str, str], complaints: Any) -> None:
        frames, before = (int(each.get("frames_received", 0)) for each in (values, self.values))
        if frames < before or STALE_AFTER < self.age("report") < math.inf:
            self._queries.clear()  # After a restart, their numbers would name other approaches.
            self._own_change, self._newest_entry = None, 0  # And the profile may be another.
        self.estimate, self.values, self.complaints = estimate, values, complaints
        self.too_risky = codec.from_json(list[str], json.loads(values.get("too_risky", "[]")))
        accuracy, low, high = estimate.accuracy, estimate.low, estimate.high
        if accuracy is not None and low is not None and high is not None:
            self.history.append(Point(self.clock(), accuracy, low, high, estimate.state == OK))

    def _read_reply(self, reply: Reply) -> None:
        request = self._requests.pop(str(reply.id), None)
        sent, change, undone = request.fields if request else None, None, ""
        if sent and sent.get("command") in ("undo", "erase"):
            undone, self._own_change = self._changes.get(sent.get("entry", 0), ""), None
        if reply.receipt is None:
            self.warn(f"{'Refused' if request else 'Refused to another sender'}: {reply.error}")
        else:
            self._newest_entry = max(self._newest_entry, reply.receipt.entry)
            if sent and (words := change_words(sent, reply.receipt)):
                change = self._own_change = Change(reply.receipt.entry, words)
                _put(self._changes, *change)
            joined_as = request.joined_as if request else ""
            self._notice = Notice(receipt_words(sent, reply, undone, joined_as), "good")
            named = [sent.get("approach"), *sent.get("approaches", ())] if sent else []
            for approach in (*named, reply.approach):  # The last, by whoever sent it.
                self.skip(approach or 0)
        if request:
            _put(self._outcomes, str(reply.id), Outcome(self._notice, reply, change))


def _put(kept: dict[Any, Any], id: str | int, value: Any) -> None:
    kept[id] = value
    if len(kept) > _REMEMBERED:
        del kept[next(iter(kept))]
