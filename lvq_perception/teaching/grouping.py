"""Which finds look so alike that one answer may label them all."""

import numpy as np

from lvq_perception.util.arrays import Floats, Ints, unit

MAX_GROUP_FINDS = 24
"""So many pictures can still be looked over on a phone."""
_REACH, _HISTOGRAM_REACH = 0.19, 0.04
"""Cosine distances. Vectors without negative values, such as histograms, lie closer together."""
_ENOUGH_PAIRS = 10


def cosine_distances(vectors: Floats) -> Floats:
    """Between all of (n, d) vectors."""
    units = unit(vectors)
    return np.asarray(np.clip(1 - units @ units.T, 0, 2))


def reach_for(finds: Floats, lessons: Floats, labels: Ints) -> float:
    """The mean cosine distance up to which finds are one group.

    The lessons adjust it: up to where nine in ten pairs with one label lie, but never beyond the
    nearest 2 % of the pairs with different labels.
    """
    reach = _HISTOGRAM_REACH if finds.min() >= 0 else _REACH
    if len(lessons) < 2:
        return reach
    pairs = np.triu_indices(len(lessons), 1)
    distances, same = cosine_distances(lessons)[pairs], labels[pairs[0]] == labels[pairs[1]]
    if (~same).sum() < _ENOUGH_PAIRS:
        return reach
    if same.sum() >= _ENOUGH_PAIRS:
        reach = max(reach, float(np.quantile(distances[same], 0.9)))
    return min(reach, float(np.quantile(distances[~same], 0.02)))


def grouped(vectors: Floats, reach: float) -> list[list[int]]:
    """The indices of (n, d) vectors in groups by average linkage, each the most typical first."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) < 2:
        return [[0]] * len(vectors)
    distances = cosine_distances(vectors)
    tree = linkage(distances[np.triu_indices(len(vectors), 1)].astype(float), "average")
    clusters, groups = fcluster(tree, reach, "distance"), []
    for cluster in np.unique(clusters):
        members = np.flatnonzero(clusters == cluster)
        members = members[np.argsort(distances[np.ix_(members, members)].sum(axis=1))].tolist()
        groups += [members[i:][:MAX_GROUP_FINDS] for i in range(0, len(members), MAX_GROUP_FINDS)]
    return groups
