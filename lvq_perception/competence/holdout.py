"""Honest answers from labelled approaches: each comes from a learner that never saw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from lvq_perception.learning.prediction import Classifier, Learner, Predictions
from lvq_perception.util.arrays import Floats, Ints, State

MAX_FRAMES_JUDGED = 48
"""Of one approach that are looked at. More are near copies, and tell nothing new."""
_COLUMNS = [column.name for column in fields(Predictions)]


@dataclass(frozen=True)
class Approach:
    """Labelled frames of shape (n, d) that show one object."""

    frames: Floats
    label: int
    offline: bool = False
    """Whether it belongs to the offline model's training data."""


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


def folds(approaches: Sequence[Approach], count: int) -> list[Ints]:
    """Indices in at most `count` folds, with each class spread over them."""
    order = np.random.default_rng(0).permutation(len(approaches))
    order = order[np.argsort([approaches[i].label for i in order], kind="stable")]
    return [order[start::count] for start in range(min(count, len(order)))]


def hold_out(fit: Fit, approaches: Sequence[Approach], fold: Ints) -> dict[int, Predictions]:
    """The answers for a fold, by index, from a learner of all other approaches.

    It is made anew, metric and all. Dropping an approach's prototypes is not enough: a metric
    that has seen it makes it look far easier than it is.
    """
    held = fold.tolist()
    left_out = set(held)
    learner = fit([each for i, each in enumerate(approaches) if i not in left_out])
    return dict(zip(held, predict_each(learner, [approaches[i].frames for i in held]), strict=True))
