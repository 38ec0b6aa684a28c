"""Whether recent approaches show something that was not taught, judged by their novelty."""

import math
from typing import NamedTuple

import numpy as np

from lvq_perception.util.arrays import Floats

MAX_STRANGENESS = 3.0
"""Of one approach, so that a single strange object is not yet a drift."""
_MIN_GAP = 1.5
"""How much more novel untaught objects are than taught ones, in standard deviations."""
_TAUGHT_HALFWAY, _UNTAUGHT_HALFWAY = 0.1, 0.25
"""The shares of each that lie halfway: taught objects on other ground, in other light or seen in
part, and untaught ones that resemble a taught one. Lessons from one stretch show neither."""
_WIDE_GAPS = 3.0, 5.0
"""Over these gaps the shares grow from none. Below, the two normal curves reach halfway anyway."""
_SHARES = np.array([0.15, 0.3, 0.6, 1.0])
"""The shares of untaught objects that a change may bring."""
_CHANGE_ODDS = np.array([0.0015, 0.0015, 0.0003, 0.0001])
"""Of each such change, at any one approach. Large ones are rare, and soon show themselves."""
_LIKELY, _SURE = 0.25, 0.98
"""The chance of a change from which it lowers the bound, and from which it is a drift."""


class Change(NamedTuple):
    """What the latest approaches suggest."""

    share: float
    """The expected share of approaches that now show something untaught, if a change is likely."""
    chance: float
    """Of any change."""
    drifted: bool
    """Whether it is all but sure that many do."""


def strangeness(novelties: Floats, gap: float) -> Floats:
    """The log likelihood ratio of untaught against taught, for novelties in standard deviations
    from what is usual. Both are taken to be normal and `gap` apart, but for some of each."""
    gap = max(gap, _MIN_GAP)

    def likelihood(centre: float, most_halfway: float) -> Floats:
        halfway = float(np.interp(gap, _WIDE_GAPS, (1e-9, most_halfway)))
        usual = math.log(1 - halfway) - (novelties - centre) ** 2 / 2
        return np.asarray(np.logaddexp(usual, math.log(halfway) - (novelties - gap / 2) ** 2 / 2))

    ratio = likelihood(gap, _UNTAUGHT_HALFWAY) - likelihood(0, _TAUGHT_HALFWAY)
    return np.asarray(np.clip(ratio, -MAX_STRANGENESS, MAX_STRANGENESS))


def change(strange: Floats, *, in_order: bool) -> Change:
    """Weigh every share, and every moment at which it may have begun, against no change at all
    (Shiryaev's test). Approaches that are not in order of time count as one sample."""
    ratios = np.log1p(_SHARES[:, None] * np.expm1(strange[::-1])).cumsum(axis=1)
    odds = _CHANGE_ODDS[:, None] * np.exp(np.minimum(ratios, 500))
    by_share = odds.sum(axis=1) if in_order else odds[:, -1] * len(strange)
    chances = by_share / (1 + by_share.sum())
    many = by_share[1:].sum() / (1 + by_share[1:].sum())
    share = float(chances @ _SHARES) if chances.sum() > _LIKELY else 0.0
    drifted = bool(many > _SURE and share > _SHARES[:2].mean())
    return Change(share, float(chances.sum()), drifted)
