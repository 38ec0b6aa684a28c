"""What the robot has to say about itself: its estimate and its classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.estimate import STALE, UNCALIBRATED, Estimate
from lvq_perception.live.pictures import thumbnail
from lvq_perception.live.stream_estimate import stream_estimate
from lvq_perception.live.window import Window
from lvq_perception.profile.history import OFFLINE, ONLINE
from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.track import Evidence
from lvq_perception.types import ClassInfo, LearnerStatus, Query
from lvq_perception.util.arrays import Floats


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
    camera_fault: str = ""


class StatusReporter:
    """Works out the parts of a report."""

    def __init__(self, recognizer: Recognizer, window: Window) -> None:
        self._recognizer, self._window = recognizer, window
        self._announced = -1, -1
        self.evidence: list[Evidence] = []
        """What the last estimate covers."""
        self._latest: tuple[Estimate, Floats] | None = None
        self._basis = 0, 0
        self._thumbnail = lru_cache(maxsize=4096)(lambda e: thumbnail(recognizer.picture_of(e)))

    def estimate(self, fault: str, silence: str, size: int) -> tuple[Estimate, Floats]:
        """The estimate and the distogram, given what is wrong with the camera and whether frames
        are missing, for a window of this size."""
        basis = self._window.changes, self._recognizer.history.last
        if self._latest is None or basis != self._basis:  # An idle robot has nothing to work out.
            self.evidence, self._basis = self._window.evidence(), basis
            certainties = [each.answer.certainty for each in self.evidence if each.answer]
            histogram = np.mean([distogram(c) for c in certainties or [np.zeros(0)]], axis=0)
            self._latest = stream_estimate(self._recognizer, self.evidence, size), histogram
        estimate, histogram = self._latest
        if fault or (silence and estimate.state != UNCALIBRATED):
            estimate = replace(estimate, state=STALE, reason=fault or silence)
        return estimate, histogram

    def classes(self, hits: Mapping[int, float]) -> list[ClassInfo] | None:
        """All classes, unless the journal and the calibration are as they were at the last call."""
        history, calibration = self._recognizer.history, self._recognizer.calibration
        if (entries := (history.last, self._recognizer.calibrated_at)) == self._announced:
            return None
        table = calibration.classes if calibration and not self._recognizer.lacking() else None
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
