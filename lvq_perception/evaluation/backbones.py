"""Backbones side by side: on the public data, and int8 against float32 on a user's images."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import paired_cosine_distances
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier

from lvq_perception.data.dataset import Dataset
from lvq_perception.data.embedding import Embedded, embed
from lvq_perception.data.loading import load_dataset
from lvq_perception.evaluation.seeded_vgg19 import seeded_vgg19
from lvq_perception.util.arrays import Floats, Ints
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.backbones import Backbone, load_backbone
from lvq_perception.vision.crop import Crop, parse_crop
from lvq_perception.vision.extractor import Extractor
from lvq_perception.vision.manifest import Variant

CANDIDATES = (
    "rg",
    "resnet18-128-int8",
    "resnet18-int8",
    "resnet18",
    "dinov2-small-84-int8",
    "dinov2-small-112-int8",
    "dinov2-small-112-int8-detail",
    "dinov2-small-112",
    "dinov2-small-int8",
    "dinov2-small",
)
FRAMES_AN_APPROACH = {"eth80": 6, "signs": 3}
_FOLDS, _SEEDS = 5, 4
_TIMED_CALLS = 15


@dataclass(frozen=True)
class Row:
    """One backbone's time, and its scores by column. Seeded weights get no scores."""

    backbone: str
    dimension: int
    milliseconds: float
    scores: dict[str, float]


@dataclass(frozen=True)
class Agreement:
    """How an int8 variant's vectors compare with float32's. Pairs are (float32, int8)."""

    backbones: tuple[str, str]
    frames: int
    mean_cosine: float
    least_cosine: float
    same_neighbour: float
    accuracy: tuple[float, float] | None
    milliseconds: tuple[float, float]


def compare(folder: Path, names: Sequence[str], progress: Progress = silent) -> Iterator[Row]:
    """A row for each backbone, from the data sets in `folder`."""
    sets = {name: _thin(load_dataset(folder / name), n) for name, n in FRAMES_AN_APPROACH.items()}
    stills = load_dataset(folder / "outdoor_stills")
    for dataset in (*sets.values(), stills):
        dataset.require_labels()
    for name in names:
        backbone = load_backbone(name)
        scores: dict[str, float] = {}
        for title, dataset in sets.items():
            vectors = _embed(dataset, backbone, parse_crop("full"), progress).vectors
            nearest, lda = held_out_accuracy(vectors, dataset)
            scores |= {f"{title} 1-NN": nearest, f"{title} LDA": lda}
        for crop in ("full", "foreground"):
            embedded = _embed(stills, backbone, parse_crop(crop), progress)
            scores[f"stills {crop}"] = own_neighbours(embedded, stills)
        yield Row(backbone.name, backbone.dimension, milliseconds(backbone), scores)


def vgg19_times() -> Iterator[Row]:
    """The published pipeline's backbone and its int8 variant, as the yardstick for speed."""
    for int8 in (False, True):
        backbone = seeded_vgg19(int8=int8)
        yield Row(backbone.name, backbone.dimension, milliseconds(backbone), {})


def check_int8(
    variant: Variant,
    dataset: Dataset,
    crop: Crop,
    frames: int,
    weights: str = "",
    progress: Progress = silent,
) -> Agreement:
    """Both precisions of a variant, on at most `frames` frames from all over the data set."""
    if not dataset.has_images:
        raise LvqError(f"{dataset.name} holds vectors; name a folder of images or a bag of frames")
    dataset = dataset.select(_spread(range(len(dataset.items)), frames))
    pair = [load_backbone(replace(variant, int8=q).name, weights=weights) for q in (False, True)]
    exact, rounded = (_embed(dataset, backbone, crop, progress) for backbone in pair)
    dataset = dataset.select(np.flatnonzero(exact.found).tolist())
    if len(dataset.items) < 2:
        raise LvqError(f"{dataset.name} shows an object in fewer than two frames; add images")
    vectors = exact.vectors[exact.found], rounded.vectors[exact.found]
    labels, approaches = _columns(dataset)
    if len(set(approaches)) == 1:
        approaches = np.arange(len(approaches))
    first, second = (_neighbours(v, approaches) for v in vectors)
    cosines = 1 - paired_cosine_distances(*vectors)
    # Only a frame whose label has a second approach can be right.
    fair = ((labels[:, None] == labels) & (approaches[:, None] != approaches)).any(axis=1)
    accuracy = None
    if all(item.label is not None for item in dataset.items) and labels.any() and fair.any():
        right = np.mean((labels[[first, second]] == labels)[:, fair], axis=1).tolist()
        accuracy = right[0], right[1]
    return Agreement(
        backbones=(pair[0].name, pair[1].name),
        frames=len(labels),
        mean_cosine=float(cosines.mean()),
        least_cosine=float(cosines.min()),
        same_neighbour=float(np.mean(first == second)),
        accuracy=accuracy,
        milliseconds=(milliseconds(pair[0]), milliseconds(pair[1])),
    )


def held_out_accuracy(vectors: Floats, dataset: Dataset) -> tuple[float, float]:
    """Of 1-NN and of shrunk LDA, over splits that each hold out a fifth of the approaches."""
    labels, approaches = _columns(dataset)
    learners = KNeighborsClassifier(1), LinearDiscriminantAnalysis("lsqr", shrinkage=0.1)
    scores = []
    for seed in range(_SEEDS):
        folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed)
        for taught, held in folds.split(vectors, labels, approaches):
            fitted = (learner.fit(vectors[taught], labels[taught]) for learner in learners)
            scores.append([learner.score(vectors[held], labels[held]) for learner in fitted])
    nearest, lda = np.mean(scores, axis=0).tolist()
    return nearest, lda


def own_neighbours(embedded: Embedded, dataset: Dataset) -> int:
    """How many frames have their own label as nearest neighbour among the other approaches.

    A frame in which the crop found no object is a miss, and is nobody's neighbour.
    """
    labels, approaches = (column[embedded.found] for column in _columns(dataset))
    if len(set(approaches)) < 2:
        return 0
    return int(np.sum(labels[_neighbours(embedded.vectors[embedded.found], approaches)] == labels))


def milliseconds(backbone: Backbone) -> float:
    """The least processor time for a crop of 192 × 192. Other work on the machine only adds."""
    crop = np.random.default_rng(0).integers(0, 256, (192, 192, 3), np.uint8)
    times = []
    for _ in range(_TIMED_CALLS):
        start = time.process_time()
        backbone(crop)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def _embed(dataset: Dataset, backbone: Backbone, crop: Crop, progress: Progress) -> Embedded:
    """With square roots for histograms, as a profile takes them."""
    embedded = embed(dataset, Extractor(backbone, crop), progress=progress)
    return replace(embedded, vectors=embedded.vectors**0.5) if backbone.name == "rg" else embedded


def _neighbours(vectors: Floats, approaches: Ints) -> Ints:
    distances = pairwise_distances(vectors)
    distances[approaches[:, None] == approaches] = np.inf
    return distances.argmin(axis=1)


def _columns(dataset: Dataset) -> tuple[Ints, Ints]:
    """The items' labels and approaches, as numbers from 0."""
    labels = np.unique([item.label or "" for item in dataset.items], return_inverse=True)[1]
    return labels, np.array([item.approach for item in dataset.items])


def _thin(dataset: Dataset, count: int) -> Dataset:
    return dataset.select(i for frames in dataset.approaches() for i in _spread(frames, count))


def _spread(indices: Sequence[int], count: int) -> list[int]:
    """At most `count` of the indices, evenly spaced."""
    count = min(count, len(indices))
    return [indices[(2 * step + 1) * len(indices) // (2 * count)] for step in range(count)]
