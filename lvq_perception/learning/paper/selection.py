"""OOL's classifier selection, compiled: which model answers, and when the online one learns."""

from typing import NamedTuple

import numpy as np

from lvq_perception.learning.paper.codebook import Codebook, View
from lvq_perception.learning.paper.compiler import kernel
from lvq_perception.learning.paper.drift import (
    Correction,
    DriftRules,
    blend,
    correct_metric,
    count_answer,
)
from lvq_perception.learning.paper.iolvq import Ledger, OnlineRules, is_full, learn_one
from lvq_perception.learning.paper.kernels import (
    NONE,
    best_match,
    distance,
    look,
    own_and_other,
    similarity,
    similarity_to,
)
from lvq_perception.util.arrays import Bools, Floats, Ints

RELIABLE = 0.6
"""The paper's Γ of equation 3."""
_SILENT = -1.0
"""The certainty of a model without prototypes, which loses to every other."""


Answers = tuple[Ints, Floats, Floats, Bools]
"""The fields of `Predictions`."""


class Offline(NamedTuple):
    """The offline model and its correction, each with a view."""

    book: Codebook
    view: View
    correction: Correction
    corrected: View


class Opinion(NamedTuple):
    """One model's answer for one frame."""

    winner: int
    certainty: float


@kernel
def needs_training(online: float, offline: float, offline_right: bool) -> bool:
    """Equations 1 to 3, from the two certainties. A tie goes to the offline model."""
    return online > offline or not offline_right or max(online, offline) < RELIABLE


@kernel
def _ask_offline(offline: Offline, frame: Floats) -> tuple[Opinion, float]:
    """The label under Λ^off with its certainty under Λ^conf, and its uncorrected certainty."""
    book, view, correction, corrected = offline
    size = book.size[0]
    if size == 0:
        return Opinion(NONE, _SILENT), _SILENT
    look(book, frame, view)
    winner = best_match(view.distances, size)
    label = book.labels[winner]
    certainty = uncorrected = similarity_to(view.distances, book.labels, size, label)
    if correction.book.size[0]:
        look(correction.book, frame, corrected)
        blend(view.distances, corrected.distances, correction.alpha[0])
        certainty = max(similarity_to(view.distances, book.labels, size, label), 0.0)
    return Opinion(winner, certainty), uncorrected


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
    rival = np.inf
    for k in range(offline.size[0]):
        if offline.labels[k] != label:
            rival = min(rival, distance(frame, offline.prototypes[k]))
    near = distance(frame, book.prototypes[winner])
    return Opinion(winner, similarity(near, rival) if near < rival < np.inf else 0.0)


@kernel
def answer_all(
    online: Codebook, on_view: View, offline: Offline, frames: Floats, answers: Answers
) -> None:
    """Write the answers. At least one of the models has to have a prototype."""
    labels, certainty, novelty, is_online = answers
    for n in range(len(frames)):
        on = _ask_online(online, on_view, offline.book, frames[n])
        off, _ = _ask_offline(offline, frames[n])
        is_online[n] = on.certainty > off.certainty
        book, (winner, certainty[n]) = (online, on) if is_online[n] else (offline.book, off)
        labels[n], novelty[n] = book.labels[winner], distance(frames[n], book.prototypes[winner])


@kernel
def learn_all(
    online: Codebook,
    on_view: View,
    ledger: Ledger,
    rules: OnlineRules,
    frames: Floats,
    labels: Ints,
    offline: Offline,
    drift: DriftRules,
) -> int:
    """Learn frames until the online codebook is full, and return how many they were."""
    correction, corrected = offline.correction, offline.corrected
    for n in range(len(frames)):
        if is_full(online, rules):
            return n
        frame, label = frames[n], labels[n]
        on = _ask_online(online, on_view, offline.book, frame)
        off, uncorrected = _ask_offline(offline, frame)
        right = off.winner != NONE and offline.book.labels[off.winner] == label
        if correction.book.size[0] and uncorrected >= on.certainty:
            count_answer(correction, right, drift)
            if not right:
                book = correction.book
                correct_metric(book, corrected, online, on_view, frame, label, drift.steps)
        if needs_training(on.certainty, off.certainty, right):
            learn_one(online, ledger, frame, label, on_view, rules)
    return len(frames)
