"""OOL for a robot's stream: a frozen offline model, an online one, and one metric for both."""

import copy
from dataclasses import replace

import numpy as np

from lvq_perception.learning.approach_lvq import ApproachLVQ
from lvq_perception.learning.prediction import NO_CLASS, Predictions
from lvq_perception.util.arrays import Floats, State


class ApproachOOL:
    """The more certain of two models answers.

    An offline model is sure of objects that it has never seen, since its metric ignores whatever
    its own classes did not need and it knows no rivals. Drift correction mends both: it measures
    the offline prototypes in a metric that adapts, and against the online prototypes as rivals.
    Without it, each model judges its certainty alone.
    """

    alpha = None
    """The correcting metric is not blended in by a weight here, as it is in the paper."""

    def __init__(
        self,
        offline: ApproachLVQ | None,
        dimension: int,
        *,
        drift_correction: bool = True,
        max_prototypes: int = 32,
        few_class_prior: bool = False,
    ) -> None:
        self._apart = None if drift_correction else offline
        self._online = ApproachLVQ(
            dimension,
            max_prototypes,
            offline if drift_correction else None,
            few_class_prior=few_class_prior,
        )

    @property
    def prototype_count(self) -> int:
        """Of both models."""
        return self._online.prototype_count + (self._apart.prototype_count if self._apart else 0)

    def learn(self, frames: Floats, label: int) -> None:
        """Learn the (n, d) frames of one approach."""
        self._online.learn(frames, label)

    def prepare(self) -> None:
        """Work out now what the next answer would wait for. It changes no answer."""
        self._online.prepare()
        if self._apart is not None:
            self._apart.prepare()

    def successor(self, frames: Floats, label: int) -> "ApproachOOL":
        """As `ApproachLVQ.successor`."""
        new = copy.copy(self)
        new._online = self._online.successor(frames, label)
        return new

    def predict(self, frames: Floats) -> Predictions:
        """Answer for (n, d) frames."""
        online = self._online.predict(frames)
        if self._apart is None:
            return online
        offline = replace(self._apart.predict(frames), online=np.zeros(len(frames), dtype=bool))
        wins = (online.labels != NO_CLASS) & (online.certainty > offline.certainty)
        return Predictions(
            *(np.where(wins, getattr(online, name), value) for name, value in vars(offline).items())
        )

    def state(self) -> State:
        """What was learnt online."""
        return self._online.state()

    def restore(self, state: State, beside: "ApproachOOL | None" = None) -> None:
        """As `ApproachLVQ.restore`."""
        self._online.restore(state, beside._online if beside else None)
