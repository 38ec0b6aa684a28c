"""One frame's way through GLVQ and GMLVQ, compiled: distances, certainty, gradient step.

Equation numbers are those of Fischer, Hammer and Wersing, *Online Metric Learning for an
Adaptation to Confidence Drift*.
"""

import math

import numpy as np

from lvq_perception.learning.paper.codebook import Codebook, Steps, View
from lvq_perception.learning.paper.compiler import kernel
from lvq_perception.util.arrays import Floats, Ints

NONE = -1
"""In place of the index of a prototype that does not exist."""
_TINY = 1e-200


@kernel
def copy(source: Floats, target: Floats) -> None:
    """`target[:] = source`, which would make an array."""
    for j in range(len(source)):
        target[j] = source[j]


@kernel
def project_one(omega: Floats, frame: Floats, image: Floats) -> None:
    """Write Ω x to `image`."""
    if len(omega) == 0:
        copy(frame, image)
    for i in range(len(omega)):
        total = 0.0
        for j in range(len(frame)):
            total += omega[i, j] * frame[j]
        image[i] = total


@kernel
def distance(point: Floats, other: Floats) -> float:
    """The squared Euclidean distance."""
    total = 0.0
    for j in range(len(point)):
        total += (point[j] - other[j]) ** 2
    return total


@kernel
def look(book: Codebook, frame: Floats, view: View) -> None:
    """Fill in the view's image and distances."""
    project_one(book.omega, frame, view.image)
    for k in range(book.size[0]):
        view.distances[k] = distance(view.image, book.images[k])


@kernel
def best_match(distances: Floats, count: int) -> int:
    """The nearest prototype. The oldest wins a tie."""
    winner, least = NONE, np.inf
    for k in range(count):
        if distances[k] < least:
            winner, least = k, distances[k]
    return winner


@kernel
def own_and_other(distances: Floats, labels: Ints, count: int, label: int) -> tuple[int, int]:
    """w⁺ and w⁻: the nearest prototype of this class, and the nearest of any other."""
    own, other, near, rival = NONE, NONE, np.inf, np.inf
    for k in range(count):
        if labels[k] == label:
            if distances[k] < near:
                own, near = k, distances[k]
        elif distances[k] < rival:
            other, rival = k, distances[k]
    return own, other


@kernel
def similarity(near: float, rival: float) -> float:
    """RelSim = −μ of equation 4, in [-1, 1]. Zero where both distances are."""
    return (rival - near) / (rival + near) if rival + near > _TINY else 0.0


@kernel
def similarity_to(distances: Floats, labels: Ints, count: int, label: int) -> float:
    """RelSim for a class: negative if another is nearer, and zero if either has no prototype."""
    own, other = own_and_other(distances, labels, count, label)
    return 0.0 if own == NONE or other == NONE else similarity(distances[own], distances[other])


@kernel
def slopes(near: float, rival: float, steps: Steps) -> tuple[float, float]:
    """2 ∂Φ/∂d⁺ and 2 ∂Φ/∂d⁻. For scaled steps they are multiplied by (d⁺ + d⁻) / 4."""
    total = near + rival
    if total <= _TINY:
        return 0.0, 0.0
    slope = 1.0 if steps.scaled else 4 / total
    if steps.steepness:
        slope /= math.cosh(steps.steepness * similarity(near, rival) / 2) ** 2
    return slope * rival / total, -slope * near / total


@kernel
def set_gap(view: View, side: int, frame: Floats, prototype: Floats, image: Floats) -> None:
    """Note the way from w⁺ (side 0) or w⁻ (side 1) to the frame."""
    for j in range(len(frame)):
        view.gaps[side, j] = frame[j] - prototype[j]
    for i in range(len(image)):
        view.gap_images[side, i] = view.image[i] - image[i]


@kernel
def adapt_metric(book: Codebook, view: View, pull: float, push: float, steps: Steps) -> None:
    """One GMLVQ step of Ω, for the view's gaps and their `slopes`.

    The step has rank two, so the images follow it without a new projection.
    """
    omega, images, gaps, gap_images = book.omega, book.images, view.gaps, view.gap_images
    rank, dimension = omega.shape
    step = steps.metric
    if steps.scaled:
        length = _TINY
        for j in range(dimension):
            length += gaps[0, j] ** 2 + gaps[1, j] ** 2
        step /= length
    trace = 0.0
    for i in range(rank):
        own, other = step * pull * gap_images[0, i], step * push * gap_images[1, i]
        for j in range(dimension):
            omega[i, j] -= own * gaps[0, j] + other * gaps[1, j]
            trace += omega[i, j] ** 2
    scale = 1 / math.sqrt(trace)
    for i in range(rank):
        for j in range(dimension):
            omega[i, j] *= scale
    for k in range(book.size[0]):
        own = other = 0.0
        for j in range(dimension):
            own += book.prototypes[k, j] * gaps[0, j]
            other += book.prototypes[k, j] * gaps[1, j]
        own, other = own * step * pull, other * step * push
        for i in range(rank):
            images[k, i] = scale * (
                images[k, i] - own * gap_images[0, i] - other * gap_images[1, i]
            )


@kernel
def _move(book: Codebook, k: int, view: View, side: int, step: float, scaled: bool) -> None:
    """Move a prototype along Λ (x − w), or for scaled steps straight along x − w."""
    prototypes, omega = book.prototypes, book.omega
    if scaled or len(omega) == 0:
        for j in range(prototypes.shape[1]):
            prototypes[k, j] += step * view.gaps[side, j]
        for i in range(book.images.shape[1]):
            book.images[k, i] += step * view.gap_images[side, i]
    else:
        for i in range(len(omega)):
            along = step * view.gap_images[side, i]
            for j in range(prototypes.shape[1]):
                prototypes[k, j] += along * omega[i, j]
        project_one(omega, prototypes[k], book.images[k])


@kernel
def descend(book: Codebook, frame: Floats, label: int, view: View, steps: Steps) -> None:
    """One step down the cost of equation 4, for a frame that the view has looked at."""
    own, other = own_and_other(view.distances, book.labels, book.size[0], label)
    if own == NONE or other == NONE:
        return
    pull, push = slopes(view.distances[own], view.distances[other], steps)
    set_gap(view, 0, frame, book.prototypes[own], book.images[own])
    set_gap(view, 1, frame, book.prototypes[other], book.images[other])
    _move(book, own, view, 0, steps.prototypes * pull, steps.scaled)
    _move(book, other, view, 1, steps.prototypes * push, steps.scaled)
    if steps.metric and len(book.omega):
        adapt_metric(book, view, pull, push, steps)


@kernel
def add_prototype(book: Codebook, frame: Floats, label: int) -> None:
    """Make the frame a prototype. There has to be room."""
    k = book.size[0]
    copy(frame, book.prototypes[k])
    project_one(book.omega, frame, book.images[k])
    book.labels[k] = label
    book.size[0] += 1


@kernel
def run_epoch(
    book: Codebook, view: View, frames: Floats, labels: Ints, order: Ints, steps: Steps
) -> None:
    """One step for each frame, in the given order."""
    for n in order:
        look(book, frames[n], view)
        descend(book, frames[n], labels[n], view, steps)
