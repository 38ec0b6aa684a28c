"""From the maps of where objects are to one outline for each object.

The cover is first cut into pieces, wherever it dips or has a seam. A fitted rule then joins the
pieces that touch and seem parts of one thing, such as an animal's body and legs.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from lvq_perception.util.arrays import Bools, Floats, Ints
from lvq_perception.vision.objectness import CELLS, Head, Maps
from lvq_perception.vision.patch_tokens import WIDTH, Tokens

_MIN_PEAK, _MAX_PEAKS = 0.15, 96
# As shares of a peak's height: how far down its core, its piece and its box reach.
_CORE, _PIECE, _OUTLINE = 0.65, 0.2, 0.4
_SEAM_WEIGHT = 2.0
# Most neighbours in the fitted scenes are separate things, and most in a garden are parts of one.
# So little evidence joins two pieces, unless they lie in a crowd and are of similar size.
_JOIN, _JOIN_IN_CROWD, _CROWD, _LIMB = 0.15, 0.5, 4, 0.2
_SCORED_CELLS = 8
_DOUBTFUL, _SURE = 0.75, 0.9
_ZOOM = 4


class Blob(NamedTuple):
    """One object."""

    cells: Bools
    score: float
    """The mean cover of the surest quarter of its cells. A speck counts as partly ground."""


class Pieces(NamedTuple):
    """The cover, cut up."""

    numbers: Ints
    """The piece of each cell, from 1. The ground is 0."""
    pairs: Ints
    """The numbers of two pieces that touch, in each row."""
    features: Floats
    """For each pair, what tells whether it is one thing."""
    crowded: Bools
    """For each pair, whether it lies among many pieces, and neither is a mere limb of the other."""


def group(maps: Maps, tokens: Tokens, head: Head) -> list[Blob]:
    """The objects, best first."""
    pieces = cut(maps, tokens)
    objects = np.arange(pieces.numbers.max() + 1)
    if len(pieces.pairs):
        needed = np.where(pieces.crowded, _JOIN_IN_CROWD, _JOIN)
        for one, other in pieces.pairs[head.same_object(pieces.features) > needed]:
            objects[objects == objects[other]] = objects[one]
    objects = objects[pieces.numbers]
    blobs = []
    for number in np.unique(objects[pieces.numbers > 0]):
        cells = objects == number
        count = max(_SCORED_CELLS, int(cells.sum()) // 4)
        blobs.append(Blob(cells, float(np.sort(maps.cover[cells])[-count:].sum()) / count))
    blobs.sort(key=lambda blob: -blob.score)
    sure = [blob for blob in blobs if blob.score >= _SURE]
    return [b for b in blobs if b.score >= _DOUBTFUL or not any(_hangs_on(b, s) for s in sure)]


def _hangs_on(scrap: Blob, body: Blob) -> bool:
    """Whether it is small, close to the body and mostly within the body's box, as a leg is."""
    area, cells = scrap.cells.sum(), body.cells.astype(np.uint8)
    x, y, width, height = cv2.boundingRect(cells)
    return bool(
        area < _LIMB * cells.sum()
        and scrap.cells[y : y + height, x : x + width].sum() > area / 2
        and cv2.dilate(cells, np.ones((2 * CELLS + 1,) * 2, np.uint8))[scrap.cells].any()
    )


def edges(blob: Blob, cover: Floats) -> Floats:
    """Left, top, right and bottom, as shares of the image. They are finer than the cells."""
    own = np.where(blob.cells, cover, np.minimum(cover, _PIECE * blob.score))
    fine = cv2.resize(own, None, fx=_ZOOM, fy=_ZOOM)
    x, y, width, height = cv2.boundingRect((fine >= _OUTLINE * own.max()).astype(np.uint8))
    return np.array([x, y, x + width, y + height]) / np.tile(fine.shape[::-1], 2)


def cut(maps: Maps, tokens: Tokens) -> Pieces:
    """One piece for each peak that stands on its own."""
    cores = _cores(maps.cover * np.clip(1 - _SEAM_WEIGHT * maps.seam, 0, 1))
    if not cores.any():
        return Pieces(cores, np.empty((0, 2), int), np.empty((0, 0)), np.empty(0, bool))
    _, nearest = ndimage.distance_transform_edt(cores == 0, return_indices=True)
    nearest, numbers, peaks = cores[tuple(nearest)], np.zeros_like(cores), [0.0]
    for number in range(1, cores.max() + 1):
        core = maps.cover * (cores == number)
        peaks.append(float(core.max()))
        reach = (nearest == number) & (maps.cover > _PIECE * peaks[-1])
        numbers[_part_at(reach, int(core.argmax()), 8)] = number
    return _with_pairs(numbers, np.array(peaks), maps, tokens)


def _patch_shares(cells: Floats) -> Floats:
    rows, columns = (length // CELLS for length in cells.shape)
    return cells.reshape(rows, CELLS, columns, CELLS).mean(axis=(1, 3)).ravel()


def _cores(height: Floats) -> Ints:
    left, cores = height.copy(), np.zeros(height.shape, np.int32)
    for _ in range(_MAX_PEAKS):
        top = int(left.argmax())
        if left.flat[top] < _MIN_PEAK:
            break
        part = _part_at(height > _CORE * left.flat[top], top, 4)
        if left[part].all():  # Else it is the shoulder of a higher peak.
            cores[part] = cores.max() + 1
        left[part] = 0
    return cores


def _part_at(mask: Bools, index: int, connectivity: int) -> Bools:
    parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]
    return np.asarray(parts == parts.flat[index])


def _with_pairs(numbers: Ints, peaks: Floats, maps: Maps, tokens: Tokens) -> Pieces:
    square = np.ones((3, 3), np.uint8)
    highest = cv2.dilate(numbers.astype(np.uint8), square)
    border = (numbers > 0) & (highest > numbers)
    pairs = np.unique(np.column_stack([numbers[border], highest[border]]), axis=0)
    masks = {number: numbers == number for number in np.unique(pairs)}
    looks = {number: mean_tokens(mask * maps.cover, tokens) for number, mask in masks.items()}
    clusters = cv2.connectedComponents((numbers > 0).astype(np.uint8))[1]
    features, crowded = [], []
    for one, other in pairs:
        between = masks[one] & (highest == other)
        weak, strong = sorted([one, other], key=peaks.__getitem__)
        sizes = masks[weak].sum(), masks[strong].sum()
        both = cv2.findNonZero((masks[one] | masks[other]).astype(np.uint8))
        cluster = clusters == clusters[between][0]
        count = len(np.unique(numbers[cluster]))
        crowded.append(count >= _CROWD and sizes[0] > _LIMB * sizes[1])
        features.append(
            [
                *(looks[one] * looks[other]).sum(axis=1),
                maps.seam[between].mean(),
                maps.cover[between].mean(),
                maps.cover[between].max(),
                *peaks[[weak, strong]],
                *np.log([*sizes, between.sum()]),
                sum(sizes) / (cv2.contourArea(cv2.convexHull(both)) + np.sqrt(len(both))),
                np.log(count),
                maps.seam[cluster].mean(),
                maps.cover[cluster].mean(),
            ]
        )
    return Pieces(numbers, pairs, np.array(features), np.array(crowded, bool))


def mean_tokens(cells: Floats, tokens: Tokens) -> Floats:
    """The mean early and the mean late token under these weights of the cells, at unit length."""
    shares = _patch_shares(cells) ** 2
    means = np.array([shares @ grid.reshape(-1, WIDTH) for grid in tokens])
    return means / np.linalg.norm(means, axis=1, keepdims=True)
