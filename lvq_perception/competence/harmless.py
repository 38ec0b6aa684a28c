"""Whether the robot may drive over an object."""

from collections.abc import Iterable

from lvq_perception.competence.policy import Heartbeat
from lvq_perception.types import HARMLESS, ClassInfo, ObjectResult


def may_pass(found: ObjectResult, classes: Iterable[ClassInfo], beat: Heartbeat | None) -> bool:
    """Whether a reported object may be passed as harmless. In any doubt it is an obstacle.

    `beat` is the supervisor's latest heartbeat, or None if none came within its `valid_for`.
    """
    return (
        beat is not None
        and beat.decision.passes_harmless
        and found.confirmed
        and not found.living
        and not found.novel
        and found.label == found.approach_label
        and any(each.label == found.label and each.role == HARMLESS for each in classes)
    )
