"""An LVQ that learns an approach at a time."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lvq_perception.learning.class_distances import ClassDistances
from lvq_perception.learning.metric import relevance_factor
from lvq_perception.learning.prediction import Predictions, no_predictions, relative_similarity
from lvq_perception.learning.prototypes import Prototypes
from lvq_perception.learning.scatter import Scatter
from lvq_perception.util.arrays import Floats, Ints, State
from lvq_perception.util.errors import LvqError

MAX_WEIGHT = 50
"""An approach counts as at most so many frames, however long the robot stared."""
REFRESH_SHARE, REFRESH_FRAMES = 0.05, 256
"""The metric is renewed for a new class, and after this share or number of further frames.
For long vectors, whose metric is dear, it is twice that."""
_BATCH = 256
_UNSEEN_RELEVANCE = 0.3
"""The metric of long vectors sees only the directions that its lessons span, and an untaught object
differs mostly in the others. For novelty, those count so much."""
KIND = slice(300)
"""The values of the detail read-out that say what kind of thing it is."""


@dataclass(frozen=True)
class _Statistics:
    """All that the metric is made from."""

    scatter: Scatter
    means: dict[int, Floats]
    weight: float


class ApproachLVQ:
    """Prototypes from approaches, under a relevance matrix from the within-class scatter.

    The prototypes of a `frozen` model compete with this one's own, in a metric that starts as the
    frozen model's and adapts to every lesson. The frozen model itself is never changed.
    `few_class_prior` is for the detail read-out: see `metric.few_class_constants` and `_of_kind`.

    >>> lvq = ApproachLVQ(dimension=2)
    >>> lvq.learn(np.array([[0.0, 0.0], [0.1, 0.0]]), label=0)
    >>> lvq.learn(np.array([[0.0, 1.0], [0.1, 1.0]]), label=1)
    >>> lvq.predict(np.array([[0.3, 0.9]])).labels.tolist()
    [1]
    """

    def __init__(
        self,
        dimension: int,
        max_prototypes: int = 32,
        frozen: "ApproachLVQ | None" = None,
        *,
        few_class_prior: bool = False,
    ) -> None:
        self.max_prototypes = max_prototypes
        self._few_class_prior = few_class_prior
        self._own: dict[int, Prototypes] = {}
        self._frozen = {} if frozen is None else frozen._own
        self._all = dict(self._frozen)
        self._scatter: Scatter = Scatter.empty(dimension) if frozen is None else frozen._scatter
        self._means = {label: each.centre for label, each in self._all.items()}
        self._weight = float(sum(each.weights.sum() for each in self._all.values()))
        self._distances: ClassDistances | None = None
        self._basis: Floats | None = None
        self._moved: set[int] = set()
        self.refresh()

    @classmethod
    def fit(
        cls, approaches: Iterable[tuple[Floats, int]], dimension: int, max_prototypes: int = 32
    ) -> "ApproachLVQ":
        """A model of (frames, label) pairs, with its metric up to date: an offline model."""
        model = cls(dimension, max_prototypes)
        for frames, label in approaches:
            model.learn(frames, label)
        model.refresh()
        return model

    @property
    def prototype_count(self) -> int:
        """With the frozen ones."""
        return sum(len(each.means) for each in self._all.values())

    def learn(self, frames: Floats, label: int) -> None:
        """Learn the (n, d) frames of one approach."""
        frames, label = np.asarray(frames, dtype=np.float64), int(label)
        if frames.shape[1:] != (self._scatter.dimension,) or not len(frames):
            raise LvqError(
                f"expected frames of shape (n, {self._scatter.dimension}), not {frames.shape}"
            )
        if not np.isfinite(frames).all():
            raise LvqError("a frame holds NaN or infinity; check its source")
        weight = min(len(frames), MAX_WEIGHT)
        mean, deviations = frames[0], frames[:0]
        if len(frames) > 1:
            mean = frames.mean(axis=0)
            deviations = (frames - mean) * math.sqrt(weight / len(frames))
        if known := self._all.get(label):  # Chan's update for the union of two samples
            before = known.weights.sum()
            shift = (mean - self._means[label]) * math.sqrt(weight * before / (weight + before))
            deviations = np.concatenate([deviations, shift[None]])
        self._scatter = self._scatter.plus(deviations)
        self._weight += weight
        new = Prototypes.of_approach(frames, weight)
        grown = self._own[label].concat(new) if label in self._own else new
        self._set(label, grown.capped(self.max_prototypes))
        due = min(REFRESH_SHARE * self._settled.weight, REFRESH_FRAMES)
        due *= 1 if self._scatter.is_exact else 2
        if known is None or self._weight - self._settled.weight >= due:
            self.refresh()

    def successor(self, frames: Floats, label: int) -> "ApproachLVQ":
        """A model that has also learnt these frames, with any new metric worked out. This one can
        go on answering meanwhile, but must not be used once the successor is."""
        new = copy.copy(self)
        new._own, new._all, new._means = dict(self._own), dict(self._all), dict(self._means)
        new._moved = set(self._moved)
        new.learn(frames, label)
        if new._distances is None:
            new.prepare()
        return new

    def refresh(self) -> None:
        """Let the metric take in all lessons so far. It is worked out when it is next needed."""
        self._settled = _Statistics(self._scatter, dict(self._means), self._weight)
        self._distances = None

    def prepare(self) -> None:
        """Work out now what the next answer would wait for. It changes no answer."""
        if self._all:
            self._prepared(sorted(self._all))

    def predict(self, frames: Floats) -> Predictions:
        """Answer for (n, d) frames."""
        frames = np.asarray(frames, dtype=np.float64)
        if not self._all or not len(frames):
            return no_predictions(len(frames))
        labels = sorted(self._all)
        distances = self._prepared(labels)
        batches = [distances(frames[i : i + _BATCH]) for i in range(0, len(frames), _BATCH)]
        to_class, nearest = map(np.concatenate, zip(*batches, strict=True))
        each, rows = np.arange(len(frames)), to_class.argmin(axis=1)
        near = to_class[each, rows]
        to_class[each, rows] = np.inf
        certainty = relative_similarity(near, to_class.min(axis=1))
        winners = np.array(labels)[rows]
        slots = nearest[each, rows]
        pairs = list(zip(winners.tolist(), slots.tolist(), strict=True))
        offsets = frames - np.array([self._all[label].means[slot] for label, slot in pairs])
        plain = np.einsum("ij,ij->i", offsets, offsets)
        if self._basis is None:
            novelty = np.sqrt(plain * near * (1 - certainty) / (1 + certainty))
        else:
            unseen = plain - np.square(offsets @ self._basis).sum(axis=1)
            novelty = near + _UNSEEN_RELEVANCE * np.maximum(unseen, 0)
            novelty += self._of_kind(frames, winners) if self._few_class_prior else 0
        online = [
            label in self._own and slot < len(self._own[label].means) for label, slot in pairs
        ]
        return Predictions(winners, certainty, novelty, np.array(online))

    def state(self) -> State:
        """What was learnt, without the frozen model."""
        own = [(label, each) for label, each in sorted(self._own.items())]
        none = self._scatter.folded[:0]
        settled = self._settled
        return {
            "labels": np.array(
                [label for label, each in own for _ in each.weights], dtype=np.int64
            ),
            "prototypes": np.concatenate([none, *(each.means for _, each in own)]),
            "weights": np.array([weight for _, each in own for weight in each.weights]),
            "weight": np.array([self._weight, settled.weight]),
            "settled_labels": np.array(list(settled.means), dtype=np.int64),
            "settled_means": np.vstack([none, *settled.means.values()]),
            **self._scatter.state("scatter_"),
            **settled.scatter.state("settled_"),
        }

    def restore(self, state: State, beside: "ApproachLVQ | None" = None) -> None:
        """Go on from a `state`, in a model that has learnt nothing itself. Classes that are the
        same in the model `beside` it share their memory with that."""
        for label in np.unique(state["labels"]).tolist():
            rows = state["labels"] == label
            means, twin = state["prototypes"][rows], beside._own.get(label) if beside else None
            means = twin.means if twin and np.array_equal(twin.means, means) else means
            self._set(label, Prototypes(means, state["weights"][rows]))
        self._scatter = Scatter.from_state(state, "scatter_")
        self._weight, settled_weight = state["weight"].tolist()
        centres = dict(zip(state["settled_labels"].tolist(), state["settled_means"], strict=True))
        self._settled = _Statistics(Scatter.from_state(state, "settled_"), centres, settled_weight)
        self._distances = None

    def _of_kind(self, frames: Floats, winners: Ints) -> Floats:
        """What novelty gains from a difference in kind, as far as the lessons are single pictures.

        Two photographs of one class differ so much in background, pose and colour that a dog on a
        lawn is as near to a dropping as another dropping is. A robot's own views do not.
        """
        photos = np.mean(np.concatenate([each.weights for each in self._all.values()]) == 1)
        if not photos:
            return np.zeros(len(frames))
        means = np.array([self._means[label][KIND] for label in winners.tolist()])
        return np.asarray(photos * np.square(frames[:, KIND] - means).sum(axis=1))

    def _set(self, label: int, own: Prototypes) -> None:
        self._own[label] = own
        self._all[label] = own.concat(self._frozen.get(label))
        self._means[label] = self._all[label].centre
        self._moved.add(label)

    def _prepared(self, labels: list[int]) -> ClassDistances:
        if self._distances is None:
            settled = self._settled
            means = np.array([settled.means[label] for label in sorted(settled.means)])
            metric = relevance_factor(settled.scatter, means, self._few_class_prior)
            omega, scatter, self._basis = metric
            # The median, so that one class far out costs the others no precision.
            origin, classes = np.median(means, axis=0), [self._all[label] for label in labels]
            self._distances = ClassDistances(omega, origin, scatter / settled.weight, classes)
        else:
            for label in self._moved:
                self._distances.update(labels.index(label), self._all[label])
        self._moved = set()
        return self._distances
