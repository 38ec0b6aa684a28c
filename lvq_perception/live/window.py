"""The evidence of recent tracks, which the accuracy estimate covers."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lvq_perception.competence.chance import log_novelty
from lvq_perception.competence.drift import MAX_SURPRISE, surprises
from lvq_perception.competence.estimate import DRIFTED, OK, Estimate
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import NO_CLASS, Predictions
from lvq_perception.profile.files import StorageError
from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.track import MAX_EVIDENCE_VECTORS, Evidence, Thinned
from lvq_perception.util.arrays import State

log = logging.getLogger(__name__)
_LINGERING = 10.0
"""Seconds that one very strange view may last, such as a covered lens, before it is a drift."""


class Window:
    """Untaught evidence is answered again whenever the learner changes. Taught evidence would look
    too easy that way, and leaving it out would hide the very cases that needed a lesson, so it
    keeps its answer from before the lesson until calibration supplies a held-out one.

    Frames, lessons and reports all use it, so it guards itself.
    """

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._evidence: dict[Evidence, None] = {}
        self._lock, self._answering = threading.Lock(), threading.RLock()
        self.changes = self._saved = 0
        """Goes up with whatever may change the estimate, other than the journal."""
        try:
            if (state := recognizer.load_state("window")) is not None:
                self._restore(state)
        except (StorageError, KeyError, ValueError) as error:
            log.warning("the recent approaches are lost (%s); the estimate starts afresh", error)

    def add(self, evidence: Evidence, size: int, now: float) -> None:
        """Note that a track has added to its evidence, and keep the last `size` pieces."""
        with self._lock:
            evidence.since, evidence.until = now if evidence.since is None else evidence.since, now
            self._evidence[evidence] = None
            while len(self._evidence) > size:
                del self._evidence[next(iter(self._evidence))]
            self.changes += 1

    def evidence(self) -> list[Evidence]:
        """All of it, oldest first and with its answer up to date. False boxes are left out."""
        with self._lock:
            pieces = list(self._evidence)
        false_boxes = self._recognizer.history.detector
        return [each for each in pieces if self._answer(each) and each.lesson not in false_boxes]

    @contextmanager
    def holding(self, pieces: Iterable[Evidence]) -> Iterator[list[Evidence]]:
        """This evidence, which keeps its present answers while a lesson from it is learnt."""
        with self._answering:
            held = [each for each in pieces if self._answer(each)]
            for each in held:
                each.held = True
        try:
            yield held
        finally:
            for each in held:
                each.held = False
            self.changes += 1

    def take_held_out(self, answers: Mapping[int, Predictions]) -> None:
        """Give taught evidence the answers from a calibration, by journal entry."""
        with self._answering, self._lock:
            for each in self._evidence:
                each.answer = answers.get(each.lesson, each.answer)
            self.changes += 1

    def estimate(self, pieces: list[Evidence]) -> Estimate:
        """The estimate over this evidence."""
        answers = [e.answer for e in pieces if e.answer and e.answer.labels[0] != NO_CLASS]
        estimate = self._recognizer.estimate_from(answers, in_order=True)
        calibration = self._recognizer.calibration
        if estimate.state != OK or calibration is None or (since := pieces[-1].since) is None:
            return estimate
        novelty = log_novelty(answers[-1]).mean(keepdims=True)
        lingers = pieces[-1].until - since > _LINGERING
        if lingers and surprises(novelty, calibration.novelties)[0] >= MAX_SURPRISE:
            reason = "the camera keeps showing something unlike all that was taught"
            return replace(estimate, state=DRIFTED, reason=reason)
        return estimate

    def save(self) -> None:
        """Store the window, if it has changed."""
        if (changes := self.changes) != self._saved and (pieces := self.evidence()):
            size = len(pieces[-1].vectors.kept[0])
            pieces = [each for each in pieces if len(each.vectors.kept[0]) == size]
            samples = [np.array(each.vectors.kept) for each in pieces]
            state = concat_answers([each.answer for each in pieces if each.answer])
            state["vectors"] = np.concatenate(samples)
            state["sizes"] = np.array([len(sample) for sample in samples])
            state["lessons"] = np.array([each.lesson for each in pieces])
            self._recognizer.save_state("window", state)
        self._saved = changes

    def _restore(self, state: State) -> None:
        samples = np.split(state["vectors"], np.cumsum(state["sizes"])[:-1])
        stored = zip(samples, split_answers(state), state["lessons"].tolist(), strict=True)
        self._evidence = {
            Evidence(
                0, Thinned(MAX_EVIDENCE_VECTORS, list(rows), len(rows)), answer, lesson=n
            ): None
            for rows, answer, n in stored
        }

    def _answer(self, evidence: Evidence) -> bool:
        """False for vectors of another size, which came before the first lesson set it."""
        history, vectors = self._recognizer.history, evidence.vectors.kept[:]
        if self._recognizer.dimension not in (0, len(vectors[0])):
            return False
        with self._answering:
            if not evidence.held and not history.holds(evidence.lesson):
                evidence.lesson = 0
                if evidence.answered_at != (now := (history.last, evidence.vectors.count)):
                    evidence.answer, evidence.answered_at = self._recognizer.answer(vectors), now
        return True
