"""How well `novel` tells objects that were never taught from those that were."""

from collections.abc import Callable, Sequence

import numpy as np

from lvq_perception.competence.holdout import Approach, spread
from lvq_perception.competence.novelty import MAX_APPROACHES, novelty_threshold, renewal_point
from lvq_perception.evaluation.robot.splits import some_classes, split_approaches
from lvq_perception.profile.learners import Learners
from lvq_perception.util.progress import Progress, silent

Split = Callable[[Sequence[Approach], int], tuple[list[Approach], list[Approach]]]


def evaluate_novelty(
    approaches: Sequence[Approach],
    learners: Learners,
    seeds: Sequence[int],
    progress: Progress = silent,
    split: Split = split_approaches,
) -> dict[str, float] | None:
    """With a quarter of the classes untaught: the area under the ROC curve, and the shares of
    untaught and of taught frames that are called novel. None if there are too few classes."""
    from sklearn.metrics import roc_auc_score

    labels, runs = [each.label for each in approaches], []
    for seed in progress(seeds, "Showing unknown objects"):
        pool, test = split(approaches, seed)
        untaught = some_classes(labels, len(set(labels)) // 4, seed)
        lessons = [each for each in pool if each.label not in untaught]
        is_new = np.concatenate([[each.label in untaught] * len(each.frames) for each in test])
        if is_new.all() or not is_new.any():
            continue
        basis = [lessons[i] for i in spread(renewal_point(len(lessons)), MAX_APPROACHES)]
        novelty = learners.fit(lessons).predict(np.concatenate([t.frames for t in test])).novelty
        novel = novelty > novelty_threshold(learners.fit, basis)
        runs.append([roc_auc_score(is_new, novelty), novel[is_new].mean(), novel[~is_new].mean()])
    keys = "auroc", "untaught_called_novel", "taught_called_novel"
    return dict(zip(keys, np.mean(runs, axis=0).tolist(), strict=True)) if runs else None
