"""Half the classes known offline, the rest taught online, beside peers on the same splits."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lvq_perception.competence.holdout import Approach
from lvq_perception.evaluation.robot.peers import StreamingLDA
from lvq_perception.evaluation.robot.splits import some_classes, split_approaches
from lvq_perception.learning.paper.knn import KNN
from lvq_perception.learning.prediction import Learner
from lvq_perception.profile.learners import Learners
from lvq_perception.util.arrays import Floats, Ints
from lvq_perception.util.progress import Progress, silent

OURS = "ours"
ORDERS = "random", "by class"
CURVE_POINTS = 6
Start = Callable[[], Learner]


@dataclass
class Accuracies:
    """Everything that the protocol measures."""

    confusion: Ints
    """Ours, in random order: frames of each true class (rows) by answer, over all seeds."""
    scores: dict[tuple[str, str], list[dict[str, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    curves: dict[tuple[str, str], list[Floats]] = field(default_factory=lambda: defaultdict(list))
    """By order and method, for each seed: accuracy on all as the lessons come."""

    def rows(self) -> list[dict[str, Any]]:
        """Means over the seeds. `spread` is the standard deviation of `all`."""
        return [
            {
                "order": order,
                "method": method,
                **{key: _mean([run[key] for run in runs]) for key in runs[0]},
                "spread": float(np.std([run["all"] for run in runs])),
                "curve": np.mean(self.curves[order, method], axis=0).tolist(),
            }
            for (order, method), runs in self.scores.items()
        ]


def evaluate_accuracy(
    approaches: Sequence[Approach],
    learners: Learners,
    seeds: Sequence[int],
    progress: Progress = silent,
) -> Accuracies:
    """Run every method in both orders on each seed's split."""
    labels = [each.label for each in approaches]
    classes = max(labels) + 1
    found = Accuracies(np.zeros((classes, classes), dtype=int))
    for seed in progress(seeds, "Teaching and testing"):
        pool, test = split_approaches(approaches, seed)
        known = some_classes(labels, classes // 2, seed)
        starts = _methods([each for each in pool if each.label in known], learners)
        shuffled = [each for each in pool if each.label not in known]
        first_seen = list(dict.fromkeys(each.label for each in shuffled))
        by_class = sorted(shuffled, key=lambda each: first_seen.index(each.label))
        frames = np.concatenate([each.frames for each in test])
        truth = np.concatenate([np.full(len(each.frames), each.label) for each in test])
        means = np.array([each.frames.mean(axis=0) for each in test])
        mean_truth = np.array([each.label for each in test])
        for order, lessons in zip(ORDERS, (shuffled, by_class), strict=True):
            for method, start in starts.items():
                learner = start()
                answers = _answers_while_learning(learner, lessons, frames)
                before = _scores(answers[0], truth, known)["known"]
                score = _scores(answers[-1], truth, known)
                steady = _scores(learner.predict(means).labels, mean_truth, known)
                score |= {f"approach_{key}": value for key, value in steady.items()}
                found.scores[order, method].append(score | {"fall": before - score["known"]})
                found.curves[order, method].append((answers == truth).mean(axis=1))
                if (order, method) == (ORDERS[0], OURS):
                    np.add.at(found.confusion, (truth, answers[-1]), 1)
    return found


def _methods(factory: Sequence[Approach], learners: Learners) -> dict[str, Start]:
    """For each method, a way to get a learner that knows the offline approaches."""

    def variant(**changes: Any) -> Learners:
        return replace(learners, recipe=replace(learners.recipe, **changes))

    def peer(learner: Learner) -> Learner:
        for each in factory:
            learner.learn(each.frames, each.label)
        return learner

    paper, dimension = variant(mode="paper"), learners.dimension
    offline, paper_offline = learners.offline(factory), paper.offline(factory)
    return {
        OURS: lambda: learners.system(offline),
        "no drift correction": lambda: variant(drift_correction=False).system(offline),
        "mode: paper": lambda: paper.system(paper_offline),
        "1-NN": lambda: peer(KNN(dimension)),
        "nearest class mean": lambda: peer(StreamingLDA(dimension, shrinkage=1)),
        "streaming LDA": lambda: peer(StreamingLDA(dimension)),
    }


def _answers_while_learning(learner: Learner, lessons: Sequence[Approach], frames: Floats) -> Ints:
    """One row for each point of the learning curve, from before the first lesson."""
    answers, taught = [], 0
    for point in np.linspace(0, len(lessons), CURVE_POINTS).round().astype(int):
        for lesson in lessons[taught:point]:
            learner.learn(lesson.frames, lesson.label)
        answers.append(learner.predict(frames).labels)
        taught = point
    return np.array(answers)


def _scores(answers: Ints, truth: Ints, known: set[int]) -> dict[str, float]:
    right, is_known = answers == truth, np.isin(truth, list(known))
    parts = {"known": right[is_known], "new": right[~is_known], "all": right}
    return {name: float(part.mean()) if len(part) else np.nan for name, part in parts.items()}


def _mean(values: list[float]) -> float | None:
    present = [value for value in values if not np.isnan(value)]
    return float(np.mean(present)) if present else None
