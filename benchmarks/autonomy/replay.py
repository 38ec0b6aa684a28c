"""A robot and its supervisor, shown recorded passes through the pipeline that the node runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.autonomy.passes import RATE, SIZE, Pass
from lvq_perception.competence.estimate import STALE, Estimate
from lvq_perception.competence.policy import AUTONOMOUS, DELEGATE, Decision, decide
from lvq_perception.json_codec.requests import TeachRequest
from lvq_perception.profile.journal import Lesson
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.settings import Streaming, Supervision
from lvq_perception.tracking.frames import Frame, Scene
from lvq_perception.types import ClassInfo, FrameResult, ObjectResult, Query
from lvq_perception.vision.health import PictureCheck

_GAP = 3.0
"""Seconds between two approaches that a data set has cut. A drive has no gaps."""


class Replay:
    """Its clock follows the stamps. The owner knows the truth about every track."""

    def __init__(self, recognizer: Recognizer, settings: Streaming) -> None:
        self._settings = settings
        self.recognizer, self.now, self.supervision = recognizer, 1.0, Supervision()
        self.estimate, self.decision = Estimate(STALE), Decision(DELEGATE, "")
        self.classes: list[ClassInfo] = []
        self.queries: list[Query] = []
        self.shown, self.taught = 0, set[Pass]()
        self._passes: dict[int | None, Pass] = {}
        self._start()

    @property
    def is_autonomous(self) -> bool:
        """By the latest decision."""
        return self.decision.decision == AUTONOMOUS

    def restart(self) -> None:
        """As if the recognizer and the supervisor had been ended and started again."""
        self._state.close()
        self._start()
        self.decision = Decision(DELEGATE, "")

    def step(self, scene: Scene) -> FrameResult:
        """One frame, at the camera's rate."""
        self.now += 1 / RATE
        return self._pipeline.step(Frame(self.now, "camera", scene))

    def show(self, one: Pass, *, label: bool = False) -> list[ObjectResult]:
        """Replay a pass, and label it if asked. Returns the answers that were on its object."""
        is_cut = any(seen.box is None for frame in one.frames for seen in frame)
        self.now, self.shown, answers = self.now + _GAP * is_cut, self.shown + 1, []
        start = self.now + 1 / RATE
        shares = one.recognised or [None] * len(one.frames)
        for frame, hit, share in zip(one.frames, one.hits, shares, strict=True):
            found = [replace(d, track=d.track and d.track + (self.shown << 20)) for d in frame]
            seen = Scene(found, SIZE, PictureCheck(), recognised=share)
            result = self.step(Scene(found) if is_cut else seen)
            answers += [result.objects[hit]] if hit >= 0 else []
        self._passes |= {each.approach: one for each in answers}
        if label and is_cut:
            self._teach(one, TeachRequest(one.label, start=start, end=self.now))
        elif label and answers:
            whole = [each.approach for each in answers if not each.cut] or [answers[-1].approach]
            self._teach(one, TeachRequest(one.label, approach=max(whole, key=whole.count)))
        return answers

    def teach_at_once(self, passes: Sequence[Pass]) -> None:
        """As `lvq teach` would."""
        self.recognizer.teach_all(Lesson(each.label, each.views) for each in passes)
        self.taught.update(passes)

    def report(self, *, answer: bool = False) -> None:
        """Let the supervisor decide on a new report, and the owner answer its query if asked."""
        report = self._state.report()
        self.estimate, self.classes = report.estimate, report.classes or self.classes
        self.decision = decide(report.estimate, self.supervision, self.decision.decision)
        if query := report.query:
            self.queries.append(query)
            if answer and (one := self._passes.get(query.approach)):
                self._teach(one, TeachRequest(one.label, approach=query.approach))

    def drive(self, passes: Sequence[Pass], *, answer: bool) -> Iterator[list[ObjectResult]]:
        """Show each pass without a label, and report after it."""
        for one in passes:
            answers = self.show(one)
            self.report(answer=answer)
            yield answers

    def truth(self, passes: Sequence[Pass]) -> float:
        """The share of views that are named rightly, with each pass weighing the same. Passes that
        have been taught are left out."""
        fresh = [each for each in passes if each not in self.taught and len(each.views)]
        results = iter(self.recognizer.classify_vectors(np.vstack([p.views for p in fresh])))
        return float(
            np.mean([np.mean([next(results).label == p.label for _ in p.views]) for p in fresh])
        )

    def _teach(self, one: Pass, request: TeachRequest) -> None:
        self._pipeline.request(request)
        self._pipeline.finish_labels()
        self.taught.add(one)

    def _start(self) -> None:
        self._state = RobotState(self.recognizer, lambda: self._settings, lambda: self.now)
        self._pipeline = CameraPipeline(self._state)


@contextmanager
def replay(recipe: Mapping[str, Any], settings: Streaming | None = None) -> Iterator[Replay]:
    """A robot with a new, temporary profile."""
    with (
        TemporaryDirectory(prefix="lvq_replay_") as folder,
        Recognizer(folder, **recipe) as recognizer,
    ):
        yield Replay(recognizer, settings or Streaming())
