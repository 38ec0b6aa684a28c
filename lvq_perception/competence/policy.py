"""The supervisor's policy: a pure function from the estimate to who is in charge."""

import math
from dataclasses import dataclass

from lvq_perception.competence.estimate import OK, UNCALIBRATED, Estimate
from lvq_perception.settings import Supervision

AUTONOMOUS, LEARN, SHARE, DELEGATE = "autonomous", "learn", "share", "delegate"
_MAX_DOUBLINGS = 5


@dataclass(frozen=True)
class Decision:
    """Who is in charge, and why."""

    decision: str
    reason: str
    certainty_threshold: float | None = None
    """When sharing: a case below this certainty goes to the person."""
    person_share: float | None = None
    labels_to_go: int | None = None


@dataclass(frozen=True)
class Heartbeat:
    """A decision as the supervisor publishes it."""

    decision: Decision
    stamp: float
    valid_for: float
    """Seconds. Without a newer one by then, nobody is supervising."""
    target_accuracy: float


def decide(estimate: Estimate | None, settings: Supervision, previous: str = DELEGATE) -> Decision:
    """The decision for an estimate, or for None if the recognizer has gone silent.

    Hysteresis only ever delays giving the robot more say. Autonomy ends as soon as the lower
    bound falls below the target.
    """
    if estimate is None:
        return Decision(DELEGATE, "the recognizer is silent")
    if estimate.state == UNCALIBRATED:
        return Decision(LEARN, f"uncalibrated: {estimate.reason}")
    if estimate.state != OK or estimate.low is None:
        return Decision(DELEGATE, f"{estimate.state}: {estimate.reason}")

    target = settings.target_accuracy
    entry = target + settings.hysteresis
    needed = target if previous == AUTONOMOUS else entry
    bound = f"the lower bound {estimate.low:.2f}"
    if estimate.low >= needed:
        return Decision(AUTONOMOUS, f"{bound} meets the target {target:.2f}")

    below = f"{bound} is {'below' if estimate.low < target else 'too near'} the target {target:.2f}"
    trend = estimate.trend or 0.0
    least_trend = settings.min_trend * (0.5 if previous == LEARN else 1)
    if trend > least_trend and needed - estimate.low < _MAX_DOUBLINGS * trend and needed < 1:
        labels = _roughly(estimate.taught * (2 ** ((needed - estimate.low) / trend) - 1))
        reason = f"{below}, and rising: roughly {labels} more labels"
        return Decision(LEARN, reason, labels_to_go=labels)

    for share in estimate.shares:
        together = 1 - share.robot_errors - share.person_share * (1 - settings.person_accuracy)
        bearable = share.person_share <= settings.max_person_share
        if bearable and together >= (target if previous == SHARE else entry):
            reason = (
                f"{below}, but a person who takes the {share.person_share:.0%} least certain "
                "cases makes up for it"
            )
            return Decision(SHARE, reason, share.certainty, share.person_share)
    return Decision(DELEGATE, f"{below}, and neither more labels nor sharing will close the gap")


def _roughly(count: float) -> int:
    """Rounded up to one significant digit."""
    unit = int(10 ** max(0, math.floor(math.log10(max(count, 1)))))
    return max(1, math.ceil(count / unit)) * unit
