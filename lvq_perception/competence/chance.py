"""The chance that a frame's label is right, from what can be seen without knowing it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Bools, Floats

_CONTEXT_FRAMES = 3
"""In a shorter approach the frames cannot vouch for each other, and each is judged alone."""
_ALONE = 2
_PENALTY = 0.3
_MAX_LEAD = 0.05
_NEXT_TO_NONE, _NEAREST = 0.5, 0.1
"""Approaches' worth of wrong frames, and a share of the strangers' frames."""


def log_novelty(answer: Predictions) -> Floats:
    """Novelty on the scale where it is spread about evenly."""
    return np.log(answer.novelty + 1e-30)


def _signs(answer: Predictions) -> Floats:
    """For each frame: its certainty and novelty, then what the rest of its approach says."""
    novelty = log_novelty(answer)
    agrees = answer.labels[:, None] == answer.labels
    context = [agrees.mean(axis=1), agrees @ answer.certainty / len(agrees)]
    return np.column_stack(
        [answer.certainty, novelty, *context, np.full(len(agrees), novelty.mean())]
    )


def _doubts(signs: Floats) -> Floats:
    """Certainty and novelty, of shape (2, n), both turned so that more is worse."""
    return np.array([-signs[:, 0], signs[:, 1]])


@dataclass(frozen=True)
class ChanceModel:
    """The mean of three estimators that err in different ways.

    One is logistic. The others are thresholds on certainty and on novelty, placed so that as many
    held-out frames pass as were right (average thresholded confidence, Garg et al. 2022). Summed
    over a window, it is a linear function of the joint histogram of these signs: the extended
    distogram.
    """

    alone: Floats
    in_context: Floats
    """Logistic coefficients, with the offset last."""
    least_certainty: float
    most_novelty: float

    @classmethod
    def fit(
        cls,
        answers: Sequence[Predictions],
        right: Sequence[Bools],
        strangers: Sequence[Predictions] = (),
    ) -> "ChanceModel":
        """From held-out answers, approach by approach. Each approach weighs the same.

        If next to none was wrong, they do not show where errors begin, and the thresholds would lie
        at the oddest lesson. Then they lie halfway from there to the `strangers`, which are the
        answers for classes that were held out whole: to the least novel of them, and to their usual
        certainty, since a stranger can be as certain as any lesson.
        """
        signs = np.concatenate([_signs(answer) for answer in answers])
        truth = np.concatenate(right)
        weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in right])
        accuracy = float(np.average(truth, weights=weights))
        limits = np.array([passing_threshold(d, weights, accuracy) for d in _doubts(signs)])
        if strangers and weights[~truth].sum() < _NEXT_TO_NONE:
            strange = _doubts(np.concatenate([_signs(answer) for answer in strangers]))
            towards = np.array([np.median(strange[0]), np.quantile(strange[1], _NEAREST)])
            limits = np.maximum(limits, (limits + towards) / 2)
        return cls(
            _logistic(signs[:, :_ALONE], truth, weights),
            _logistic(signs, truth, weights),
            -float(limits[0]),
            float(limits[1]),
        )

    def __call__(self, answer: Predictions) -> Floats:
        """The chance for each frame of one approach."""
        return np.asarray(self._opinions(answer).mean(axis=0))

    def judge(
        self, answers: Sequence[Predictions], weights: Floats | None = None
    ) -> tuple[list[Floats], float, float]:
        """The chances for a window's approaches, the accuracy over it, and the logistic one's.

        A person who mostly labels what looks new fills the journal with novel approaches, and
        then nearly every ordinary frame passes the novelty threshold. So that estimator may pull
        the accuracy down freely, but may lead the logistic one by only a little.
        """
        opinions = [self._opinions(answer) for answer in answers]
        means = [each.mean(axis=1) for each in opinions]
        logistic, by_certainty, by_novelty = np.average(means, axis=0, weights=weights)
        accuracy = (logistic + by_certainty + min(by_novelty, logistic + _MAX_LEAD)) / 3
        return [each.mean(axis=0) for each in opinions], float(accuracy), float(logistic)

    def _opinions(self, answer: Predictions) -> Floats:
        signs = _signs(answer)
        model = self.in_context if len(signs) >= _CONTEXT_FRAMES else self.alone
        logistic = _sigmoid(signs[:, : len(model) - 1] @ model[:-1] + model[-1])
        passed = (signs[:, 0] >= self.least_certainty), (signs[:, 1] <= self.most_novelty)
        return np.array([logistic, *passed])


def passing_threshold(values: Floats, weights: Floats, share: float) -> float:
    """The highest value at or below which no more than this share of the weight lies.

    Tied values pass or fail together, so ties can lower an estimate but never raise it.
    """
    levels, level_of = np.unique(values, return_inverse=True)
    passing = np.cumsum(np.bincount(level_of, weights)) <= (share + 1e-9) * weights.sum()
    return float(levels[passing][-1]) if passing.any() else -np.inf


def _sigmoid(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)


def _logistic(signs: Floats, truth: Bools, weights: Floats) -> Floats:
    """Penalised logistic regression by Newton's method. scikit-learn leaves the offset free,
    and so has no answer for a robot that was always right."""
    centre, scale = signs.mean(axis=0), signs.std(axis=0)
    scale[scale < 1e-6] = np.inf
    design = np.column_stack([(signs - centre) / scale, np.ones(len(signs))])
    penalty = np.diag([*[_PENALTY] * len(centre), _PENALTY / 10])
    model = np.zeros(len(penalty))
    for _ in range(15):
        chance = _sigmoid(design @ model)
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + penalty
        slope = design.T @ (weights * (truth - chance)) - penalty @ model
        model += np.linalg.solve(curvature, slope)
    slopes = model[:-1] / scale
    return np.append(slopes, model[-1] - slopes @ centre)
