"""A picture together with the result of the same frame, and what a person points at in it."""

from dataclasses import dataclass
from typing import Any

from lvq_perception.types import Box, FrameResult, ObjectResult

_WAITING_RESULTS = 120


@dataclass(frozen=True)
class Shot:
    """One frame as it is shown. Boxes are in the frame's pixels; the picture may be smaller."""

    jpeg: bytes
    result: FrameResult

    def object_at(self, x: float, y: float) -> ObjectResult | None:
        """The object with the smallest box around this point."""
        around = [
            (box.width * box.height, number)
            for number, each in enumerate(self.result.objects)
            if (box := each.box) and 0 <= x - box.x < box.width and 0 <= y - box.y < box.height
        ]
        return self.result.objects[min(around)[1]] if around else None


@dataclass(frozen=True)
class Pick:
    """What the next label is for: an object of a shot, or else a box that was drawn in it."""

    shot: Shot
    box: Box
    approach: int | None = None

    def fields(self) -> dict[str, Any]:
        """The keys that say so in a label's message."""
        if self.approach is not None:
            return {"approach": self.approach}
        return {"stamp": self.shot.result.stamp, "box": list(self.box)}


class ShotPairing:
    """Pictures and results travel apart, and either may be dropped. Their stamps pair them."""

    def __init__(self) -> None:
        self._results: dict[float, FrameResult] = {}
        self._unpaired: tuple[float, bytes] | None = None
        self.latest: Shot | None = None

    def add_result(self, result: FrameResult) -> None:
        """Keep a result until its picture can no longer be expected."""
        self._results.pop(result.stamp, None)
        self._results[result.stamp] = result
        if len(self._results) > _WAITING_RESULTS:
            del self._results[next(iter(self._results))]
        if self._unpaired:
            self.add_picture(*self._unpaired)

    def add_picture(self, stamp: float, jpeg: bytes) -> None:
        """Show a picture as soon as its result is there."""
        if result := self._results.pop(stamp, None):
            self.latest, self._unpaired = Shot(jpeg, result), None
        else:
            self._unpaired = stamp, jpeg
