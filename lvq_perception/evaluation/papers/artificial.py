"""The OOL paper's artificial data: Checkerboard and Blossom."""

from typing import NamedTuple

import numpy as np

from lvq_perception.util.arrays import Bools, Floats, Ints

FIELDS = 4
"""Along each side of the board."""
FIELD_WIDTH = 2.0
KNOWN_ROWS = {"a": (0, 1), "b": (0,), "c": (1, 2, 3)}
_PER_FIELD = 1000
_PETALS, _PER_PETAL = 10, 200


class Partitioned(NamedTuple):
    """Labelled frames, of which the offline model may see the `known` ones."""

    frames: Floats
    labels: Ints
    known: Bools


def field_labels(points: Floats) -> Ints:
    """The colour of the field under each point."""
    return (points[:, :2] // FIELD_WIDTH).sum(axis=1).astype(np.int64) % 2


def checkerboard(setting: str, noise: bool = False) -> Partitioned:
    """Uniform points in each field, for setting a, b or c. Noise is a third, useless value."""
    random = np.random.default_rng(0)
    fields = np.repeat(np.indices((FIELDS, FIELDS)).reshape(2, -1).T, _PER_FIELD, axis=0)
    points = FIELD_WIDTH * (fields + random.random(fields.shape))
    frames = np.column_stack([points, random.random(len(points))]) if noise else points
    return Partitioned(frames, field_labels(points), np.isin(fields[:, 1], KNOWN_ROWS[setting]))


def blossom() -> Partitioned:
    """Two blossoms side by side: a centre of one class, and petals of two others in turn."""
    random = np.random.default_rng(0)
    angles = 2 * np.pi * np.arange(_PETALS) / _PETALS
    centres = np.vstack([4 * np.column_stack([np.cos(angles), np.sin(angles)]), [0, 0]])
    parts = np.tile(np.repeat(np.arange(_PETALS + 1), _PER_PETAL), 2)
    known = np.arange(len(parts)) < len(parts) / 2
    frames = centres[parts] + random.normal(0, 0.5, (len(parts), 2))
    frames[~known, 0] += 12
    return Partitioned(frames, np.where(parts == _PETALS, 2, parts % 2), known)
