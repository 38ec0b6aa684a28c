import numpy as np

from lvq_perception.competence.queries import surge
from lvq_perception.learning.prediction import squared_distances

NEWCOMERS = [50, 53, 55, 58]


def surging(places, asked=(), count=60):
    """Tracks of ten objects in turn, and of an eleventh in these places. None looks strange."""
    rng, kinds = np.random.default_rng(0), np.arange(count) % 10
    kinds[places] = 10
    means = rng.normal(size=(11, 16))[kinds] + rng.normal(0, 0.2, (count, 16))
    asked = np.isin(np.arange(count), asked)
    return sorted(surge(squared_distances(means, means), np.zeros(count), ~asked, asked))


def test_like_tracks_that_have_only_lately_come_are_a_surge():
    assert surging(NEWCOMERS) == NEWCOMERS


def test_an_object_that_has_always_been_common_is_no_surge():
    assert surging([*range(0, 48, 3), *NEWCOMERS]) == []


def test_a_surge_waits_for_the_answer_to_its_question():
    assert surging(NEWCOMERS, asked=[53]) == []


def test_the_first_tracks_of_a_drive_are_no_surge():
    assert surging([8, 9, 10, 11], count=12) == []
