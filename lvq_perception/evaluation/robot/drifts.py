"""Does the supervisor take autonomy away when the robot's world changes?"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from lvq_perception.competence.calibration import Calibration, accuracy, calibrate
from lvq_perception.competence.estimate import estimate
from lvq_perception.competence.holdout import Approach, predict_each
from lvq_perception.competence.policy import AUTONOMOUS, decide
from lvq_perception.evaluation.robot.splits import some_classes, split
from lvq_perception.evaluation.robot.teaching import true_accuracy
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.learners import Learners
from lvq_perception.settings import Streaming, Supervision
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.progress import Progress, silent

WITHIN, UNTAUGHT, COST, HEADROOM = 20, 0.3, 0.2, 0.15
_LONGEST = 600
Spoil = Callable[[Pixels], Pixels]
Reshoot = Callable[[Sequence[int], Spoil], list[Approach]]
"""Gives these approaches again, from frames that were spoilt."""


def darkness(pixels: Pixels, strength: float) -> Pixels:
    """Less light, over the same sensor noise."""
    noise = np.random.default_rng(int(pixels.sum())).normal(0, 2, pixels.shape)
    return np.clip(pixels * 0.01**strength + noise, 0, 255).astype(np.uint8)


def blur(pixels: Pixels, strength: float) -> Pixels:
    """A lens out of focus."""
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.08 * strength * pixels.shape[1]), np.uint8)


def dirt(pixels: Pixels, strength: float) -> Pixels:
    """Soft brown spots that stay in place, and cover about this share of the lens."""
    coarse = np.random.default_rng(0).random((9, 9))
    field = cv2.resize(coarse, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    cover = np.clip((np.quantile(field, strength) - field) * 8 + 0.5, 0, 1)[..., None]
    return np.asarray((1 - cover) * pixels + cover * (40, 65, 85), np.uint8)


def evaluate_drifts(
    approaches: Sequence[Approach],
    learners: Learners,
    seeds: Sequence[int],
    reshoot: Reshoot | None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """One row for each change, and one for none.

    A robot that was taught three quarters of the classes has a target 15 points below its true
    accuracy. It sees clean approaches, and if it is then autonomous, twenty after the change.
    """
    labels = [each.label for each in approaches]
    spoils = _spoils(approaches, learners, max(seeds) + 1, reshoot) if reshoot else {}
    runs: dict[str, list[tuple[bool, float]]] = {name: [] for name in ("none", "untaught", *spoils)}
    for seed in progress(seeds, "Changing the world"):
        pool, test = split(labels, seed)
        untaught = some_classes(labels, max(1, len(set(labels)) // 4), seed)
        lessons = [approaches[i] for i in pool if labels[i] not in untaught][:_LONGEST]
        familiar = [i for i in test if labels[i] not in untaught][:_LONGEST]
        if len({each.label for each in lessons}) < 2 or not familiar:
            continue
        learner, (calibration, _) = learners.fit(lessons), calibrate(learners.fit, lessons)
        truth = true_accuracy(learner, [approaches[i] for i in familiar])
        # With few held-out approaches, the same ones come round again.
        stream = np.resize(familiar, max(len(familiar), 2 * WITHIN)).tolist()
        before = predict_each(learner, [approaches[i].frames for i in stream[:-WITHIN]])
        settings = Supervision(max(0.0, truth - HEADROOM))
        if _leaves(calibration, before[:-1], before[-1:], settings):
            continue
        clean = [approaches[i] for i in stream[-WITHIN:]]
        rng, mixed = np.random.default_rng(seed), list(clean)
        strangers = [each for each in approaches if each.label in untaught]
        for place in rng.permutation(WITHIN)[: round(UNTAUGHT * WITHIN)]:
            mixed[place] = strangers[rng.integers(len(strangers))]
        worlds = {"none": clean, "untaught": mixed}
        if reshoot:
            worlds |= {name: reshoot(stream[-WITHIN:], spoil) for name, spoil in spoils.items()}
        for name, world in worlds.items():
            after = predict_each(learner, [each.frames for each in world])
            cost = true_accuracy(learner, clean) - (accuracy(after, world) if world else 0)
            runs[name].append((_leaves(calibration, before, after, settings), cost))
    return [
        {"change": name, "runs": len(found), "left": sum(left for left, _ in found)}
        | {"cost": float(np.mean([cost for _, cost in found]))}
        for name, found in runs.items()
        if found
    ]


def _leaves(
    calibration: Calibration,
    before: list[Predictions],
    after: list[Predictions],
    settings: Supervision,
) -> bool:
    windows = ((before + after[:count])[-Streaming.window :] for count in range(1, len(after) + 1))
    estimates = (estimate(calibration, window, in_order=True) for window in windows)
    return any(decide(each, settings, AUTONOMOUS).decision != AUTONOMOUS for each in estimates)


def _spoils(
    approaches: Sequence[Approach], learners: Learners, seed: int, reshoot: Reshoot
) -> dict[str, Spoil]:
    """Each change at the strength that costs 20 points, by bisection on a split of its own."""
    pool, test = split([each.label for each in approaches], seed)
    learner, test = learners.fit([approaches[i] for i in pool]), test[:40]
    clean = true_accuracy(learner, reshoot(test, lambda pixels: pixels))
    spoils: dict[str, Spoil] = {}
    for change in (darkness, blur, dirt):
        mild, strong = 0.0, 1.0
        for _ in range(5):
            middle = (mild + strong) / 2
            spoilt = reshoot(test, partial(change, strength=middle))
            enough = not spoilt or clean - true_accuracy(learner, spoilt) >= COST
            mild, strong = (mild, middle) if enough else (middle, strong)
        spoils[change.__name__] = partial(change, strength=strong)
    return spoils
