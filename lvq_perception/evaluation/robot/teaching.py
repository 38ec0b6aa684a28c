"""Teaching runs: in random order, or as the robot's own queries ask."""

from collections.abc import Iterator, Sequence

import numpy as np

from lvq_perception.competence.calibration import accuracy
from lvq_perception.competence.holdout import Approach, predict_each, spread
from lvq_perception.competence.queries import need
from lvq_perception.evaluation.robot.splits import split_approaches
from lvq_perception.learning.prediction import Learner
from lvq_perception.profile.learners import Learners
from lvq_perception.util.progress import Progress, silent

TEACHINGS = "random", "active"
BATCH = 5
_CANDIDATES, _GLANCE = 400, 4
_GOALS = 0.7, 0.8, 0.9
_LONGEST = 1000


def true_accuracy(learner: Learner, test: Sequence[Approach]) -> float:
    """The share of right frames, with each approach weighing the same."""
    return accuracy(predict_each(learner, [each.frames for each in test]), test)


def batches(learner: Learner, pool: Sequence[Approach], teaching: str) -> Iterator[list[Approach]]:
    """The next few lessons, again and again. The learner is taught each batch after it is given.

    Active teaching takes the approaches in most need of a label, judged by four frames of each.
    """
    waiting, taught = list(pool), 0
    while waiting:
        chosen = list(range(min(BATCH, len(waiting))))
        if teaching == "active" and taught:
            glances = [
                each.frames[spread(len(each.frames), _GLANCE)] for each in waiting[:_CANDIDATES]
            ]
            needs = [need(answer) for answer in predict_each(learner, glances)]
            chosen = sorted(np.argsort(needs)[-BATCH:].tolist())
        batch = [waiting.pop(index) for index in reversed(chosen)]
        yield batch
        for lesson in batch:
            learner.learn(lesson.frames, lesson.label)
        taught += len(batch)


def evaluate_queries(
    approaches: Sequence[Approach],
    learners: Learners,
    seeds: Sequence[int],
    progress: Progress = silent,
) -> list[dict[str, float]]:
    """The labels needed to reach 70, 80 and 90 % of the accuracy that all labels give."""
    rows = []
    for seed in progress(seeds, "Asking for labels"):
        pool, test = split_approaches(approaches, seed)
        pool, test = pool[:_LONGEST], test[:_LONGEST]
        targets = true_accuracy(learners.fit(pool), test) * np.array(_GOALS)
        needed = []
        for teaching in TEACHINGS:
            learner, curve = learners.fit([]), []
            for _ in batches(learner, pool, teaching):
                curve.append(true_accuracy(learner, test))
                if curve[-1] >= targets[-1]:
                    break
            reached = np.array([*curve, np.inf])[:, None] >= targets
            needed.append(np.minimum(BATCH * reached.argmax(axis=0), len(pool)))
        rows.append(np.column_stack([targets, *needed]))
    return [
        dict(zip(("target", *TEACHINGS), row, strict=True)) for row in np.mean(rows, 0).tolist()
    ]
