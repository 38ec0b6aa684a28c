"""The views that one camera has sent to the backbone, until their answers are taken."""

from collections.abc import Container
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from lvq_perception.tracking.motion import Look
from lvq_perception.tracking.track import Track
from lvq_perception.tracking.workers import Rank, Worker
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.extractor import Extractor

_WAY = 0.6
"""The middle of the view that the robot is about to drive through, as a share of its width."""
_RECEDING = 0.02
"""Heights of the view a second, by which a box rises that the robot is leaving behind."""


class _Asked(NamedTuple):
    answer: Future[Detection]
    time: float
    look: Look


def urgency(track: Track, box: Box, view: Box) -> Rank:
    """What lies in the robot's way comes first, and of that the nearest: it ends lowest."""
    offset = abs(box.x + box.width / 2 - view.x - view.width / 2)
    is_aside = 2 * offset > _WAY * view.width + box.width
    is_behind = track.velocity[1] < -_RECEDING * view.height
    return float(is_aside or is_behind), (view.y - box.y - box.height) / view.height


class Namings:
    """At most one for each track. For the camera's thread."""

    def __init__(self, extractor: Extractor, backbone: Worker) -> None:
        self._extractor, self._backbone = extractor, backbone
        self._asked: dict[Track, _Asked] = {}

    def __len__(self) -> int:
        return len(self._asked)

    def __contains__(self, track: Track) -> bool:
        return track in self._asked

    def ask(
        self,
        track: Track,
        seen: Detection,
        pixels: Pixels,
        view: Box,
        time: float,
        look: Look,
        described: Detection | None = None,
    ) -> None:
        """Have a track named as it is `seen` in a frame. If the backbone has `described` that box
        already, only the comparison with false boxes is left."""
        extractor, suspects = self._extractor, track.suspects
        seen = replace(seen, patches=track.patches, changed=track.is_doubtful)

        def work() -> Detection:
            own = described or extractor.embed(pixels, seen)
            named = replace(
                seen, vector=own.vector, crop=own.crop, sharpness=own.sharpness, living=own.living
            )
            return extractor.compared(named, suspects)

        worker = Worker() if described and not suspects else self._backbone
        rank = track.vector is not None, *urgency(track, seen.box or view, view)
        self._asked[track] = _Asked(worker.submit(work, rank), time, look)

    def take(self, shown: Container[Track], wait: bool) -> dict[Track, Detection]:
        """The answers that have come, each for the frame in which it was asked. Their tracks note
        them. What is no longer `shown` is given up."""
        for track in [each for each in self._asked if each not in shown]:
            self._asked.pop(track).answer.cancel()
        self._backbone.attend([each.answer for each in self._asked.values()], wait)
        answers = {}
        for track in [each for each, asked in self._asked.items() if asked.answer.done()]:
            answer, time, look = self._asked.pop(track)
            answers[track] = answer.result()
            track.note_naming(answers[track], time, look)
        return answers
