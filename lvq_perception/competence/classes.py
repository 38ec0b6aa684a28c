"""What calibration finds out about each class: how often it is right, and what it is taken for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvq_perception.competence.chance import log_novelty
from lvq_perception.learning.prediction import Predictions
from lvq_perception.util.arrays import Floats, Ints

PER_CLASS = 3
"""The lessons from which a class is known. Until then it is an obstacle, whatever its role."""
_NOTICEABLE = 0.05
"""The share of a class's frames that must go to another for that to be named."""
_OWN_USUAL = 0.5
"""How far a class's usual novelty follows its own lessons. Those are few, and from one place."""
MIN_DEVIATION = 0.05
"""Of log novelty, however alike the lessons are."""
NONE = -1
CASE_COLUMNS = 5


def main_label(answer: Predictions) -> int:
    """The class that most of an approach's frames are given."""
    return Counter(answer.labels.tolist()).most_common(1)[0][0]


def agreed_label(answer: Predictions) -> int:
    """The class that all of an approach's frames are given, or `NONE`."""
    return int(answer.labels[0]) if (answer.labels == answer.labels[0]).all() else NONE


def distance_ratio(answer: Predictions) -> float:
    """The squared distance to the winning class over that to its rival, in the mean over frames."""
    return float(np.mean((1 - answer.certainty) / (1 + answer.certainty)))


@dataclass(frozen=True)
class ClassTable:
    """Classes are numbered as the learner numbered them at calibration."""

    names: np.ndarray
    confusion: Floats
    """Rows of a true class, a given class, and how many held-out approaches' worth went so."""
    usual: Floats
    """The mean log novelty of each class's held-out approaches."""
    spread: Floats
    """Two numbers: the mean log novelty of all, and its standard deviation within a class."""
    cases: Floats
    """A row for each held-out answer: its true class, the class that all its frames are given or
    `NONE`, its `novelty`, whether its whole class was held out, and its `distance_ratio`."""

    @classmethod
    def fit(
        cls,
        names: Sequence[str],
        held: Sequence[tuple[Predictions, int]],
        strangers: Sequence[tuple[Predictions, int]],
    ) -> "ClassTable":
        """From answers with their true class: of held-out approaches, and of held-out classes."""
        went: dict[tuple[int, int], float] = {}
        for answer, label in held:
            for given, count in Counter(answer.labels.tolist()).items() if label >= 0 else ():
                went[label, given] = went.get((label, given), 0) + count / len(answer.labels)
        novelty = np.array([log_novelty(answer).mean() for answer, _ in held])
        given = np.array([main_label(answer) for answer, _ in held])
        truth = np.array([label for _, label in held])
        # The only approach of its class is a stranger when it is held out.
        familiar = np.array([label >= 0 and (truth == label).sum() > 1 for label in truth])
        familiar = familiar if familiar.sum() > 1 else np.ones(len(held), bool)
        usual, centre, deviation = _usual(novelty[familiar], given[familiar], len(names))
        confusion = np.array([(*pair, count) for pair, count in went.items()]).reshape(-1, 3)
        parts = np.array(names, str), confusion, usual, np.array([centre, deviation])
        draft = cls(*parts, np.zeros((0, CASE_COLUMNS)))
        cases = [
            (label, agreed_label(answer), draft.novelty(answer), untaught, distance_ratio(answer))
            for untaught, answers in enumerate((held, strangers))
            for answer, label in answers
            if label >= 0
        ]
        return cls(*parts, np.array(cases, float).reshape(-1, CASE_COLUMNS))

    def novelty(self, answer: Predictions) -> float:
        """An approach's, in standard deviations from what is usual for the class it is given."""
        label, (centre, deviation) = main_label(answer), self.spread
        usual = self.usual[label] if 0 <= label < len(self.usual) else centre
        return float((log_novelty(answer).mean() - usual) / deviation)

    @property
    def log_novelties(self) -> Floats:
        """The mean of each of `cases`. It is rough for those whose frames disagree."""
        given, (centre, deviation) = self.cases[:, 1].astype(int), self.spread
        usual = np.where(given == NONE, centre, self.usual[given])
        return np.asarray(usual + deviation * self.cases[:, 2])

    @cached_property
    def counts(self) -> Floats:
        """The held-out approaches of each class."""
        return self._sums(self.confusion).round()

    @cached_property
    def hits(self) -> Floats:
        """How many approaches' worth of each class were right."""
        return self._sums(self.confusion[self.confusion[:, 0] == self.confusion[:, 1]])

    def accuracies(self) -> dict[str, float]:
        """By label. Each class's few approaches are joined by one of the average class."""
        seen = self.counts > 0
        hits, counts = self.hits[seen], self.counts[seen]
        shrunk = (hits + np.mean(hits / counts)) / (counts + 1) if seen.any() else hits
        return dict(zip(self.names[seen].tolist(), shrunk.round(3).tolist(), strict=True))

    def confusions(self) -> dict[str, tuple[str, ...]]:
        """By label: up to three labels that it is taken for, the likeliest first."""
        found: dict[str, tuple[str, ...]] = {}
        for true, given, count in self.confusion[np.argsort(-self.confusion[:, 2])].tolist():
            if true != given and count >= _NOTICEABLE * self.counts[int(true)]:
                label = str(self.names[int(true)])
                found[label] = (*found.get(label, ()), str(self.names[int(given)]))[:3]
        return found

    def _sums(self, rows: Floats) -> Floats:
        return np.bincount(rows[:, 0].astype(int), rows[:, 2], len(self.names)).astype(float)


def _usual(novelty: Floats, labels: Ints, classes: int) -> tuple[Floats, float, float]:
    """Each class's mean, drawn towards the common one as far as the classes are alike; the common
    mean; and the standard deviation of a new approach about its class's."""
    centre, total = float(novelty.mean()), float(novelty.var())
    counts = np.bincount(labels, minlength=classes)
    sums = np.bincount(labels, novelty - centre, classes)
    offsets = novelty - centre - (sums / np.maximum(counts, 1))[labels]
    within = float(np.square(offsets).sum() / max(len(novelty) - np.count_nonzero(counts), 1))
    prior = max(within / max(total - within, 1e-12), 0.5)
    others = _OWN_USUAL * (sums[labels] - (novelty - centre)) / (counts[labels] - 1 + prior)
    deviation = float(np.sqrt(np.mean(np.square(novelty - centre - others))))
    return centre + _OWN_USUAL * sums / (counts + prior), centre, max(deviation, MIN_DEVIATION)
