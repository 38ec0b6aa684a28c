"""How strict a harmless class must be with its tracks, so that few obstacles pass for it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lvq_perception.competence.chance import log_novelty
from lvq_perception.competence.classes import (
    MIN_DEVIATION,
    NONE,
    PER_CLASS,
    ClassTable,
    agreed_label,
    distance_ratio,
)
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Bools, Floats, Ints

_RATIOS = np.geomspace(0.02, 0.8, 48)
_NOVELTIES = np.interp(np.log(_RATIOS), np.log([0.02, 0.1]), [0, 1.5])
"""The steps that a limit is chosen from, strictest first: a `distance_ratio`, and standard
deviations above the usual novelty. Above 1.5, few more of a class's own tracks pass, and strangers
begin to."""
_NOVELTY_BLUR, _RATIO_BLUR = 0.75, 0.4
"""A held-out answer stands for novelties, and logarithms of ratios, that spread so far about its
own. So a near miss counts as part of a pass."""
_CROWDING = 1.3
"""The share of all kinds that lie within some squared distance of a class grows as this power of
it. So low a power allows for kinds coming in families."""
_WORTH_PASSING = 0.25
"""A class has no limit, if less than this share of its own lessons would lie within it."""


class Limit(NamedTuple):
    """What a track must stay below, in the mean over its views."""

    log_novelty: float
    distance_ratio: float


class PassingRule(NamedTuple):
    """Which tracks are confirmed as harmless, and what that risks."""

    limits: Mapping[int, Limit]
    """By class. One that has none is never passed."""
    obstacle_risk: float
    untaught_risk: float
    """The chance that a taught obstacle, and that an untaught object, is passed. If no class has a
    limit, they are what the strictest useful limits would risk."""

    def admits(self, answer: Predictions) -> bool:
        """Whether these views agree on a class that has a limit, and lie within it."""
        if (limit := self.limits.get(agreed_label(answer))) is None:
            return False
        is_familiar = bool(log_novelty(answer).mean() < limit.log_novelty)
        return is_familiar and distance_ratio(answer) < limit.distance_ratio


def costless_errors(table: ClassTable, rule: PassingRule) -> float:
    """The share of held-out frames that were given a wrong class which is never passed."""
    true, given, counts = table.confusion.T
    is_costless = (true != given) & ~np.isin(given, list(rule.limits))
    return float(counts[is_costless].sum() / max(counts.sum(), 1))


UNJUDGED = PassingRule({}, 1.0, 1.0)


def passing_rule(table: ClassTable, harmless: Bools, max_risk: float) -> PassingRule:
    """The widest limits that keep both risks below `max_risk`. The harmless classes share it
    equally, so one that is like an obstacle does not hold back the others."""
    if not len(table.cases):
        return UNJUDGED
    if not harmless.any():
        return PassingRule({}, 0.0, 0.0)
    known = np.flatnonzero(harmless & (table.counts >= PER_CLASS)).tolist()
    if not known:
        return UNJUDGED
    cases = _HeldOut(table, harmless)
    risks = {label: cases.risks(label) for label in known}
    strictest = {label: cases.strictest_useful(label) for label in known}

    def widest(among: list[int]) -> dict[int, int]:
        steps = {c: int((risks[c].max(axis=0) < max_risk / len(among)).sum()) - 1 for c in among}
        return {label: step for label, step in steps.items() if step >= strictest[label]}

    # The class that needs most of the risk drops out, until the others can share it.
    among = sorted(known, key=lambda label: risks[label][:, strictest[label]].max())
    while len(steps := widest(among)) < len(among):
        among.pop()
    total = np.sum([risks[label][:, step] for label, step in (steps or strictest).items()], 0)
    limits = {label: cases.limit(label, step) for label, step in steps.items()}
    return PassingRule(limits, *np.minimum(total, 1).tolist())


class _HeldOut:
    """Calibration's answers for held-out lessons, and for *strangers*: classes held out whole."""

    def __init__(self, table: ClassTable, harmless: Bools) -> None:
        true, given, _, held_whole, ratios = table.cases.T
        self._true, self._given = true.astype(int), given.astype(int)
        self._is_stranger, self._is_obstacle = held_whole.astype(bool), ~harmless[self._true]
        self._kinds, centre = np.count_nonzero(table.counts), table.spread[0]
        # A class that varies much gets no more room than the average one: strangers would fill it.
        self._usual = np.minimum(table.usual, centre)
        novelty, lessons = table.log_novelties, ~self._is_stranger
        self._deviation = _within_classes(novelty[lessons], self._true[lessons])
        usual = np.where(self._given == NONE, centre, self._usual[self._given])
        self._novelty = (novelty - usual) / self._deviation
        # Of two classes, one that is held out leaves no rival, and then its ratio says nothing.
        self._log_ratio = np.log(np.maximum(ratios * (lessons | (self._kinds > 2)), 1e-9))

    def limit(self, label: int, step: int) -> Limit:
        """This class's, at one of the steps."""
        novelty = self._usual[label] + _NOVELTIES[step] * self._deviation
        return Limit(float(novelty), float(_RATIOS[step]))

    def strictest_useful(self, label: int) -> int:
        """The first step at which enough of the class's own lessons pass, or else the last."""
        own = self._passes(~self._is_stranger & (self._true == label), label)
        return int((own.sum(axis=1) < _WORTH_PASSING * own.shape[1])[:-1].sum())

    def risks(self, label: int) -> Floats:
        """Of passing a taught obstacle and an untaught object as this class, at each step: of
        shape (2, steps).

        For an untaught object, the worse of two counts. One is how often the strangers passed.
        Those are few, and may all lie far off by luck. So the other is the room that the limit
        leaves for a further kind: of k taught kinds, one lies as near as the rival does.
        """
        # Two harmless classes may look alike at no cost, so obstacles are the strangers that count.
        others = self._is_obstacle if self._is_obstacle.any() else self._true != label
        strangers, taught = self._is_stranger & others, ~self._is_stranger & self._is_obstacle
        kinds = np.unique(self._true[strangers])
        shares = [self._passes(strangers & (self._true == k), label).mean(axis=1) for k in kinds]
        seen = np.sum(shares, axis=0) / max(len(kinds), 1)
        untaught = np.maximum(seen, _RATIOS**_CROWDING / self._kinds)
        # One more lesson is added, of an obstacle that fares as if it had never been taught.
        passed = self._passes(taught, label).sum(axis=1) + untaught
        return np.array([passed / (taught.sum() + 1), untaught])

    def _passes(self, cases: Bools, label: int) -> Floats:
        """How far each of these cases passes for the class, of shape (steps, cases)."""
        familiar = ndtr((_NOVELTIES[:, None] - self._novelty[cases]) / _NOVELTY_BLUR)
        clear = ndtr((np.log(_RATIOS)[:, None] - self._log_ratio[cases]) / _RATIO_BLUR)
        return np.asarray(familiar * clear * (self._given[cases] == label))


def _within_classes(values: Floats, labels: Ints) -> float:
    """The pooled standard deviation about each class's own mean."""
    counts = np.bincount(labels)
    offsets = values - (np.bincount(labels, values) / np.maximum(counts, 1))[labels]
    variance = np.square(offsets).sum() / max(len(values) - np.count_nonzero(counts), 1)
    return max(math.sqrt(variance), MIN_DEVIATION)
