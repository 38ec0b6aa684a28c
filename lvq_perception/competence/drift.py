"""Whether recent approaches are unlike those that the estimator was calibrated on."""

import numpy as np
from scipy.special import fdtrc

from lvq_perception.util.arrays import Floats

MAX_SURPRISE = 6.0
"""Of one approach, so that a single strange object is not yet a drift."""
_SPANS, _MIN_SPAN = (5, 10, 20), 3
_FALSE_ALARM = 0.002
_MIN_MEAN = 1.3
"""With enough approaches any difference is significant. Below this one it does not matter."""
_USUAL_MEAN, _LOSS_PER_SURPRISE = 1.2, 0.7


def surprises(novelties: Floats, reference: Floats) -> Floats:
    """Minus the logarithm of the share of the sorted reference that is as novel.

    Without drift it follows an exponential distribution of mean one. Beyond the end of the
    reference it goes on rising, at the rate of an exponential tail.
    """
    as_novel = len(reference) - np.searchsorted(reference, novelties)
    tail = reference[-max(3, len(reference) // 4) :]
    beyond = np.maximum(novelties - reference[-1], 0) / max(float(np.mean(tail - tail[0])), 0.05)
    ranked = np.log((len(reference) + 1) / (as_novel + 1))
    return np.asarray(np.minimum(ranked + beyond, MAX_SURPRISE))


def suspected_loss(novelties: Floats, reference: Floats, least_count: int) -> float:
    """The accuracy that untaught objects may be costing, if these are more novel than usual.

    It is a precaution for changes too small for the test below. Fewer approaches than
    `least_count` are taken to be among that many ordinary ones.
    """
    excess = float((surprises(novelties, reference) - _USUAL_MEAN).sum())
    return _LOSS_PER_SURPRISE * max(excess, 0) / max(len(novelties), least_count)


def has_drifted(novelties: Floats, reference: Floats, *, in_order: bool) -> bool:
    """Fisher's test on all approaches and, if they are in order of time, on the last few."""
    surprise = surprises(novelties, reference)
    for span in (*(_SPANS if in_order else ()), len(surprise)):
        mean = surprise[-span:].mean()
        # The F distribution allows for the reference being a sample too.
        rare = fdtrc(2 * span, 2 * len(reference), mean) < _FALSE_ALARM
        if rare and _MIN_SPAN <= span <= len(surprise) and mean > _MIN_MEAN:
            return True
    return False
