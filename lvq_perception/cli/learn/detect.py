"""`lvq detect`: find, follow and name every object in DATA."""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from lvq_perception.cli.options import add_data, add_json, add_settings
from lvq_perception.cli.output import note, print_json, print_table, progress
from lvq_perception.cli.suggesting import TrackNames, add_suggestions, wanted_words
from lvq_perception.data.dataset import Dataset, Item
from lvq_perception.data.image_files import full_size, in_photo
from lvq_perception.data.loading import load_frames
from lvq_perception.json_codec.outputs import object_to_json
from lvq_perception.profile.folder import Profile
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.settings import Cores, Runtime, Streaming, Tracking
from lvq_perception.tracking.frames import Frame
from lvq_perception.types import FREE, FrameResult, ObjectResult
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.annotation import annotated
from lvq_perception.vision.crop import OBJECTS
from lvq_perception.vision.decoding import encode_jpeg

Draw = Callable[[Item, Pixels], None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A video or a bag is tracked. Loose images are looked at one by one."
    add_data(parser)
    parser.add_argument(
        "--profile",
        metavar="P",
        type=lambda text: Path(text).expanduser(),
        help="names the objects, and brings what its detector was taught; it is only read",
    )
    parser.add_argument(
        "--annotate",
        metavar="OUT",
        type=lambda text: Path(text).expanduser(),
        help="draw the results into a new folder of images, or a video such as out.mp4",
    )
    parser.add_argument(
        "--ground",
        metavar="DIR",
        type=lambda text: Path(text).expanduser(),
        help="write a PNG for each picture into this folder: 255 where the ground is free, else 0",
    )
    add_suggestions(parser)
    add_json(parser)
    add_settings(parser, Tracking)


def run(args: argparse.Namespace) -> None:
    settings = Streaming.pick(vars(args))
    share_cores(Cores.pick(vars(args)).math_threads)
    dataset = load_frames(args.data, args.topic, progress=progress)
    if not dataset.has_images:
        raise LvqError(f"{dataset.name} holds vectors; give images, a video, or a bag of frames")
    rows, masks = [], _mask_paths(args.ground, dataset)
    with _drawing(args.annotate) as draw, _recognizer(args) as recognizer:
        words = wanted_words(args)
        names = (
            None
            if words is None
            else TrackNames(words, recognizer.labels, Runtime.pick(vars(args)))
        )
        for item, pixels, result in _results(dataset, recognizer, settings):
            if draw is not None:
                draw(item, annotated(pixels, result))
            size = full_size(item)
            if masks is not None:
                _write_mask(next(masks), result, size or (pixels.shape[1], pixels.shape[0]))
            suggested = [names(each, pixels) if names else () for each in result.objects]
            found = [replace(each, box=in_photo(each.box, size)) for each in result.objects]
            if args.json:
                objects = [*map(object_to_json, found)]
                for fields, own in zip(objects, suggested, strict=True) if names else ():
                    fields["suggestions"] = own
                print_json({"item": item.name, "objects": objects})
            else:
                rows += [
                    (
                        item.name,
                        o.approach,
                        list(o.box or ()),
                        f"{o.score:.2f}",
                        ", ".join(own) or o.label or "-",
                        _remarks(o),
                    )
                    for o, own in zip(found, suggested, strict=True)
                ]
    if not args.json:
        print_table(
            dataset.name,
            ["item", "approach", "box", "score", "suggestions" if names else "label", ""],
            rows,
        )
        note(f"{len({row[1] for row in rows})} objects in {len(dataset.items)} frames")


def _mask_paths(folder: Path | None, dataset: Dataset) -> Iterator[Path] | None:
    """Each picture's stem; or the frame's number in a video or a bag. Where stems repeat, the
    pictures' folders are kept too."""
    if folder is None:
        return None
    names = [
        PurePath(f"{n:06d}" if dataset.is_stream else str(item.name))
        for n, item in enumerate(dataset.items)
    ]
    paths = [folder / f"{name.stem}.png" for name in names]
    if len(set(paths)) < len(paths):
        paths = [folder / f"{name.relative_to(name.anchor)}.png" for name in names]
    if any(path.exists() for path in paths):
        raise LvqError(f"{folder} holds files of these names already; name a new or empty folder")
    return iter(paths)


def _write_mask(path: Path, result: FrameResult, size: tuple[int, int]) -> None:
    assert result.ground is not None
    is_free = np.where(result.ground == FREE, 255, 0).astype(np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(is_free).resize(size, Image.Resampling.NEAREST).save(path)


def _remarks(found: ObjectResult) -> str:
    return ", ".join(
        ["living"] * bool(found.living) + ["novel"] * found.novel + ["cut"] * found.cut
    )


def _results(
    dataset: Dataset, recognizer: Recognizer, settings: Streaming
) -> Iterator[tuple[Item, Pixels, FrameResult]]:
    """Loose images get stamps far apart, so that each begins anew."""
    pause = 0 if dataset.is_stream else 2 * settings.approach_gap + 2
    with closing(RobotState(recognizer, lambda: settings, lambda: 0.0)) as robot:
        pipeline = CameraPipeline(robot)
        frames = zip(dataset.items, dataset.frames(), strict=True)
        for n, (item, pixels) in enumerate(progress(frames, "Detecting", len(dataset.items))):
            stamp = math.ceil(pause) * (n + 1) if pause else item.stamp or 0.0
            yield item, pixels, pipeline.step(Frame(stamp, "", pixels))


@contextmanager
def _recognizer(args: argparse.Namespace) -> Iterator[Recognizer]:
    """Whatever crop the profile has, its objects are found by the detector."""
    runtime = Runtime.chosen(vars(args))
    with ExitStack() as stack:
        if args.profile is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lvq_detect_"))
            yield stack.enter_context(Recognizer(folder, images=True, crop=OBJECTS, **runtime))
            return
        Profile.require_exists(args.profile)
        yield stack.enter_context(
            Recognizer(args.profile, writable=False, progress=progress, crop=OBJECTS, **runtime)
        )


@contextmanager
def _drawing(out: Path | None) -> Iterator[Draw | None]:
    if out is None:
        yield None
    elif out.suffix and not out.is_dir():
        from lvq_perception.data.video_writing import video_writer

        with video_writer(out) as write:
            yield lambda item, pixels: write(pixels, item.stamp)
    else:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise LvqError(f"{out} is in use; name a new or empty folder for the images")
        out.mkdir(parents=True, exist_ok=True)
        written: list[Path] = []

        def draw(item: Item, pixels: Pixels) -> None:
            stem = f"-{PurePath(item.name).stem[:100]}" if isinstance(item.name, str) else ""
            written.append(out / f"{len(written):06d}{stem}.jpg")
            written[-1].write_bytes(encode_jpeg(pixels))

        yield draw
