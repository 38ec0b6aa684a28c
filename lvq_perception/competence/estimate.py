"""The accuracy estimate, with its interval, from unlabelled approaches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lvq_perception.competence.calibration import Calibration, cautious_variance
from lvq_perception.competence.classes import ClassTable, main_label
from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.drift import MAX_STRANGENESS, change
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Bools, Floats

UNCALIBRATED, OK, DRIFTED, STALE = "uncalibrated", "ok", "drifted", "stale"
NO_OBJECTS, FEW_LESSONS = "no_objects", "few_lessons"
"""Causes of a state that call for advice of their own."""
WELL_SEEN = 0.5
"""The weight below which an approach is a scrap, which is no sign of a change."""
_RECENT, _FALL_SIGMAS = 20, 2.5
"""If the last so many approaches look clearly worse than the others, the lower bound falls."""
_DOMINANCE, _MIN_COMMON = 3, 6
"""A class dominates with so many times the approaches of the average other, and at least these."""
_WEAKEST = 5
_Z = 1.645
"""Standard deviations on each side of a 90 % interval."""
_MODEL_ERROR = 0.02
_HANDICAP_LEFT = 1 / 3
"""The share of calibration's handicap that the chances do not make up for by themselves."""
_FITTING = 1.5
"""The variance that calibration leaves, as a multiple of that of a plain mean."""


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
    rare_low: float | None = None
    """Where a few classes make up most of what is seen, the lower bound on all the others."""
    weakest: tuple[tuple[str, float], ...] = ()
    """The classes with the lowest estimated accuracy, with that accuracy."""
    spot_checks: int = 0
    """How many answered ones have corrected it."""
    obstacle_risk: float | None = None
    untaught_risk: float | None = None
    """The chance that a taught obstacle, and that an untaught object, is passed as harmless."""
    passing_low: float | None = None
    """As `low`, if it is no mistake to take something for an obstacle of the wrong class."""
    cause: str = field(default="", compare=False)
    """`no_objects` if it is stale, or `few_lessons` if it is uncalibrated, for that reason."""


class Tracks(NamedTuple):
    """What is known of each of n approaches."""

    answers: Sequence[Predictions]
    counts: Floats
    """How many independent tests it is worth. Their sum must be above zero."""
    telling: Bools
    """Whether it was seen well enough to be a sign of a change."""
    vouched: Bools
    """Whether a person has confirmed its answer. Then it is not untaught, however strange."""
    right: Floats
    """The share of its frames that are right, where its true class is known, and else NaN."""


@dataclass(frozen=True)
class Assessment:
    """An estimate, with what a bound over time needs to know of it."""

    estimate: Estimate
    centre: float
    """The accuracy, less what a likely change costs."""
    count: float
    """The independent tests that it rests on."""
    sampling: float
    doubt: float
    """The variances from the window's luck, and from the calibration and the model."""
    ceiling: float
    """No lower bound may lie above this."""
    change: float
    """The chance that the latest approaches differ from the earlier ones."""
    rare_ceiling: float = 1.0
    """No `rare_low` may lie above this."""

    def lower_bound(self, deviations: float) -> float:
        """With so many standard errors for the window's luck."""
        return max(0.0, self.centre - math.sqrt(deviations**2 * self.sampling + _Z**2 * self.doubt))


def estimate(
    calibration: Calibration, answers: Sequence[Predictions], *, in_order: bool = False
) -> Estimate:
    """From the answers for each approach. Every approach counts once, however long it is."""
    if not answers:
        return Estimate(
            STALE, "no object has been seen", taught=calibration.taught, cause=NO_OBJECTS
        )
    ones = np.ones(len(answers))
    tracks = Tracks(answers, ones, ones > 0, ones < 0, ones * np.nan)
    return assess(calibration, tracks, in_order=in_order).estimate


def assess(calibration: Calibration, tracks: Tracks, *, in_order: bool) -> Assessment:
    """The estimate for one look at one or more tracks."""
    answers, weights, clear = tracks.answers, tracks.counts, np.flatnonzero(tracks.telling)
    chances, accuracy, logistic = calibration.chance.judge(answers, weights)
    # The thresholds also count harmless novelty as errors, so the truth may lie that much higher.
    slack = max(logistic - accuracy, 0)
    each = np.array([chance.mean() for chance in chances])
    certainty = np.concatenate([answer.certainty for answer in answers])
    strange = calibration.strangeness(answers)
    if calibration.published is not None:
        accuracy = float(calibration.published.predict(distogram(certainty))[0])
    else:
        # Something else may have taken an object's place, so a strange one is right only by chance.
        right = np.where(strange < MAX_STRANGENESS, tracks.right, np.minimum(tracks.right, each))
        right = np.where(np.isnan(right), each, right)
        accuracy, each = accuracy + float(np.average(right - each, weights=weights)), right

    # The window is a sample of the robot's world, and so was the calibration.
    count = float(weights.sum())
    variance = cautious_variance(each - np.average(each, weights=weights), weights)
    sampling = max(variance, calibration.residual) / count
    learnt = _FITTING * calibration.residual / len(calibration.novelties)
    model = _MODEL_ERROR**2 + calibration.published_error**2
    correction, doubt = _spot_checked(calibration, learnt + model)
    accuracy, reach = float(np.clip(accuracy + correction, 0, 1)), _Z * math.sqrt(sampling + doubt)

    seen = [answers[i] for i in clear.tolist()]
    strange = np.where(tracks.vouched, np.minimum(strange, 0), strange)
    untaught = change(strange[clear] if seen else strange, in_order=in_order)
    fall = _fall(each[clear], variance) if in_order else 0.0
    loss = max(untaught.share * accuracy, fall)
    low = max(0.0, accuracy - loss - reach)
    closer = reach - _Z * math.sqrt(sampling + doubt * (learnt / 2 + model) / (learnt + model))
    by_frame = np.concatenate(
        [np.full(len(c), w / len(c)) for c, w in zip(chances, weights, strict=True)]
    )
    table = calibration.classes
    lift = _HANDICAP_LEFT * calibration.handicap  # The lower bound does not count on it.
    likeliest = accuracy if calibration.published else min(1.0, accuracy + lift)
    rare_low, rare_ceiling = _on_rare_classes(table, seen, each[clear], weights[clear])
    found = Estimate(
        DRIFTED if untaught.drifted else OK,
        "the frames are unlike those that it was calibrated on" if untaught.drifted else "",
        likeliest,
        low,
        min(1.0, likeliest + slack + reach),
        len(answers),
        calibration.taught,
        max(calibration.gain, 0) + closer,
        _shares(certainty, 1 - np.concatenate(chances), by_frame, 1 - accuracy, accuracy - low),
        rare_low,
        tuple(sorted(table.accuracies().items(), key=lambda c: c[1])[:_WEAKEST]),
        len(calibration.spot_errors),
    )
    ceiling = max(0.0, accuracy - math.sqrt(model))
    changed = 1.0 if fall else untaught.chance
    return Assessment(
        found, accuracy - loss, count, sampling, doubt, ceiling, changed, rare_ceiling
    )


def _spot_checked(calibration: Calibration, doubt: float) -> tuple[float, float]:
    """What to add to the estimate, and the variance of the estimator's bias that is then left.

    The mean error of the spot checks is an unbiased measure of that bias (prediction-powered
    inference, Angelopoulos et al. 2023), but a noisy one. It is weighed against `doubt`, the
    variance without them, which gives way if several show the estimate to be too high.
    """
    if not len(errors := calibration.spot_errors):
        return 0.0, doubt
    bias = float(errors.mean())
    noise = max(calibration.residual, cautious_variance(errors - bias)) / len(errors)
    if len(errors) > 1:
        doubt = max(doubt, min(bias, 0) ** 2 - _Z**2 * noise)
    trust = doubt / (doubt + noise)
    return trust * bias, trust * noise


def _fall(chances: Floats, variance: float) -> float:
    """How far the latest approaches look worse than the earlier ones, if that is no accident."""
    earlier, recent = chances[:-_RECENT], chances[-_RECENT:]
    if not len(earlier):
        return 0.0
    noise = math.sqrt(variance * (1 / len(earlier) + 1 / _RECENT))
    is_real = earlier.mean() - recent.mean() > _FALL_SIGMAS * noise
    return float(chances.mean() - recent.mean()) if is_real else 0.0


def _on_rare_classes(
    table: ClassTable, answers: Sequence[Predictions], chances: Floats, weights: Floats
) -> tuple[float | None, float]:
    """The lower bound without the classes that dominate the window, if any do, and its ceiling.

    It rests on the other classes' held-out lessons, since the window holds few of them, and those
    that are taken for a common class look right there. A class's only lesson is always wrong when
    it is held out, so those are left out while they are few.
    """
    given, classes = np.array([main_label(answer) for answer in answers], int), len(table.names)
    counts = np.bincount(given, weights, classes)[:classes]
    others = (weights.sum() - counts) / max(classes - 1, 1)
    common = counts >= np.maximum(_DOMINANCE * others, max(_MIN_COMMON, weights.sum() / 5))
    if not common.any() or not (lessons := table.counts[~common].sum()):
        return None, 1.0
    only = np.count_nonzero(table.counts[~common] == 1)
    lessons -= only if _DOMINANCE * only < lessons else 0
    accuracy = table.hits[~common].sum() / lessons
    rare = chances[~np.isin(given, np.flatnonzero(common))]
    accuracy = min(accuracy, (accuracy * _MIN_COMMON + rare.sum()) / (_MIN_COMMON + len(rare)))
    variance = (accuracy * (1 - accuracy) * lessons + 0.25) / (lessons + 1)
    reach = _Z * math.sqrt(variance / lessons + _MODEL_ERROR**2)
    return max(0.0, float(accuracy - reach)), max(0.0, float(accuracy - _MODEL_ERROR))


def _shares(
    certainty: Floats, risk: Floats, weights: Floats, errors: float, reach: float
) -> tuple[Share, ...]:
    """One for each twentieth of the cases. The margin shrinks slowly with the errors left."""
    shares = []
    for threshold in np.unique(np.quantile(certainty, np.arange(1, 20) / 20).round(4)):
        kept = certainty >= threshold
        left = (weights * risk)[kept].sum() / max((weights * risk).sum(), 1e-12)
        person = weights[~kept].sum() / weights.sum()
        bound = errors * left + reach * left**0.25
        shares.append(Share(float(threshold), round(float(person), 4), round(float(bound), 4)))
    return tuple(shares)
