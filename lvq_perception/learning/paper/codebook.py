"""The arrays and step sizes that the published learners hand to their kernels."""

from typing import NamedTuple

import numpy as np

from lvq_perception.learning.prediction import (
    Predictions,
    no_predictions,
    relative_similarity,
    squared_distances,
    winner_and_rival,
)
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.errors import LvqError
from lvq_perception.util.limits import VECTOR_VALUE


class Steps(NamedTuple):
    """How far one frame moves a model down the GLVQ cost."""

    prototypes: float
    """The paper's ε_w."""
    metric: float
    """The paper's ε_m."""
    scaled: bool = True
    """Scale each step by the distances, so that the features' unit and number do not matter.
    Otherwise the steps multiply the plain gradient, as in the paper's Table I."""
    steepness: float = 0.0
    """β of the cost Φ(μ) = 4 / β · logistic(β μ), whose slope is 1 at μ = 0. Zero: Φ(μ) = μ."""

    def times(self, factor: float = 1.0) -> "Steps":
        """Both step sizes multiplied, in the types that the kernels are compiled for."""
        sizes = float(factor * self.prototypes), float(factor * self.metric)
        return Steps(*sizes, bool(self.scaled), float(self.steepness))


class View(NamedTuple):
    """One frame as a codebook sees it. Kernels reuse it from frame to frame."""

    image: Floats
    """(rank,): the frame times Ωᵀ."""
    distances: Floats
    """(room,): squared, to each prototype."""
    gaps: Floats
    """(2, d): x − w⁺ and x − w⁻."""
    gap_images: Floats
    """(2, rank): the gaps times Ωᵀ."""


class Codebook(NamedTuple):
    """Labelled prototypes and their metric Λ = ΩᵀΩ. Rows past `size` are room to grow."""

    prototypes: Floats
    """(room, d)"""
    labels: Ints
    """(room,)"""
    omega: Floats
    """(rank, d), scaled so that the trace of Λ is 1. Without rows, distances are Euclidean."""
    images: Floats
    """(room, rank): the prototypes times Ωᵀ, kept up to date step by step."""
    size: Ints
    """(1,): the number of prototypes, in an array so that kernels can change it."""

    @classmethod
    def of(cls, prototypes: Floats, labels: Ints, omega: Floats) -> "Codebook":
        """A codebook with its own copy of every array."""
        prototypes, omega = (np.array(a, np.float64, order="C") for a in (prototypes, omega))
        images = np.array(project(prototypes, omega), order="C")
        return cls(prototypes, np.array(labels, np.int64), omega, images, np.array([len(labels)]))

    @classmethod
    def empty(cls, omega: Floats) -> "Codebook":
        """A codebook without prototypes."""
        return cls.of(np.zeros((0, omega.shape[1])), np.zeros(0, np.int64), omega)

    def with_room(self, room: int) -> "Codebook":
        """The same prototypes in arrays of this many rows."""
        return self._replace(
            prototypes=resized(self.prototypes, room),
            labels=resized(self.labels, room),
            images=resized(self.images, room),
        )

    def view(self) -> View:
        """A blank view."""
        (room, rank), dimension = self.images.shape, self.prototypes.shape[1]
        return View(np.empty(rank), np.empty(room), np.empty((2, dimension)), np.empty((2, rank)))

    def state(self) -> State:
        """A copy of everything. The images belong to it: made anew, they would round otherwise."""
        exact = self.with_room(int(self.size[0]))
        return {name: np.array(getattr(exact, name)) for name in self._fields[:-1]}

    @classmethod
    def from_state(cls, state: State, omega_shape: tuple[int, ...]) -> "Codebook":
        """The codebook that gave this state, whose Ω has to be of the given shape."""
        book = cls.empty(np.zeros(omega_shape)).with_room(len(state["labels"]))
        for name in cls._fields[:-1]:
            fill(getattr(book, name), state[name])
        book.size[0] = len(book.labels)
        return book

    def predict(self, frames: Floats, online: bool) -> Predictions:
        """Answer for frames of shape (n, d) with the class of the nearest prototype."""
        frames, size = checked_frames(frames, self.omega.shape[1]), self.size[0]
        if not size:
            return no_predictions(len(frames))
        centre = self.images[0]  # Far from the origin, the distances would lose their digits.
        images = project(frames, self.omega) - centre
        distances = squared_distances(images, self.images[:size] - centre)
        winner, near, rival = winner_and_rival(distances, self.labels[:size])
        gaps = frames - self.prototypes[winner]
        return Predictions(
            self.labels[winner],
            relative_similarity(near, rival),
            np.einsum("ij,ij->i", gaps, gaps),
            np.full(len(frames), online),
        )


def project(frames: Floats, omega: Floats) -> Floats:
    """The frames in the space where the metric is Euclidean."""
    return frames @ omega.T if len(omega) else frames


def resized(rows: np.ndarray, count: int) -> np.ndarray:
    """A copy, cut or padded with zeros to this many rows."""
    result = np.zeros((count, *rows.shape[1:]), rows.dtype)
    result[: len(rows)] = rows[:count]
    return result


def fill(target: np.ndarray, saved: np.ndarray) -> None:
    """Copy a saved array into place. Kernels check no bounds, so its shape has to be right."""
    if target.shape != saved.shape:
        raise LvqError("the saved model has another shape than this one; rebuild the profile")
    target[...] = saved


def checked_frames(frames: Floats, dimension: int) -> Floats:
    """Finite frames of shape (n, dimension), in the one array type that the kernels take."""
    frames = np.require(frames, np.float64, ["C", "W", "A", "E"])
    if frames.ndim != 2 or frames.shape[1] != dimension:
        raise LvqError(f"got frames of shape {frames.shape}; give rows of {dimension} values")
    if not (np.abs(frames) <= VECTOR_VALUE).all():
        raise LvqError("a frame holds NaN or a huge value; check the source of the features")
    return frames


def checked_labels(labels: Ints, count: int) -> Ints:
    """One class for each of `count` frames, in the one array type that the kernels take."""
    labels = np.array(labels, np.int64)
    if labels.shape != (count,) or (labels < 0).any():
        raise LvqError(f"the labels do not fit; give {count} whole numbers from zero")
    return labels
