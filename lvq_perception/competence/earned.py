"""A lower bound that may be looked at every second: earned once, and kept until things change."""

import math
from dataclasses import dataclass

from lvq_perception.competence.estimate import Assessment

_RISK = 0.1
"""The chance that the window's luck lifts the bound above the truth at any time of a run."""
_EVIDENT, _RULED_OUT = 0.7, 0.05
"""Chances of a change."""
_TIGHTEST = 4
"""The mixture's parameter. The bound is tightest at about ten times so many objects."""


def deviations_at_all_times(count: float, risk: float) -> float:
    """How many standard errors a running mean of `count` values lies above its expectation at most,
    at all counts at once, except with this risk. This is the one-sided normal mixture boundary of
    Howard et al. (Annals of Statistics 2021).

    >>> round(deviations_at_all_times(30, 0.05), 1)
    2.8
    """
    spread = count + _TIGHTEST
    return math.sqrt(2 * spread / count * math.log(math.sqrt(spread / _TIGHTEST) / (2 * risk) + 1))


@dataclass
class EarnedBound:
    """The best bound of a confidence sequence since the last change.

    All bounds of such a sequence hold together, so a later, unlucky window takes nothing away. That
    is true only while the world stays as it is. So the bound is dropped on evidence of a change,
    and it follows the estimate down, in case of a change too slow for that test.
    """

    low: float = 0.0
    objects: int = 0
    """How many have been met since the last change."""
    shaken: bool = False
    """Whether a change was evident, and is not yet ruled out. Meanwhile the bound only falls."""
    rare_low: float = 0.0
    """The same bound on the classes that do not dominate. While none does, it is `low`."""

    def forfeit(self, shaken: bool = False) -> None:
        """Start afresh."""
        self.low, self.objects, self.shaken, self.rare_low = 0.0, 0, shaken, 0.0

    def update(self, now: Assessment, size: int) -> float:
        """The bound, given what a window of this size shows now."""
        self.shaken = now.change > (_RULED_OUT if self.shaken else _EVIDENT)
        if self.shaken:
            self.objects = 0
        # Each filling of the window is another chance to be lucky, and gets less of the risk.
        filling = 1 + self.objects // size
        fresh = now.lower_bound(deviations_at_all_times(now.count, _RISK / filling / (filling + 1)))
        self.low = min(self.low, fresh) if self.shaken else max(self.low, fresh)
        self.low = min(self.low, now.ceiling)
        if (rare := now.estimate.rare_low) is None:
            self.rare_low = self.low
        else:
            self.rare_low = rare if self.shaken else min(max(self.rare_low, rare), now.rare_ceiling)
        return self.low
