"""The correction of confidence drift: a second metric for the offline model's certainty."""

from typing import NamedTuple

import numpy as np

from lvq_perception.learning.paper.codebook import Codebook, Steps, View
from lvq_perception.learning.paper.compiler import kernel
from lvq_perception.learning.paper.kernels import (
    NONE,
    adapt_metric,
    own_and_other,
    project_one,
    set_gap,
    slopes,
)
from lvq_perception.util.arrays import Floats, Ints

MIN_ALPHA, MAX_ALPHA = 0.1, 0.9


class DriftRules(NamedTuple):
    """The settings of the correction, which the paper leaves open."""

    steps: Steps = Steps(prototypes=0.0, metric=0.3)
    """For the correcting metric."""
    alpha_step: float = 0.001
    """The paper's ε_α."""
    dead_zone: int = 10
    """The paper's b₁ and −a₂."""
    bound: int = 1000
    """The paper's b₂ and −a₁."""


DRIFT_RULES = DriftRules()


class Correction(NamedTuple):
    """What the correction has learnt."""

    book: Codebook
    """The offline prototypes under Λ^correct. It is empty while the correction is off."""
    alpha: Floats
    """(1,)"""
    counter: Ints
    """(1,): the paper's Γ of section IV."""

    @classmethod
    def of(cls, book: Codebook) -> "Correction":
        """A correction that has learnt nothing."""
        return cls(book, np.array([MIN_ALPHA]), np.zeros(1, np.int64))


@kernel
def blend(offline: Floats, corrected: Floats, alpha: float) -> None:
    """Equation 5: turn the distances under Λ^off into those under Λ^conf, in place."""
    for k in range(len(offline)):
        offline[k] = alpha * corrected[k] + (1 - alpha) * offline[k]


@kernel
def count_answer(correction: Correction, right: bool, rules: DriftRules) -> None:
    """Move the counter and α, after the offline model was the more certain one by its own metric.

    A right answer is equation 6, and a wrong one equation 2. Only wrong ones move α.
    """
    counter = min(max(correction.counter[0] + (-1 if right else 1), -rules.bound), rules.bound)
    correction.counter[0] = counter
    if not right and rules.dead_zone < abs(counter) < rules.bound:
        alpha = correction.alpha[0] + (rules.alpha_step if counter > 0 else -rules.alpha_step)
        correction.alpha[0] = min(max(alpha, MIN_ALPHA), MAX_ALPHA)


@kernel
def correct_metric(
    book: Codebook,
    view: View,
    online: Codebook,
    online_view: View,
    frame: Floats,
    label: int,
    steps: Steps,
) -> None:
    """One GMLVQ step of Λ^correct. For a new class, w⁺ and d⁺ are the online model's."""
    own, other = own_and_other(view.distances, book.labels, book.size[0], label)
    if own != NONE:
        near = view.distances[own]
        set_gap(view, 0, frame, book.prototypes[own], book.images[own])
    else:
        own = own_and_other(online_view.distances, online.labels, online.size[0], label)[0]
        if own == NONE:
            return
        near = online_view.distances[own]
        image = view.gap_images[0]
        project_one(book.omega, online.prototypes[own], image)
        set_gap(view, 0, frame, online.prototypes[own], image)
    set_gap(view, 1, frame, book.prototypes[other], book.images[other])
    pull, push = slopes(near, view.distances[other], steps)
    adapt_metric(book, view, pull, push, steps)
