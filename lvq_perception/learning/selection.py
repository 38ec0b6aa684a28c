"""OOL's classifier selection, compiled: which model answers, and when the online one learns."""

from typing import NamedTuple

import numpy as np

from lvq_perception.arrays import Bools, Floats, Ints
from lvq_perception.learning.codebook import Codebook
from lvq_perception.learning.compiler import kernel
from lvq_perception.learning.drift import (
    Correction,
    DriftRules,
    blend,
    correct_metric,
    count_answer,
)
from lvq_perception.learning.iolvq import Ledger, OnlineRules, is_full, learn_one
from lvq_perception.learning.kernels import (
    NONE,
    View,
    best_match,
    look,
    measure,
    new_view,
    own_and_other,
    similarity,
    similarity_to,
)

RELIABLE = 0.6
"""The paper's Γ of equation 3."""
_SILENT = -1.0
"""The certainty of a model without prototypes, which loses to every other."""


class Opinion(NamedTuple):
    """One model's answer for one frame."""

    winner: int
    certainty: float


@kernel
def needs_training(online: float, offline: float, offline_right: bool) -> bool:
    """Equations 1 to 3, from the two certainties. A tie goes to the offline model."""
    return online > offline or not offline_right or max(online, offline) < RELIABLE


@kernel
def _ask_offline(
    book: Codebook, view: View, correction: Correction, corrected: View, frame: Floats
) -> Opinion:
    """The label under Λ^off, and the certainty of that label under Λ^conf."""
    size = book.size[0]
    if size == 0:
        return Opinion(NONE, _SILENT)
    look(book, frame, view)
    winner = best_match(view.distances, size)
    if correction.book.size[0]:
        look(correction.book, frame, corrected)
        blend(view.distances, corrected.distances, correction.alpha[0])
    certainty = similarity_to(view.distances, book.labels, size, book.labels[winner])
    return Opinion(winner, max(certainty, 0.0))


@kernel
def _ask_online(book: Codebook, view: View, offline: Codebook, frame: Floats) -> Opinion:
    """With one class only, the rival is an offline prototype and the distances are Euclidean."""
    size = book.size[0]
    if size == 0:
        return Opinion(NONE, _SILENT)
    look(book, frame, view)
    winner = best_match(view.distances, size)
    label = book.labels[winner]
    other = own_and_other(view.distances, book.labels, size, label)[1]
    if other != NONE:
        return Opinion(winner, similarity(view.distances[winner], view.distances[other]))
    rivals = np.empty(offline.size[0])
    measure(offline.prototypes, len(rivals), frame, rivals)
    other = own_and_other(rivals, offline.labels, len(rivals), label)[1]
    if other == NONE:
        return Opinion(winner, 0.0)
    return Opinion(winner, max(similarity(_distance(book, winner, frame), rivals[other]), 0.0))


@kernel
def _distance(book: Codebook, k: int, frame: Floats) -> float:
    total = 0.0
    for j in range(len(frame)):
        total += (frame[j] - book.prototypes[k, j]) ** 2
    return total


@kernel
def answer_all(
    online: Codebook, offline: Codebook, correction: Correction, frames: Floats
) -> tuple[Ints, Floats, Floats, Bools]:
    """The fields of `Predictions`. At least one of the models has to have a prototype."""
    labels, is_online = np.empty(len(frames), np.int64), np.empty(len(frames), np.bool_)
    certainty, novelty = np.empty(len(frames)), np.empty(len(frames))
    on_view, off_view, corrected = new_view(online), new_view(offline), new_view(correction.book)
    for n in range(len(frames)):
        on = _ask_online(online, on_view, offline, frames[n])
        off = _ask_offline(offline, off_view, correction, corrected, frames[n])
        is_online[n] = on.certainty > off.certainty
        book, (winner, certainty[n]) = (online, on) if is_online[n] else (offline, off)
        labels[n], novelty[n] = book.labels[winner], _distance(book, winner, frames[n])
    return labels, certainty, novelty, is_online


@kernel
def learn_all(
    online: Codebook,
    ledger: Ledger,
    rules: OnlineRules,
    frames: Floats,
    labels: Ints,
    offline: Codebook,
    correction: Correction,
    drift: DriftRules,
) -> int:
    """Learn frames until the online codebook is full, and return how many that were."""
    on_view, off_view, corrected = new_view(online), new_view(offline), new_view(correction.book)
    for n in range(len(frames)):
        if is_full(online, rules):
            return n
        frame, label = frames[n], labels[n]
        on = _ask_online(online, on_view, offline, frame)
        off = _ask_offline(offline, off_view, correction, corrected, frame)
        right = off.winner != NONE and offline.labels[off.winner] == label
        if correction.book.size[0] and off.certainty >= on.certainty:
            count_answer(correction, right, drift)
            if not right:
                book = correction.book
                correct_metric(book, corrected, online, on_view, frame, label, drift.steps)
        if needs_training(on.certainty, off.certainty, right):
            learn_one(online, ledger, frame, label, on_view, rules)
    return len(frames)
