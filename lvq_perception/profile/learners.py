"""The learner that a recipe calls for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lvq_perception.competence.holdout import Approach
from lvq_perception.learning.approach_lvq import ApproachLVQ
from lvq_perception.learning.approach_ool import ApproachOOL
from lvq_perception.learning.prediction import Learner
from lvq_perception.learning.scatter import EXACT_UP_TO
from lvq_perception.settings import Recipe
from lvq_perception.util.arrays import State
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.backbones import reads_detail


class System(Learner, Protocol):
    """An offline and an online model together, in either mode."""

    @property
    def alpha(self) -> float | None:
        """The weight of the correcting metric, where there is one."""

    @property
    def prototype_count(self) -> int:
        """Of both models."""

    def prepare(self) -> None:
        """Work out now what the next answer would wait for, such as the metric after a lesson."""

    def state(self) -> State:
        """What was learnt online."""

    def restore(self, state: State) -> None:
        """Go on from a state."""


@dataclass(frozen=True)
class Learners:
    """Makes learners of one recipe. Only `mode: paper` loads numba."""

    recipe: Recipe
    dimension: int

    @property
    def novelty_version(self) -> int:
        """Names the measure of novelty. What was worked out with another has to be made again."""
        if self.recipe.mode == "paper" or self.dimension <= EXACT_UP_TO:
            return 1
        return 3 if reads_detail(self.recipe.backbone) else 2

    def offline(self, approaches: Sequence[Approach], progress: Progress = silent) -> State:
        """Fit an offline model. In its state, `labels` holds each prototype's class."""
        if self.recipe.mode == "paper":
            from lvq_perception.learning.paper.gmlvq import fit_gmlvq

            frames = np.concatenate([each.frames for each in approaches])
            labels = np.concatenate([np.full(len(each.frames), each.label) for each in approaches])
            return fit_gmlvq(frames, labels, progress=progress).state()
        pairs = ((each.frames, each.label) for each in progress(approaches, "Training"))
        return ApproachLVQ.fit(pairs, self.dimension, self.recipe.max_prototypes).state()

    def system(self, offline: State | None) -> System:
        """A learner with this offline model that has had no lesson yet."""
        corrects, most = self.recipe.drift_correction, self.recipe.max_prototypes
        if self.recipe.mode == "paper":
            from lvq_perception.learning.paper.gmlvq import GMLVQ
            from lvq_perception.learning.paper.ool import OOL

            model = None if offline is None else GMLVQ.from_state(offline)
            return OOL(model, self.dimension, drift_correction=corrects)
        # Other vectors go without it, so that stored profiles answer as they always have.
        frozen, prior = None, reads_detail(self.recipe.backbone)
        if offline is not None:
            frozen = ApproachLVQ(self.dimension, most, few_class_prior=prior)
            frozen.restore(offline)
            frozen.refresh()
        return ApproachOOL(
            frozen,
            self.dimension,
            drift_correction=corrects,
            max_prototypes=most,
            few_class_prior=prior,
        )

    def fit(self, approaches: Sequence[Approach]) -> System:
        """A learner of just these approaches: the offline ones first, then the lessons in order."""
        factory = [each for each in approaches if each.offline]
        system = self.system(self.offline(factory) if factory else None)
        for each in approaches:
            if not each.offline:
                system.learn(each.frames, each.label)
        return system

    def warm_up(self) -> None:
        """Compile now whatever the first frame or label would otherwise wait for."""
        if self.recipe.mode == "paper":
            from lvq_perception.learning.paper.warm_up import warm_up

            warm_up()
