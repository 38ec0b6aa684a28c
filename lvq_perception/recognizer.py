"""The Python interface, and the one place where the parts of an open profile are put together."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.estimate import Estimate
from lvq_perception.profile.editor import Editor
from lvq_perception.profile.estimator import Estimator
from lvq_perception.profile.folder import Header, Profile
from lvq_perception.profile.history import (
    CHECK,
    ERASE,
    FORGET,
    RELABEL,
    REMOVE,
    RENAME,
    ROLE,
    UNDO,
)
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.model_state import ModelState
from lvq_perception.profile.space import (
    checked_vectors,
    extractor_for,
    header_for,
    with_backbone,
)
from lvq_perception.profile.viewer import Viewer
from lvq_perception.profile.writing import fit_offline
from lvq_perception.settings import Recipe, Runtime, unknown_setting
from lvq_perception.types import (
    Box,
    Detection,
    ObjectResult,
    Receipt,
    Result,
)
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.crop import parse_crop
from lvq_perception.vision.extractor import checked_image, is_image, picture_of, view_of


class Recognizer:
    """A profile that names objects, learns from labels and estimates its own accuracy.

    A frame is a BGR image of shape (height, width, 3), or a ready vector. The profile is made if
    it is not there, with the settings of `Recipe`; those of `Runtime` apply to each run. The
    backbone is loaded when the first image comes, or at once if `images` is true. Other threads
    may classify while one teaches.

    docs/python.md describes the methods. The parts `profile`, `model`, `viewer`, `editor` and
    `estimator` are for this package, and may change.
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
        runtime, header = _read_settings(folder, settings)
        crop = str(parse_crop(Recipe.pick(settings).crop)) if settings.get("crop") else ""
        extractor = None
        if images:  # Before the profile is made, so that it never names a backbone that failed.
            header = with_backbone(header)
            extractor = extractor_for(header, runtime, crop)
        if writable and not Profile.exists(folder):
            with Profile.create(folder, header):
                pass
        self.profile = Profile(folder, writable=writable)
        self._writing = threading.RLock()
        try:
            if writable and header.backbone_identity != self.profile.header.backbone_identity:
                self.profile.set_header(header)
            self.model = ModelState(self.profile, progress)
            self.viewer = Viewer(self.profile, header, runtime, crop, self._writing, extractor)
            self.viewer.follow(self.model.history)
            self.editor = Editor(self.model, self.viewer, self._writing, progress)
            self.estimator = Estimator(self.model)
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
        if not recognizer.model.dataset.missing_for_calibration():
            recognizer.calibrate()
        return recognizer

    @property
    def labels(self) -> list[str]:
        """Of all classes, in the order in which they were first taught."""
        return [taught.label for taught in self.model.history.classes]

    def classify(self, frame: ArrayLike) -> Result:
        """Name the main object in one frame."""
        if not is_image(frame):
            return self.classify_vectors([frame])[0]
        for main in self.detect(frame)[:1]:
            return Result(main.label, main.certainty, main.novel, main.source, main.box)
        return Result()

    def detect(self, frame: ArrayLike, region: Sequence[int] | None = None) -> list[ObjectResult]:
        """Name every object in one image, the main one first. `region` limits the search."""
        found = self.viewer.extractor.extract(
            checked_image(frame), Box(*region) if region else None
        )
        results = self.classify_vectors([each.vector for each in found]) if found else []
        return [
            replace(
                ObjectResult(**vars(result), score=each.score, cut=each.cut, living=each.living),
                box=each.box,
            )
            for each, result in zip(found, results, strict=True)
            if not each.looks_false or self.model.is_taught_obstacle(result)
        ]

    def classify_vectors(self, vectors: Any) -> list[Result]:
        """Name each of (n, d) ready vectors."""
        return self.model.classify(vectors)

    def lesson(self, label: str, frames: Iterable[ArrayLike]) -> Lesson:
        """The lesson of one approach. Images in which the crop finds no object are left out."""
        if not (seen := self.viewer.main_objects(frames)):
            raise LvqError(f"no frame shows an object, so {label!r} was not learnt")
        pictures = [picture for each in seen if (picture := picture_of(each.crop))]
        vectors = checked_vectors([each.vector for each in seen])  # type: ignore[arg-type]
        return Lesson(label, vectors, pictures if len(pictures) == len(seen) else ())

    def boxed_lesson(
        self, label: str, frame: ArrayLike, box: Sequence[int], region: Box | None = None
    ) -> Lesson:
        """The lesson of an object that a person has boxed. The detector learns from it too."""
        pixels, detector = checked_image(frame), self.viewer.extractor.detector
        inside = view_of(pixels, drawn := Box(*map(round, box)))
        check_drawn(drawn, pixels.shape[1], len(pixels))
        seen = self.viewer.extractor.embed(pixels, Detection(None, inside))
        missed = detector.missed(pixels, inside, region) if detector else None
        return Lesson(label, np.array([seen.vector]), [picture_of(seen.crop) or b""], missed=missed)

    def teach(self, label: str, frames: Iterable[ArrayLike]) -> Receipt:
        """Learn the frames of one approach. It returns once they are on disk."""
        return self.teach_all([self.lesson(label, frames)])[0]

    def teach_all(self, lessons: Iterable[Lesson]) -> list[Receipt]:
        """Learn lessons in order. All of them reach the disk, or none."""
        return self.editor.teach_all(lessons)

    def undo(self, entry: int = 0) -> Receipt:
        """Take back a lesson or a correction, as if it had never been given: the one whose receipt
        has this `entry`, or else the last. It is refused if a later change builds on it."""
        return self.editor.correct(UNDO, entry=entry)

    def forget(self, label: str) -> Receipt:
        """Take back every lesson with this label. What the offline model knows of it stays."""
        return self.editor.correct(FORGET, label)

    def rename(self, label: str, new_label: str, role: str = "") -> Receipt:
        """Give a class another label. If that one is in use, the two classes become one, which is
        an obstacle if either was, unless `role` says otherwise."""
        return self.editor.correct(RENAME, label, new_label, role=role)

    def set_role(self, label: str, role: str) -> Receipt:
        """Say whether a class is an `obstacle`, as all are at first, or `harmless`."""
        return self.editor.correct(ROLE, label, role)

    def remove(self, entry: int) -> Receipt:
        """Take back one lesson, by the `entry` of its receipt."""
        return self.editor.correct(REMOVE, entry=entry)

    def relabel(self, entry: int, new_label: str) -> Receipt:
        """Give one lesson another label, by the `entry` of its receipt."""
        return self.editor.correct(RELABEL, to=new_label, entry=entry)

    def erase(self, label: str = "") -> Receipt:
        """Erase for good all that is no longer in force, and the inbox's settled finds. A class
        with this label is forgotten first. Nothing that came before can be undone afterwards."""
        return self.editor.correct(ERASE, label)

    def calibrate(self, checks: Iterable[Lesson] = ()) -> Calibration:
        """Fit the accuracy estimator on the journal. Checks join it, but are not learnt."""
        with self._writing:
            self.editor.teach_all(checks, CHECK)
            calibration, _ = self.model.dataset.calibrate(self._progress)
            self.estimator.adopt(calibration, self.model.history.last)
            return calibration

    def estimate(self, approaches: Iterable[Iterable[ArrayLike]]) -> Estimate:
        """How accurate the answers for these unlabelled approaches are."""
        if self.estimator.is_outdated and not self.model.missing_for_calibration():
            with self._writing:
                calibration, _ = self.model.dataset.calibrate(self._progress)
                self.estimator.adopt(calibration, self.model.history.last)
        seen: Iterable[Any] = (
            [d.vector for d in self.viewer.main_objects(frames)] for frames in approaches
        )
        return self.estimator.estimate([self.model.answer(vectors) for vectors in seen if vectors])

    def close(self) -> None:
        """Save the snapshot, and let the next writer in."""
        with self._writing:
            try:
                self.model.save()
            finally:
                self.profile.close()

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _read_settings(folder: Path, settings: dict[str, Any]) -> tuple[Runtime, Header]:
    known = [*Recipe.declared(), *Runtime.declared()]
    for name in settings.keys() - known:
        raise LvqError(unknown_setting(name, known))
    return Runtime.pick(settings), header_for(folder, settings)


def check_drawn(box: Box, width: int, height: int) -> None:
    """Refuse a box that lies mostly outside its frame."""
    if (inside := box.share_inside(Box(0, 0, width, height))) < limits.BOX_SHARE_INSIDE:
        raise LvqError(
            f"{1 - inside:.0%} of the box {list(box)} lies outside the {width}×{height} frame; "
            "give x, y, width and height in its pixels"
        )
