"""A program written against the first release keeps working.

`fixtures/surface-v1` was recorded from that release. Never record it again; additions pass.
"""

import json
from pathlib import Path

import pytest

from support.surface import PARTS, breaks, shape, signature

RECORD = Path(__file__).parent / "fixtures" / "surface-v1"
QUICK = "commands", "installation"


@pytest.mark.parametrize(
    "part", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in PARTS]
)
def test_all_that_the_first_release_offered_is_still_offered(part, tmp_path):
    released = json.loads((RECORD / f"{part}.json").read_text())
    broken = breaks(released, PARTS[part](tmp_path))
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("later", "is_break"),
    [
        (lambda a, b=1, d=0, *, c=2, e=0: 0, False),
        (lambda a=0, b=1, c=2: 0, False),
        (lambda a, b=1: 0, True),
        (lambda x, b=1, *, c=2: 0, True),
        (lambda a, d=0, b=1, *, c=2: 0, True),
        (lambda a, *, b=1, c=2: 0, True),
        (lambda a, /, b=1, *, c=2: 0, True),
        (lambda a, b=5, *, c=2: 0, True),
        (lambda a, b=1, *, c=2, d: 0, True),
    ],
)
def test_a_signature_may_only_gain_optional_arguments(later, is_break):
    assert bool(breaks(signature(lambda a, b=1, *, c=2: 0), signature(later))) == is_break


@pytest.mark.parametrize(
    ("old", "new", "is_break"),
    [
        (shape({"a": 1, "b": None}), shape({"a": 0.5, "b": "x", "c": 1}), False),
        (shape({"a": 1, "b": None}), shape({"a": 1}), True),
        (shape([{"a": 1}]), shape([{"a": "1"}]), True),
        ({"range": [1, 5]}, {"range": [0, 9]}, False),
        ({"range": [1, 5]}, {"range": [2, 5]}, True),
        ({"range": []}, {"range": [0, 9]}, True),
        ({"choices": ["a"]}, {"choices": ["b", "a"]}, False),
        ({"choices": ["a", "b"]}, {"choices": ["a"]}, True),
        ({"choices": []}, {"choices": ["a"]}, True),
    ],
)
def test_keys_ranges_and_choices_may_only_grow(old, new, is_break):
    assert bool(breaks(old, new)) == is_break
