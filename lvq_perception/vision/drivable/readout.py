"""The frozen part: from tokens and pixels to what each cell shows.

Each patch's tokens are read by linear probes, and by a perceptron that tells ground from other
surfaces. A second perceptron then looks at those readings around a cell, and at the cell's pixels.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit, softmax

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.drivable.cues import CELLS, pixel_cues
from lvq_perception.vision.patch_tokens import WIDTH, Tokens

SHIPPED = Path(__file__).with_name("ground.npz")
QUARTERS = 4
"""The last probes give the share of each quarter of a patch that a thing covers."""
WATER_PROBE = 4
_PROBE_VOTE, _EVEN, _MAX_VOTE, _WATER_WEIGHT = 8, 0.43, 2, 0.6
_SURFACE_VOTE, _SURFACE_EVEN = 6, 0.6


class Shows(IntEnum):
    """What a cell can show."""

    GROUND = 0
    THING = 1
    """Something that lies or stands on a surface."""
    SURFACE = 2
    """One that is not ground: water, plants, rock, a wall, the sky."""
    COVERED = 3
    BLURRED = 4
    DAZZLED = 5
    BROKEN = 6


class Readout(NamedTuple):
    """The fitted numbers. The last row of each matrix is its bias."""

    probes: Floats
    """From a patch's late and early token. The first gives the share that is ground."""
    surface_hidden: Floats
    surface_output: Floats
    """From the same two tokens: the logits of ground, of water and of any other surface."""
    first: Floats
    second: Floats
    output: Floats
    metric: Floats
    """Has no bias. It maps the two tokens to the space in which a site compares patches."""

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Readout":
        """The numbers in a file of `python -m benchmarks.ground fit`."""
        with np.load(path) as file:
            return cls(*(file[name].astype(np.float32) for name in cls._fields))

    def __call__(self, small: Pixels, tokens: Tokens) -> Floats:
        """From a `working_picture` and its tokens, the probability of each of `Shows`.

        Its shape is (7, CELLS × rows, CELLS × columns).
        """
        features = cell_features(small, tokens, *self[:3])
        values = features.reshape(len(features), -1)
        for layer in (self.first, self.second, self.output):
            values = layer[:-1].T @ values
            values += layer[-1, :, None]
            if layer is not self.output:
                np.maximum(values, 0, out=values)
        odds = np.exp(values - values.max(axis=0))
        shows = (odds / odds.sum(axis=0)).reshape(-1, *features.shape[1:])
        # Readings of whole patches carry over to new places better than those of cells, so they get
        # a second vote on whether a surface is ground.
        by_probe, by_perceptron = features[len(self.probes.T) - QUARTERS :][:2]
        vote = _PROBE_VOTE * (by_probe - _WATER_WEIGHT * features[WATER_PROBE] - _EVEN)
        vote = np.minimum(vote, _MAX_VOTE) + _SURFACE_VOTE * (by_perceptron - _SURFACE_EVEN)
        lead = (values[Shows.GROUND] - values[Shows.SURFACE]).reshape(vote.shape)
        either = shows[Shows.GROUND] + shows[Shows.SURFACE]
        shows[Shows.GROUND] = either * expit(lead + vote)
        shows[Shows.SURFACE] = either - shows[Shows.GROUND]
        return shows


@cache
def shipped() -> Readout:
    """The numbers that ship, loaded once."""
    return Readout.load()


def cell_features(
    small: Pixels, tokens: Tokens, probes: Floats, hidden: Floats, output: Floats
) -> Floats:
    """The second perceptron's input, of shape (features, CELLS × rows, CELLS × columns)."""
    rows, columns = tokens.late.shape[:2]
    late, early = tokens.late.reshape(-1, WIDTH), tokens.early.reshape(-1, WIDTH)
    readings, units = (late @ m[:WIDTH] + early @ m[WIDTH:-1] + m[-1] for m in (probes, hidden))
    surfaces = softmax(np.maximum(units, 0) @ output[:-1] + output[-1], axis=1)[:, :2]
    ground = readings[:, 0].clip(0, 1) ** 2 + np.float32(1e-3)
    planes = list(readings.T[:-QUARTERS].reshape(-1, rows, columns))
    # Patches of one surface resemble each other, so its plain parts vouch for the doubtful ones.
    kinship = np.exp(12 * (late @ late.T - 1))
    vouched = kinship @ np.column_stack([readings[:, 0], surfaces]) / kinship.sum(axis=1)[:, None]
    planes += [*vouched.T.reshape(-1, rows, columns), *surfaces.T.reshape(-1, rows, columns)]
    for flat in (late, early):
        typical = ground @ flat
        planes.append((flat @ (typical / np.linalg.norm(typical))).reshape(rows, columns))
    planes += [cv2.blur(plane, (3, 3)) for plane in planes[:2]]
    planes.append(np.linspace(0, 1, rows, dtype=np.float32)[:, None])
    quarters = readings[:, -QUARTERS:].reshape(rows, columns, 2, 2)
    planes.append(quarters.transpose(0, 2, 1, 3).reshape(2 * rows, 2 * columns))
    enlarged = [cv2.resize(plane, (CELLS * columns, CELLS * rows)) for plane in planes]
    return np.array([*enlarged, *pixel_cues(small)], np.float32)
