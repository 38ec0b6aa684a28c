"""Whole approaches, parted by seed. Every method gets the same ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lvq_perception.competence.holdout import Approach
from lvq_perception.util.errors import LvqError

HELD_OUT = 0.2


def split(labels: Sequence[int], seed: int) -> tuple[list[int], list[int]]:
    """From each approach's class: indices to teach and to test on, each in random order.

    A fifth of each class's approaches are held out, and at least one unless it has only one.
    """
    rng, classes = np.random.default_rng(seed), np.asarray(labels)
    held = np.zeros(len(classes), dtype=bool)
    for label in np.unique(classes):
        members = rng.permutation(np.flatnonzero(classes == label))
        held[members[: max(round(HELD_OUT * len(members)), int(len(members) > 1))]] = True
    if len(np.unique(classes[held])) < 2:
        raise LvqError(
            "holding approaches out takes two classes with two approaches each; add more"
        )
    return rng.permutation(np.flatnonzero(~held)).tolist(), rng.permutation(
        np.flatnonzero(held)
    ).tolist()


def split_approaches(
    approaches: Sequence[Approach], seed: int
) -> tuple[list[Approach], list[Approach]]:
    """`split`, giving the approaches themselves."""
    pool, test = split([each.label for each in approaches], seed)
    return [approaches[i] for i in pool], [approaches[i] for i in test]


def split_shots(
    approaches: Sequence[Approach], seed: int, shots: int = 1
) -> tuple[list[Approach], list[Approach]]:
    """At most `shots` approaches of each class to teach, and all others to test on."""
    pool: list[Approach] = []
    test: list[Approach] = []
    seen: Counter[int] = Counter()
    for index in np.random.default_rng([seed, 2]).permutation(len(approaches)):
        each = approaches[index]
        seen[each.label] += 1
        (pool if seen[each.label] <= shots else test).append(each)
    return pool, test


def some_classes(labels: Sequence[int], count: int, seed: int) -> set[int]:
    """So many of the classes, at random."""
    return set(np.random.default_rng([seed, 1]).permutation(np.unique(labels))[:count].tolist())
