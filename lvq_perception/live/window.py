"""The recent approaches that the estimate covers."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from lvq_perception.competence.chance import log_novelty
from lvq_perception.competence.drift import MAX_SURPRISE, surprises
from lvq_perception.competence.estimate import DRIFTED, OK, Estimate
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import NO_CLASS, Predictions
from lvq_perception.live.recent import Frame, Thinned
from lvq_perception.profile.files import StorageError
from lvq_perception.recognizer import Recognizer
from lvq_perception.util.arrays import Floats, State

log = logging.getLogger(__name__)
_FRAMES = 16
_LINGERING = 10.0
"""Seconds that one very strange view may last, such as a covered lens, before it is a drift."""


@dataclass
class View:
    """One thing that the robot saw, for however long."""

    approach: int = 0
    vectors: Thinned[Floats] = field(default_factory=lambda: Thinned(_FRAMES))
    answer: Predictions | None = None
    answered_at: tuple[int, int] = (0, 0)
    """The length of the journal and the number of frames when it was answered."""
    lesson: int = 0
    """If it was taught, the journal entry. Its answer is then from a learner without it."""
    since: float = field(default_factory=time.monotonic)
    until: float = field(default_factory=time.monotonic)
    asked: bool = False
    held: bool = False
    """A lesson from it is being learnt, so its answer must stay."""


class Window:
    """Untaught approaches are answered again whenever the learner changes. Taught ones would look
    too easy that way, and leaving them out would hide the very cases that needed a lesson, so they
    keep their answer from before it until calibration supplies a held-out one.
    """

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._views: dict[int, View] = {}
        self._lock = threading.Lock()
        self._answering = threading.RLock()
        self._unsaved = False
        self.changes = 0
        """Goes up with whatever may change the estimate, other than the journal."""
        try:
            if (state := recognizer.profile.load("window")) is not None:
                self._restore(state)
        except (StorageError, KeyError, ValueError) as error:
            log.warning("the recent approaches are lost (%s); the estimate starts afresh", error)

    def add(self, frame: Frame, size: int) -> None:
        """Take in a frame, and keep the last `size` views."""
        with self._lock:
            view = self._views.get(frame.view) or self._views.setdefault(frame.view, View())
            view.approach, view.until = frame.approach, time.monotonic()
            self._unsaved |= view.vectors.add(frame.vector)
            while len(self._views) > size:
                del self._views[next(iter(self._views))]
            self.changes += 1

    def views(self, numbers: Iterable[int] | None = None) -> list[View]:
        """These views or all, oldest first, each with its answer up to date."""
        with self._lock:
            chosen = self._views if numbers is None else self._views.keys() & set(numbers)
            views = [self._views[number] for number in sorted(chosen)]
        return [view for view in views if self._answer(view)]

    @contextmanager
    def teaching(self, numbers: Iterable[int]) -> Iterator[list[View]]:
        """These views, which keep their present answers while a lesson from them is learnt."""
        with self._answering:
            views = self.views(numbers)
            for view in views:
                view.held = True
        try:
            yield views
        finally:
            for view in views:
                view.held = False
            self._unsaved, self.changes = True, self.changes + 1

    def take_held_out(self, answers: Mapping[int, Predictions]) -> None:
        """Give taught views the answers from a calibration, by journal entry."""
        with self._answering, self._lock:
            for view in self._views.values():
                view.answer = answers.get(view.lesson, view.answer)
            self._unsaved, self.changes = True, self.changes + 1

    def estimate(self, views: list[View]) -> Estimate:
        """The estimate over these views."""
        answers = [v.answer for v in views if v.answer and v.answer.labels[0] != NO_CLASS]
        estimate = self._recognizer.estimate_from(answers, in_order=True)
        calibration = self._recognizer.calibration
        if estimate.state == OK and calibration and views[-1].until - views[-1].since > _LINGERING:
            novelty = log_novelty(answers[-1]).mean(keepdims=True)
            if surprises(novelty, calibration.novelties)[0] >= MAX_SURPRISE:
                reason = "the camera keeps showing something unlike all that was taught"
                return replace(estimate, state=DRIFTED, reason=reason)
        return estimate

    def save(self) -> None:
        """Store the window, if it has changed."""
        if not self._unsaved:
            return
        self._unsaved = False  # First, since frames may come while it is written.
        if views := self.views():
            views = [v for v in views if len(v.vectors.kept[0]) == len(views[-1].vectors.kept[0])]
            samples = [np.array(view.vectors.kept) for view in views]
            state = concat_answers([view.answer for view in views if view.answer])
            state["vectors"] = np.concatenate(samples)
            state["sizes"] = np.array([len(sample) for sample in samples])
            state["lessons"] = np.array([view.lesson for view in views])
            try:
                self._recognizer.profile.save("window", state)
            except StorageError:
                self._unsaved = True
                raise

    def _restore(self, state: State) -> None:
        samples = np.split(state["vectors"], np.cumsum(state["sizes"])[:-1])
        stored = list(zip(samples, split_answers(state), state["lessons"].tolist(), strict=True))
        self._views = {
            number: View(0, Thinned(_FRAMES, list(sample), len(sample)), answer, lesson=lesson)
            for number, (sample, answer, lesson) in enumerate(stored, start=-len(stored))
        }

    def _answer(self, view: View) -> bool:
        """False for vectors of another size, which came before the first lesson set it."""
        memory, vectors = self._recognizer.model, view.vectors.kept[:]
        if self._recognizer.dimension not in (0, len(vectors[0])):
            return False
        with self._answering:
            if not view.held and view.lesson not in memory.history.class_of:
                view.lesson = 0
                if view.answered_at != (now := (memory.history.last, view.vectors.count)):
                    view.answer, view.answered_at = self._recognizer.answer(vectors), now
        return True
