"""Which track the robot asks about, and how often."""

import math
from collections import Counter
from collections.abc import Callable, Container, Mapping

import numpy as np

from lvq_perception.competence.classes import PER_CLASS, main_label
from lvq_perception.competence.drift import MAX_STRANGENESS
from lvq_perception.competence.estimate import WELL_SEEN
from lvq_perception.competence.queries import largest_group, need, surge
from lvq_perception.learning.prediction import squared_distances
from lvq_perception.profile.history import OFFLINE, ONLINE
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.window import Piece, Window
from lvq_perception.settings import Streaming
from lvq_perception.teaching.label_matcher import Question
from lvq_perception.teaching.pictures import thumbnail
from lvq_perception.tracking.recent import CameraSnapshot
from lvq_perception.tracking.record import TrackSnapshot
from lvq_perception.types import GROUP, RARE_CLASS, SPOT_CHECK, UNCERTAIN, Query

_TRACKS_A_QUESTION, _SAVED_QUESTIONS = 12, 2
"""With what may be saved up, this stays within one question for ten tracks."""
_WORTH_ASKING = 0.1
"""The chance of being wrong below which a track is asked about only as a spot check."""
_PRESSING = 0.45
"""A group in which this share of the tracks is likely to be wrong does not wait for its turn."""
_MAX_PRESSING_IN_A_ROW = 3
_RECENT_TRACKS, _REMEMBERED = 60, 250
_ENDED, _LONG_ENOUGH = 0.7, 4.0
"""Seconds without a new view, or in view, after which a track has shown its best."""


class Questioner:
    """Tracks earn questions. One is kept back for what cannot wait, and the others go in turn to a
    spot check and to the track or the group that a label would help most with."""

    def __init__(
        self,
        recognizer: Recognizer,
        window: Window,
        cameras: Callable[[], list[CameraSnapshot]],
        clock: Callable[[], float],
    ) -> None:
        self._recognizer, self._window = recognizer, window
        self._cameras, self._clock = cameras, clock
        self.asked: Mapping[int, Question] = {}
        """The latest questions, by track. Never changed in place, so any thread may read it."""
        self._asked_at, self._random = -math.inf, np.random.default_rng(0)
        self._saved, self._counted = _TRACKS_A_QUESTION, 0
        """Tracks that no question has been spent on, and all that were counted."""
        self._since_spot_check = 1
        self._idle: object = None
        """What it last found nothing to ask about in."""

    def query(self, pieces: list[Piece], settings: Streaming) -> Query | None:
        """A question about one of these pieces of the window, if one is due."""
        now, tracks = self._clock(), self._window.tracks
        saved = self._saved + tracks - self._counted
        self._saved, self._counted = min(saved, _SAVED_QUESTIONS * _TRACKS_A_QUESTION), tracks
        too_soon = now - self._asked_at < settings.query_interval
        if not settings.learning or too_soon or self._saved < _TRACKS_A_QUESTION:
            return None
        pieces = [e for e in pieces if e.weight >= WELL_SEEN and not e.is_clutter][-_RECENT_TRACKS:]
        free = {each: track for each in pieces if (track := self._open_track(each, now))}
        basis = self._window.changes, self._recognizer.model.history.last, len(free)
        if not free or basis == self._idle:
            return None
        reason, chosen = self._choose(pieces, free)
        if not chosen:
            self._idle = basis
            return None
        self._asked_at, self._saved = now, self._saved - _TRACKS_A_QUESTION
        self._since_spot_check = 0 if reason == SPOT_CHECK else self._since_spot_check + 1
        like = tuple(each.evidence.approach for each in chosen[1:])
        return self._ask(chosen[0], free[chosen[0]], reason, like)

    def _open_track(self, piece: Piece, now: float) -> TrackSnapshot | None:
        """Its track, if that has shown its best and can still be labelled."""
        if piece.lesson or piece.stands_for or piece.since is None:
            return None
        number = piece.evidence.approach
        for camera in self._cameras():
            if (track := camera.tracks.get(number)) and track.samples:
                ended = number not in camera.in_view or now - piece.until >= _ENDED
                return track if ended or now - piece.since >= _LONG_ENOUGH else None
        return None

    def _choose(
        self, pieces: list[Piece], free: dict[Piece, TrackSnapshot]
    ) -> tuple[str, list[Piece]]:
        calibration = self._recognizer.estimator.usable
        answers = [each.answer for each in pieces if each.answer]
        doubts, strange = np.ones(len(pieces)), np.full(len(pieces), MAX_STRANGENESS)
        if calibration is not None:
            strange = calibration.strangeness(answers)
            risks = [1 - calibration.chance(answer).mean() for answer in answers]
            doubts = np.maximum(risks, 1 / (1 + np.exp(1 - strange)))
        features = self._recognizer.model.features
        size = len(pieces[-1].evidence.vectors[0])  # Before the first lesson, sizes may differ.
        means = [np.resize(features(np.mean(e.evidence.vectors, axis=0)), size) for e in pieces]
        is_free = np.array([each in free for each in pieces])
        asked = np.array([bool(each.stands_for) and not each.lesson for each in pieces])
        distances = squared_distances(np.array(means), np.array(means))
        group = largest_group(distances, doubts**2, is_free, asked)
        unsure = np.flatnonzero(is_free & (doubts > _WORTH_ASKING)).tolist()

        may_spend = self._saved >= _SAVED_QUESTIONS * _TRACKS_A_QUESTION
        may_press = calibration is None or self._since_spot_check < _MAX_PRESSING_IN_A_ROW
        if may_press and (misnamed := [each for each in free if _is_misnamed(each)]):
            return UNCERTAIN, misnamed[-1:]
        if may_press and calibration and len(new := surge(distances, strange, is_free, asked)):
            return GROUP, [pieces[n] for n in new]
        if may_press and len(group) and doubts[group].mean() >= _PRESSING:
            return GROUP, [pieces[n] for n in group]
        if may_press and (rare := self._of_rare_class(pieces, free)):
            return RARE_CLASS, [rare]
        if may_press and (unknown := [n for n in unsure if strange[n] >= MAX_STRANGENESS]):
            unsure = unknown
        elif may_press and not may_spend:
            return "", []
        elif self._since_spot_check or not unsure:
            latest = list(free)[-_TRACKS_A_QUESTION:]
            return SPOT_CHECK, [latest[self._random.integers(len(latest))]]
        elif doubts[group].sum() > doubts[unsure].max():
            return GROUP, [pieces[n] for n in group]
        return UNCERTAIN, [pieces[max(reversed(unsure), key=lambda n: need(answers[n]))]]

    def _of_rare_class(self, pieces: list[Piece], free: Container[Piece]) -> Piece | None:
        """The latest track of the class that lacks fewest lessons. A lesson's near copy would add
        nothing, and one question about a class must be answered before the next."""
        classes = self._recognizer.model.history.classes
        lessons = {n: each.approaches(OFFLINE, ONLINE) for n, each in enumerate(classes[:])}
        named = {each: main_label(each.answer) for each in pieces if each.answer}
        waiting = {named[each] for each in named if each.stands_for and not each.lesson}
        taught = {each.look for each in pieces if each.lesson}
        lacking = [
            each
            for each, label in reversed(named.items())
            if each in free and each.look not in taught and label not in waiting
            if lessons.get(label, PER_CLASS) < PER_CLASS
        ]
        return max(lacking, key=lambda each: lessons[named[each]], default=None)

    def _ask(self, piece: Piece, track: TrackSnapshot, reason: str, like: tuple[int, ...]) -> Query:
        first, last, best = track.samples[0], track.samples[-1], track.best or track.samples[-1]
        question = Question(piece.evidence.id, first.stamp, last.stamp, reason == SPOT_CHECK)
        self.asked = dict([*self.asked.items(), (track.number, question)][-_REMEMBERED:])
        piece.stands_for = 1 + len(like)
        results = self._recognizer.classify_vectors(piece.evidence.vectors)
        return Query(
            track.number,
            first.stamp if last.stamp else None,
            last.stamp or None,
            Counter(result.label for result in results).most_common(1)[0][0],
            round(float(np.mean([result.certainty for result in results])), 6),
            2 * sum(result.novel for result in results) > len(results),
            thumbnail(best.picture()),
            reason,
            like,
        )


def _is_misnamed(piece: Piece) -> bool:
    """Whether it lies at the place of an object that the owner has given another name."""
    return bool(piece.answer and piece.truth not in (None, main_label(piece.answer)))
