"""Calibration: what held-out approaches tell about reading accuracy off unlabelled ones."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lvq_perception.competence.chance import ChanceModel, log_novelty
from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.holdout import Approach, Fit, folds, hold_out, predict_each, spread
from lvq_perception.competence.regressors import Regressor, fit_regressor
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.progress import Progress, silent

PER_CLASS, IN_ALL, REPEATED = 3, 12, 24
"""Enough is `PER_CLASS` approaches of each object and `IN_ALL` together, or else `REPEATED`
approaches of objects that were taught more than once."""
_FOLDS, _HALVINGS = 10, 2
_RUNS, _CHECKPOINTS = 5, 20


def lacking(approaches: Mapping[str, int]) -> str:
    """What must still be taught, from the approaches of each label. Empty if it is enough."""
    if len(approaches) < 2:
        objects = "a second object" if approaches else "two objects"
        lacks = [f"{PER_CLASS} approaches of {objects}"]
    elif sum(count for count in approaches.values() if count > 1) >= REPEATED:
        return ""
    else:
        lacks = []
    short = {label: PER_CLASS - n for label, n in approaches.items() if n < PER_CLASS}
    lacks += [f"{_more(n)} of {label}" for label, n in short.items()]
    if not lacks and (missing := IN_ALL - sum(approaches.values())) > 0:
        lacks = [f"{_more(missing)} of any object"]
    return ", ".join(lacks[:4]) + (f", and more of {len(lacks) - 4} others" if lacks[4:] else "")


def _more(count: int) -> str:
    return f"{count} more approach{'es' if count > 1 else ''}"


@dataclass(frozen=True)
class Calibration:
    """All that an estimate needs beside the window's own answers."""

    chance: ChanceModel
    novelties: Floats
    """The mean log novelty of each held-out approach, in ascending order."""
    residual: float
    """The variance of an approach's accuracy about its estimate."""
    gain: float
    """The accuracy that twice the lessons would add."""
    taught: int
    """The number of approaches that had been learnt."""
    published: Regressor | None = None
    """With `estimator: paper`, from the distogram to the accuracy."""
    published_error: float = 0.0

    def state(self) -> State:
        """The arrays of the calibration."""
        parts = vars(self.chance) | vars(self)
        del parts["chance"], parts["published"]
        regressor = {} if self.published is None else self.published.state()
        parts |= {f"dge_{name}": array for name, array in regressor.items()}
        return {name: np.asarray(value) for name, value in parts.items()}

    @classmethod
    def from_state(cls, state: State) -> "Calibration":
        """The inverse of `state`."""
        thresholds = float(state["least_certainty"]), float(state["most_novelty"])
        regressor = {name[4:]: array for name, array in state.items() if name.startswith("dge_")}
        return cls(
            ChanceModel(state["alone"], state["in_context"], *thresholds),
            state["novelties"],
            float(state["residual"]),
            float(state["gain"]),
            int(state["taught"]),
            Regressor.from_state(regressor) if regressor else None,
            float(state["published_error"]),
        )


def calibrate(
    fit: Fit,
    taught: Sequence[Approach],
    checks: Sequence[Approach] = (),
    *,
    published: bool = False,
    progress: Progress = silent,
) -> tuple[Calibration, list[Predictions]]:
    """Calibrate on the taught approaches, each held out in turn, and on checks that were never
    taught. Also returns the held-out answer for each taught approach."""
    held = _cross_validate(fit, taught, progress(folds(taught, _FOLDS), "Calibrating"))
    from_half = []
    for seed in progress(range(_HALVINGS), "Measuring the trend"):
        halves = np.array_split(np.random.default_rng(seed).permutation(len(taught)), 2)
        from_half.append(accuracy(_cross_validate(fit, taught, halves), taught))
    now, half = accuracy(held, taught), float(np.mean(from_half))
    # Errors fall as a power of the lessons, so the next doubling gains less than the last.
    shrinking = min(1.0, (1 - now) / max(1 - half, 1e-9)) ** (1 / math.log2(2 - 2 / _FOLDS))
    gain = (1 - now) * (1 - shrinking)

    answers = held + (predict_each(fit(taught), [each.frames for each in checks]) if checks else [])
    labelled = [*taught, *checks]
    right = [answer.labels == each.label for answer, each in zip(answers, labelled, strict=True)]
    chance = ChanceModel.fit(answers, right)
    errors = np.array([np.mean(r - chance(a)) for a, r in zip(answers, right, strict=True)])
    regressor, error = None, 0.0
    if published:
        replays = progress(shuffled_runs(labelled), "Replaying teaching runs")
        regressor, error = fit_published(fit, replays)
    novelties = np.sort([log_novelty(answer).mean() for answer in answers])
    residual = cautious_variance(errors)
    return Calibration(chance, novelties, residual, gain, len(taught), regressor, error), held


def cautious_variance(deviations: Floats) -> float:
    """The mean square, as if one more approach had been seen that was a coin toss."""
    return float((np.square(deviations).sum() + 0.25) / (len(deviations) + 1))


def accuracy(answers: Sequence[Predictions], approaches: Sequence[Approach]) -> float:
    """The share of right frames, with each approach weighing the same."""
    pairs = zip(answers, approaches, strict=True)
    return float(np.mean([np.mean(answer.labels == each.label) for answer, each in pairs]))


def shuffled_runs(approaches: Sequence[Approach]) -> list[list[Approach]]:
    """The approaches in each of the paper's five random orders."""
    orders = (np.random.default_rng(run).permutation(len(approaches)) for run in range(_RUNS))
    return [[approaches[i] for i in order] for order in orders]


def fit_published(fit: Fit, runs: Iterable[Sequence[Approach]]) -> tuple[Regressor, float]:
    """DGE as published, and its root mean square error: replay teaching runs, and regress the
    accuracy on the approaches not yet taught on their distogram."""
    distograms, accuracies = [], []
    for order in runs:
        checkpoints = set(spread(max(1, len(order) * 4 // 5), _CHECKPOINTS).tolist())
        learner = fit([])
        for step, lesson in enumerate(order[: max(checkpoints) + 1]):
            learner.learn(lesson.frames, lesson.label)
            if step in checkpoints:
                unseen = order[step + 1 :][:200]
                answers = predict_each(learner, [each.frames for each in unseen])
                distograms.append(distogram(np.concatenate([a.certainty for a in answers])))
                accuracies.append(accuracy(answers, unseen))
    inputs, targets = np.array(distograms), np.array(accuracies)
    regressor = fit_regressor("network", inputs, targets)
    return regressor, float(np.sqrt(np.mean((regressor.predict(inputs) - targets) ** 2)))


def _cross_validate(
    fit: Fit, approaches: Sequence[Approach], parts: Iterable[Ints]
) -> list[Predictions]:
    answers: dict[int, Predictions] = {}
    for part in parts:
        answers |= hold_out(fit, approaches, part)
    return [answers[index] for index in range(len(approaches))]
