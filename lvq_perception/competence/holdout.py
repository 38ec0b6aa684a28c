"""Honest answers from labelled approaches: each comes from a learner that never saw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from lvq_perception.learning.prediction import Classifier, Learner, Predictions
from lvq_perception.util.arrays import Floats, Ints, State

MAX_FRAMES_JUDGED = 48
"""Of one approach that are looked at. More are near copies, and tell nothing new."""
_BATCH = 64
_COLUMNS = [column.name for column in fields(Predictions)]


@dataclass(frozen=True)
class Approach:
    """Labelled frames of shape (n, d) that show one object."""

    frames: Floats
    label: int
    offline: bool = False
    """Whether it belongs to the offline model's training data."""
    spot_check: bool = False
    """Whether it was drawn at random from what the robot met."""


Fit = Callable[[Sequence[Approach]], Learner]
"""Makes a learner from nothing but these approaches."""


def spread(count: int, most: int) -> Ints:
    """At most `most` indices, evenly spread over `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def predict_each(classifier: Classifier, approaches: Sequence[Floats]) -> list[Predictions]:
    """The answers for each approach's frames, or for a spread of them."""
    if not approaches:
        return []
    chosen = [frames[spread(len(frames), MAX_FRAMES_JUDGED)] for frames in approaches]
    answers = classifier.predict(np.concatenate(chosen))
    return split_answers(vars(answers) | {"lengths": np.array([len(frames) for frames in chosen])})


def concat_answers(answers: Sequence[Predictions]) -> State:
    """The answers for several approaches, as arrays that can be stored."""
    columns = {name: np.concatenate([vars(each)[name] for each in answers]) for name in _COLUMNS}
    return columns | {"lengths": np.array([len(each.labels) for each in answers])}


def split_answers(state: State) -> list[Predictions]:
    """The inverse of `concat_answers`."""
    cuts = np.cumsum(state["lengths"])[:-1]
    columns = [np.split(state[name], cuts) for name in _COLUMNS]
    return [Predictions(*parts) for parts in zip(*columns, strict=True)]


def folds(approaches: Sequence[Approach], count: int, groups: Ints | None = None) -> list[Ints]:
    """Indices in at most `count` folds, with each class spread over them. `groups` gives, for each
    approach, the index of one that it must share a fold with."""
    order = np.random.default_rng(0).permutation(len(approaches))
    order = order[np.argsort([approaches[i].label for i in order], kind="stable")]
    groups = np.arange(len(order)) if groups is None else groups
    first = order[groups[order] == order]
    starts = range(min(count, len(first)))
    return [order[np.isin(groups[order], first[start::count])] for start in starts]


def hold_out(
    fit: Fit, approaches: Sequence[Approach], fold: Ints, judged: Ints | None = None
) -> dict[int, Predictions]:
    """The answers for a fold, or just its `judged` part, by index, from a learner of all other
    approaches.

    It is made anew, metric and all. Dropping an approach's prototypes is not enough: a metric
    that has seen it makes it look far easier than it is.
    """
    held, left_out = (fold if judged is None else judged).tolist(), set(fold.tolist())
    learner = fit([each for i, each in enumerate(approaches) if i not in left_out])
    answers = []
    for start in range(
        0, len(held), _BATCH
    ):  # A long journal's frames are read as they are needed.
        batch = (approaches[i].frames for i in held[start : start + _BATCH])
        answers += predict_each(learner, [f[spread(len(f), MAX_FRAMES_JUDGED)] for f in batch])
    return dict(zip(held, answers, strict=True))
