"""A profile's accuracy estimator: its calibration, and the estimates that rest on it."""

import logging
from collections.abc import Sequence

import numpy as np

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.estimate import FEW_LESSONS, UNCALIBRATED, Estimate, estimate
from lvq_perception.competence.harmless_risk import UNJUDGED, PassingRule, passing_rule
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.model_state import ModelState
from lvq_perception.types import HARMLESS

log = logging.getLogger(__name__)


class Estimator:
    """One thread calls `adopt`, and any may read."""

    def __init__(self, model: ModelState) -> None:
        self._model = model
        self.calibration: Calibration | None = None
        self.calibrated_at = 0
        """How many entries of the journal the calibration rests on."""
        self.is_outdated = False
        """Whether the stored calibration rests on another measure of novelty, and is of no use."""
        self._rule: tuple[object, PassingRule] = None, UNJUDGED
        try:
            state = model.profile.load("calibration")
            self.is_outdated = state is not None and not model.shares_novelty_with(state)
            if state is not None and not self.is_outdated:
                loaded = Calibration.from_state(state), int(state["entries"])
                self.calibration, self.calibrated_at = loaded
        except (StorageError, KeyError, TypeError) as error:
            log.warning("the calibration is damaged (%s), so it has to be made again", error)

    @property
    def usable(self) -> Calibration | None:
        """The calibration, unless lessons that it needs have been taken back or are missing."""
        return None if self._model.missing_for_calibration() else self.calibration

    def adopt(self, calibration: Calibration, entries: int) -> None:
        """Use, and store, a calibration that was made from the journal's first so many entries."""
        self.calibration, self.calibrated_at, self.is_outdated = calibration, entries, False
        if (profile := self._model.profile).writable:
            marks = {"entries": np.array(entries)} | self._model.novelty_mark()
            profile.save("calibration", calibration.state() | marks)

    def estimate(self, answers: Sequence[Predictions]) -> Estimate:
        """The estimate for approaches that have been answered already."""
        if missing := self._model.missing_for_calibration():
            reason = f"it needs {missing}"
            return Estimate(UNCALIBRATED, reason, approaches=len(answers), cause=FEW_LESSONS)
        if self.calibration is None:
            reason = "enough is taught; a node now calibrates itself, or run `lvq calibrate`"
            return Estimate(UNCALIBRATED, reason, approaches=len(answers))
        return estimate(self.calibration, answers)

    def passing_rule(self, max_risk: float) -> PassingRule:
        """Which tracks may be confirmed as harmless at this risk. None may while a class awaits
        calibration, since it could be an obstacle that looks like a harmless one."""
        entries, calibration, history = self.calibrated_at, self.calibration, self._model.history
        (made_for, rule), basis = self._rule, (entries, history.last, max_risk)
        if made_for != basis:
            rule, classes = UNJUDGED, history.classes[:]
            if calibration and calibration.classes.names.tolist() == [c.label for c in classes]:
                harmless = np.array([each.role == HARMLESS for each in classes])
                rule = passing_rule(calibration.classes, harmless, max_risk)
            self._rule = basis, rule
        return rule
