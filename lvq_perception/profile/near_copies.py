"""Which pictures of a lesson are worth their room in the journal."""

from dataclasses import replace

import numpy as np

from lvq_perception.profile.journal import Lesson

MIN_PICTURES, MAX_PICTURES = 4, 16
_NEAR_COPY = 0.05
"""The squared distance between two vectors, as a share of their squared length."""


def with_fewer_pictures(lesson: Lesson) -> Lesson:
    """The lesson with all its vectors, but an empty picture for each frame that is a near copy.

    Starting from the last frame, the one that is furthest from all kept so far is kept next.
    """
    shown = [frame for frame, picture in enumerate(lesson.pictures) if picture]
    if len(shown) <= MIN_PICTURES or len(lesson.pictures) != len(lesson.vectors):
        return lesson
    vectors = np.asarray(lesson.vectors, np.float64)[shown]
    near = _NEAR_COPY * np.square(vectors).sum(axis=1).mean()
    distances, newest, kept = np.full(len(shown), np.inf), len(shown) - 1, set[int]()
    while len(kept) < MIN_PICTURES or (len(kept) < MAX_PICTURES and distances[newest] > near):
        kept.add(shown[newest])
        distances = np.minimum(distances, np.square(vectors - vectors[newest]).sum(axis=1))
        distances[newest] = -1
        newest = int(distances.argmax())
    pictures = [picture if n in kept else b"" for n, picture in enumerate(lesson.pictures)]
    return replace(lesson, pictures=pictures)
