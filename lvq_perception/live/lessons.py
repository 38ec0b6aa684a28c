"""From a label and its frames to a lesson, in such a way that no frame is taught twice."""

import numpy as np

from lvq_perception.json_codec.requests import Command, TeachRequest
from lvq_perception.live.recent import MOST_FRAMES, Frame
from lvq_perception.live.window import Window
from lvq_perception.profile.journal import Lesson
from lvq_perception.recognizer import Recognizer
from lvq_perception.types import Receipt
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key

MOST_PICTURE_BYTES = 100_000
_MOST_COMPARED = 20
"""Lessons that are read back to tell a repeat. Only a camera without stamps offers more."""


class Lessons:
    """Carries out labels and commands, from one thread."""

    def __init__(self, recognizer: Recognizer, window: Window) -> None:
        self._recognizer, self._window = recognizer, window
        self.pictures: dict[float, bytes] = {}
        """Crops that came apart from their vectors, by stamp."""
        self.hits: dict[int, float] = {}
        """By journal entry: the share of its frames that were named rightly before the lesson."""

    def put_picture(self, stamp: float, jpeg: bytes) -> None:
        """Keep the crop that belongs to a ready vector, unless it is far too large for one."""
        if len(jpeg) <= MOST_PICTURE_BYTES:
            self.pictures[stamp] = jpeg
        if len(self.pictures) > MOST_FRAMES:
            del self.pictures[next(iter(self.pictures))]

    def correct(self, command: Command) -> Receipt:
        """Undo, forget or rename."""
        return self._recognizer.correct(command.kind, command.label, command.new_label, command.key)

    def teach(self, request: TeachRequest, frames: list[Frame], if_none: str) -> Receipt:
        """Learn those of the frames that were not taught yet. `if_none` says why there are none."""
        history = self._recognizer.model.history
        if done := history.requests.get(request.key):
            return Receipt(history.label_of(done), done.frames, done.number, repeated=True)
        if not frames:
            raise LvqError(f"{if_none}, so nothing was learnt")
        self._mark_replayed(request.label, frames)
        earlier = [history.entries[f.lesson - 1] for f in frames if f.lesson in history.class_of]
        same = [e for e in earlier if label_key(history.label_of(e)) == label_key(request.label)]
        if fresh := [frame for frame in frames if frame.lesson not in history.class_of]:
            return self._learn(request, fresh, same[-1].approach if same else 0)
        if same:
            return Receipt(history.label_of(same[-1]), len(same), same[-1].number, repeated=True)
        taught = history.label_of(earlier[-1])
        raise LvqError(f"these frames were taught as {taught!r}; undo that lesson first")

    def _mark_replayed(self, label: str, frames: list[Frame]) -> None:
        """Find lessons from an earlier pass of a bag, which may have dropped other frames: they
        bear this label, cover these stamps, and hold at least one of these very vectors."""
        history = self._recognizer.model.history
        taught, start, end = history.find(label), frames[0].stamp, frames[-1].stamp
        suspects = [
            entry
            for entry in (taught.entries if taught else ())
            if entry.first_stamp <= end and start <= entry.last_stamp
            if entry.number in history.class_of
        ][-_MOST_COMPARED:]
        stored = self._recognizer.profile.journal.vectors(suspects) if suspects else ()
        for entry, vectors in zip(suspects, stored, strict=True):
            held = {vector.tobytes() for vector in vectors}
            copies = [frame.vector.tobytes() in held for frame in frames]
            for frame, is_copy in zip(frames, copies, strict=True) if any(copies) else ():
                covered = entry.first_stamp <= frame.stamp <= entry.last_stamp
                if (is_copy or covered) and frame.lesson not in history.class_of:
                    frame.lesson = entry.number

    def _learn(self, request: TeachRequest, frames: list[Frame], continues: int) -> Receipt:
        size = self._recognizer.dimension or len(frames[-1].vector)
        frames = [frame for frame in frames if len(frame.vector) == size] or frames[-1:]
        vectors = np.array([frame.vector for frame in frames])
        pictures = [frame.picture or self.pictures.get(frame.stamp, b"") for frame in frames]
        stamps = request.start or frames[0].stamp, request.end or frames[-1].stamp
        kept = pictures if any(pictures) else ()
        lesson = Lesson(request.label, vectors, kept, continues, request.key, stamps)
        guesses = [result.label or "" for result in self._recognizer.classify_vectors(vectors)]
        known = self._recognizer.model.history.find(request.label) is not None
        with self._window.teaching(frame.view for frame in frames) as views:
            (receipt,) = self._recognizer.teach_all([lesson])
            for view in views:
                view.lesson = view.lesson or continues or receipt.entry
        for frame in frames:
            frame.lesson = receipt.entry
        if known and not receipt.repeated and not continues:
            self.hits[receipt.entry] = guesses.count(receipt.label) / len(guesses)
        return receipt
