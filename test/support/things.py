"""Things that are hard to tell apart, as vectors: each approach has its own look."""

import numpy as np

from lvq_perception import Lesson
from lvq_perception.competence.holdout import Approach
from support.world import World


class Things(World):
    def __init__(self, classes=6, dimension=12, look=0.5, noise=0.2, seed=0):
        super().__init__(classes, dimension, look, noise, seed)

    def frames(self, label, count=6):
        return self.approach(label, count).astype(float)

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
