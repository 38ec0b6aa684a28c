from dataclasses import replace

import numpy as np

from lvq_perception.competence.earned import EarnedBound
from lvq_perception.competence.estimate import Assessment, Estimate


def window(accuracy, count=60, change=0.0, variance=0.09):
    ceiling = accuracy - 0.02
    return Assessment(Estimate("ok"), accuracy, count, variance / count, 0.0, ceiling, change)


def test_luck_seldom_lifts_the_bound_above_the_truth_at_any_time_of_a_long_run():
    truth, ours, plain = 0.9, [], []
    for right in np.random.default_rng(0).random((100, 600)) < truth:
        bound, sums, lows = EarnedBound(), np.append(0, right.cumsum()), []
        for met in range(8, len(right), 2):
            count, bound.objects = min(met, 60), met
            now = window((sums[met] - sums[met - count]) / count, count)
            lows.append((bound.update(now, 60), now.lower_bound(1.645)))
        ours.append(max(low for low, _ in lows) > truth)
        plain.append(max(low for _, low in lows) > truth)
    assert np.mean(ours) <= 0.1 < 0.5 < np.mean(plain)


def test_an_unlucky_window_takes_nothing_away_but_a_lower_estimate_does():
    bound = EarnedBound()
    earned = bound.update(window(0.95), 60)
    assert 0.8 < earned == bound.update(window(0.88), 60)
    assert bound.update(window(0.81), 60) < 0.8
    assert bound.update(window(0.88), 60) < 0.8, "it has to be earned again"


def test_a_change_ends_it_until_that_is_ruled_out():
    bound = EarnedBound()
    assert bound.update(window(0.95), 60) == bound.update(window(0.88, change=0.5), 60) > 0.8
    assert bound.update(window(0.88, change=0.8), 60) < 0.8
    assert bound.update(window(0.95, change=0.2), 60) < 0.8
    assert bound.update(window(0.95, change=0.01), 60) > 0.8


def test_a_class_that_becomes_common_ends_it_only_if_the_others_are_estimated_too_low():
    def dominated(rare_low, rare_ceiling):
        estimate = Estimate("ok", rare_low=rare_low)
        return replace(window(0.95), estimate=estimate, rare_ceiling=rare_ceiling)

    bound, late = EarnedBound(), EarnedBound()
    earned = bound.update(window(0.95), 60)
    for each in (bound, late):
        each.update(dominated(0.7, 0.9), 60)
    assert (bound.rare_low, late.rare_low) == (earned, 0.7)
    bound.update(dominated(0.5, 0.65), 60)
    assert bound.rare_low == 0.65
