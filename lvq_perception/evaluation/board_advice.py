"""Which settings a board can hold, found by trial drives."""

from collections.abc import Callable
from typing import NamedTuple

from lvq_perception.evaluation.board import RATE, Speed

_RATES = RATE, 15, 10, 5
_HELD = 0.9
"""The share of the frames that must get a result."""
_MAX_THREADS, _GAIN = 4, 1.1
"""More threads are advised only if the robot may then drive so much faster."""
Trial = Callable[[int, int, int], Speed]
"""Measures with so many threads, frames a second and cameras."""


class Advice(NamedTuple):
    """The best settings for so many cameras, and what the trial with them gave."""

    cameras: int
    threads: int
    rate: int
    speed: Speed

    @property
    def holds(self) -> bool:
        """Whether the frames get their results, and the ground is fresh enough to drive at all."""
        return self.speed.results_a_second >= _HELD * self.rate and bool(self.speed.advised_speed)


def advise(trial: Trial, cores: int) -> list[Advice]:
    """For one camera and, if that holds, for two."""

    def tried(cameras: int, threads: int, rate: int) -> Advice:
        return Advice(cameras, threads, rate, trial(threads, rate, cameras))

    def slowed(advice: Advice) -> Advice:
        while not advice.holds and advice.rate > _RATES[-1]:
            lower = [rate for rate in _RATES if rate < advice.rate]
            within = (rate for rate in lower if rate <= advice.speed.results_a_second)
            advice = tried(advice.cameras, advice.threads, next(within, lower[-1]))
        return advice

    one = tried(1, 1, RATE)
    if (threads := min(cores // 2, _MAX_THREADS)) > 1:  # Each of the two networks takes so many.
        more = tried(1, threads, RATE)
        if (more.speed.advised_speed or 0) > _GAIN * (one.speed.advised_speed or 0):
            one = more
    one = slowed(one)
    return [one, slowed(tried(2, one.threads, one.rate))] if one.holds else [one]
