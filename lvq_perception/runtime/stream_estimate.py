"""The estimate over a running robot's window, in which not every piece is a fair test."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.classes import PER_CLASS, main_label
from lvq_perception.competence.drift import MAX_STRANGENESS
from lvq_perception.competence.estimate import (
    DRIFTED,
    OK,
    WELL_SEEN,
    Assessment,
    Estimate,
    Tracks,
    assess,
)
from lvq_perception.competence.harmless_risk import PassingRule, costless_errors
from lvq_perception.learning.prediction import NO_CLASS
from lvq_perception.profile.history import OFFLINE, ONLINE, History
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.sightings import Sighting, evidence_counts
from lvq_perception.runtime.window import Piece, Window
from lvq_perception.settings import Streaming
from lvq_perception.types import HARMLESS
from lvq_perception.util.arrays import Floats

MIN_ENCOUNTERS = 8
_LINGERING = 10.0
"""Seconds that one very strange view may last before it is a drift."""
_OFTEN, _LATEST = 3, 30
"""A class comes often with so many of the latest so many tracks."""


def stream_estimate(
    recognizer: Recognizer, window: Window, pieces: list[Piece], settings: Streaming
) -> Estimate:
    """Tracks that were the teaching, or repeat it, may lower the estimate but never raise it. The
    lower bound is zero until enough encounters have come after them, or fill the window."""
    pieces = [each for each in pieces if each.answer and each.answer.labels[0] != NO_CLASS]
    calibration, history = recognizer.estimator.usable, recognizer.model.history
    window.identify(pieces, calibration.apart if calibration else 0.0)
    if calibration is not None:
        _mark_clutter(calibration, pieces)
        pieces = [each for each in pieces if not each.is_clutter]
    if calibration is None or not pieces:
        window.earned.forfeit()
        return replace(recognizer.estimator.estimate([]), approaches=len(pieces))
    encounters, size = _encounters(history, pieces), settings.window
    found = _assess(calibration, history, pieces, _counts(pieces, pieces))
    counts = _counts(encounters, pieces)
    reason = _untested(encounters, counts, min(MIN_ENCOUNTERS, size)) or _newcomer(history, pieces)
    if not reason and len(encounters) < len(pieces):
        tested = _assess(calibration, history, encounters, counts)
        worse = min(found, tested, key=lambda each: (each.estimate.state == OK, each.estimate.low))
        ceiling, change = min(found.ceiling, tested.ceiling), max(found.change, tested.change)
        found = replace(worse, ceiling=ceiling, change=change)
    _, taught, untaught = rule = recognizer.estimator.passing_rule(settings.max_risk)
    reason = reason or _passed_an_obstacle(history, pieces, rule)
    estimate = replace(
        found.estimate, approaches=len(pieces), obstacle_risk=taught, untaught_risk=untaught
    )
    if _lingers(calibration, pieces[-1]):
        reason = "the camera keeps showing something unlike all that was taught"
        estimate = replace(estimate, state=DRIFTED, reason=reason)
    elif estimate.state == OK and reason:
        estimate = replace(estimate, reason=reason, low=0.0, shares=())
    elif estimate.state == OK:
        low = window.earned.update(found, size)
        rare_low = None if estimate.rare_low is None else window.earned.rare_low
        # What the estimate has lost beyond the held-out errors may be due to untaught objects.
        excused = min(costless_errors(calibration.classes, rule), 1 - (estimate.accuracy or 1))
        passing_low = low if window.earned.shaken else low + excused
        return replace(estimate, low=low, rare_low=rare_low, passing_low=passing_low)
    window.earned.forfeit(shaken=estimate.state == DRIFTED)
    return estimate


def _mark_clutter(calibration: Calibration, pieces: list[Piece]) -> None:
    """Clutter is a speck that nobody has named, and that is likelier untaught than taught. Every
    lawn has those, and they are obstacles whatever their name. There is none if most other objects
    are specks too, as from a high camera: then strange ones are the only sign of a change."""
    odd = {
        each
        for each in pieces
        if each.evidence.is_speck and not each.lesson and each.truth is None and each.answer
        if calibration.strangeness([each.answer])[0] > 0
    }
    others = [e.evidence.is_speck for e in pieces if e.weight >= WELL_SEEN and e not in odd]
    are_most_larger = 2 * sum(others) <= len(others)
    for each in pieces:
        each.is_clutter = each in odd and are_most_larger


def _counts(pieces: list[Piece], among: list[Piece]) -> Floats:
    """A lesson that is left out still makes its near copies worthless."""
    kept = set(pieces)
    rest = [each for each in among if each.lesson and each not in kept]
    sightings = [
        Sighting(e.weight * (e in kept), e.thing, e.look, bool(e.lesson), e.truth is not None)
        for e in (*pieces, *rest)
    ]
    return evidence_counts(sightings)[: len(pieces)]


def _assess(
    calibration: Calibration, history: History, pieces: list[Piece], counts: Floats
) -> Assessment:
    """Look alone cannot tell one stranger that comes again from many like ones, so only its place
    keeps a track from being another sign of a change."""
    answers = [each.answer for each in pieces if each.answer]
    latest = {each.place: each for each in pieces if each.weight >= WELL_SEEN}
    pairs = list(zip(pieces, answers, strict=True))
    tracks = Tracks(
        answers,
        counts,
        np.array([latest.get(each.place) is each for each in pieces]),
        np.array([history.class_of.get(each.lesson) == main_label(a) for each, a in pairs]),
        np.array([np.nan if e.truth is None else np.mean(a.labels == e.truth) for e, a in pairs]),
    )
    return assess(calibration, tracks, in_order=True)


def _untested(encounters: list[Piece], counts: Floats, needed: int) -> str:
    """Says so if too few objects have put the teaching to the test. One class never suffices."""
    by_class: dict[int, float] = defaultdict(float)
    for each, count in zip(encounters, counts.tolist(), strict=True):
        if each.answer and each.weight >= WELL_SEEN:
            by_class[main_label(each.answer)] += count / each.weight
    met = int(sum(by_class.values()) + 1e-6)
    if met < needed:
        return f"it has met {met} of the {needed} different objects that must follow its teaching"
    if sum(by_class.values()) - max(by_class.values()) < WELL_SEEN:
        return "it has met only one kind of object since its teaching, and must meet another"
    return ""


def _lingers(calibration: Calibration, last: Piece) -> bool:
    lasts = last.since is not None and last.until - last.since > _LINGERING
    stare = [last.answer] if lasts and last.answer and last.weight >= WELL_SEEN else []
    return bool(stare and calibration.strangeness(stare)[0] >= MAX_STRANGENESS)


def _newcomer(history: History, pieces: list[Piece]) -> str:
    """Says so if a query has brought up a class that comes often and has too few lessons. One
    lesson makes its tracks look familiar long before they are named rightly."""
    latest = [each for each in pieces if each.weight >= WELL_SEEN][-_LATEST:]
    for asked in (each for each in pieces if each.stands_for and each.lesson in history.class_of):
        number = history.class_of[asked.lesson]
        taught = history.classes[number]
        named = {e.place for e in latest if e.answer and main_label(e.answer) == number}
        often = max(len(named | {asked.place}), asked.stands_for * (asked in latest)) >= _OFTEN
        is_new = any(each.lesson == taught.entries[0].number for each in pieces)
        lessons = taught.approaches(OFFLINE, ONLINE)
        if is_new and lessons < PER_CLASS and often:
            return f"{taught.label} is new and comes often; it has {lessons} of {PER_CLASS} lessons"
    return ""


def _passed_an_obstacle(history: History, pieces: list[Piece], rule: PassingRule) -> str:
    """Says so if a labelled obstacle looked harmless when it was last met at its place."""
    latest = {each.place: each for each in pieces if each.weight >= WELL_SEEN}
    for each in latest.values():
        if each.truth is not None and each.answer and rule.admits(each.answer):
            true, given = history.classes[each.truth], history.classes[main_label(each.answer)]
            if true.role != HARMLESS:
                return f"it took {true.label} for the harmless {given.label}; name that one again"
    return ""


def _encounters(history: History, pieces: list[Piece]) -> list[Piece]:
    """An unlabelled piece beside a lesson of its class may be the rest of the same approach."""
    lessons = [None, *(history.class_of.get(each.lesson) for each in pieces), None]
    return [
        each
        for each, before, after in zip(pieces, lessons, lessons[2:], strict=False)
        if each.encounter and each.answer
        if each.lesson or main_label(each.answer) not in (before, after)
    ]
