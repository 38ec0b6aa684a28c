"""What the robot has to say about itself: its estimate, its classes and its journal."""

import itertools
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.estimate import STALE, UNCALIBRATED, Estimate
from lvq_perception.competence.ground import UNKNOWN_GROUND
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.history import OFFLINE, ONLINE
from lvq_perception.profile.model_state import ModelState
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.stream_estimate import stream_estimate
from lvq_perception.runtime.window import Piece, Window
from lvq_perception.settings import Streaming
from lvq_perception.teaching.pictures import thumbnail
from lvq_perception.types import HARMLESS, ClassInfo, LearnerStatus, Query
from lvq_perception.util.arrays import Floats

log = logging.getLogger(__name__)
_ENTRIES_A_STEP = 100


@dataclass(frozen=True)
class GroundStatus:
    """How well the robot knows the ground."""

    recognised: float | None = None
    """The share of the way ahead. None without a detector."""
    request: str = ""
    """What the owner should do, if that share is too small to work alone."""
    lessons: int = 0
    """Laps, and places that were called `drive here` or `keep off`."""
    lap_frames: int | None = None
    """While a teaching lap is under way, how many frames it has learnt from."""


@dataclass(frozen=True)
class Report:
    """The state of things, once a second."""

    estimate: Estimate
    distogram: Floats
    learner: LearnerStatus
    calibrating: bool
    last_error: str
    """Why lessons or calibrations cannot be stored, if that is so."""
    query: Query | None
    classes: list[ClassInfo] | None
    """In the first report, and whenever the journal or the calibration has changed."""
    camera_fault: str
    ground: GroundStatus
    too_risky: list[str]
    """The harmless classes that are not passed, since their estimated risk is above `max_risk`."""


class StatusReporter:
    """Works out the parts of a report."""

    def __init__(self, recognizer: Recognizer, window: Window) -> None:
        self._recognizer, self._window = recognizer, window
        self._announced = -1, -1
        self.pieces: list[Piece] = []
        """What the last estimate covers."""
        self._latest: tuple[Estimate, Floats] | None = None
        self._basis = 0, 0, 0.0
        self._thumbnail = lru_cache(maxsize=4096)(
            lambda e: thumbnail(recognizer.model.picture_of(e))
        )

    def estimate(
        self, fault: str, silence: str, ground: str, settings: Streaming
    ) -> tuple[Estimate, Floats]:
        """The estimate and the distogram, with these settings. The texts say what is wrong,
        if anything: with the camera, with the frames' arrival, and with the ground."""
        basis = self._window.changes, self._recognizer.model.history.last, settings.max_risk
        if self._latest is None or basis != self._basis:  # An idle robot has nothing to work out.
            self.pieces, self._basis = self._window.pieces(), basis
            certainties = [each.answer.certainty for each in self.pieces if each.answer]
            histogram = np.mean([distogram(c) for c in certainties or [np.zeros(0)]], axis=0)
            self._latest = (
                stream_estimate(self._recognizer, self._window, self.pieces, settings),
                histogram,
            )
        estimate, histogram = self._latest
        if fault or (silence and estimate.state != UNCALIBRATED):
            estimate = replace(estimate, state=STALE, reason=fault or silence, cause="")
        elif ground:
            reason = "; ".join(filter(None, (ground, estimate.reason)))
            estimate = replace(estimate, reason=reason, cause=UNKNOWN_GROUND)
            estimate = replace(estimate, low=estimate.low and 0.0, shares=(), passing_low=None)
        return estimate, histogram

    def too_risky(self, max_risk: float) -> list[str]:
        """The labels of the harmless classes of which no track can be confirmed."""
        passed = self._recognizer.estimator.passing_rule(max_risk).limits
        classes = enumerate(self._recognizer.model.history.classes[:])
        return [each.label for n, each in classes if each.role == HARMLESS and n not in passed]

    def classes(self, hits: Mapping[int, float]) -> list[ClassInfo] | None:
        """All classes, unless the journal and the calibration are as they were at the last call."""
        history, calibration = self._recognizer.model.history, self._recognizer.estimator.usable
        if (entries := (history.last, self._recognizer.estimator.calibrated_at)) == self._announced:
            return None
        table = calibration.classes if calibration else None
        accuracies, confusions = (table.accuracies(), table.confusions()) if table else ({}, {})
        classes = []
        for taught in history.classes[:]:
            rates = [hits[each.number] for each in taught.entries[-50:] if each.number in hits]
            classes.append(
                ClassInfo(
                    taught.label,
                    taught.approaches(ONLINE),
                    taught.approaches(OFFLINE),
                    round(float(np.mean(rates[-10:])), 3) if rates else None,
                    self._thumbnail(taught.entries[0]),
                    taught.role,
                    accuracies.get(taught.label),
                    confusions.get(taught.label, ()),
                )
            )
        self._announced = entries
        return classes


class JournalCheck:
    """One pass over all lessons and pictures, a little at a time, so that a long journal does not
    delay the start. Answers do not depend on it: whatever reads a lesson checks it then."""

    def __init__(self, model: ModelState) -> None:
        self._steps = model.profile.journal.verify(model.history.entries[:])
        self.last_error = ""
        """The damage that was found, if any."""

    def advance(self) -> None:
        """Check the next few entries."""
        try:
            for _ in itertools.islice(self._steps, _ENTRIES_A_STEP):
                pass
        except StorageError as error:
            log.error("%s", error)
            self.last_error = str(error)
