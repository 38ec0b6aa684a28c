"""Which lessons must share a fold."""

import numpy as np

from lvq_perception.competence.copies import copy_groups


def test_parts_of_one_approach_are_grouped_but_other_approaches_are_not():
    rng = np.random.default_rng(0)
    walks = [start + rng.normal(0, 0.1, (9, 64)).cumsum(0) for start in rng.normal(size=(3, 64))]
    parts = [(part, 0) for walk in walks for part in np.split(walk, 3)]
    assert copy_groups(parts).tolist() == [0, 0, 0, 3, 3, 3, 6, 6, 6]


def test_objects_seen_from_the_same_far_apart_sides_are_no_copies_of_each_other():
    rng = np.random.default_rng(0)
    sides = rng.normal(size=(5, 64))
    lessons = [(sides + rng.normal(0, 0.4, 64), 0) for _ in range(8)]
    assert copy_groups(lessons).tolist() == list(range(8))
