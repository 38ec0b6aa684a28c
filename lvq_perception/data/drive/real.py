"""The world that is made from the public data: real ground, and real objects cut out."""

import hashlib
import io
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lvq_perception.data.drive import masks
from lvq_perception.data.drive.ground import GroundPhoto, quilt
from lvq_perception.data.drive.world import SPLITS, Cutout, World, trimmed
from lvq_perception.types import Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.atomic import write_whole
from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder

VERSION = 1
"""Part of the cache's name. Raise it when the pictures would come out differently."""
TURNTABLE = {
    "apple": "apple/apple06", "car": "car/car09", "cow": "cow/cow01", "cup": "cup/cup05",
    "dog": "dog/dog02", "horse": "horse/horse04", "pear": "pear/pear01",
    "tomato": "tomato/tomato02",
}  # fmt: skip
LOOK_ALIKES = {
    "green apple": "apple/apple03", "yellow car": "car/car01", "brown cow": "cow/cow02",
    "white cup": "cup/cup02", "black dog": "dog/dog06", "white horse": "horse/horse09",
    "red pear": "pear/pear02", "green car": "car/car02",
}  # fmt: skip
SUBJECTS = {  # The folder, and the photographs whose masks come out clean.
    "teddy": ("bear_plushie", (0, 1, 2, 3)),
    "duck": ("duck_toy", (0, 1, 3, 2)),
    "boot": ("fancy_boot", (0, 1, 2, 3, 4, 5)),
    "sloth": ("grey_sloth_plushie", (0, 2, 3, 4)),
    "monster": ("monster_toy", (0, 1, 3, 4)),
    "racer": ("rc_car", (0, 3, 1, 4)),
    "sneaker": ("shiny_sneaker", (0, 1, 2, 3, 4, 5)),
    "wolf": ("wolf_plushie", (1, 2, 3, 4)),
}
STRANGERS = ("Bottle", "Plastic bag & wrapper", "Can", "Carton")
"""Categories of the litter set."""
MIN_STRANGER_PIXELS = 70
GROUND = {  # Litter photographs of even ground by name, and the two other sources.
    "teach": ("batch_2_000090", "Forceps/approach07", "batch_2_000060", "batch_1_000069",
              "batch_2_000070", "Orange/approach02", "batch_14_000029", "batch_2_000099"),
    "test": ("lawn.mp4", "batch_2_000071", "RedBall/approach03", "batch_2_000038",
             "batch_2_000083", "batch_2_000061", "batch_14_000052", "Siemens/approach09"),
}  # fmt: skip
ABOVE_THE_OBJECT = Box(0, 20, 320, 100)
"""Bare grass, in the outdoor stills that are listed."""
BESIDE_THE_LINE = Box(480, 220, 780, 480)
"""Bare grass, in the first frame of `lawn.mp4`."""
NEEDED = ("eth80", "subjects", "outdoor_stills", "litter/annotations.json", "clips/lawn.mp4")


def real_world(folder: Path | str) -> World:
    """The world from the public data in `folder`. Its pictures are made once, then cached."""
    folder = Path(folder).expanduser().resolve()
    if missing := [name for name in NEEDED if not (folder / name).exists()]:
        raise LvqError(f"{folder} has no {missing[0]}; docs/drive.md lists what a real drive needs")
    key = hashlib.sha256(os.fsencode(f"{VERSION} {folder}")).hexdigest()[:16]
    store = cache_folder() / "drive" / key

    @cache
    def ground(split: str) -> Pixels:
        def make() -> list[Pixels]:
            photos = [_ground_photo(folder, name) for name in GROUND[split]]
            return [quilt(photos, np.random.default_rng(SPLITS.index(split)))]

        return _cached(store / f"ground-{split}.npz", ".jpg", make)[0]

    @cache
    def cutouts(label: str) -> list[Cutout]:
        return _cached(store / f"{label}.npz", ".png", lambda: list(_cutouts(folder, label)))

    def cutout(label: str, split: str, rng: np.random.Generator) -> Cutout:
        choices = cutouts(label)[SPLITS.index(split) :: len(SPLITS)]
        return _posed(choices[rng.integers(len(choices))], rng)

    labels = (*TURNTABLE, *SUBJECTS, *LOOK_ALIKES)
    return World("real", labels, tuple(name.lower() for name in STRANGERS), ground, cutout)


def _cached(path: Path, suffix: str, make: Callable[[], list[Any]]) -> list[Any]:
    """The pictures, always as they come back from the file, so that every run sees the same."""
    if not path.exists():
        encoded = [cv2.imencode(suffix, picture)[1] for picture in make()]
        path.parent.mkdir(parents=True, exist_ok=True)
        archive = io.BytesIO()
        np.savez(archive, *encoded)
        write_whole(path, archive.getvalue(), shared=True)
    with np.load(path) as stored:
        return [cv2.imdecode(data, cv2.IMREAD_UNCHANGED) for data in stored.values()]


def _photo(path: Path) -> Pixels:
    pixels = cv2.imread(str(path)) if path.is_file() else None
    if pixels is None:
        raise LvqError(f"{path} is missing or damaged; copy the public data again")
    return np.asarray(pixels, np.uint8)


def _litter(folder: Path) -> Any:
    return json.loads((folder / "litter/annotations.json").read_bytes())


def _ground_photo(folder: Path, name: str) -> GroundPhoto:
    if name == "lawn.mp4":
        found, frame = cv2.VideoCapture(str(folder / "clips" / name)).read()
        if not found:
            raise LvqError(f"{folder / 'clips' / name} is damaged; copy the public data again")
        return GroundPhoto(BESIDE_THE_LINE.cut(np.asarray(frame, np.uint8)))
    if "/" in name:
        grass = ABOVE_THE_OBJECT.cut(_photo(folder / "outdoor_stills" / name / "10.jpg"))
        upright = cv2.resize(grass, None, fx=1.3, fy=2.2, interpolation=cv2.INTER_CUBIC)
        return GroundPhoto(np.asarray(upright, np.uint8))
    litter = _litter(folder)
    image = next(image for image in litter["images"] if Path(image["file_name"]).stem == name)
    boxes = [note["bbox"] for note in litter["annotations"] if note["image_id"] == image["id"]]
    avoid = [
        Box(max(0, int(x) - 12), max(0, int(y) - 12), int(width) + 24, int(height) + 24)
        for x, y, width, height in boxes
    ]
    return GroundPhoto(_photo(folder / "litter" / image["file_name"]), avoid)


def _cutouts(folder: Path, label: str) -> Iterator[Cutout]:
    """One cut-out from each of a label's photographs. The splits take them in turn."""
    if label in SUBJECTS:
        name, numbers = SUBJECTS[label]
        paths = [folder / "subjects" / name / f"{number:02}.jpg" for number in numbers]
        return map(masks.off_surroundings, map(_photo, paths))
    if turntable := (TURNTABLE | LOOK_ALIKES).get(label):
        views = sorted(
            (folder / "eth80" / turntable).glob("0[3-6]*.jpg")
        )  # From above, at a slant.
        return map(masks.off_blue, map(_photo, views))
    litter = _litter(folder)
    kind = next(kind["id"] for kind in litter["categories"] if kind["name"].lower() == label)
    outlines = defaultdict(list)
    for note in litter["annotations"]:
        large = max(note["bbox"][2:]) >= MIN_STRANGER_PIXELS
        if note["category_id"] == kind and large and len(note["segmentation"]) == 1:
            outlines[note["image_id"]].append(np.array(note["segmentation"][0]))
    files = {image["id"]: folder / "litter" / image["file_name"] for image in litter["images"]}
    return (masks.by_outline(_photo(files[n]), found[0]) for n, found in outlines.items())


def _posed(cutout: Cutout, rng: np.random.Generator) -> Cutout:
    """Mirrored or not, tilted a little, and a little darker or brighter."""
    room = max(cutout.shape[:2]) // 4
    padded = np.pad(cutout[:, :: rng.choice([-1, 1])], ((room, room), (room, room), (0, 0)))
    height, width = padded.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-12, 12), 1)
    gain = rng.uniform(0.8, 1.05)
    gains = np.diag([gain, gain, gain, 1.0])
    tilted = cv2.transform(cv2.warpAffine(padded, turn, (width, height)), gains)
    return trimmed(np.asarray(tilted, np.uint8))
