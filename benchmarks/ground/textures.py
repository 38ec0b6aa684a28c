"""Surfaces for the drawn gardens: parts of the labelled photographs, and textures of games."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import yaml
from numpy.random import Generator

from benchmarks.ground.pictures import Label, Picture
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.resizing import shrink

_KART = "supertuxkart-data/usr/share/games/supertuxkart/data"
_RALLY = "trigger-rally-data/usr/share/games/trigger-rally/data.zip"
_KINDS = {Label.PLANTS: "leaves", Label.ROCK: "rock", Label.WATER: "water"}
_SIDE, _MIN_SIDE = 512, 90


class Texture(NamedTuple):
    """A shrub has a fourth channel, which says what it covers."""

    pixels: Pixels
    source: str

    def at(self, across: Floats, down: Floats) -> Floats:
        """The colours at these pixels of it. It repeats in mirror images, and is never aliased."""
        (a, b), (c, d) = np.gradient(across), np.gradient(down)
        levels = np.clip(np.log2(np.abs(a * d - b * c) + 1e-6) / 2 + 0.5, 0, 4).astype(int)
        colours, pixels = np.zeros((*across.shape, 3), np.float32), self.pixels
        for level in range(levels.max() + 1):
            periods = 2 * np.array(pixels.shape[1::-1], np.float32)
            x, y = (each / 2**level % p for each, p in zip((across, down), periods, strict=True))
            sampled = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            np.copyto(colours, sampled, where=(levels == level)[..., None])
            pixels = np.asarray(cv2.pyrDown(pixels), np.uint8)
        return colours


class Textures:
    """By kind: lawn, soil, leaves, shrub, rock, wall, bark and water."""

    def __init__(self, photos: Sequence[Picture], extra: Path) -> None:
        """`extra` is the folder with the games' packages."""
        self._kinds: dict[str, list[Texture]] = defaultdict(list)
        names = yaml.safe_load(Path(__file__).with_name("textures.yaml").read_text())
        for kind, files in names.items():
            self._kinds[kind] = [_read(extra, name, kind == "shrub") for name in files]
        lawns: set[str] = set()
        for photo in photos:
            for label, texture in _parts(photo):
                blue, green, red = texture.pixels.mean(axis=(0, 1))
                is_green = green > max(0.95 * red, 1.15 * blue)
                if label != Label.GROUND or photo.source not in lawns:
                    self._kinds[_KINDS.get(label, "lawn" if is_green else "soil")].append(texture)
                    lawns |= {photo.source} if label == Label.GROUND else set()
        rng = np.random.default_rng(0)
        self._kinds["leaves"] += [_hedge(shrub, rng) for shrub in self._kinds["shrub"]]

    def pick(self, kind: str, rng: Generator) -> Texture:
        """One at random."""
        return self._kinds[kind][rng.integers(len(self._kinds[kind]))]


def _read(extra: Path, name: str, has_cover: bool) -> Texture:
    path = extra / _RALLY if name.startswith("veg/") else extra / _KART / name
    if not path.is_file():
        raise LvqError(f"{path} is missing; docs/ground.md says where it comes from")
    file = zipfile.Path(path, f"textures/{name}") if name.startswith("veg/") else path
    flags = cv2.IMREAD_UNCHANGED if has_cover else cv2.IMREAD_COLOR
    pixels = np.asarray(cv2.imdecode(np.frombuffer(file.read_bytes(), np.uint8), flags), np.uint8)
    return Texture(shrink(pixels, _SIDE), name)


def _parts(photo: Picture) -> Iterator[tuple[Label, Texture]]:
    """The largest square of each surface."""
    for label in (Label.GROUND, *_KINDS):
        inside = np.pad(photo.labels == label, 1).astype(np.uint8)
        reach = cv2.distanceTransform(inside, cv2.DIST_C, 3)[1:-1, 1:-1]
        (y, x), half = np.unravel_index(reach.argmax(), reach.shape), int(reach.max()) - 1
        if 2 * half >= _MIN_SIDE * (2 if label == Label.GROUND else 1):
            square = photo.pixels[y - half : y + half, x - half : x + half]
            yield label, Texture(shrink(square, _SIDE), photo.source)


def _hedge(shrub: Texture, rng: Generator) -> Texture:
    """Many of one shrub's crown, of which the hindmost are the darkest."""
    canvas = np.full((2 * _SIDE, 2 * _SIDE, 3), 12, np.float32)
    crown = shrub.pixels[: len(shrub.pixels) * 3 // 4].astype(np.float32)
    for light in np.linspace(0.25, 1.1, 70):
        sprite = cv2.resize(crown[:, :: rng.choice([-1, 1])], rng.integers(200, 330, 2).tolist())
        y, x = rng.integers(2 * _SIDE - 330, size=2)
        part = canvas[y : y + sprite.shape[0], x : x + sprite.shape[1]]
        part += (light * sprite[..., :3] - part) * sprite[..., 3:] / 255
    middle = canvas[_SIDE // 2 : -_SIDE // 2, _SIDE // 2 : -_SIDE // 2]
    return Texture(middle.clip(0, 255).astype(np.uint8), shrub.source)
