"""The accuracy estimate, with its interval, from unlabelled approaches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lvq_perception.competence.calibration import Calibration, cautious_variance
from lvq_perception.competence.chance import log_novelty
from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.drift import has_drifted, suspected_loss
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats

UNCALIBRATED, OK, DRIFTED, STALE = "uncalibrated", "ok", "drifted", "stale"
RECENT = 20
"""If the last so many approaches look worse or stranger than usual, the lower bound falls."""
_Z = 1.645
"""Standard deviations on each side of a 90 % interval."""
_MODEL_ERROR = 0.02


class Share(NamedTuple):
    """What follows if every case below a certainty goes to a person."""

    certainty: float
    person_share: float
    robot_errors: float
    """An upper bound on the share of all cases that the robot keeps and gets wrong."""


@dataclass(frozen=True)
class Estimate:
    """The share of frames that the robot names rightly, as far as it can tell."""

    state: str
    """`uncalibrated`, `ok`, `drifted` or `stale`."""
    reason: str = ""
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    """`low` and `high` bound a 90 % interval."""
    approaches: int = 0
    """How many were looked at."""
    taught: int = 0
    trend: float | None = None
    """How far twice the lessons would raise `low`."""
    shares: tuple[Share, ...] = ()


def estimate(
    calibration: Calibration, answers: Sequence[Predictions], *, in_order: bool = False
) -> Estimate:
    """From the answers for each approach. Every approach counts once, however long it is."""
    if not answers:
        return Estimate(STALE, "no object has been seen", taught=calibration.taught)
    chances, accuracy = calibration.chance.judge(answers)
    each = np.array([chance.mean() for chance in chances])
    certainty = np.concatenate([answer.certainty for answer in answers])
    if calibration.published is not None:
        accuracy = float(calibration.published.predict(distogram(certainty))[0])

    # The window is a sample of the robot's world, and so was the calibration.
    rest = (cautious_variance(each - each.mean()) + calibration.residual) / len(each)
    rest += _MODEL_ERROR**2 + calibration.published_error**2
    learnt = calibration.residual / len(calibration.novelties)
    reach = _Z * math.sqrt(rest + learnt)
    novelties = np.array([log_novelty(answer).mean() for answer in answers])
    recent = slice(-RECENT if in_order else 0, None)
    fall = float(each.mean() - each[recent].mean())
    loss = suspected_loss(novelties[recent], calibration.novelties, RECENT)
    low = max(0.0, accuracy - max(fall, loss) - reach)

    drifted = has_drifted(novelties, calibration.novelties, in_order=in_order)
    weights = np.concatenate([np.full(len(chance), 1 / len(chance)) for chance in chances])
    return Estimate(
        DRIFTED if drifted else OK,
        "the frames are unlike those that it was calibrated on" if drifted else "",
        accuracy,
        low,
        min(1.0, accuracy + reach),
        len(answers),
        calibration.taught,
        max(calibration.gain, 0) + reach - _Z * math.sqrt(rest + learnt / 2),
        _shares(certainty, 1 - np.concatenate(chances), weights, 1 - accuracy, accuracy - low),
    )


def _shares(
    certainty: Floats, risk: Floats, weights: Floats, errors: float, reach: float
) -> tuple[Share, ...]:
    """One for each twentieth of the cases. The margin shrinks with the root of the errors left."""
    shares = []
    for threshold in np.unique(np.quantile(certainty, np.arange(1, 20) / 20).round(4)):
        kept = certainty >= threshold
        left = (weights * risk)[kept].sum() / max((weights * risk).sum(), 1e-12)
        person = weights[~kept].sum() / weights.sum()
        bound = errors * left + reach * math.sqrt(left)
        shares.append(Share(float(threshold), round(float(person), 4), round(float(bound), 4)))
    return tuple(shares)
