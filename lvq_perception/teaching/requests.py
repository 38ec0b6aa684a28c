"""What each kind of label and command comes to. All of it runs on the thread of the lessons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lvq_perception.competence.holdout import spread
from lvq_perception.json_codec.requests import (
    FINISH_LAP,
    Command,
    MergeCommand,
    Request,
    ReviewCommand,
    TeachRequest,
)
from lvq_perception.profile import inbox_store
from lvq_perception.profile.history import DETECTOR, Entry
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.merging import merge_profile
from lvq_perception.recognizer import Recognizer, check_drawn
from lvq_perception.review_types import ANSWER, DISMISS, PHOTO, RESTORE, SEPARATE
from lvq_perception.teaching.label_matcher import Match, Question
from lvq_perception.teaching.pictures import KeptFrame
from lvq_perception.teaching.teacher import Example, Teacher, ground_lesson
from lvq_perception.tracking.record import Sample, TrackSnapshot
from lvq_perception.types import DRIVE_HERE, KEEP_OFF, LAP, Box, Receipt, Reply
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key
from lvq_perception.vision.decoding import decode_compressed
from lvq_perception.vision.drivable import Lap, drive_here_rows, keep_off_rows
from lvq_perception.vision.extractor import picture_of, view_of

_MAX_COMPARED_LESSONS = 20
"""That are read back to tell a repeat. Only a camera without stamps offers more."""
_MAX_FALSE_VIEWS = 8
_FOUND = 0.5
"""The IoU from which a box on a photo is one that the detector has found by itself."""
_GROUND_ROWS = {DRIVE_HERE: drive_here_rows, KEEP_OFF: keep_off_rows}
_STATES = {
    DISMISS: inbox_store.DISMISSED,
    RESTORE: inbox_store.GROUPED,
    SEPARATE: inbox_store.SEPARATE,
}


class Requests:
    """Each call gives a reply, whatever goes wrong. `track` gives a recent track of any camera by
    its number, and `asked` the robot's questions by the number of their track."""

    def __init__(
        self,
        recognizer: Recognizer,
        teacher: Teacher,
        track: Callable[[int], TrackSnapshot | None],
        asked: Callable[[], Mapping[int, Question]],
    ) -> None:
        self._recognizer, self._teacher = recognizer, teacher
        self._track, self._asked = track, asked

    def label(self, match: Match) -> Reply:
        """Carry out a label, given what a camera has found it to mean."""
        return self._teacher.attempt(match.request, lambda: self._label(match))

    def command(self, command: Command) -> Reply:
        """Carry out a command."""
        return self._teacher.attempt(command, lambda: self._command(command))

    def lap(self, command: Command, lap: Lap | None, frame: KeptFrame | None) -> Reply:
        """Answer a command for a teaching lap, given the lap so far and the latest frame."""
        return self._teacher.attempt(command, lambda: self._lap(command, lap, frame))

    def _label(self, match: Match) -> Reply:
        request = match.request
        if done := self._recognizer.model.history.requests.get(request.key):
            return self._teacher.repeated(request, done)
        if match.frame is not None:
            pixels, (box, region) = match.frame.restore(request.box, match.frame.region)
            assert box is not None and request.box is not None
            scale = match.frame.width / pixels.shape[1]
            check_drawn(request.box, match.frame.width, round(scale * len(pixels)))
            if label_key(request.label) in _GROUND_ROWS:
                return self._label_ground(request, pixels, box, region)
            lesson = self._recognizer.boxed_lesson(request.label, pixels, box, region)
            stamps = match.frame.stamp, match.frame.stamp
            return self._teacher.learn(request, [Example(replace(lesson, stamps=stamps))])
        if request.box is None:
            self._refuse_ground(request)
        if match.samples:
            return self._label_samples(request, match.samples, match.track)
        if request.approach is None:
            raise LvqError(f"{match.refusal}, so nothing was learnt")
        if request.approach not in self._recognizer.profile.inbox.summaries():
            raise LvqError(f"{match.refusal}, and it is not in the inbox, so nothing was learnt")
        return self._label_finds(request, [request.approach])

    def _command(self, command: Command) -> Reply:
        recognizer = self._recognizer
        if isinstance(command, MergeCommand):
            return self._merge(command)
        if not isinstance(command, ReviewCommand):
            given = command.label, command.to, command.key, command.entry, command.role
            return Reply(command.id, recognizer.editor.correct(command.kind, *given))
        if done := recognizer.model.history.requests.get(command.key):
            return self._teacher.repeated(command, done)
        if command.kind == PHOTO and command.box and label_key(command.label) in _GROUND_ROWS:
            pixels = photo_pixels(recognizer, command.photo)
            check_drawn(command.box, pixels.shape[1], len(pixels))
            return self._label_ground(command, pixels, command.box)
        self._refuse_ground(command)
        if command.kind == ANSWER:
            return self._label_finds(command, command.approaches)
        if command.kind == PHOTO:
            return self._teacher.learn(command, [Example(self._photo_lesson(command))])
        if not recognizer.profile.inbox.summaries().keys() & set(command.approaches):
            raise _missing(command.approaches)
        recognizer.profile.inbox.set_state(command.approaches, _STATES[command.kind])
        return Reply(command.id, Receipt("", 0, 0))  # That is no entry of the journal.

    def _label_samples(self, request: TeachRequest, samples: Sequence[Sample], track: int) -> Reply:
        """Learn those that were not taught yet. A followed `track` may change its label."""
        teacher, history = self._teacher, self._recognizer.model.history
        self._mark_replayed(request.label, samples)
        numbers = [teacher.sample_lessons.get(each, 0) for each in samples]
        own = dict.fromkeys([*numbers, *teacher.track_lessons.get(track, ())])
        same, other = self._by_label(
            request, [history.entries[n - 1] for n in own if history.holds(n)]
        )
        if other and track:
            return teacher.learn(request, [self._example(request, samples, track)], same + other)
        taught_as = history.label_of(other[-1]) if other else ""
        if fresh := [s for s, n in zip(samples, numbers, strict=True) if not history.holds(n)]:
            example = self._example(request, fresh, track, same[-1].approach if same else 0)
            reply = teacher.learn(request, [example])
            warning = taught_as and (
                f"earlier frames of this approach stay taught as {taught_as!r}; if that was a "
                "mistake, undo both lessons and teach it again"
            )
            return replace(reply, warning=warning or reply.warning)
        if same:
            return teacher.repeated(request, same[-1], sum(numbers.count(e.number) for e in same))
        raise LvqError(f"these frames were taught as {taught_as!r}; undo that lesson first")

    def _label_finds(self, request: Request, tracks: Sequence[int]) -> Reply:
        """One lesson for each find. It replaces one with another label."""
        history, store = self._recognizer.model.history, self._recognizer.profile.inbox
        if not (items := {track: item for track in tracks if (item := store.find(track))}):
            raise _missing(tracks)
        earlier = [e for e in history.entries if e.track in items and history.holds(e.number)]
        same, other = self._by_label(request, earlier)
        examples = [
            Example(item.lesson, recent.samples if recent else (), item.patches, is_stored=True)
            for track, item in items.items()
            if all(track != entry.track for entry in same)
            for recent in [self._track(track)]
        ]
        if not examples:
            return self._teacher.repeated(request, same[-1])
        reply, gone = self._teacher.learn(request, examples, other), len(tracks) - len(items)
        warning = f"{gone} of the {len(tracks)} finds are not kept any more" if gone else ""
        return replace(reply, warning=reply.warning or warning)

    def _label_ground(
        self, request: Request, pixels: Pixels, box: Box, region: Box | None = None
    ) -> Reply:
        """`drive here` or `keep off`, for the surface in a box."""
        if (detector := self._recognizer.viewer.extractor.detector) is None:
            raise LvqError("only a robot with `crop: objects` knows the ground")
        label, region, box = label_key(request.label), view_of(pixels, region), view_of(pixels, box)
        rows = _GROUND_ROWS[label](detector.tokens(pixels, region), region, box)
        return self._learn_ground(request, label, rows, box.cut(pixels))

    def _lap(self, command: Command, lap: Lap | None, frame: KeptFrame | None) -> Reply:
        if done := self._recognizer.model.history.requests.get(command.key):
            return self._teacher.repeated(command, done)
        if frame is None:
            raise LvqError(
                "a lap needs camera images and `crop: objects` on this node; behind a feature "
                "node, record the drive and give it to `lvq ground learn`"
            )
        if command.kind != FINISH_LAP:
            return Reply(command.id, Receipt("", 0, 0))  # That is no entry of the journal.
        if lap is None:
            raise LvqError("no lap is under way; start one first")
        return self._learn_ground(command, LAP, lap.rows(), frame.restore()[0])

    def _learn_ground(self, request: Request, label: str, rows: Floats, shown: Pixels) -> Reply:
        lesson = replace(ground_lesson(label, rows, picture_of(shown) or b""), request=request.key)
        return Reply(request.id, self._recognizer.editor.teach_all([lesson], DETECTOR)[0])

    def _refuse_ground(self, request: Request) -> None:
        """Without a box, it would only make a class of obstacles by that name."""
        label, history = request.label, self._recognizer.model.history
        if label_key(label) in _GROUND_ROWS and history.find(label) is None:
            raise LvqError(f"{label!r} is said of a place; draw a box on the ground, and send that")

    def _by_label(self, request: Request, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        """Those that bear the request's label now, and the others."""
        label_of, label = self._recognizer.model.history.label_of, label_key(request.label)
        same = [each for each in entries if label_key(label_of(each)) == label]
        return same, [each for each in entries if each not in same]

    def _example(
        self, request: TeachRequest, samples: Sequence[Sample], track: int, continues: int = 0
    ) -> Example:
        size = self._recognizer.model.dimension or len(samples[-1].vector)
        samples = [each for each in samples if len(each.vector) == size] or samples[-1:]
        pictures = [each.picture() for each in samples]
        checked = {each.evidence for each in self._asked().values() if each.spot_check}
        lesson = Lesson(
            request.label,
            np.array([each.vector for each in samples]),
            pictures if any(pictures) else (),
            continues,
            stamps=(request.start or samples[0].stamp, request.end or samples[-1].stamp),
            track=samples[-1].approach,
            spot_check=any(each.evidence in checked for each in samples),
        )
        views = (samples[i].patches for i in spread(len(samples), _MAX_FALSE_VIEWS))
        patches = [each for each in views if track and each is not None]
        return Example(lesson, samples, np.vstack(patches) if patches else None)

    def _mark_replayed(self, label: str, samples: Sequence[Sample]) -> None:
        """Find lessons from an earlier pass of a bag, which may have dropped other frames: they
        bear this label, cover these stamps, and hold at least one of these very vectors."""
        model, lessons = self._recognizer.model, self._teacher.sample_lessons
        taught, start, end = model.history.find(label), samples[0].stamp, samples[-1].stamp
        suspects = [
            entry
            for entry in (taught.entries if taught else ())
            if entry.first_stamp <= end and start <= entry.last_stamp
            if entry.number in model.history.class_of
        ][-_MAX_COMPARED_LESSONS:]
        for entry, vectors in zip(suspects, model.vectors_of(suspects), strict=True):
            held = {vector.tobytes() for vector in vectors}
            copies = [sample.vector.tobytes() in held for sample in samples]
            for sample, is_copy in zip(samples, copies, strict=True) if any(copies) else ():
                covered = entry.first_stamp <= sample.stamp <= entry.last_stamp
                if (is_copy or covered) and not model.history.holds(lessons.get(sample, 0)):
                    lessons[sample] = entry.number

    def _photo_lesson(self, command: ReviewCommand) -> Lesson:
        """What is in the box, or else the main object. A missed one corrects the detector."""
        recognizer, pixels = self._recognizer, photo_pixels(self._recognizer, command.photo)
        if (box := command.box) is None:
            return recognizer.lesson(command.label, [pixels])
        lesson = recognizer.boxed_lesson(command.label, pixels, box)
        if any(each.box and each.box.iou(box) >= _FOUND for each in recognizer.detect(pixels)):
            return replace(lesson, missed=None)
        return lesson

    def _merge(self, command: MergeCommand) -> Reply:
        """The receipt counts the frames of all new lessons, and has no label. The warning tells of
        roles, and of whatever else was carried over."""
        editor, notes = self._recognizer.editor, list[str]()
        before = editor.history.last
        frames = sum(each.frames for each in merge_profile(editor, command.profile, notes.append))
        last = editor.history.last
        return Reply(command.id, Receipt("", frames, last, last == before), warning=" ".join(notes))


def photo_pixels(recognizer: Recognizer, photo: bytes) -> Pixels:
    """A photo that did not come from the robot's camera."""
    if not recognizer.profile.header.backbone_identity:
        raise LvqError("this robot takes ready vectors and has no backbone to look at a photo")
    return decode_compressed(photo)


def _missing(tracks: Sequence[int]) -> LvqError:
    return LvqError(f"approach {tracks[0]} is not in the inbox; `lvq inbox list` shows what is")
