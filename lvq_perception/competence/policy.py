"""The supervisor's policy: a pure function from the estimate to who is in charge."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lvq_perception.competence.estimate import OK, UNCALIBRATED, Estimate

if TYPE_CHECKING:  # The rqt plugin reads decisions without pydantic, which the settings need.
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
    passes_harmless: bool = False
    """Whether the robot may drive over what it has confirmed as harmless."""


@dataclass(frozen=True)
class Heartbeat:
    """A decision as the supervisor publishes it."""

    decision: Decision
    stamp: float
    valid_for: float
    """Seconds. Without a newer one by then, nobody is supervising."""
    target_accuracy: float


def decide(
    estimate: Estimate | None, settings: "Supervision", previous: str = DELEGATE
) -> Decision:
    """The decision for an estimate, or for None if the recognizer has gone silent.

    Hysteresis only ever delays giving the robot more say. Autonomy ends as soon as the lower
    bound falls below the target. Harmless objects are passed while it is autonomous, and also if
    it falls short only by mistakes that make it avoid a thing all the same.
    """
    decision = _in_charge(estimate, settings, previous)
    entry = settings.target_accuracy + settings.hysteresis
    passes = decision.decision == AUTONOMOUS or _passing_bound(estimate) >= entry
    return replace(decision, passes_harmless=passes)


def _passing_bound(estimate: Estimate | None) -> float:
    if estimate is None or estimate.state != OK or estimate.reason:
        return -math.inf
    if estimate.passing_low is None or estimate.low is None:
        return -math.inf
    rare_low = math.inf if estimate.rare_low is None else estimate.rare_low
    return estimate.passing_low - max(estimate.low - rare_low, 0)


def _in_charge(estimate: Estimate | None, settings: "Supervision", previous: str) -> Decision:
    if estimate is None:
        return Decision(DELEGATE, "the recognizer is silent")
    if estimate.state == UNCALIBRATED:
        return Decision(LEARN, f"uncalibrated: {estimate.reason}")
    if estimate.state != OK or estimate.low is None:
        return Decision(DELEGATE, f"{estimate.state}: {estimate.reason}")

    if estimate.reason:  # The estimate is sound, but not yet borne out.
        return Decision(LEARN, estimate.reason)

    target = settings.target_accuracy
    entry = target + settings.hysteresis
    needed = target if previous == AUTONOMOUS else entry
    low, whose = estimate.low, ""
    if estimate.rare_low is not None and estimate.rare_low < min(low, entry):
        low, whose = estimate.rare_low, " on the rarer classes"
    places = _places_that_tell_apart(low, target, needed)
    bound, aim = f"the lower bound {low:.{places}f}{whose}", f"the target {target:.{places}f}"
    if low >= needed:
        return Decision(AUTONOMOUS, f"{bound} meets {aim}")

    below = f"{bound} is below {aim}"
    if low >= target:
        below = f"{bound} must reach {needed:.{places}f}, a margin above {aim}"
    weak = [
        f"{label} {share:.{_places_that_tell_apart(share, target)}f}"
        for label, share in estimate.weakest
        if share < target
    ]
    if weak:
        below += f" (weakest: {', '.join(weak)})"
    trend = estimate.trend or 0.0
    least_trend = settings.min_trend * (0.5 if previous == LEARN else 1)
    if trend > least_trend and needed - low < _MAX_DOUBLINGS * trend and needed < 1:
        labels = _roughly(estimate.taught * (2 ** ((needed - low) / trend) - 1))
        reason = f"{below}, and rising: roughly {labels} more labels"
        return Decision(LEARN, reason, labels_to_go=labels)

    for share in estimate.shares:
        # The person cannot take away more errors than cases.
        errors = max(share.robot_errors, 1 - low - share.person_share)
        together = 1 - errors - share.person_share * (1 - settings.person_accuracy)
        bearable = share.person_share <= settings.max_person_share
        if bearable and together >= (target if previous == SHARE else entry):
            reason = (
                f"{below}, but a person who takes the {share.person_share:.0%} least certain "
                "cases makes up for it"
            )
            return Decision(SHARE, reason, share.certainty, share.person_share)
    return Decision(DELEGATE, f"{below}, and neither more labels nor sharing will close the gap")


def _places_that_tell_apart(value: float, *limits: float) -> int:
    """The decimal places, from two, at which the value reads as less than each limit above it."""
    above = [limit for limit in limits if limit > value]
    return next((n for n in range(2, 17) if all(round(value, n) < round(a, n) for a in above)), 17)


def _roughly(count: float) -> int:
    """Rounded up to one significant digit."""
    unit = int(10 ** max(0, math.floor(math.log10(max(count, 1)))))
    return max(1, math.ceil(count / unit)) * unit
