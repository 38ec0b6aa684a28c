"""Accuracy after only a few approaches of each class, beside peers on the same vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from lvq_perception.competence.holdout import Approach
from lvq_perception.evaluation.robot.peers import StreamingLDA
from lvq_perception.evaluation.robot.splits import split_shots
from lvq_perception.learning.paper.knn import KNN
from lvq_perception.learning.prediction import Learner
from lvq_perception.profile.learners import Learners
from lvq_perception.util.progress import Progress, silent

SHOTS = 1, 2, 5, 8
"""Approaches taught of each class. A loose photograph is an approach of one frame."""


def evaluate_few_shots(
    approaches: Sequence[Approach],
    learners: Learners,
    seeds: Sequence[int],
    progress: Progress = silent,
) -> list[dict[str, float]]:
    """For each of `SHOTS`, every method's accuracy on the frames of all other approaches.

    A row is left out unless two classes have an approach left to test on.
    """
    methods: dict[str, Callable[[], Learner]] = {
        "ours": lambda: learners.system(None),
        "1-NN": lambda: KNN(learners.dimension),
        "streaming LDA": lambda: StreamingLDA(learners.dimension),
    }
    sizes, rows = np.bincount([each.label for each in approaches]), []
    for shots in (count for count in SHOTS if (sizes > count).sum() >= 2):
        scores: dict[str, list[float]] = {name: [] for name in methods}
        for seed in progress(seeds, f"Teaching {shots} of each"):
            lessons, test = split_shots(approaches, seed, shots)
            frames = np.concatenate([each.frames for each in test])
            truth = np.concatenate([np.full(len(each.frames), each.label) for each in test])
            for name, start in methods.items():
                learner = start()
                for lesson in lessons:
                    learner.learn(lesson.frames, lesson.label)
                scores[name].append(float(np.mean(learner.predict(frames).labels == truth)))
        means = {name: float(np.mean(runs)) for name, runs in scores.items()}
        rows.append({"shots": shots, **means, "spread": float(np.std(scores["ours"]))})
    return rows
