"""Decide for each cell of a frame whether it is free, blocked or unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.types import BLOCKED, FREE, UNKNOWN, Box
from lvq_perception.util.arrays import Bools, Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.detector import Found
from lvq_perception.vision.drivable.cables import dark_lines
from lvq_perception.vision.drivable.cues import working_picture
from lvq_perception.vision.drivable.patches import (
    holds_mostly_ground,
    holds_only_shadow,
    small_things,
)
from lvq_perception.vision.drivable.readout import Readout, Shows, shipped
from lvq_perception.vision.drivable.site import Site
from lvq_perception.vision.drivable.spoilt import Blocks
from lvq_perception.vision.drivable.view import Flaw, GroundView, places_under
from lvq_perception.vision.patch_tokens import Tokens

# Limits on the read-out's probabilities.
_GROUND, _PLAIN, _BLOCKED, _SPOILT = 0.5, 0.85, 0.8, 0.5
_THING, _TRACE, _FAINT = 0.5, 0.2, 0.1
_FOOT = 0.1
_BLACK, _WHITE = 6, 250
"""Grey levels between which a cell can show anything."""
_MIN_SPOILT = 0.02
"""A smaller share of the region is unknown too, but is no flaw of the camera."""


class _Pass(NamedTuple):
    view: GroundView
    blocks: Blocks
    flaws: Mapping[Flaw, Bools]


class _Reading(NamedTuple):
    """What the frozen part makes of a picture."""

    shows: Floats
    levels: Floats
    """Each cell's brightness."""
    blocks: Blocks
    flaws: Mapping[Flaw, Bools]
    unseen: Bools
    """Spoilt, or black, or white."""


class GroundReader:
    """Reads the frames of one camera, in order, on one thread."""

    def __init__(self, readout: Readout | None = None) -> None:
        self._readout = readout or shipped()
        self._last: _Pass | None = None

    def read(
        self, pixels: Pixels, region: Box, tokens: Tokens, found: Sequence[Found], site: Site
    ) -> GroundView:
        """The ground in a BGR frame, from the tokens and the objects of the detector's pass.

        Their boxes are blocked, except where they plainly show ground beside the object. A box in a
        spoilt part is unknown, and one that holds only ground or a shadow is ignored.
        """
        self._last = None
        shows, levels, blocks, flaws, unseen = self._reading(pixels, region, tokens)
        match = site.match(tokens, levels.shape)
        admitted = shows[Shows.SURFACE] * match.drive
        ground, surface = shows[Shows.GROUND] + admitted, shows[Shows.SURFACE] - admitted
        # On a surface that only the owner calls ground, a thing is half taken for that surface.
        is_thing = _things(shows[Shows.THING] / (1 - 0.7 * admitted)) & ~unseen
        is_ground = (ground > _GROUND) & ~unseen & ~_grown(is_thing) & ~match.keep_off
        doubt = np.where(unseen | match.keep_off, 1, 1 - ground)
        is_plain = is_ground & ~match.unfamiliar & (ground > _PLAIN)
        is_boxed, is_object = np.zeros((2, *levels.shape), bool)
        objects, empty = [], []
        for each in found:
            place = places_under(each.box, region, levels.shape)
            outline = _outline(each, place, levels.shape)
            is_bare = each.outline is not None and holds_mostly_ground(outline, is_plain)
            if is_bare or holds_only_shadow(place, doubt, levels):
                empty.append(each.box)
                # A thing in deep shade leaves only a trace, which the detector's box backs up.
                is_ground[place] &= ~_grown(shows[Shows.THING] > _FAINT)[place]
                continue
            objects.append(each.box)
            is_boxed[place] |= unseen[place].sum() < unseen[place].size / 3
            is_object[place] |= _grown(outline | ~is_plain)[place]
        # The smooth flank of an animal is no flaw of the lens.
        flaws = {f: part if f is Flaw.BROKEN else part & ~is_boxed for f, part in flaws.items()}
        is_sure = surface + shows[Shows.THING] > _BLOCKED
        is_blocked = (is_sure | ((ground < _GROUND) & _grown(is_sure)) | match.keep_off) & ~unseen
        # A thing's rim is part of it, so that all of a harmless one can be passed.
        is_blocked |= _grown(is_thing) & _grown(is_blocked | is_boxed, 7) & ~unseen
        is_blocked |= _foot(surface, is_blocked) & ~unseen
        cells = np.full(levels.shape, UNKNOWN, np.uint8)
        cells[is_ground & ~match.unfamiliar] = FREE
        cells[is_object] = UNKNOWN
        cells[is_blocked | (is_object & is_boxed & ~flaws[Flaw.BROKEN])] = BLOCKED
        thing = np.where(is_thing & (shows[Shows.THING] > _THING), shows[Shows.THING], 0)
        things = small_things(thing, is_ground, tokens, region, objects)
        view = GroundView(region, cells, *_worst(flaws), things, tuple(empty))
        self._last = _Pass(view, blocks, flaws)
        return view

    def recheck(self, pixels: Pixels, region: Box) -> GroundView:
        """For a frame between two passes: the last pass's view, less what is spoilt in this frame.

        Nothing becomes free. If there was no pass over this region, all of it is unknown.
        """
        blocks = Blocks(_cut(pixels, region))
        broken = blocks.broken()
        if self._last is None or self._last.view.region != region:
            cells = np.full(broken.shape, UNKNOWN, np.uint8)
            return GroundView(region, cells, *_worst({Flaw.BROKEN: broken}))
        view, before, flaws = self._last
        broken = _stretched(broken, view.cells.shape) | flaws[Flaw.BROKEN]
        lost = _stretched(blocks.lost_detail(before), view.cells.shape) & (view.cells == FREE)
        lost = _grown(_large(lost), 9) & ~broken
        flaws = {**flaws, Flaw.BROKEN: broken, Flaw.BLURRED: flaws[Flaw.BLURRED] | lost}
        spoilt, flaw = _worst(flaws)
        cells = np.where(broken | lost, UNKNOWN, view.cells).astype(np.uint8)
        return replace(view, cells=cells, spoilt=spoilt, flaw=flaw, things=(), empty=())

    def plain_ground(
        self, pixels: Pixels, region: Box, tokens: Tokens, boxes: Sequence[Box]
    ) -> Bools:
        """The cells that the frozen part is sure of, outside all boxes: what a lap may learn."""
        reading = self._reading(pixels, region, tokens)
        is_plain = (reading.shows[Shows.GROUND] > _PLAIN) & ~reading.unseen
        for box in boxes:
            is_plain[places_under(box, region, is_plain.shape)] = False
        return is_plain

    def _reading(self, pixels: Pixels, region: Box, tokens: Tokens) -> _Reading:
        picture = _cut(pixels, region)
        small = working_picture(picture, *tokens.late.shape[:2])
        shows, blocks = self._readout(small, tokens), Blocks(picture)
        shape = shows.shape[1:]
        if (is_cable := dark_lines(small, shape)).any():
            shows[Shows.THING][is_cable] += shows[Shows.GROUND][is_cable]
            shows[Shows.GROUND][is_cable] = 0
        levels = blocks.levels(shape)
        causes = [cv2.blur(plane, (5, 5)) for plane in shows[Shows.COVERED :]]
        is_spoilt = np.sum(causes, axis=0) > _SPOILT
        is_large, worst = _grown(_large(is_spoilt), 5), np.argmax(causes, axis=0) + Shows.COVERED
        broken = _stretched(blocks.broken(), shape)
        flaws = {
            Flaw[cause.name]: is_large & (worst == cause) & ~broken
            for cause in Shows
            if cause >= Shows.COVERED
        }
        flaws[Flaw.BROKEN] |= broken
        # Near the top, black and white are the shade under trees and the sky.
        is_low = (np.arange(shape[0]) >= shape[0] // 2)[:, None] & ~is_large & ~broken
        is_black, is_white = levels < _BLACK, levels > _WHITE
        flaws[Flaw.DARK] = _large(is_black & is_low)
        flaws[Flaw.DAZZLED] |= _large(is_white & is_low)
        unseen = is_spoilt | is_large | broken
        is_blank = (is_black | is_white) & (shows[Shows.THING] + shows[Shows.SURFACE] < 0.5)
        unseen |= is_blank | flaws[Flaw.DARK] | flaws[Flaw.DAZZLED]
        return _Reading(shows, levels, blocks, flaws, unseen)


def _cut(pixels: Pixels, region: Box) -> Pixels:
    height, width = pixels.shape[:2]
    if region.clipped(Box(0, 0, width, height)) != region:
        raise LvqError(f"the region does not lie within the frame of {width} × {height}; move it")
    return region.cut(pixels)


def _worst(flaws: Mapping[Flaw, Bools]) -> tuple[float, Flaw | None]:
    """The share that any flaw spoils, and the flaw that spoils most."""
    share = float(np.any(list(flaws.values()), axis=0).mean())
    return share, max(flaws, key=lambda flaw: flaws[flaw].sum()) if share else None


def _outline(found: Found, place: tuple[slice, slice], shape: tuple[int, ...]) -> Bools:
    """The cells of its box in which the detector sees a trace of it."""
    cells = np.zeros(shape, bool)
    cells[place] = True if found.outline is None else _stretched(found.outline, shape)[place]
    return cells


def _foot(surface: Floats, is_blocked: Bools) -> Bools:
    """A patch that is half hedge and half lawn reads as lawn. So the doubtful cells beside a
    blocked surface belong to it."""
    return (surface > _FOOT) & _grown(is_blocked & (surface > _BLOCKED), 5)


def _things(thing: Floats) -> Bools:
    """The cells of things, and the faint traces that join them, as along a thin cable."""
    count, labels = cv2.connectedComponents((thing > _TRACE).astype(np.uint8))
    parts = np.asarray(labels, np.int32)
    return np.bincount(parts[thing > _THING], minlength=count)[parts] > 0


def _large(mask: Bools) -> Bools:
    """The connected parts that are large enough for a flaw."""
    if mask.mean() < _MIN_SPOILT:
        return np.zeros_like(mask)
    parts = np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1], np.int32)
    return mask & (np.bincount(parts.ravel()) >= _MIN_SPOILT * mask.size)[parts]


def _grown(mask: Bools, side: int = 3) -> Bools:
    return cv2.dilate(mask.astype(np.uint8), np.ones((side, side), np.uint8)) > 0


def _stretched(mask: Bools, shape: tuple[int, ...]) -> Bools:
    return cv2.resize(mask.astype(np.uint8), shape[::-1], None, 0, 0, cv2.INTER_NEAREST_EXACT) > 0
