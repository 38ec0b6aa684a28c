"""Whether the robot passes or avoids an object, and why, in an owner's words.

Only the obstacle node can say that it passes. Of the causes for avoiding a thing, the one is named
that the owner must mend first.
"""

from typing import NamedTuple

from lvq_perception.types import HARMLESS
from lvq_perception.ui.placements import Placement
from lvq_perception.ui.state import RobotState

PASSES, AVOIDS = "passes", "avoids"
TOO_RISKY = (
    "It is marked harmless, but the robot's estimated risk of taking an obstacle for it is above "
    "the limit (max_risk)."
)
NOT_YET = "It is marked harmless, but the robot has not shown that it can be trusted with that."
LOWER_THE_RISK = (
    "Name more of these, and more obstacles of many kinds. If another harmless kind looks like it, "
    "merge the two. If an obstacle does, the robot goes on avoiding both."
)


class Passing(NamedTuple):
    """`action` is empty if nothing is known."""

    action: str
    why: str
    advice: str = ""


def passing(robot: RobotState, track: int | None, stamp: float, has_obstacle_node: bool) -> Passing:
    """For a track in the frame with this stamp."""
    if not has_obstacle_node:
        why = "The obstacle node is not running, so nothing tells the wheels to pass or avoid it."
        return Passing("", why, "Have the robot started with garden.launch.xml.")
    heard = {"placed": robot.placed, "second placed": robot.second_placed}
    fresh = (placed for kind, placed in heard.items() if placed and not robot.is_stale(kind))
    if (placement := next(filter(None, (each.of(track, stamp) for each in fresh)), None)) is None:
        why = "The obstacle node has not placed it on the ground."
        return Passing("", why, "If that stays so, have `lvq doctor` run on the robot.")
    if placement.passes:
        return Passing(PASSES, "It is marked harmless, and the robot is sure of it.")
    return Passing(AVOIDS, *_why_avoided(robot, placement))


def _why_avoided(robot: RobotState, placement: Placement) -> tuple[str, str]:
    seen = placement.seen
    if seen.living:
        return "It may be a person or an animal, and those are never driven over.", ""
    if seen.novel or seen.label is None:
        return "The robot does not know it.", "Tap it, and name it."
    if (known := robot.find_class(seen.label)) is None or known.role != HARMLESS:
        return "It counts as an obstacle.", ""
    if known.label in robot.too_risky:
        return TOO_RISKY, LOWER_THE_RISK
    beat = None if robot.is_stale("decision") else robot.heartbeat
    if beat is None or not beat.decision.passes_harmless:
        return NOT_YET, ""
    if not seen.confirmed or seen.label != seen.approach_label:
        why = "It is marked harmless, but the robot is not sure enough that this is one."
        return why, "It needs a whole, clear view. If it has that and is right, teach it this one."
    return f"It is marked harmless, but {placement.reason}.", ""
