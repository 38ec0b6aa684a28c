"""The journal's frames as labelled approaches, and what is worked out from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lvq_perception.competence import novelty
from lvq_perception.competence.calibration import Calibration, calibrate, lacking
from lvq_perception.competence.holdout import Approach, spread
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import CHECK, OFFLINE, Entry, History
from lvq_perception.profile.learners import Learners
from lvq_perception.profile.space import transformed
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key
from lvq_perception.util.progress import Progress, silent

_NEVER_TAUGHT = -2


@dataclass(frozen=True)
class JournalDataset:
    """A profile's journal, as far as one history of it goes."""

    profile: Profile
    history: History

    @property
    def learners(self) -> Learners:
        """For the profile's recipe."""
        return Learners(self.profile.header.recipe, self.profile.header.dimension)

    @property
    def learnt(self) -> list[Entry]:
        """The offline and online entries in force, oldest first."""
        return [self.history.entries[number - 1] for number in self.history.class_of]

    def frames(self, entries: Sequence[Entry]) -> Iterator[Floats]:
        """Each entry's vectors, as the learner sees them."""
        return (transformed(self.profile.header, v) for v in self.profile.journal.vectors(entries))

    def approaches(self, entries: Sequence[Entry]) -> dict[int, Approach]:
        """By approach number. Lessons from one approach are joined, to be held out together."""
        found: dict[int, Approach] = {}
        for entry, frames in zip(entries, self.frames(entries), strict=True):
            label, key = self.history.class_of[entry.number], entry.approach
            if key in found and found[key].label == label:
                found[key] = replace(found[key], frames=np.vstack([found[key].frames, frames]))
            else:
                found[entry.number if key in found else key] = Approach(
                    frames, label, entry.kind == OFFLINE
                )
        return found

    def novelty_basis(self) -> int:
        """How many of the learnt entries the novelty threshold rests on."""
        return novelty.renewal_point(len(self.history.class_of))

    def novelty_threshold(self) -> float:
        """A function of the entries in force alone, so an undo or a restart gives it back."""
        entries = self.learnt[: self.novelty_basis()]
        sample = [entries[i] for i in spread(len(entries), novelty.MAX_APPROACHES)]
        lessons = [replace(each, offline=False) for each in self.approaches(sample).values()]
        return novelty.novelty_threshold(self.learners.fit, lessons)

    def lacking(self) -> str:
        """What must be taught before there can be an estimate. Empty if nothing."""
        if len(self.history.classes) < 2:
            return lacking({t.label: len(t.entries) for t in self.history.classes})
        return lacking(self.history.approaches())

    def calibrate(self, progress: Progress = silent) -> tuple[Calibration, dict[int, Predictions]]:
        """The calibration, and the held-out answer for each taught approach by its number."""
        if lacks := self.lacking():
            raise LvqError(f"there is too little to calibrate on; it needs {lacks}")
        taught = self.approaches(self.learnt)
        numbers = {label_key(each.label): n for n, each in enumerate(self.history.classes)}
        untaught = [
            (entry, numbers.get(label_key(label), _NEVER_TAUGHT))
            for entry, label in self.history.in_force(CHECK)
            if self.history.twin(label, entry.digest, OFFLINE) is None
        ]
        frames = self.frames([entry for entry, _ in untaught])
        checks = [Approach(each, label) for each, (_, label) in zip(frames, untaught, strict=True)]
        published = self.profile.header.recipe.estimator == "paper"
        calibration, held = calibrate(
            self.learners.fit, list(taught.values()), checks, published=published, progress=progress
        )
        return calibration, dict(zip(taught, held, strict=True))


def calibrate_folder(folder: Path) -> tuple[Calibration, int, dict[int, Predictions]]:
    """Calibrate a profile that another may be writing to. Gives the calibration, how many entries
    it rests on, and the held-out answer for each taught approach by its entry."""
    profile = Profile(folder, writable=False, check=False)
    history = History(profile.journal.entries())
    calibration, held = JournalDataset(profile, history).calibrate()
    return calibration, history.last, held
