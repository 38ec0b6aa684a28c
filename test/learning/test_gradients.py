"""The kernels' steps against finite differences of the cost, written out here on its own."""

import numpy as np
import pytest

from lvq_perception.learning.paper.codebook import Codebook, Steps
from lvq_perception.learning.paper.kernels import run_epoch

LABELS = np.array([0, 0, 4, 4, 9])
SMALL = 1e-7


def cost(prototypes, omega, frame, label, steepness):
    gaps = frame - prototypes
    distances = ((gaps @ omega.T if len(omega) else gaps) ** 2).sum(axis=1)
    own, other = distances[label == LABELS].min(), distances[label != LABELS].min()
    mu = (own - other) / (own + other)
    return 4 / steepness / (1 + np.exp(-steepness * mu)) if steepness else mu


def gradient(function, point):
    result = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = 1e-6
        result[index] = (function(point + nudge) - function(point - nudge)) / 2e-6
    return result


def case(rank, seed=0):
    random = np.random.default_rng(seed)
    omega = random.normal(size=(rank, 6))
    return random.normal(size=(5, 6)), omega / (np.linalg.norm(omega) or 1), random.normal(size=6)


def stepped(prototypes, omega, frame, steps):
    book = Codebook.of(prototypes, LABELS, omega)
    run_epoch(book, book.view(), frame[None], np.array([4]), np.array([0]), steps.times())
    return book


@pytest.mark.parametrize("steepness", [0, 1, 6])
@pytest.mark.parametrize("rank", [0, 2, 6])
def test_a_plain_step_is_the_negative_gradient(rank, steepness):
    prototypes, omega, frame = case(rank)
    book = stepped(prototypes, omega, frame, Steps(SMALL, 2 * SMALL, False, steepness))
    by_prototypes = gradient(lambda w: cost(w, omega, frame, 4, steepness), prototypes)
    by_omega = gradient(lambda o: cost(prototypes, o, frame, 4, steepness), omega)
    assert np.abs(by_prototypes).max() > 1e-3
    np.testing.assert_allclose((prototypes - book.prototypes) / SMALL, by_prototypes, atol=1e-6)
    np.testing.assert_allclose((omega - book.omega) / (2 * SMALL), by_omega, atol=2e-5)


@pytest.mark.parametrize("rank", [2, 6])
def test_a_scaled_step_of_the_metric_points_down_the_gradient(rank):
    prototypes, omega, frame = case(rank)
    move = omega - stepped(prototypes, omega, frame, Steps(0, SMALL, True, 4)).omega
    slope = gradient(lambda o: cost(prototypes, o, frame, 4, 4), omega)
    np.testing.assert_allclose(
        move / np.linalg.norm(move), slope / np.linalg.norm(slope), atol=1e-5
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rank", [0, 2, 6])
def test_a_scaled_step_of_the_prototypes_lowers_the_cost(rank, seed):
    prototypes, omega, frame = case(rank, seed)
    book = stepped(prototypes, omega, frame, Steps(0.1, 0))
    assert cost(book.prototypes, omega, frame, 4, 0) < cost(prototypes, omega, frame, 4, 0)


@pytest.mark.parametrize("steps", [Steps(0.1, 0.3), Steps(0.05, 0.02, scaled=False)])
def test_the_images_follow_the_metric_through_many_steps(steps):
    prototypes, omega, _ = case(3)
    random = np.random.default_rng(1)
    frames, labels = random.normal(size=(20_000, 6)), random.choice(LABELS, 20_000)
    book = Codebook.of(prototypes, LABELS, omega)
    run_epoch(book, book.view(), frames, labels, np.arange(len(frames)), steps.times())
    assert not np.allclose(book.omega, omega, atol=0.01)
    np.testing.assert_allclose(book.images, book.prototypes @ book.omega.T, atol=1e-9)
