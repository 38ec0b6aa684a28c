"""Which results of a fast camera are mapped."""

from dataclasses import replace

import pytest

from lvq_perception.mapping.pace import is_news
from lvq_perception.types import Box, Flow, FrameResult, ObjectResult

LEAF = ObjectResult("leaf", box=Box(10, 10, 30, 30), approach=1, confirmed=True, living=False)
MAPPED = FrameResult(5.0, "camera", (LEAF,), ground_age=0.067)
NEXT = FrameResult(5.033, "camera", (replace(LEAF, box=Box(10, 18, 30, 30)),), ground_age=0.1)


def test_a_frame_that_only_carries_the_last_one_on_is_passed_over():
    assert is_news(NEXT, None) and not is_news(NEXT, MAPPED)


@pytest.mark.parametrize(
    "change",
    [
        {"stamp": 5.067, "ground_age": 0.134},
        {"stamp": 5.0, "ground_age": 0.067},
        {"ground_age": 0.067},
        {"ground_age": 0.0},
        {"fault": "dark"},
        {"flow": Flow(4.75, ())},
        {"objects": (LEAF, replace(LEAF, approach=2))},
        {"objects": (replace(LEAF, confirmed=False),)},
        {"objects": (replace(LEAF, living=True),)},
    ],
)
def test_anything_else_is_mapped(change):
    assert is_news(replace(NEXT, **change), MAPPED)
