"""The arguments that several commands share, and the data that they name."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lvq_perception.cli.output import note, progress
from lvq_perception.data.boxes import with_boxes
from lvq_perception.data.columns import in_order, recorded_columns
from lvq_perception.data.dataset import Dataset
from lvq_perception.data.embedding import Embedded, embed
from lvq_perception.data.loading import KINDS, load_dataset
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.space import check_source, checked_vectors, extractor_for, header_for
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Cores, Recipe, Runtime, Settings
from lvq_perception.types import NO_OBJECT
from lvq_perception.util.arrays import Floats
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key
from lvq_perception.vision.crop import OBJECTS
from lvq_perception.vision.extractor import Extractor


def add_settings(parser: argparse.ArgumentParser, *groups: type[Settings]) -> None:
    """A flag for each setting. One that is not given reads None."""
    for group in groups:
        for name, setting in group.declared().items():
            default = f" (default: {str(setting.default).lower()})" if setting.default != "" else ""
            choices = ("true", "false") if isinstance(setting.default, bool) else setting.choices
            parser.add_argument(
                f"--{name.replace('_', '-')}",
                metavar="|".join(choices) or name.upper().rpartition("_")[2],
                help=setting.help + default,
            )


def add_data(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    """DATA, with what it takes to turn it into vectors."""
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        nargs="?" if optional else None,
        help=KINDS,
    )
    parser.add_argument("--topic", help="the frames' topic, if DATA is a bag with several")
    add_settings(parser, Runtime, Cores)


def add_profile(parser: argparse.ArgumentParser) -> None:
    """`--profile`."""
    parser.add_argument(
        "--profile",
        metavar="P",
        type=lambda text: Path(text).expanduser(),
        required=True,
        help="the profile's folder",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else")


def add_seeds(parser: argparse.ArgumentParser) -> None:
    """`--seeds` and `--first-seed`."""
    parser.add_argument("--seeds", type=int, default=20, help="splits (default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=0, help="to tune on other splits")


def seeds_of(args: argparse.Namespace) -> range:
    """The seeds that the flags of `add_seeds` name."""
    if args.seeds < 1 or args.first_seed < 0:
        raise LvqError("--seeds must be at least 1, and --first-seed at least 0")
    return range(args.first_seed, args.first_seed + args.seeds)


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The settings of a Recognizer that were given as flags."""
    return Recipe.chosen(vars(args)) | Runtime.chosen(vars(args))


@dataclass(frozen=True)
class Vectors:
    """DATA, as a profile's backbone sees it."""

    dataset: Dataset
    embedded: Embedded
    settings: dict[str, Any]
    """For a Recognizer of these vectors."""
    extractor: Extractor | None

    def approaches(self) -> list[list[int]]:
        """For each approach in which an object was found, the rows that show it."""
        found = self.embedded.found
        groups = ([row for row in rows if found[row]] for rows in self.dataset.approaches())
        return [rows for rows in groups if rows]

    def of(self, rows: list[int]) -> Floats:
        """The vectors of these rows."""
        return self.embedded.vectors[rows]

    def lessons(self) -> list[Lesson]:
        """One for each approach."""
        lessons = []
        for rows in self.approaches():
            pictures = [picture for row in rows if (picture := self.embedded.pictures[row])]
            lessons.append(Lesson(self.dataset.items[rows[0]].label or "", self.of(rows), pictures))
        if not lessons:
            raise LvqError(f"the crop finds no object in {self.dataset.name}; try another --crop")
        if missed := int((~self.embedded.found).sum()):
            note(f"{missed} of {len(self.dataset.items)} frames show no object, and are left out")
        return lessons


def labelled(dataset: Dataset) -> Dataset:
    """The data set if all of it has labels, or those frames and boxes of a bag that do."""
    rows = [row for row, item in enumerate(dataset.items) if item.label is not None]
    boxes = [(row, box) for row, item in enumerate(dataset.items) for box in item.objects]
    if dataset.is_stream and (rows or boxes):
        return with_boxes(dataset, rows, boxes)
    if dataset.partly_labelled and 0 < len(rows) < len(dataset.items):
        first = next(item.name for item in dataset.items if item.label is None)
        note(f"{len(dataset.items) - len(rows)} items have no label, and are left out: {first}, …")
        return dataset.select(rows)
    dataset.require_labels()
    return dataset


def read_vectors(
    args: argparse.Namespace, profile: Path | None, *, labels: bool, pictures: bool = False
) -> Vectors:
    """Load DATA, with or without the need for labels, and give its vectors."""
    return vectors_of(read_data(args, profile, labels=labels), args, profile, pictures=pictures)


def read_data(args: argparse.Namespace, profile: Path | None, *, labels: bool) -> Dataset:
    """DATA, as far as this profile can use it."""
    header = header_for(profile, settings_of(args))  # Finds a contradiction before the long work.
    dataset = load_dataset(args.data, args.topic, progress=progress, labels=labels)
    if profile and dataset.columns:
        dataset = in_order(dataset, recorded_columns(profile))
    if labels:
        dataset = labelled(dataset)
        if dataset.is_stream and OBJECTS in (header.recipe.crop, settings_of(args).get("crop")):
            dataset = _without_false_boxes(dataset)
    return dataset


def _without_false_boxes(dataset: Dataset) -> Dataset:
    """`no object` was said of a box that a node had found, and a bag does not hold that box."""
    rows = [n for n, item in enumerate(dataset.items) if label_key(item.label or "") != NO_OBJECT]
    if not rows:
        raise LvqError(f"{dataset.name} has no label but {NO_OBJECT!r}; replay it into a node")
    if len(rows) < len(dataset.items):
        note(f"Frames labelled {NO_OBJECT!r} are left out; replay the bag into a node for those")
    return dataset.select(rows)


def vectors_of(
    dataset: Dataset, args: argparse.Namespace, profile: Path | None, *, pictures: bool
) -> Vectors:
    """Run the backbone of the profile, or that of the flags if the profile is new."""
    share_cores(Cores.pick(vars(args)).math_threads)
    settings = settings_of(args)
    header = header_for(profile, settings)
    extractor = None
    if dataset.has_images:
        extractor = extractor_for(header, Runtime.pick(settings), settings.get("crop", ""))
        settings["backbone"] = extractor.backbone.name
        if extractor.detector is not None and profile and Profile.exists(profile):
            with Recognizer(profile, writable=False, progress=progress) as recognizer:
                extractor.correct(recognizer.viewer.corrections)
    elif dataset.backbone and header.backbone_identity:
        check_source(header, dataset.backbone, dataset.backbone, header.recipe.crop)
    embedded = embed(dataset, extractor, pictures=pictures, progress=progress)
    checked_vectors(embedded.vectors[:1], header.dimension)
    return Vectors(dataset, embedded, settings, extractor)


def keep_calibrated(recognizer: Recognizer) -> None:
    """After a change: an estimator that was fitted before it would speak of another learner."""
    outdated = recognizer.estimator.calibrated_at != recognizer.model.history.last
    if (
        (recognizer.estimator.calibration or recognizer.estimator.is_outdated)
        and outdated
        and not recognizer.model.missing_for_calibration()
    ):
        recognizer.calibrate()
