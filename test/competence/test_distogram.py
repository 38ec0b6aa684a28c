import numpy as np
import pytest

from lvq_perception.competence.distogram import distogram


def test_bins_are_closed_below_and_the_last_takes_in_one():
    certainty = np.array([0, 0.24, 0.25, -0.3, 0.75, 1, 1, 1 + 1e-15])
    assert distogram(certainty, 4) == pytest.approx([2 / 8, 2 / 8, 0, 4 / 8])


def test_no_frames_give_fifteen_zeros():
    assert distogram(np.zeros(0)).tolist() == [0] * 15
