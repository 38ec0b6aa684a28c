"""The robot's JSON messages, read into values that are safe to draw."""

import base64
import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Verdict:
    """One beat of the supervisor."""

    decision: str
    reason: str
    target: float
    valid_for: float


@dataclass(frozen=True)
class Glimpse:
    """One frame's result."""

    approach: int | None
    words: str


@dataclass(frozen=True)
class ClassRow:
    """One known class."""

    label: str
    approaches: int
    offline_approaches: int
    hit_rate: float | None
    thumbnail: bytes


@dataclass(frozen=True)
class Query:
    """An approach that the robot would like a label for."""

    approach: int
    guess: str
    certainty: float
    novel: bool
    thumbnail: bytes


def read_verdict(text: str) -> Verdict:
    """From `supervisor/decision`."""
    fields = json.loads(text)
    numbers = float(fields["target_accuracy"]), float(fields["valid_for"])
    return Verdict(str(fields["decision"]), str(fields["reason"]), *numbers)


def read_glimpse(text: str) -> Glimpse:
    """From `~/result`."""
    fields = json.loads(text)
    if fields["approach"] is None:
        return Glimpse(None, "no object")
    if fields["label"] is None:
        return Glimpse(int(fields["approach"]), "nothing learnt yet")
    doubt = "novel, perhaps " if fields["novel"] else ""
    words = f"{doubt}{fields['label']}, certainty {float(fields['certainty']):.2f}"
    return Glimpse(int(fields["approach"]), words)


def read_classes(text: str) -> list[ClassRow]:
    """From `~/classes`."""
    return [
        ClassRow(
            str(row["label"]),
            int(row["approaches"]),
            int(row["offline_approaches"]),
            None if row["hit_rate"] is None else float(row["hit_rate"]),
            _thumbnail(row),
        )
        for row in json.loads(text)["classes"]
    ]


def read_query(text: str) -> Query:
    """From `~/query`."""
    fields = json.loads(text)
    return Query(
        int(fields["approach"]),
        str(fields["label"] or ""),
        float(fields["certainty"]),
        bool(fields["novel"]),
        _thumbnail(fields),
    )


def _thumbnail(fields: dict[str, Any]) -> bytes:
    return base64.b64decode(fields["thumbnail"] or "")
