"""What the robot has to say about itself: its estimate, its classes and its questions."""

import base64
import logging
import time
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.estimate import STALE, UNCALIBRATED, Estimate
from lvq_perception.competence.queries import need
from lvq_perception.live.calibrator import Calibrator
from lvq_perception.live.lessons import Lessons
from lvq_perception.live.recent import RecentFrames
from lvq_perception.live.window import View, Window
from lvq_perception.profile.history import OFFLINE, ONLINE, Entry
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Streaming
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, encode_jpeg

log = logging.getLogger(__name__)
_THUMBNAIL = 96
_GROWTH = 0.03
"""Calibration runs again once the journal has grown by this share, or was corrected."""
_RETRY = 30.0
_WORTH_ASKING = 0.9
"""Nothing is asked about an approach that is right with at least this chance."""


class Watch:
    """Each method is meant to be called about once a second, from one thread."""

    def __init__(
        self, recognizer: Recognizer, window: Window, recent: RecentFrames, lessons: Lessons
    ) -> None:
        self._recognizer, self._window = recognizer, window
        self._recent, self._lessons = recent, lessons
        self._calibrator: Calibrator | None = None
        self._failed_at = self._asked_at = -np.inf
        self._views: list[View] = []
        self._latest: tuple[Estimate, Floats] | None = None
        self._basis: tuple[int, ...] = ()
        self._class_picture = lru_cache(maxsize=4096)(self._read_picture)
        self.trouble = ""
        """Why the last calibration failed or was not stored, until one succeeds."""

    @property
    def calibrating(self) -> bool:
        """Whether a calibration is under way."""
        return self._calibrator is not None

    def keep_calibrated(self) -> None:
        """Take the result of a finished calibration, and start one if it is due."""
        try:
            if self._calibrator is not None and self._calibrator.done:
                finished, self._calibrator = self._calibrator, None
                calibration, entries, held_out = finished.result()
                self._window.take_held_out(held_out)
                self._recognizer.adopt(calibration, entries)
                self.trouble = ""
            if self._calibrator is None and self._calibration_is_due():
                self._calibrator = Calibrator(self._recognizer.profile.folder)
        except (LvqError, OSError) as error:
            if not self._recognizer.model.lacking():  # Else an undo overtook it.
                log.error("%s", error)
                self.trouble, self._failed_at = str(error), time.monotonic()

    def estimate(self, silence: str) -> tuple[Estimate, Floats]:
        """The estimate and the distogram. `silence` says why frames are missing, if they are."""
        recognizer = self._recognizer
        basis = self._window.changes, recognizer.model.history.last, recognizer.calibrated_at
        if self._latest is None or basis != self._basis:  # An idle robot has nothing to work out.
            self._views, self._basis = self._window.views(), basis
            certainties = [view.answer.certainty for view in self._views if view.answer]
            histogram = np.mean([distogram(c) for c in certainties or [np.zeros(0)]], axis=0)
            self._latest = self._window.estimate(self._views), histogram
        estimate, histogram = self._latest
        if silence and estimate.state != UNCALIBRATED:
            estimate = replace(estimate, state=STALE, reason=silence)
        return estimate, histogram

    def query(self, settings: Streaming) -> dict[str, Any] | None:
        """The approach of the last estimate that a label would help most with, if one is due."""
        now = time.monotonic()
        if not settings.learning or now - self._asked_at < settings.query_interval:
            return None
        calibration = self._recognizer.calibration
        waiting = [
            (view, view.answer, frames)
            for view in self._views
            if view.answer and not view.lesson and not view.asked and view.approach
            if calibration is None or calibration.chance(view.answer).mean() < _WORTH_ASKING
            if (frames := self._recent.of_approach(view.approach))
        ]
        if not waiting:
            return None
        view, answer, frames = max(reversed(waiting), key=lambda each: need(each[1]))
        view.asked, self._asked_at = True, now
        results = self._recognizer.classify_vectors(view.vectors.kept[:])
        last = frames[-1]
        return {
            "approach": view.approach,
            "from": frames[0].stamp if last.stamp else None,
            "to": last.stamp or None,
            "label": Counter(result.label for result in results).most_common(1)[0][0],
            "certainty": round(float(answer.certainty.mean()), 6),
            "novel": 2 * sum(result.novel for result in results) > len(results),
            "thumbnail": _thumbnail(last.picture or self._lessons.pictures.get(last.stamp)),
        }

    def classes(self) -> list[dict[str, Any]]:
        """One row for each class."""
        rows = []
        for taught in self._recognizer.model.history.classes[:]:
            hits = [self._lessons.hits.get(entry.number) for entry in taught.entries[-50:]]
            recent = [hit for hit in hits if hit is not None][-10:]
            rows.append(
                {
                    "label": taught.label,
                    "approaches": taught.approaches(ONLINE),
                    "offline_approaches": taught.approaches(OFFLINE),
                    "hit_rate": round(float(np.mean(recent)), 3) if recent else None,
                    "thumbnail": self._class_picture(taught.entries[0]),
                }
            )
        return rows

    def close(self) -> None:
        """End a calibration that is under way. The next start takes it up again."""
        if self._calibrator is not None:
            self._calibrator.cancel()

    def _calibration_is_due(self) -> bool:
        recognizer = self._recognizer
        if time.monotonic() - self._failed_at < _RETRY or recognizer.model.lacking():
            return False
        since = recognizer.model.history.entries[recognizer.calibrated_at :]
        corrected = any(not entry.frames for entry in since)
        grown = len(since) > _GROWTH * recognizer.calibrated_at
        return corrected or grown or bool(self.trouble)

    def _read_picture(self, entry: Entry) -> str | None:
        pictures = self._recognizer.profile.journal.pictures(entry, first=entry.frames - 1)
        return _thumbnail(pictures[0] if pictures else None)


def _thumbnail(picture: bytes | None) -> str | None:
    """A small JPEG in base64, or None if there is no sound picture."""
    try:
        small = encode_jpeg(decode_compressed(picture), _THUMBNAIL, 80) if picture else None
    except LvqError as error:
        log.warning("a thumbnail is left out: %s", error)
        return None
    return base64.b64encode(small).decode() if small else None
