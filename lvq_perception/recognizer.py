"""The one object that joins vision, learning, competence and storage."""

import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.estimate import UNCALIBRATED, Estimate, estimate
from lvq_perception.competence.holdout import MAX_FRAMES_JUDGED, spread
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import Header, Profile
from lvq_perception.profile.history import CHECK, FORGET, ONLINE, RENAME, UNDO, History
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.maintenance import lessons_to_merge
from lvq_perception.profile.model_state import ModelState
from lvq_perception.profile.space import (
    checked_vectors,
    expect_vectors,
    extractor_for,
    header_for,
    with_backbone,
)
from lvq_perception.profile.writing import correction, fit_offline, write_lessons
from lvq_perception.settings import Recipe, Runtime, unknown_setting
from lvq_perception.types import Receipt, Result
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.extractor import Extractor, Sighting, checked_image, is_image

log = logging.getLogger(__name__)


class Recognizer:
    """A profile that names objects, learns from labels and estimates its own accuracy.

    A frame is a BGR image of shape (height, width, 3), or a ready vector. The profile is made if
    it is not there, with the settings of `Recipe`; those of `Runtime` apply to each run. The
    backbone is loaded when the first image comes, or at once if `images` is true. Other threads
    may classify while one teaches.
    """

    def __init__(
        self,
        profile: str | Path,
        *,
        writable: bool = True,
        images: bool = False,
        progress: Progress = silent,
        **settings: Any,
    ) -> None:
        folder, self._progress = Path(profile).expanduser(), progress
        self._runtime, self._header = _read_settings(folder, settings)
        self._extractor: Extractor | None = None
        if images:  # Before the profile is made, so that it never names a backbone that failed.
            self._header = with_backbone(self._header)
            self._extractor = extractor_for(self._header, self._runtime)
        if writable and not Profile.exists(folder):
            with Profile.create(folder, self._header):
                pass
        self.profile = Profile(folder, writable=writable)
        self._writing = threading.RLock()
        try:
            if writable and self._header.backbone_identity != self.profile.header.backbone_identity:
                self.profile.set_header(self._header)
            self.model = ModelState(self.profile, progress)
            self.calibration, self.calibrated_at = _load_calibration(self.profile)
        except BaseException:
            self.profile.close()
            raise

    @classmethod
    def train(
        cls,
        profile: str | Path,
        lessons: Iterable[Lesson],
        *,
        progress: Progress = silent,
        **settings: Any,
    ) -> "Recognizer":
        """Make a new profile with an offline model of the lessons, calibrated if they suffice."""
        folder = Path(profile).expanduser()
        Profile.require_room(folder)
        with Profile.create(folder, _read_settings(folder, settings)[1]) as staged:
            fit_offline(staged, lessons, progress)
        recognizer = cls(folder, progress=progress, **settings)
        if not recognizer.model.dataset.lacking():
            recognizer.calibrate()
        return recognizer

    @property
    def labels(self) -> list[str]:
        """Of all classes, in the order in which they were first taught."""
        return [taught.label for taught in self.model.history.classes]

    @property
    def dimension(self) -> int:
        """Of the vectors that it takes. Zero while nothing is learnt, and any will do."""
        return self.profile.header.dimension if self.model.history.class_of else 0

    @property
    def extractor(self) -> Extractor:
        """The profile's backbone and crop."""
        if self._extractor is None:
            header = self._header if self._header.backbone_identity else self.profile.header
            self._extractor = extractor_for(header, self._runtime)
            if self.profile.writable and not header.backbone_identity:
                self.profile.set_header(with_backbone(header))
        return self._extractor

    def warm_up(self) -> None:
        """Do now what the first frame or label would otherwise wait for."""
        self.model.dataset.learners.warm_up()
        self.classify_vectors(np.ones((1, self.dimension or 1)))

    def expect_vectors(self, backbone: str, identity: str, crop: str) -> None:
        """Fail unless vectors from this backbone and crop suit the profile."""
        with self._writing:
            expect_vectors(self.profile, backbone, identity, crop)

    def classify(self, frame: ArrayLike) -> Result:
        """Name the object in one frame."""
        if not is_image(frame):
            return self.classify_vectors([frame])[0]
        if (sighting := self.extractor.extract(checked_image(frame))) is None:
            return Result()
        return replace(self.classify_vectors([sighting.vector])[0], box=sighting.box)

    def classify_vectors(self, vectors: Any) -> list[Result]:
        """Name each of (n, d) ready vectors."""
        answers, labels, threshold = self.model.predict(vectors)
        columns = labels, answers.certainty.tolist(), answers.novelty.tolist(), answers.online
        return [
            Result(
                label,
                round(certainty, 6),
                novelty > threshold,
                label and ("online" if online else "offline"),
            )
            for label, certainty, novelty, online in zip(*columns, strict=True)
        ]

    def lesson(self, label: str, frames: Iterable[ArrayLike]) -> Lesson:
        """The lesson of one approach. Images in which the crop finds no object are left out."""
        vectors, sightings = self._look(frames)
        if not vectors:
            raise LvqError(f"no frame shows an object, so {label!r} was not learnt")
        pictures = [each.picture() for each in sightings]
        return Lesson(
            label, checked_vectors(vectors), pictures if len(pictures) == len(vectors) else ()
        )

    def teach(self, label: str, frames: Iterable[ArrayLike]) -> Receipt:
        """Learn the frames of one approach. It returns once they are on disk."""
        return self.teach_all([self.lesson(label, frames)])[0]

    def teach_all(self, lessons: Iterable[Lesson], kind: str = ONLINE) -> list[Receipt]:
        """Learn lessons in order. All of them reach the disk, or none."""
        with self._writing:
            history = self.model.history
            holders, new = write_lessons(self.profile, history, lessons, kind)
            fresh = {entry.number for entry, _ in new}
            self.model.add([e for e, _ in new], [each.vectors for _, each in new], self._progress)
            receipts = []
            for entry in holders:
                label = history.label_of(entry)
                receipts.append(
                    Receipt(label, entry.frames, entry.number, entry.number not in fresh)
                )
                fresh.discard(entry.number)
            return receipts

    def merge(self, other: Path) -> list[Receipt]:
        """Learn the lessons of another profile that this one has never held."""
        with self._writing:
            return self.teach_all(lessons_to_merge(self.profile, self.model.history, other))

    def undo(self) -> Receipt:
        """Take back the last lesson, forget or rename, as if it had never been given."""
        return self.correct(UNDO)

    def forget(self, label: str) -> Receipt:
        """Take back every lesson with this label. What the offline model knows of it stays."""
        return self.correct(FORGET, label)

    def rename(self, label: str, new_label: str) -> Receipt:
        """Give a class another label. If that one is in use, the two classes become one."""
        return self.correct(RENAME, label, new_label)

    def correct(
        self, kind: str, label: str = "", new_label: str = "", request: str = ""
    ) -> Receipt:
        """An undo, a forget or a rename. The same `request` is carried out only once."""
        with self._writing:
            self.profile.require_writable()
            before = self.model.history
            if done := next((e for e in before.entries if request and e.request == request), None):
                return Receipt(done.new_label or done.label, 0, done.number, repeated=True)
            entry = correction(before, kind, label, new_label, request)
            after = History([*before.entries, entry])
            # Relearning may find the journal damaged, and then nothing must be added to it.
            self.model.relearn(after, lambda: self.profile.journal.append([(entry, None)]))
            changed = before.class_of.keys() ^ after.class_of.keys()
            frames = sum(before.entries[number - 1].frames for number in changed)
            return Receipt(entry.new_label or entry.label, frames, entry.number)

    def calibrate(self, checks: Iterable[Lesson] = ()) -> Calibration:
        """Fit the accuracy estimator on the journal. Checks join it, but are not learnt."""
        with self._writing:
            self.teach_all(checks, CHECK)
            calibration, _ = self.model.dataset.calibrate(self._progress)
            self.adopt(calibration, self.model.history.last)
            return calibration

    def adopt(self, calibration: Calibration, entries: int) -> None:
        """Use, and store, a calibration that was made from the journal's first so many entries."""
        self.calibration, self.calibrated_at = calibration, entries
        self.profile.save("calibration", calibration.state() | {"entries": np.array(entries)})

    def estimate(self, approaches: Iterable[Iterable[ArrayLike]]) -> Estimate:
        """How accurate the answers for these unlabelled approaches are."""
        seen = (self._look(frames)[0] for frames in approaches)
        return self.estimate_from([self.answer(vectors) for vectors in seen if vectors])

    def answer(self, vectors: Sequence[Floats] | Floats) -> Predictions:
        """What the estimator needs to know of one approach."""
        return self.model.predict([vectors[i] for i in spread(len(vectors), MAX_FRAMES_JUDGED)])[0]

    def estimate_from(self, answers: Sequence[Predictions], *, in_order: bool = False) -> Estimate:
        """The estimate for approaches that have been answered already."""
        if lacks := self.model.lacking():
            return Estimate(UNCALIBRATED, f"it needs {lacks}", approaches=len(answers))
        if self.calibration is None:
            reason = "enough is taught; a node now calibrates itself, or run `lvq calibrate`"
            return Estimate(UNCALIBRATED, reason, approaches=len(answers))
        return estimate(self.calibration, answers, in_order=in_order)

    def close(self) -> None:
        """Save the snapshot, and let the next writer in."""
        with self._writing:
            self.model.save()
            self.profile.close()

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _look(self, frames: Iterable[ArrayLike]) -> tuple[list[Any], list[Sighting]]:
        vectors: list[Any] = []
        sightings = []
        for frame in frames:
            if not is_image(frame):
                vectors.append(frame)
            elif sighting := self.extractor.extract(checked_image(frame)):
                vectors.append(sighting.vector)
                sightings.append(sighting)
        return vectors, sightings


def _read_settings(folder: Path, settings: dict[str, Any]) -> tuple[Runtime, Header]:
    known = [*Recipe.declared(), *Runtime.declared()]
    for name in settings.keys() - known:
        raise LvqError(unknown_setting(name, known))
    return Runtime.pick(settings), header_for(folder, settings)


def _load_calibration(profile: Profile) -> tuple[Calibration | None, int]:
    try:
        state = profile.load("calibration")
        return (
            (None, 0) if state is None else (Calibration.from_state(state), int(state["entries"]))
        )
    except (StorageError, KeyError, TypeError) as error:
        log.warning("the calibration is damaged (%s), so it has to be made again", error)
        return None, 0
