"""A running robot: frames and labels go in; results, receipts and reports come out."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from lvq_perception.competence.estimate import Estimate
from lvq_perception.json_codec.requests import MessageError
from lvq_perception.live.inbox import Arrival, Message
from lvq_perception.live.lessons import Lessons
from lvq_perception.live.pump import Pump
from lvq_perception.live.recent import Frame, RecentFrames
from lvq_perception.live.teacher import Teacher
from lvq_perception.live.tracker import Gaps, Tracker
from lvq_perception.live.watch import Watch
from lvq_perception.live.window import Window
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import Header
from lvq_perception.profile.space import checked_vectors, fitted_to, transformed, untransformed
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Streaming
from lvq_perception.types import Result
from lvq_perception.util.arrays import Floats, Pixels

log = logging.getLogger(__name__)
_SAVE_EVERY = 30
"""Reports between two saves of the window."""


@dataclass(frozen=True)
class Report:
    """The state of things, once a second."""

    estimate: Estimate
    distogram: Floats
    learner: dict[str, Any]
    trouble: str
    """Why lessons or calibrations cannot be stored, if that is so."""


class Listener(Protocol):
    """Whoever passes the session's output on. It is called from the session's threads."""

    def on_result(self, frame: Arrival, result: dict[str, Any], pixels: Pixels | None) -> None:
        """One for every frame that was processed."""

    def on_receipt(self, receipt: dict[str, Any]) -> None:
        """One for every label or command."""

    def on_report(self, report: Report) -> None:
        """Each second of wall time, whatever the clock or the camera do."""

    def on_query(self, query: dict[str, Any]) -> None:
        """An approach that a label would help with."""

    def on_classes(self, classes: list[dict[str, Any]]) -> None:
        """At the start, and when the journal has changed."""


class Session:
    """Three threads, so that none holds up another: frames, lessons, and the report."""

    def __init__(
        self,
        recognizer: Recognizer,
        settings: Callable[[], Streaming],
        listener: Listener,
        *,
        lossless: bool = False,
    ) -> None:
        self._recognizer, self._settings, self._listener = recognizer, settings, listener
        self._gaps, self._tracker, self._recent = Gaps(), Tracker(), RecentFrames()
        self._window = Window(recognizer)
        self.lessons = Lessons(recognizer, self._window)
        self._teacher = Teacher(self.lessons, self._recent, listener.on_receipt)
        self._watch = Watch(recognizer, self._window, self._recent, self.lessons)
        self._unsaved, self._announced = "", -1
        self._stop = threading.Event()
        self.pump: Pump = Pump(lossless, self._process, self._attend, self._tick)
        self._reporter = threading.Thread(target=self._keep_reporting, name="report", daemon=True)
        self._reporter.start()

    def put_frame(self, frame: Arrival) -> None:
        """Hand over a frame. This returns at once."""
        self._gaps.note(frame.stamp, frame.time, self._settings().approach_gap)
        self.pump.put(replace(frame, run=self._gaps.run, lap=self._gaps.lap))

    def put_message(self, parse: Callable[[str], Message], text: str) -> None:
        """Hand over a label or a command. This returns at once, and a receipt follows."""
        try:
            message = parse(text)
            if not self._settings().learning:
                raise MessageError("learning is switched off on this robot", message.id)
            self._teacher.admit(message)
        except MessageError as error:
            self._teacher.refuse(error.id, str(error))
        else:
            self.pump.inbox.put(message)

    def close(self) -> None:
        """Finish the lessons that have come, and store what a restart needs."""
        self.pump.close()
        self._teacher.finish()
        self._stop.set()
        self._reporter.join()
        self._watch.close()
        self._save_window()
        self._recognizer.model.save()

    def _process(self, arrival: Arrival) -> None:
        if arrival.lap != self._recent.lap:
            self._teacher.ranges.close_begun()
        content = arrival.decode()
        pixels = content if content is not None and content.ndim > 1 else None
        sighting = None if pixels is None else self._recognizer.extractor.extract(pixels)
        vector = content if pixels is None else (sighting.vector if sighting else None)
        frame, result, steady = None, Result(), Result()
        if vector is None:
            self._tracker.miss()
        else:
            vector = checked_vectors([vector], self._recognizer.dimension)[0]
            header, tracker = self._header_for(vector), self._tracker
            mean = untransformed(header, tracker.observe(transformed(header, vector), arrival.run))
            result, steady = self._recognizer.classify_vectors([vector, mean])
            frame = Frame(arrival.stamp, arrival.lap, tracker.approach, tracker.view, vector)
        message = {
            "stamp": arrival.stamp,
            "frame_id": arrival.frame_id,
            **vars(result),
            "box": sighting and list(sighting.box),
            "approach": frame and frame.approach,
            "approach_label": steady.label,
        }
        self._listener.on_result(arrival, message, pixels)
        if frame is not None:
            frame.picture = sighting.picture() if sighting else None
            self._window.add(frame, self._settings().window)
        self._recent.add(arrival.stamp, arrival.lap, frame)
        self._teacher.ranges.close_passed()

    def _header_for(self, vector: Floats) -> Header:
        """Before the first lesson has settled the transform, the one that it is going to be."""
        header = self._recognizer.profile.header
        return header if self._recognizer.dimension else fitted_to(header, vector[None])

    def _attend(self, message: Message, seen: bool) -> None:
        unseen = "" if seen else "the last frame was bad or had to be dropped"
        self._teacher.handle(message, self._silence() or unseen)

    def _tick(self) -> None:
        self._teacher.ranges.close_overdue(self.pump.traffic.last_processed)

    def _silence(self) -> str:
        limit = self._settings().stale_after
        silent = time.monotonic() - self.pump.traffic.last_processed > limit
        return f"no frame was classified in the last {limit:g} s" if silent else ""

    def _keep_reporting(self) -> None:
        due, count = time.monotonic(), 0
        while not self._stop.wait(max(0.0, due - time.monotonic())):
            due, count = max(due + 1, time.monotonic()), count + 1
            try:
                self._report()
                if count % _SAVE_EVERY == 0 or self._unsaved:
                    self._save_window()
            except Exception:  # The supervisor takes the silence as a reason to delegate.
                log.exception("the report failed")

    def _report(self) -> None:
        memory = self._recognizer.model
        entries = memory.history.last
        self._watch.keep_calibrated()
        estimate, distogram = self._watch.estimate(self._silence())
        learner = {
            "classes": len(memory.history.classes),
            "lessons": len(memory.history.class_of),
            "prototypes": memory.prototype_count,
            "alpha": memory.system and memory.system.alpha,
            "calibrating": self._watch.calibrating,
        }
        trouble = self._teacher.trouble or self._watch.trouble or self._unsaved
        self._listener.on_report(Report(estimate, distogram, learner, trouble))
        if query := self._watch.query(self._settings()):
            self._listener.on_query(query)
        if entries != self._announced:
            self._announced = entries
            self._listener.on_classes(self._watch.classes())

    def _save_window(self) -> None:
        try:
            self._window.save()
            self._unsaved = ""
        except StorageError as error:
            self._unsaved = str(error)
