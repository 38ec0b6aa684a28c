"""All that a robot's cameras share: one profile, one inbox and one estimate.

| Thread | Calls | Owns |
|---|---|---|
| Each camera's | `next_track`, `note`, `accepts`, `label`, `command` | Its `CameraPipeline` |
| lessons | The work that `carry_out` is handed | The journal, and the `Teacher` |
| report | `report` | The `Window`, the calibration and the queries |
| review | `review.keep`, `review.look_up` | Which tracks become finds |

Between them pass only messages, and values that never change. The learner, the inbox's store and
the track numbers serve several threads, and have locks of their own.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from lvq_perception.competence.ground import GroundCompetence
from lvq_perception.json_codec.requests import START_LAP, Command, Request, TeachRequest
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.track_numbers import TrackNumbers
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.calibrator import Calibrator, InProcess, Run
from lvq_perception.runtime.failures import Failures
from lvq_perception.runtime.questioner import Questioner
from lvq_perception.runtime.reporter import GroundStatus, JournalCheck, Report, StatusReporter
from lvq_perception.runtime.sightings import SameObject
from lvq_perception.runtime.window import Window
from lvq_perception.settings import Streaming
from lvq_perception.teaching.label_matcher import Match, Question
from lvq_perception.teaching.pictures import KeptFrame
from lvq_perception.teaching.places import Places
from lvq_perception.teaching.requests import Requests
from lvq_perception.teaching.review import Review
from lvq_perception.teaching.teacher import Teacher
from lvq_perception.tracking.recent import CameraSnapshot
from lvq_perception.tracking.record import TrackSnapshot
from lvq_perception.tracking.shared_lap import SharedLap
from lvq_perception.types import Reply

_SAVE_EVERY = 30.0
"""Seconds between two saves of the window."""
Work = Callable[[], Reply]
"""A lesson or a command that is ready to be carried out. It waits for the disk."""


class Camera(Protocol):
    """What any thread may ask of a `CameraPipeline`."""

    @property
    def snapshot(self) -> CameraSnapshot: ...
    @property
    def ground(self) -> GroundCompetence: ...
    def kept_frame(self, stamp: float) -> KeptFrame | None: ...
    def fault(self) -> str: ...
    def silence(self) -> str: ...


class RobotState:
    """`clock` gives seconds. `carry_out` is handed the work of each request, in order, and must
    call it once; by default it does so at once, and adds the reply to `replies`."""

    def __init__(
        self,
        recognizer: Recognizer,
        settings: Callable[[], Streaming],
        clock: Callable[[], float],
        *,
        carry_out: Callable[[Work], None] | None = None,
        calibrate: Callable[[Path], Run] = InProcess,
    ) -> None:
        self.recognizer, self.settings, self.clock = recognizer, settings, clock
        self.replies: list[Reply] = []
        self._carry_out = carry_out or (lambda work: self.replies.append(work()))
        self.failures, self._cameras = Failures(), tuple[Camera, ...]()
        self.lap: SharedLap | None = None
        """The teaching lap that is under way."""
        self._numbers, self._numbering = TrackNumbers(recognizer.profile), threading.Lock()
        self._window = window = Window(recognizer.model)
        self.note = window.post
        self._teacher = teacher = Teacher(recognizer, window.post)
        self._requests = Requests(recognizer, teacher, self._track, self.asked)
        self._questioner = Questioner(recognizer, window, self._snapshots, clock)
        places = Places(recognizer.model, lambda *tracks: window.post(SameObject(*tracks)))
        self.review = Review(
            recognizer, teacher, places, self._snapshots, self.asked, self._kept_frame, settings
        )
        self._calibrator = Calibrator(recognizer, window, calibrate, clock)
        self._journal_check = JournalCheck(recognizer.model)
        self._reporter = StatusReporter(recognizer, window)
        self._saved_at, self._save_error = clock(), ""

    def add_camera(self, camera: Camera) -> None:
        """From now on its tracks are asked about. The first camera looks where the robot drives,
        so its faults make the estimate stale. Those of a second one spoil only its own results."""
        self._cameras += (camera,)

    def next_track(self) -> int:
        """A number that no track of this profile has had."""
        with self._numbering:
            return next(self._numbers)

    def asked(self) -> Mapping[int, Question]:
        """The latest questions, by the number of their track."""
        return self._questioner.asked

    def accepts(self, request: Request) -> bool:
        """Whether the robot learns at all. If not, the request gets its refusal."""
        if not (learning := self.settings().learning):
            self._carry_out(
                lambda: Reply(request.id, error="learning is switched off on this robot")
            )
        return learning

    def label(self, match: Match) -> None:
        """Have a label carried out. One for another camera's track finds that track here."""
        track = None if match.samples else self._track(match.request.approach or 0)
        if track and track.followed:
            match = replace(match, samples=track.samples, track=track.number)
        self._carry_out(partial(self._requests.label, match))

    def label_elsewhere(self, request: TeachRequest, asked: Camera) -> bool:
        """If a label means a frame or a query of another camera than this, have it carried out."""
        if request.box is not None and request.stamp is not None and request.camera:
            camera = next(iter(self._cameras[request.camera - 1 :]), None)
            if camera is asked:
                return False
            frame = camera.kept_frame(request.stamp) if camera else None
            cause = f"no frame of camera {request.camera} with the stamp {request.stamp} is kept"
            self.label(Match(request, frame=frame, refusal=cause))
            return True
        span = request.start, request.end
        queried = [
            n for n, question in self.asked().items() if (question.start, question.end) == span
        ]
        if request.approach is not None or not queried or len(self._cameras) == 1:
            return False
        if any(number in asked.snapshot.tracks for number in queried):
            return False
        cause = f"approach {queried[-1]} is not a recent one"
        self.label(Match(replace(request, approach=queried[-1]), refusal=cause))
        return True

    def command(self, command: Command) -> None:
        """Have a command carried out."""
        self._carry_out(partial(self._requests.command, command))

    def change_lap(self, command: Command, frame: KeptFrame | None) -> None:
        """Start, finish or cancel a teaching lap. `frame` is the camera's latest, if it has one.
        The cameras collect the lap pass by pass, and it becomes a lesson when it is finished."""
        before, self.lap = self.lap, SharedLap() if frame and command.kind == START_LAP else None
        self._carry_out(
            partial(self._requests.lap, command, before.close() if before else None, frame)
        )

    def fault(self) -> str:
        """Why the robot may not see what is there, if so. Any thread may ask, at no cost."""
        return self.failures.current() or self._camera_fault()

    def report(self) -> Report:
        """The state of things. Call it about once a second."""
        settings = self.settings()
        self._window.update(settings.window)
        self._calibrator.advance()
        self._journal_check.advance()
        silence = self._cameras[0].silence() if self._cameras else ""
        ground = self._ground()
        estimate, distogram = self._reporter.estimate(
            self.fault(), silence, ground.request, settings
        )
        if self._save_error or self.clock() - self._saved_at >= _SAVE_EVERY:
            self._save_window()
        return Report(
            estimate,
            distogram,
            self.recognizer.model.status(),
            self._calibrator.running,
            self._journal_check.last_error
            or self._teacher.last_error
            or self._calibrator.last_error
            or self._save_error,
            self._questioner.query(self._reporter.pieces, settings),
            self._reporter.classes(self._teacher.hits),
            self._camera_fault(),
            ground,
            self._reporter.too_risky(settings.max_risk),
        )

    def close(self) -> None:
        """Store what a restart needs. The other threads must have ended."""
        self._calibrator.close()
        self._window.update(self.settings().window)
        self._save_window()
        self._numbers.close()
        self.recognizer.model.save()

    def _snapshots(self) -> list[CameraSnapshot]:
        return [camera.snapshot for camera in self._cameras]

    def _track(self, number: int) -> TrackSnapshot | None:
        return next((s.tracks[number] for s in self._snapshots() if number in s.tracks), None)

    def _ground(self) -> GroundStatus:
        """By the camera that recognises least. A second one that is at fault has no say."""
        cameras = [c for n, c in enumerate(self._cameras) if not (n and c.fault())]
        shares = [s for camera in cameras if (s := camera.ground.recognised) is not None]
        lap = self.lap
        request = next(filter(None, (camera.ground.request for camera in cameras)), "")
        lessons = sum(each.is_ground for each in self.recognizer.viewer.corrections.values())
        return GroundStatus(
            min(shares, default=None), request, lessons, lap.frames if lap else None
        )

    def _kept_frame(self, stamp: float) -> KeptFrame | None:
        """Of the first camera, which alone is surveyed for the ground that was driven over."""
        return self._cameras[0].kept_frame(stamp) if self._cameras else None

    def _camera_fault(self) -> str:
        return self._cameras[0].fault() if self._cameras else ""

    def _save_window(self) -> None:
        try:
            self._window.save()
            self._saved_at, self._save_error = self.clock(), ""
        except StorageError as error:
            self._save_error = str(error)
