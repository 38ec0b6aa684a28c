"""Untaught objects that are called known, at the limit that calls 90 % of the taught ones known."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.autonomy.earning import LABELS, TESTED
from benchmarks.autonomy.passes import record
from benchmarks.detector.litter import read_image
from benchmarks.drive.options import add_drive
from lvq_perception.cli.main import Parser
from lvq_perception.cli.options import seeds_of, settings_of
from lvq_perception.cli.output import print_json, print_table, progress
from lvq_perception.competence.holdout import Approach, spread
from lvq_perception.competence.novelty import novelty_threshold
from lvq_perception.data.drive import real_world
from lvq_perception.data.embedding import embed
from lvq_perception.data.loading import load_dataset
from lvq_perception.profile.learners import Learners
from lvq_perception.profile.space import extractor_for, header_for, with_backbone
from lvq_perception.settings import Runtime
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.extractor import Extractor

CLASSES = 2, 3, 8, 40
_SHOTS = {"subjects": 3, "caltech": LABELS, "signs": LABELS}
_MAX_KINDS, _MAX_APPROACHES, _EVERY, _MAX_STRANGERS = 50, 12, 3, 100
_GARDEN, _DOG = ("droppings", "field", "caltech/hedgehog"), "clips/dog"
_GARDEN_SHOTS, _GARDEN_PICTURES = LABELS, 36
Kinds = dict[str, list[Floats]]
"""By label, the frames of each approach."""


def called_known(
    learners: Learners, teach: Kinds, test: Kinds | None, classes: int, shots: int, seed: int
) -> float:
    """The share of untaught frames. Without `test`, the approaches that are not taught serve."""
    rng = np.random.default_rng(seed)
    lessons, known = list[Approach](), list[Floats]()
    labels = rng.permutation(sorted(teach))[:classes].tolist()
    for number, label in enumerate(labels):
        own = [teach[label][n] for n in rng.permutation(len(teach[label]))]
        lessons += [Approach(frames, number) for frames in own[:shots]]
        known += test[label] if test else own[shots:]
    others = [a for label, each in (test or teach).items() if label not in labels for a in each]
    strangers = [others[n] for n in rng.permutation(len(others))[:_MAX_STRANGERS]]
    learner = learners.fit(lessons)
    taught, untaught = (learner.predict(np.vstack(each)).novelty for each in (known, strangers))
    return float(np.mean(untaught <= np.quantile(taught, 0.9)))


def by_label(approaches: Iterable[tuple[str, Floats]]) -> Kinds:
    """From pairs of a label and frames."""
    kinds = defaultdict(list)
    for label, frames in approaches:
        kinds[label].append(frames.astype(float))
    return dict(kinds)


def row(
    learners: Learners, teach: Kinds, test: Kinds | None, shots: int, seeds: Sequence[int]
) -> list[float | None]:
    """The mean for each of `CLASSES`, or None where the data has too few."""
    return [
        float(np.mean([called_known(learners, teach, test, count, shots, s) for s in seeds]))
        if count < len(teach)
        else None
        for count in CLASSES
    ]


def dog_called_novel(learners: Learners, garden: Kinds, seed: int) -> tuple[float, float]:
    """The share of the dog's frames, and of the other photographs of the taught kinds, at the
    threshold that the lessons give."""
    rng, lessons, others = np.random.default_rng(seed), list[Approach](), list[Floats]()
    for number, label in enumerate(_GARDEN):
        own = [garden[label][n] for n in rng.permutation(len(garden[label]))]
        lessons += [Approach(frames, number) for frames in own[:_GARDEN_SHOTS]]
        others += own[_GARDEN_SHOTS:]
    learner, limit = learners.fit(lessons), novelty_threshold(learners.fit, lessons)
    dog, taught = (learner.predict(np.vstack(each)).novelty for each in (garden[_DOG], others))
    return float(np.mean(dog > limit)), float(np.mean(taught > limit))


def _garden(folder: Path, whole: Extractor, boxes: Extractor) -> Kinds:
    """Each of these folders has one class. Its boxes are used, or else its whole pictures."""
    kinds: Kinds = {_DOG: []}
    for frame, _, *box in np.loadtxt(folder / _DOG / "gt.txt", int, delimiter=",")[:, :6].tolist():
        pixels = read_image(folder / _DOG / f"{frame:03}.jpg")
        kinds[_DOG].append(np.array([boxes.embed(pixels, Detection(None, Box(*box))).vector]))
    for name in _GARDEN:
        dataset = load_dataset(folder / name)
        some = dataset.select(spread(len(dataset.items), _GARDEN_PICTURES).tolist())
        found = embed(some, boxes if some.items[0].box else whole, progress=progress)
        kinds[name] = list(found.vectors[:, None].astype(float))
    return kinds


def _sample(path: Path, extractor: Extractor) -> Kinds:
    dataset, chosen = load_dataset(path), defaultdict(list)
    for rows in dataset.approaches():
        chosen[str(dataset.items[rows[0]].label)].append(rows)
    labels = [sorted(chosen)[n] for n in spread(len(chosen), _MAX_KINDS)]
    groups = [
        (label, rows[len(rows) > 1 :: _EVERY])
        for label in labels
        for rows in chosen[label][:_MAX_APPROACHES]
    ]
    some = dataset.select(row for _, rows in groups for row in rows)
    vectors = iter(embed(some, extractor, progress=progress).vectors)
    return by_label((label, np.array([next(vectors) for _ in rows])) for label, rows in groups)


def main() -> None:
    parser = Parser(description=__doc__)
    add_drive(parser)
    args = parser.parse_args()
    if not (folder := args.data or os.environ.get("LVQ_DATA")):
        raise LvqError("this needs the public data; name its folder, or set LVQ_DATA")
    settings, seeds = settings_of(args), seeds_of(args)
    header, runtime = with_backbone(header_for(None, settings)), Runtime.pick(settings)
    whole, boxes = (extractor_for(header, runtime, crop) for crop in ("full", "objects"))
    rows = {}
    for name, shots in _SHOTS.items():
        kinds = _sample(Path(folder) / name, whole)
        learners = Learners(header.recipe, next(iter(kinds.values()))[0].shape[1])
        rows[name] = row(learners, kinds, None, shots, seeds)
    teach, test = (
        by_label((one.label, one.views) for one in passes if one.is_found)
        for split, each in (("teach", LABELS), ("test", TESTED))
        for passes in [record(real_world(Path(folder)), boxes, split, each, progress)]
    )
    rows["drive"] = row(learners, teach, test, LABELS, seeds)
    garden = _garden(Path(folder), whole, boxes)
    dog, taught = np.mean([dog_called_novel(learners, garden, s) for s in seeds], axis=0).tolist()
    if args.json:
        novel = {"dog": dog, "taught": taught}
        return print_json({"classes": CLASSES, "seeds": len(seeds), **rows, "novel": novel})
    cells = [
        [name, *("–" if v is None else f"{v:.1%}" for v in each)] for name, each in rows.items()
    ]
    print_table("Untaught frames called known", ["classes", *map(str, CLASSES)], cells)
    shares = [["a dog", f"{dog:.1%}"], ["those three kinds", f"{taught:.1%}"]]
    return print_table("After droppings, barrels and hedgehogs", ["", "called novel"], shares)


if __name__ == "__main__":
    main()
