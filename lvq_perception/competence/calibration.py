"""Calibration: what held-out approaches tell about reading accuracy off unlabelled ones."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from lvq_perception.competence.chance import ChanceModel, log_novelty
from lvq_perception.competence.classes import CASE_COLUMNS, PER_CLASS, ClassTable
from lvq_perception.competence.copies import copy_groups, usual_distance
from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.drift import strangeness
from lvq_perception.competence.holdout import Approach, Fit, folds, hold_out, predict_each, spread
from lvq_perception.competence.regressors import Regressor, fit_regressor
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.progress import Progress, silent

IN_ALL, REPEATED = 12, 24
"""Of objects that were taught more than once, `REPEATED` approaches are enough, and so are `IN_ALL`
if two objects have `PER_CLASS` each. So a rare object holds up nothing."""
MAX_JUDGED = 1000
"""About so many held-out approaches are enough, however long the journal is."""
_FOLDS, _HALVINGS, _CLASS_FOLDS, _SPOT_CHECKS = 10, 2, 8, 50
_MAX_STRANGERS = 250
_RUNS, _CHECKPOINTS = 5, 20


def missing_for_calibration(approaches: Mapping[str, int]) -> str:
    """What must still be taught, from the approaches of each label. Empty if it is enough."""
    if len(approaches) < 2:
        lacks = [f"{PER_CLASS} approaches of {'a second object' if approaches else 'two objects'}"]
    elif sum(count for count in approaches.values() if count > 1) >= REPEATED:
        return ""
    else:
        lacks = []
    ranked = sorted(approaches.items(), key=lambda each: -each[1])
    lacks += [f"{_more(PER_CLASS - n)} of {label}" for label, n in ranked[:2] if n < PER_CLASS]
    counts = [n for _, n in ranked] + [0, 0]
    then = sum(max(n, PER_CLASS) for n in counts[:2]) + sum(n for n in counts[2:] if n > 1)
    if then < IN_ALL and len(approaches) > 1:
        lacks.append(f"{_more(IN_ALL - then)} of any object")
    return ", ".join(lacks)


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
    published: Regressor | None
    """With `estimator: paper`, from the distogram to the accuracy."""
    published_error: float
    classes: ClassTable
    gap: float
    """How much more novel a class is when it is held out whole, in standard deviations."""
    spot_errors: Floats
    """For each of the latest spot checks, its held-out accuracy less its estimate."""
    handicap: float
    """The accuracy that held-out answers lose because their class then has a lesson fewer."""
    apart: float
    """The usual squared distance between the means of two lessons of one class."""

    def strangeness(self, answers: Sequence[Predictions]) -> Floats:
        """For each approach, the log likelihood ratio of an untaught object against a taught."""
        return strangeness(np.array([self.classes.novelty(a) for a in answers]), self.gap)

    def state(self) -> State:
        """The arrays of the calibration."""
        parts = vars(self.chance) | vars(self)
        del parts["chance"], parts["published"], parts["classes"]
        table = fields(self.classes)
        parts |= {f"class_{each.name}": getattr(self.classes, each.name) for each in table}
        regressor = {} if self.published is None else self.published.state()
        parts |= {f"dge_{name}": array for name, array in regressor.items()}
        return {name: np.asarray(value) for name, value in parts.items()}

    @classmethod
    def from_state(cls, state: State) -> "Calibration":
        """The inverse of `state`."""
        thresholds = float(state["least_certainty"]), float(state["most_novelty"])
        regressor = {name[4:]: array for name, array in state.items() if name.startswith("dge_")}
        table = {each.name: state[f"class_{each.name}"] for each in fields(ClassTable)}
        if table["cases"].shape[1] != CASE_COLUMNS:  # Without cases, a node calibrates anew.
            table["cases"] = np.zeros((0, CASE_COLUMNS))
        return cls(
            ChanceModel(state["alone"], state["in_context"], *thresholds),
            state["novelties"],
            float(state["residual"]),
            float(state["gain"]),
            int(state["taught"]),
            Regressor.from_state(regressor) if regressor else None,
            float(state["published_error"]),
            ClassTable(**table),
            float(state["gap"]),
            state["spot_errors"],
            float(state.get("handicap", 0)),
            float(state["apart"]),
        )


def calibrate(
    fit: Fit,
    taught: Sequence[Approach],
    checks: Sequence[Approach] = (),
    *,
    names: Sequence[str] = (),
    published: bool = False,
    progress: Progress = silent,
) -> tuple[Calibration, dict[int, Predictions]]:
    """Calibrate on the taught approaches, each held out in turn, and on checks that were never
    taught. Also returns the held-out answers by index: of a long journal, only for a sample."""
    groups = copy_groups((each.frames, each.label) for each in taught)
    spot_checks = [i for i, each in enumerate(taught) if each.spot_check][-_SPOT_CHECKS:]
    parts = folds(taught, max(_FOLDS, len(taught) // MAX_JUDGED), groups)
    if len(taught) > MAX_JUDGED:  # Not all folds get their turn, but the spot checks must.
        drawn = np.flatnonzero(np.isin(groups, groups[spot_checks]))
        parts = [np.union1d(parts[0], drawn), *(np.setdiff1d(part, drawn) for part in parts[1:])]
    held = _cross_validate(fit, taught, progress(parts, "Calibrating"))
    gain = _gain(fit, taught, groups, held, progress)
    labels = np.array([each.label for each in taught])
    classes = np.unique(labels)
    starts = progress(range(min(len(classes), _CLASS_FOLDS)), "Holding out whole classes")
    whole = (np.flatnonzero(np.isin(labels, classes[n::_CLASS_FOLDS])) for n in starts)
    strangers = _cross_validate(fit, taught, whole, _MAX_STRANGERS)

    checks = [checks[i] for i in spread(len(checks), MAX_JUDGED)]
    untaught = np.arange(len(checks)) + len(taught)
    judged = held | (hold_out(fit, [*taught, *checks], untaught) if checks else {})
    labelled = [*taught, *checks]
    pairs = [(answer, labelled[i].label) for i, answer in judged.items()]
    right = [answer.labels == label for answer, label in pairs]
    chance = ChanceModel.fit(list(judged.values()), right, list(strangers.values()))
    errors = {i: np.mean((a.labels == labelled[i].label) - chance(a)) for i, a in judged.items()}
    regressor, error = None, 0.0
    if published:
        sample = [labelled[i] for i in spread(len(labelled), MAX_JUDGED)]
        regressor, error = fit_published(
            fit, progress(shuffled_runs(sample), "Replaying teaching runs")
        )
    table = ClassTable.fit(
        names or [str(n) for n in range(max(each.label for each in labelled) + 1)],
        pairs,
        [(answer, taught[i].label) for i, answer in strangers.items()],
    )
    lessons = np.bincount(labels)[labels[list(held)]]
    halvings = np.log2(lessons / np.maximum(lessons - 1, 1)).sum() / len(judged)
    calibration = Calibration(
        chance,
        np.sort([log_novelty(answer).mean() for answer in judged.values()]),
        cautious_variance(np.array(list(errors.values()))),
        gain,
        len(taught),
        regressor,
        error,
        table,
        float(np.mean([table.novelty(answer) for answer in strangers.values()])),
        np.array([errors[i] for i in spot_checks]),
        float(max(gain, 0) * halvings),
        usual_distance((taught[i].frames, taught[i].label) for i in held if groups[i] == i),
    )
    return calibration, held


def _gain(
    fit: Fit,
    taught: Sequence[Approach],
    groups: Ints,
    held: Mapping[int, Predictions],
    progress: Progress,
) -> float:
    """From the held-out accuracy, and that with half the lessons."""

    def accuracy_of(answers: Mapping[int, Predictions]) -> float:
        return accuracy(list(answers.values()), [taught[i] for i in answers])

    from_half = []
    for seed in progress(
        range(_HALVINGS if len(taught) <= MAX_JUDGED else 1), "Measuring the trend"
    ):
        order = np.random.default_rng(seed).permutation(np.unique(groups))
        halves = (np.flatnonzero(np.isin(groups, half)) for half in np.array_split(order, 2))
        from_half.append(accuracy_of(_cross_validate(fit, taught, halves)))
    now, half = accuracy_of(held), float(np.mean(from_half))
    # Errors fall as a power of the lessons, so the next doubling gains less than the last.
    shrinking = min(1.0, (1 - now) / max(1 - half, 1e-9)) ** (1 / math.log2(2 - 2 / _FOLDS))
    return float((1 - now) * (1 - shrinking))


def cautious_variance(deviations: Floats, weights: Floats | None = None) -> float:
    """The mean square, as if one more approach had been seen that was a coin toss."""
    weights = np.ones(len(deviations)) if weights is None else weights
    return float((weights @ np.square(deviations) + 0.25) / (weights.sum() + 1))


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
    fit: Fit, approaches: Sequence[Approach], parts: Iterable[Ints], enough: int = MAX_JUDGED
) -> dict[int, Predictions]:
    """Hold out one part after another. In a long journal, stop once `enough` are judged."""
    answers: dict[int, Predictions] = {}
    for part in parts:
        answers |= hold_out(fit, approaches, part, part[spread(len(part), 3 * enough)])
        if len(answers) >= enough and len(approaches) > MAX_JUDGED:
            break
    return dict(sorted(answers.items()))
