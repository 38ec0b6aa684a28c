"""The detector on litter that it was not fitted on, before and after an owner's corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmarks.detector.fitting import Example, fit_head
from benchmarks.detector.litter import Photo
from benchmarks.detector.scoring import MIN_IOU, Match, Score, match, score
from lvq_perception.types import Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.vision.backbones import Backbone
from lvq_perception.vision.corrections import Correction, Corrections, no_object_rows
from lvq_perception.vision.detector import Found, boxed, find
from lvq_perception.vision.extractor import picture_of, surroundings
from lvq_perception.vision.false_boxes import FalseBoxes
from lvq_perception.vision.foreground import find_foreground
from lvq_perception.vision.objectness import Head
from lvq_perception.vision.patch_tokens import PatchTokens, Tokens

_FEW, _EACH_KIND, _DRAWS = 3, 5, 3
_NEXT_VIEW = 0.88
"""The share of each side that is left in the next view of a photograph."""


@dataclass(frozen=True)
class Case:
    """A photograph, and a head that has seen nothing of its batch."""

    photo: Photo
    tokens: Tokens
    head: Head

    @property
    def whole(self) -> Box:
        """The box of the whole photograph."""
        return Box(0, 0, *self.photo.owners.shape[::-1])

    def detect(self, owner: "_Owner | None" = None) -> tuple[list[Found], Match]:
        """The boxes that are left after an owner's corrections, and how they fared."""
        found = find(self.tokens, self.whole, self.head, owner.rows if owner else Corrections())
        found = [each for each in found if not (owner and owner.hides(each, self.photo.pixels))]
        return found, match(self.photo, [each.box for each in found])


class _Correction(NamedTuple):
    box: Box
    stored: Correction


class _Owner:
    """Corrections, as a robot that knows no class applies them."""

    def __init__(self, corrections: Iterable[_Correction], backbone: Backbone) -> None:
        by_entry = {entry: each.stored for entry, each in enumerate(corrections, 1)}
        self.rows = Corrections({entry: each.rows for entry, each in by_entry.items()})
        self._backbone, self._false = backbone, FalseBoxes(lambda: backbone)
        self._false.correct(by_entry)

    def hides(self, found: Found, pixels: Pixels) -> bool:
        if not found.suspects:
            return False
        crop = surroundings(found.box, pixels).cut(pixels)
        seen = self._backbone, self._backbone(crop)
        nearest = self._false.match(found.suspects, found.score, crop, seen)
        return nearest is not None and nearest.margin >= 0


def held_out_cases(
    photos: Sequence[Photo],
    examples: dict[str, list[Example]],
    network: PatchTokens,
    progress: Progress,
) -> list[Case]:
    """Each batch gets a head that is fitted on the others."""
    if len(examples) < 2:
        raise LvqError("leaving one batch out needs at least two; check `batch` in the annotations")
    heads = {
        batch: fit_head([e for other, own in examples.items() if other != batch for e in own])
        for batch in progress(examples, "Fitting", len(examples))
    }
    return [Case(photo, network(photo.pixels), heads[photo.batch]) for photo in photos]


def beside_foreground(cases: Sequence[Case]) -> dict[str, Score]:
    """Both ways of finding objects, on all photographs and on those with few objects."""
    ways = {"detector": [case.detect()[1] for case in cases], "foreground": []}
    for case in cases:
        box = find_foreground(case.photo.pixels)
        ways["foreground"].append(match(case.photo, [box] if box else []))
    scores: dict[str, Score] = {}
    for way, matches in ways.items():
        few = [m for m, case in zip(matches, cases, strict=True) if len(case.photo.boxes) <= _FEW]
        scores |= {way: score(matches), f"{way}, at most {_FEW} objects": score(few)}
    return scores


def ten_corrections(
    cases: Sequence[Case], network: PatchTokens, backbone: Backbone
) -> dict[str, Score]:
    """In each batch, five missed objects are boxed and five false boxes are called no object.

    The corrected photographs are seen again from a little closer. The others show what carries
    over, and whether anything real is hidden. Each batch is drawn three times.
    """
    rng, frozen = np.random.default_rng(0), None
    matches: dict[str, list[Match]] = {}

    def note(row: str, outcome: Match) -> None:
        matches.setdefault(row, []).append(outcome)

    for batch in dict.fromkeys(case.photo.batch for case in cases):
        own = [case for case in cases if case.photo.batch == batch]
        before = [case.detect(frozen) for case in own]
        for _ in range(_DRAWS):
            missed, false = _draw_corrections(own, before, rng)
            denied = _Owner(false.values(), backbone)
            taught = _Owner([*missed.values(), *false.values()], backbone)
            corrected = missed.keys() | false.keys()
            for number in sorted(corrected):
                again, window = _next_view(own[number], network)
                for when, corrections in ("before", frozen), ("after", taught):
                    found, outcome = again.detect(corrections)
                    note(f"corrected scenes, next view, {when}", outcome)
                    for kind, drawn in ("boxed objects", missed), ("false boxes", false):
                        if number in drawn:
                            box = drawn[number].box
                            box = box._replace(x=box.x - window.x, y=box.y - window.y)
                            note(f"{kind}, next view, {when}", _reported(box, found))
            for number in sorted(set(range(len(own))) - corrected):
                note("other scenes, before", before[number][1])
                note("other scenes, after", own[number].detect(taught)[1])
                note("other scenes, after `no object` alone", own[number].detect(denied)[1])
    return {row: score(matches[row]) for row in sorted(matches, key=lambda r: r.split(",")[0])}


def _reported(box: Box, found: Sequence[Found]) -> Match:
    iou = max((box.iou(each.box) for each in found), default=0)
    return Match({box: iou}, [], []) if iou >= MIN_IOU else Match({}, [box], [])


def _draw_corrections(
    cases: Sequence[Case], before: Sequence[tuple[list[Found], Match]], rng: np.random.Generator
) -> tuple[dict[int, _Correction], dict[int, _Correction]]:
    """Boxed objects and false boxes, by the number of their photograph."""
    missed, false = dict[int, _Correction](), dict[int, _Correction]()
    for number in rng.permutation(len(cases)).tolist():
        case, (found, outcome) = cases[number], before[number]
        if outcome.missed and len(missed) < _EACH_KIND:
            box = outcome.missed[rng.integers(len(outcome.missed))]
            missed[number] = _Correction(box, Correction(boxed(case.tokens, case.whole, box)))
        if outcome.false and len(false) < _EACH_KIND:
            box, _, patches, *_ = found[rng.choice(outcome.false)]
            picture = picture_of(surroundings(box, case.photo.pixels).cut(case.photo.pixels))
            false[number] = _Correction(box, Correction(no_object_rows(patches), [picture or b""]))
    return missed, false


def _next_view(case: Case, network: PatchTokens) -> tuple[Case, Box]:
    """The photograph's middle in duller light, so that no patch shows what it showed before."""
    size = np.array(case.whole[2:])
    corner = (size * (1 - _NEXT_VIEW) / 2).astype(int)
    window = Box(*corner.tolist(), *(size - 2 * corner).tolist())
    pixels: Pixels = (0.85 * window.cut(case.photo.pixels)).astype(np.uint8)
    low = case.photo.boxes[:, :2] - corner
    low, high = (edge.clip(0, window[2:]) for edge in (low, low + case.photo.boxes[:, 2:]))
    boxes = np.hstack([low, high - low])[(high > low).all(axis=1)]
    photo = case.photo._replace(pixels=pixels, owners=window.cut(case.photo.owners), boxes=boxes)
    return Case(photo, network(pixels), case.head), window
