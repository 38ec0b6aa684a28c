"""Things that are hard to tell apart, as vectors: each approach has its own look."""

import numpy as np

from lvq_perception import Lesson
from lvq_perception.competence.holdout import Approach


class World:
    def __init__(self, classes=6, dimension=12, look=0.5, noise=0.2, seed=0):
        self.rng = np.random.default_rng(seed)
        self.centres = self.rng.normal(size=(classes, dimension))
        self.look, self.noise, self.dimension = look, noise, dimension

    def frames(self, label, count=6):
        view = self.centres[label] + self.look * self.rng.normal(size=self.dimension)
        return view + self.noise * self.rng.normal(size=(count, self.dimension))

    def approaches(self, each, classes=None):
        classes = range(len(self.centres)) if classes is None else classes
        return [Approach(self.frames(label), label) for _ in range(each) for label in classes]

    def lessons(self, each, classes=None):
        return [Lesson(f"thing {a.label}", a.frames) for a in self.approaches(each, classes)]


def accuracy_of(classifier, approaches):
    return np.mean([classifier.predict(a.frames).labels == a.label for a in approaches])


def save_table(path, lessons):
    np.savez(
        path,
        X=np.concatenate([each.vectors for each in lessons]),
        y=[each.label for each in lessons for _ in each.vectors],
        approach=[n for n, each in enumerate(lessons) for _ in each.vectors],
    )
    return path
