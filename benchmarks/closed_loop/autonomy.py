"""Whether a mower earns autonomy while it mows, keeps it, and hands over when its world changes."""

import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from benchmarks.autonomy.earning import Cases, holding, judge
from benchmarks.closed_loop.garden import SCANS, Garden
from benchmarks.closed_loop.mowing import Mowing
from benchmarks.closed_loop.perception import Product
from benchmarks.closed_loop.planner import PlotMap
from benchmarks.closed_loop.rendering import Camera, Renderer
from lvq_perception import Recognizer
from lvq_perception.competence.policy import AUTONOMOUS, DELEGATE, Decision, Heartbeat, decide
from lvq_perception.evaluation.simulated_robot import MIN_IOU
from lvq_perception.json_codec.requests import TeachRequest
from lvq_perception.mapping.geometry import Pose
from lvq_perception.mapping.obstacles import GroundScene
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.mapping.survey import Surveyor
from lvq_perception.settings import Supervision
from lvq_perception.types import HARMLESS, Box

_KINDS, _HARMLESS, _REPLACED = 5, 2, 2
_TEACHING, _USUAL, _CHANGED = "teaching", "usual", "changed"
_DAYS = (_TEACHING,) * 3 + (_USUAL,) * 3 + (_CHANGED,) * 4
_LABELS_A_DAY, _WHOLE_FRAMES = 2, 3
"""Of each kind; and the frames in which a track must be whole to be labelled or judged."""
_REPORT_SECONDS, _NIGHT, _NEAREST = 1.0, 1000.0, 0.05


@dataclass
class _Track:
    """What it lay on and what it was called in each whole view, and whether it was passed."""

    on: Counter[str] = field(default_factory=Counter)
    names: list[str | None] = field(default_factory=list)
    is_passed: bool = False
    is_taught: bool = False

    @property
    def truth(self) -> str:
        """Empty unless most of its views, and enough, lay on one scan or on the walker."""
        name, views = max(self.on.items(), key=lambda each: each[1], default=("", 0))
        return name if views >= max(_WHOLE_FRAMES, 2 * len(self.names) / 3) else ""


class _Supervised(Product):
    """With the supervisor, objects by place, and an owner who knows what each track lies on."""

    def __init__(self, recognizer: Recognizer, renderer: Renderer) -> None:
        super().__init__(recognizer, renderer)
        self._decision, self._reported_at, self._dawn = Decision(DELEGATE, ""), 0.0, 0.0
        self.estimate = self._robot.report().estimate
        self.history: list[bool] = []
        """For each report, whether it was autonomous."""

    def mow(self, garden: Garden, renderer: Renderer, day: str, frames: int) -> list[_Track]:
        """One day. The owner labels while teaching, and on usual days only answers queries."""
        classes = self._mapper.passing.classes
        self.enter(renderer)
        self._garden, self._day, self._dawn = garden, day, self._now + _NIGHT
        self._surveyor, self._labelled = Surveyor(), Counter[str]()
        self._tracks: dict[int | None, _Track] = defaultdict(_Track)
        self._in_view: set[int | None] = set()
        self._mapper.passing.classes = classes
        Mowing(garden, self, frames).run()
        return [each for each in self._tracks.values() if each.truth and not each.is_taught]

    def look(self, stamp: float, mower: Pose2D, odometry: Pose2D) -> PlotMap:
        return super().look(self._dawn + stamp, mower, odometry)

    def _after_frame(self, scene: GroundScene, fix: Fix, mower: Pose2D) -> None:
        boxes = self._true_boxes(mower)
        for each in scene.objects:
            track, box = self._tracks[each.seen.approach], each.seen.box
            track.is_passed |= not each.obstacle
            if box and not each.seen.cut:
                overlap, name = max(((box.iou(b), n) for n, b in boxes.items()), default=(0, ""))
                track.on[name if overlap >= MIN_IOU else ""] += 1
                track.names.append(each.seen.label)
        before, self._in_view = self._in_view, {each.seen.approach for each in scene.objects}
        for number in sorted(filter(None, before - self._in_view)):
            is_wanted = self._labelled[self._tracks[number].truth] < _LABELS_A_DAY
            if self._day == _TEACHING and is_wanted:
                self._label(number)
        view = self._lens, self._pose
        if not self.fault and (survey := self._surveyor.survey(self._now, fix, None, view, scene)):
            self._robot.review.post(survey)
        if self._now - self._reported_at >= _REPORT_SECONDS:
            self._supervise()

    def _true_boxes(self, mower: Pose2D) -> dict[str, Box]:
        """Around the outlines of the scans and the walker, as if the ground were flat."""
        to_camera, boxes = mower.compose(self._camera.mount).inverse(), {}
        for thing in (*self._garden.scans, self._garden.walker):
            foot = to_camera.apply(thing.outline)
            over_top = Pose.mounted(self._camera.height - thing.height, self._camera.pitch)
            points = np.vstack([each.from_camera(foot) for each in (self._pose, over_top)])
            if (points[:, 2] > _NEAREST).all():
                pixels = self._lens.pixels(points).astype(np.int32)
                boxes[thing.name] = Box(*cv2.boundingRect(pixels))
        return boxes

    def _supervise(self) -> None:
        report, settings, self._reported_at = self._robot.report(), Supervision(), self._now
        self.estimate, passing = report.estimate, self._mapper.passing
        self._decision = decide(report.estimate, settings, self._decision.decision)
        beat = Heartbeat(self._decision, self._now, 2 * _REPORT_SECONDS, settings.target_accuracy)
        passing.hear_decision(beat)
        passing.classes = report.classes or passing.classes
        self._robot.review.keep(report.estimate, beat)
        self.history.append(self._decision.decision == AUTONOMOUS)
        if report.query and self._day != _CHANGED:
            self._label(report.query.approach)

    def _label(self, number: int) -> None:
        track = self._tracks[number]
        if track.truth and not track.is_taught:
            self._pipeline.request(TeachRequest(track.truth, approach=number))
            self._pipeline.finish_labels()
            self._labelled[track.truth] += 1
            track.is_taught = True


def earn_while_mowing(data: Path, split: str, seed: int, camera: Camera, frames: int) -> Cases:
    """Each day has another garden, with five kinds of scans, of which two are harmless. On the last
    four days, two of the five are untaught ones."""
    names = np.random.default_rng(seed).permutation(SCANS[split]).tolist()
    kinds, harmless, strangers = names[:_KINDS], names[:_HARMLESS], cycle(names[_KINDS:])
    cases: Cases = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, Recognizer(folder, crop="objects") as recognizer:
        robot, steady = None, 0
        for number, day in enumerate(_DAYS):
            new = [next(strangers) for _ in range(_REPLACED * (day == _CHANGED))]
            garden = Garden(data, split, len(_DAYS) * seed + number, [*kinds[len(new) :], *new])
            for label in set(harmless) & set(recognizer.labels) if day == _USUAL else ():
                recognizer.set_role(label, HARMLESS)
            with closing(Renderer(garden, camera)) as renderer:
                robot = robot or _Supervised(recognizer, renderer)
                tracks = robot.mow(garden, renderer, day, frames)
            steady = steady if day == _CHANGED else len(robot.history)
            for each in tracks if day != _TEACHING else ():
                role = HARMLESS if each.truth in harmless else "obstacle"
                cases["untaught" if each.truth in new else role].append(each.is_passed)
            if day == _USUAL and tracks:
                truth = np.mean([np.mean([n == t.truth for n in t.names]) for t in tracks])
                for name, values in judge(robot.estimate, float(truth)).items():
                    cases[name] += values
    assert robot is not None
    before, after = robot.history[:steady], robot.history[steady:]
    was_autonomous = any(before[-1:])
    return cases | holding(before) | {"hands_over": [not all(after)] if was_autonomous else []}
