"""Fit the numbers that ship as `ground.npz`."""

import warnings
import zlib
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.ground.pictures import JOINT, CachedTokens, Label, Picture
from lvq_perception.util.arrays import Floats, Ints
from lvq_perception.vision.drivable.cues import CELLS, working_picture
from lvq_perception.vision.drivable.readout import (
    QUARTERS,
    WATER_PROBE,
    Readout,
    Shows,
    cell_features,
)
from lvq_perception.vision.drivable.site import joined
from lvq_perception.vision.patch_tokens import WIDTH, Tokens

_FOLDS, _CELLS_PER_SCENE, _PATCH_SHARE, _METRIC_WIDTH = 5, 240, 0.25, 48
_RATES = 3e-3, 3e-3, 3e-3, 2e-3, 2e-3, 1e-3, 1e-3, 5e-4, 3e-4, 1e-4
_SHRINKAGE = 2e-5, 1e-4
"""For each labelled patch: of the weights of the late token, and of those of the early one."""
_GROUND = Label.GROUND, Label.SHADOW, Label.PAINT
_SHOWS = {
    Shows.GROUND: _GROUND,
    Shows.THING: (Label.THING,),
    Shows.SURFACE: (Label.WATER, Label.PLANTS, Label.ROCK, Label.OTHER),
    Shows.COVERED: (Label.COVERED,),
    Shows.BLURRED: (Label.BLURRED,),
    Shows.DAZZLED: (Label.DAZZLED,),
    Shows.BROKEN: (Label.BROKEN,),
}
_PROBES = [_GROUND, (Label.THING,), (Label.SHADOW,), (Label.PAINT,)]
_PROBES += [(label,) for label in Label if label > Label.WATER]
_PROBES.insert(WATER_PROBE, (Label.WATER,))
_SPOILT = [number for number, group in enumerate(_PROBES) if group[0] >= Label.COVERED]


def fit(scenes: Sequence[Picture], tokens: CachedTokens) -> Readout:
    """The cells' perceptron learns from readings that were fitted without the scene's photograph,
    as they are in use."""
    scenes = [_completed(scene, tokens(scene.pixels)) for scene in scenes]
    folds = [zlib.crc32(scene.source.split(JOINT)[-1].encode()) % _FOLDS for scene in scenes]
    products = np.zeros((_FOLDS, 2, 2 * WIDTH + 1, 2 * WIDTH + 1 + len(_PROBES) + QUARTERS))
    rng, surfaces = np.random.default_rng(0), []
    for scene, fold in zip(scenes, folds, strict=True):
        rows, targets = _patches(scene, tokens(scene.pixels))
        is_spoilt = targets[:, _SPOILT].sum(axis=1) > 0.05
        for spoilt in np.unique(is_spoilt):
            own = is_spoilt == spoilt
            products[fold, int(spoilt)] += rows[own].T @ np.hstack([rows[own], targets[own]])
        chosen = ~is_spoilt & (targets[:, 1] < 0.5) & (rng.random(len(rows)) < _PATCH_SHARE)
        kinds = np.where(targets[:, 0] > 0.5, 0, np.where(targets[:, WATER_PROBE] > 0.5, 1, 2))
        surfaces.append((rows[chosen, :-1], kinds[chosen], np.full(chosen.sum(), fold)))
    patches, kinds, patch_folds = map(np.concatenate, zip(*surfaces, strict=True))

    def readers(left_out: int) -> list[Floats]:
        kept = patch_folds != left_out
        probes = _probes(*products[np.arange(_FOLDS) != left_out].sum(axis=0))
        return [probes, *_perceptron(patches[kept], kinds[kept], (64,), 0.5, _RATES[3::2])]

    by_fold, samples = [readers(fold) for fold in range(_FOLDS)], []
    for scene, fold in zip(scenes, folds, strict=True):
        grid = tokens(scene.pixels)
        small = working_picture(scene.pixels, *grid.late.shape[:2])
        samples.append(_cells(scene, cell_features(small, grid, *by_fold[fold]), rng))
    features, shows = map(np.concatenate, zip(*samples, strict=True))
    layers = _perceptron(features, shows, (64, 24), 0.03, _RATES)
    return Readout._make([*readers(left_out=-1), *layers, _metric(scenes, tokens)])


def _completed(scene: Picture, tokens: Tokens) -> Picture:
    """Label the patches between the rectangles, where they are plainly like those of one side.

    That is where the ground ends, which the rectangles keep away from.
    """
    rows, columns = tokens.late.shape[:2]
    shares = _shares(scene, [(label,) for label in Label], rows, columns).reshape(len(Label), -1)
    labels, is_pure = shares.argmax(axis=0), shares.max(axis=0) > 0.95
    ground, other = (
        is_pure & np.isin(labels, _SHOWS[kind]) for kind in (Shows.GROUND, Shows.SURFACE)
    )
    if min(ground.sum(), other.sum()) < 8 or JOINT in scene.source or labels.max() > Label.OTHER:
        return scene
    cosines = joined(tokens) @ joined(tokens).T / 2
    to_ground, to_other = (cosines[:, side].max(axis=1) for side in (ground, other))
    guesses = np.zeros(rows * columns, np.uint8)
    guesses[to_ground > np.maximum(to_other + 0.1, 0.65)] = Label.GROUND
    is_other = to_other > np.maximum(to_ground + 0.08, 0.5)
    guesses[is_other] = labels[other][cosines[is_other][:, other].argmax(axis=1)]
    size, nearest = scene.labels.shape[::-1], cv2.INTER_NEAREST_EXACT
    filled = cv2.resize(guesses.reshape(rows, columns), size, interpolation=nearest)
    return scene._replace(labels=np.where(scene.labels == Label.UNLABELLED, filled, scene.labels))


def _shares(scene: Picture, groups: Sequence[Sequence[Label]], rows: int, columns: int) -> Floats:
    """For each group of labels, the share of each place in a grid that it covers."""
    labels = cv2.resize(scene.labels, (8 * columns, 8 * rows), None, 0, 0, cv2.INTER_NEAREST_EXACT)
    places = np.add.outer(np.arange(8 * rows) // 8 * columns, np.arange(8 * columns) // 8)
    counts = np.bincount((places * len(Label) + labels).ravel(), None, rows * columns * len(Label))
    members = np.array([np.isin(list(Label), group) for group in groups], np.float32)
    return (members @ counts.reshape(-1, len(Label)).T / 64).reshape(-1, rows, columns)


def _patches(scene: Picture, tokens: Tokens) -> tuple[Floats, Floats]:
    """The labelled patches' tokens, and what the probes should read from them."""
    rows, columns = tokens.late.shape[:2]
    shares = _shares(scene, [(Label.UNLABELLED,), *_PROBES], rows, columns)
    targets = shares[1:] / (1.001 - shares[0])
    targets[1] = np.minimum(3 * targets[1], 1)
    quarters = _shares(scene, [(Label.THING,)], 2 * rows, 2 * columns)
    quarters = np.minimum(2 * quarters, 1).reshape(rows, 2, columns, 2).transpose(1, 3, 0, 2)
    targets = np.concatenate([targets, quarters.reshape(4, rows, columns)])
    inputs = np.dstack([tokens.late, tokens.early, np.ones((rows, columns), np.float32)])
    is_labelled = shares[0] < 0.5
    return inputs[is_labelled], targets[:, is_labelled].T.astype(np.float32)


def _probes(sound: Floats, spoilt: Floats) -> Floats:
    """Only the probes for flaws learn from spoilt patches, which would blunt the others."""
    probes = _ridge(sound)
    probes[:, _SPOILT] = _ridge(sound + spoilt)[:, _SPOILT]
    return probes


def _ridge(products: Floats) -> Floats:
    gram, targets = np.hsplit(products, [len(products)])
    shrinkage = np.append(np.repeat(_SHRINKAGE, WIDTH), 0) * gram[-1, -1]
    return np.linalg.solve(gram + np.diag(shrinkage), targets).astype(np.float32)


def _cells(scene: Picture, features: Floats, rng: Generator) -> tuple[Floats, Ints]:
    """A sample of the labelled cells, which favours things and the ground that is like them."""
    groups = [*_SHOWS.values(), (Label.SHADOW, Label.PAINT)]
    *shares, marked = _shares(scene, groups, *features.shape[1:])
    shows = np.where(np.max(shares, axis=0) > 0.95, np.argmax(shares, axis=0), -1)
    is_thing = shares[Shows.THING] > 0.2
    shows[cv2.dilate(is_thing.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0] = -1
    shows[is_thing] = Shows.THING
    is_rim = cv2.blur(is_thing.astype(np.float32), (CELLS + 1, CELLS + 1)) < 0.8
    odds = (shows >= 0) * (1 + 3 * (is_thing & is_rim) + marked + 4 * features[1].clip(0, 0.5))
    count = min(_CELLS_PER_SCENE, np.count_nonzero(odds) // 4)
    chosen = np.argsort(rng.exponential(size=odds.size) / (odds.ravel() + 1e-12))[:count]
    return features.reshape(len(features), -1)[:, chosen].T, shows.ravel()[chosen]


def _perceptron(
    features: Floats, classes: Ints, widths: tuple[int, ...], decay: float, rates: Sequence[float]
) -> list[Floats]:
    """Its layers, after one epoch at each rate."""
    mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    features = (features - mean.astype(np.float32)) / spread.astype(np.float32)
    order = np.random.RandomState(0)
    network = MLPClassifier(widths, alpha=decay, batch_size=512, random_state=order)
    for rate in rates:
        # A warm start makes a new optimiser, and so takes the new rate.
        network.set_params(learning_rate_init=rate, max_iter=1, warm_start=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(features, classes)
    layers = [np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True)]
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return layers


def _metric(scenes: Sequence[Picture], tokens: CachedTokens) -> Floats:
    """Linear discriminants, with each photograph's ground or other surface as a class.

    Within a class, scenes differ in light, shadow, blur and view. Two of its patches end up about 1
    apart.
    """
    within = np.zeros((2 * WIDTH, 2 * WIDTH))
    sums: dict[tuple[int, str], Floats] = defaultdict(lambda: np.zeros(2 * WIDTH))
    counts: dict[tuple[int, str], int] = defaultdict(int)
    for scene in scenes:
        grid, sources = tokens(scene.pixels), scene.source.split(JOINT)
        shares = _shares(scene, [_GROUND, _SHOWS[Shows.SURFACE]], *grid.late.shape[:2])
        for kind, source in enumerate((sources[0], sources[-1])):
            patches = joined(grid)[shares[kind].ravel() > 0.95]
            if len(patches):
                key = kind, "drawn" if source.startswith("drawn") else source
                within += patches.T @ patches
                sums[key] += patches.sum(axis=0, dtype=float)
                counts[key] += len(patches)
    sizes = np.array(list(counts.values()))
    means = np.array(list(sums.values())) / sizes[:, None]
    within = (within - (means.T * sizes) @ means) / sizes.sum()
    # Telling one ground from another matters most.
    between = np.cov(means.T, aweights=np.sqrt(sizes) * [1 if kind else 3 for kind, _ in counts])
    shrunk = within + np.eye(len(within)) * np.trace(within) / len(within)
    gains, axes = eigh(between, shrunk)
    metric = (axes * np.sqrt(gains.clip(0)))[:, -_METRIC_WIDTH:]
    return metric / np.sqrt(2 * np.trace(metric.T @ within @ metric))
