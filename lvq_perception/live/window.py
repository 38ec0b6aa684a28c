"""The evidence of recent tracks, which the accuracy estimate covers."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from lvq_perception.competence.estimate import WELL_SEEN
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.files import StorageError
from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.track import MAX_EVIDENCE_VECTORS, Evidence, Thinned
from lvq_perception.util.arrays import State

log = logging.getLogger(__name__)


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
        self.tracks = 0
        """How many well-seen pieces it has ever held."""
        try:
            if (state := recognizer.load_state("window")) is not None:
                self._restore(state)
        except (StorageError, KeyError, ValueError) as error:
            log.warning("the recent approaches are lost (%s); the estimate starts afresh", error)

    def add(self, evidence: Evidence, size: int, now: float) -> None:
        """Note that a track has added to its evidence, and keep the last `size` well-seen pieces
        with the scraps between them."""
        if evidence.since is None:
            evidence.since, evidence.encounter = now, not self._recognizer.lacking()
        with self._lock:
            evidence.until, is_new = now, evidence not in self._evidence
            self._evidence[evidence] = None
            if counts := evidence.weight >= WELL_SEEN and not evidence.counted:
                evidence.counted, self.tracks = True, self.tracks + 1
            if is_new or counts:
                self._trim(size)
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
            state["weights"] = np.array([each.weight for each in pieces])
            state["encounters"] = np.array([each.encounter for each in pieces])
            self._recognizer.save_state("window", state)
        self._saved = changes

    def _trim(self, size: int) -> None:
        well_seen = sum(each.counted for each in self._evidence)
        while well_seen > size or len(self._evidence) > 2 * size:
            del self._evidence[oldest := next(iter(self._evidence))]
            well_seen -= oldest.counted

    def _restore(self, state: State) -> None:
        samples = np.split(state["vectors"], np.cumsum(state["sizes"])[:-1])
        lessons = state["lessons"]
        # The first release stored neither weights nor which pieces were encounters.
        weights = state.get("weights", np.ones(len(lessons))).tolist()
        encounters = state.get("encounters", lessons == 0).tolist()
        columns = samples, split_answers(state), lessons.tolist(), weights, encounters
        for rows, answer, lesson, weight, encounter in zip(*columns, strict=True):
            vectors = Thinned(MAX_EVIDENCE_VECTORS, list(rows), len(rows))
            piece = Evidence(0, vectors, answer, lesson=lesson, weight=weight, encounter=encounter)
            self._evidence[piece], piece.counted = None, weight >= WELL_SEEN
        self.tracks = sum(each.counted for each in self._evidence)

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
