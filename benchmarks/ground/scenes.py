"""The scenes of the fit: views of the photographs, with things, light and faults drawn in."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.detector import things
from benchmarks.detector.litter import Photo
from benchmarks.ground import effects
from benchmarks.ground.pictures import JOINT, Label, Labels, Picture
from lvq_perception.data import garden
from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.data.drive.ground import GroundPhoto, quilt
from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats, Pixels

SIZES = (384, 288), (320, 240), (384, 288), (448, 252)
_STUFF = Label.WATER, Label.PLANTS, Label.ROCK, Label.OTHER
_CLOSE = {"plain": 0.3, "edge": 0.2, "things": 0.24, "bare": 0.1, "fault": 0.16}
_WIDE = {"plain": 0.8, "edge": 0.05, "things": 0.08, "bare": 0.04, "fault": 0.03}
_QUILTED = {"plain": 0.2, "things": 0.25, "bare": 0.5, "fault": 0.05}
_FAULTS = *effects.FAULTS.values(), effects.covered, effects.covered, effects.drop, effects.drop


def scenes(
    photos: Sequence[Picture], landscapes: Sequence[Picture], litter: Sequence[Photo]
) -> Iterator[Picture]:
    """Close views of the photographs, wide views, and views of ground as the drives quilt it."""
    yield from _Series(photos, litter, _CLOSE)(3000)
    yield from _Series(landscapes, litter, _WIDE)(700)
    quilts = list(_quilts(photos))
    yield from _Series(quilts, litter, _QUILTED)(300)
    lawns = _Series([*quilts, *filter(_is_field, photos)], litter, _QUILTED)
    yield from lawns.shadows(400)
    series = _Series([*photos, *landscapes], litter, _CLOSE)
    yield from series.waters(300)
    yield from series.animals(250)


def _is_field(photo: Picture) -> bool:
    """Whether it is one of many photographs of the same lawn."""
    return photo.source.startswith(("field", "droppings/t"))


def _quilts(photos: Sequence[Picture]) -> Iterator[Picture]:
    for photo in [photo for photo in photos if photo.source.startswith(("litter", "field/09"))]:
        other = (photo.labels != Label.GROUND).astype(np.uint8)
        if other.mean() < 0.04:
            stats = cv2.connectedComponentsWithStats(other)[2]
            ground = GroundPhoto(photo.pixels, [Box(*row[:4]) for row in stats[1:].tolist()])
            pixels = quilt([ground], np.random.default_rng(0))[:600, :800]
            yield Picture(pixels, np.full((600, 800), Label.GROUND, np.uint8), photo.source)


class _Series:
    """Scene n depends on the photographs and on n alone."""

    def __init__(
        self, photos: Sequence[Picture], litter: Sequence[Photo], recipes: Mapping[str, float]
    ) -> None:
        """`recipes` gives the share of each kind of scene."""
        shares = np.array([np.bincount(p.labels.ravel(), minlength=len(Label)) for p in photos])
        shares = shares / shares.sum(axis=1, keepdims=True)
        is_field = np.array(list(map(_is_field, photos)))
        weights = np.where(is_field, 0.4, 1)
        self._photos, self._litter, self._recipes = photos, litter, recipes
        self._odds = {label: shares[:, label] ** 2 * weights for label in (Label.GROUND, *_STUFF)}
        # Plain views favour photographs that show both ground and something else.
        is_mixed = (shares[:, Label.GROUND] > 0.05) & (shares[:, list(_STUFF)].sum(axis=1) > 0.05)
        is_natural = shares[:, list(_STUFF[:3])].sum(axis=1) > 0.2
        self._odds[Label.UNLABELLED] = weights * (1 + 2 * is_mixed + 1.5 * is_natural)
        self._pieces = [
            (photo, number)
            for photo in litter
            for number in np.flatnonzero(np.bincount(photo.owners.ravel()) > 600)[1:]
        ]

    def __call__(self, count: int) -> Iterator[Picture]:
        return (self._scene(np.random.default_rng(number)) for number in range(count))

    def shadows(self, count: int) -> Iterator[Picture]:
        """The robot's deep shadow on soft ground; in half of them, with a thing in it or at it."""
        for rng in map(np.random.default_rng, range(10**6, 10**6 + count)):
            image, labels, source = self._ground(SIZES[rng.integers(len(SIZES))], rng)
            cover = effects.robot_shape(labels.shape, rng)
            for y, x in rng.choice(np.argwhere(cover > 0), rng.choice([0, 0, 1, 2])).tolist():
                side = int(labels.shape[1] * 0.04 * 5 ** rng.random())
                corner = max(x - side // 2, 0), max(y - side // 2, 0)
                effects.paste(image, labels, self._sprite(side, rng), *corner, rng)
            effects.motion(image, labels, rng)
            effects.shade(image, labels, cover, rng, deepest=True)
            # Video keeps less of the detail in the dark than JPEG does.
            effects.blend(image, effects.blur(image, rng.uniform(0.3, 1.2)), cover)
            yield Picture(photographed(image, rng, noise=1), labels, source)

    def waters(self, count: int) -> Iterator[Picture]:
        """Water alone, as dark and dull as a pond's, some with a thing afloat."""
        for rng in map(np.random.default_rng, range(3 * 10**6, 3 * 10**6 + count)):
            image, labels, source = self._view(Label.WATER, SIZES[rng.integers(len(SIZES))], rng)
            grey = image.mean(axis=2, keepdims=True)
            image += (grey - image) * rng.uniform(0.3, 1)
            tint = rng.uniform(25, 140) * rng.uniform((0.75, 0.95, 0.8), (1.1, 1.1, 1.05))
            image *= (tint / (image.mean(axis=(0, 1)) + 1)).astype(np.float32)
            image += (image - image.mean(axis=(0, 1))) * rng.uniform(-0.3, 1.2)
            if rng.random() < 0.4:
                x, y = rng.integers(200, size=2).tolist()
                effects.paste(
                    image, labels, self._sprite(int(rng.integers(30, 140)), rng), x, y, rng
                )
            yield Picture(photographed(image, rng), labels, source)

    def animals(self, count: int) -> Iterator[Picture]:
        """Large things on thin legs, with ground between those."""
        for rng in map(np.random.default_rng, range(4 * 10**6, 4 * 10**6 + count)):
            image, labels, source = self._ground(SIZES[rng.integers(len(SIZES))], rng)
            side = int(len(labels) * rng.uniform(0.45, 1))
            colours = things.creature(side, self._litter, rng).colours
            cover, top = np.zeros((side, side), np.float32), rng.uniform(0.2, 0.4) * side
            cv2.ellipse(cover, ((side / 2, top), (0.85 * side, 1.3 * top), 0), 1, -1)
            for x in rng.uniform(0.15, 0.85, rng.integers(2, 5)) * side:
                knee, foot = (x + rng.normal(0, 0.04 * side, 2)).tolist()
                leg = [(x, top), (knee, 0.7 * side), (foot, rng.uniform(0.85, 0.98) * side)]
                thickness = max(int(side * rng.uniform(0.02, 0.07)), 3)
                cv2.polylines(cover, [np.array(leg, np.int32)], False, 1, thickness)
            x, y = rng.integers(np.subtract(labels.shape[::-1], side) + 1).tolist()
            sprite = things.Sprite(colours, effects.blur(cover, 0.6))
            effects.paste(image, labels, sprite, x, y, rng)
            yield Picture(photographed(image, rng), labels, source)

    def _scene(self, rng: Generator) -> Picture:
        size = SIZES[rng.integers(len(SIZES))]
        recipe = rng.choice(list(self._recipes), p=list(self._recipes.values()))
        if recipe == "plain" or (recipe in ("things", "fault") and rng.random() < 0.12):
            image, labels, source = self._view(Label.UNLABELLED, size, rng)
        else:
            image, labels, source = self._ground(size, rng)
        if recipe == "edge":
            source = JOINT.join([source, self._add_stuff(image, labels, rng)])
        if recipe != "plain" and rng.random() < 0.12:
            effects.painted_line(image, labels, rng)
        if recipe == "things":
            self._add_things(image, labels, rng)
        if recipe != "plain" and rng.random() < (0.8 if recipe == "bare" else 0.25):
            effects.shadow(image, labels, rng)
        image *= (rng.uniform(0.75, 1.25) * rng.normal(1, 0.04, 3)).astype(np.float32)
        if rng.random() < 0.15:
            effects.dusk(image, labels, rng)
        if rng.random() < 0.25:
            effects.motion(image, labels, rng)
        if recipe == "fault":
            _FAULTS[rng.integers(len(_FAULTS))](image, labels, rng)
        return Picture(photographed(image, rng), labels, source)

    def _ground(self, size: tuple[int, int], rng: Generator) -> tuple[Floats, Labels, str]:
        if rng.random() > 0.08:
            return self._view(Label.GROUND, size, rng)
        seed = 1000 + int(rng.integers(10**6))
        if rng.random() < 0.4:
            pixels = garden.lawn(seed, size)
        else:
            pixels = Drive(simulated_world(), [None], seed=seed, split="teach", size=size)[0].pixels
        labels = np.full(size[::-1], Label.GROUND, np.uint8)
        return pixels.astype(np.float32), labels, f"drawn/{seed}"

    def _view(
        self, wanted: Label, size: tuple[int, int], rng: Generator
    ) -> tuple[Floats, Labels, str]:
        """A part of a photograph, with as much as may be of the wanted label."""
        odds = self._odds[wanted]
        photo = self._photos[rng.choice(len(odds), p=odds / odds.sum())]
        height, width = photo.labels.shape
        widest = min(width, height * size[0] / size[1])
        # Ground is also seen at a slant, as from a low camera, and in more than one copy.
        slant = rng.uniform(1.3, 3) if wanted == Label.GROUND and rng.random() < 0.4 else 1
        corners = np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)
        views = []
        for _ in range(4 if wanted else 1):
            wide = rng.uniform(min(260, widest), widest) if wanted else widest * rng.uniform(0.6, 1)
            high = wide * size[1] / size[0]
            x, y = rng.uniform(wide / 2, width - wide / 2 + 1), rng.uniform(0, height - high + 1)
            side, far = wide / 2 * rng.choice([-1, 1]), y - high * (slant - 1) / 2
            quad = [(x - side * slant, far), (x + side * slant, far), (x + side, y + high)]
            quad.append((x - side, y + high))
            pose = cv2.getPerspectiveTransform(np.array(quad, np.float32), corners)
            labels = cv2.warpPerspective(
                photo.labels, pose, size, None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT
            )
            views.append((np.mean(labels == wanted), pose, labels))
        _, pose, labels = max(views, key=lambda view: view[0])
        twice = np.diag([2, 2, 1]) @ pose, (2 * size[0], 2 * size[1])
        pixels = cv2.warpPerspective(photo.pixels, *twice, borderMode=cv2.BORDER_REFLECT)
        image = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        if rng.random() < 0.3:
            image = effects.blur(image, rng.uniform(0.4, 0.9))
        if rng.random() < 0.3:
            image += (image.mean(axis=2, keepdims=True) - image) * rng.uniform(-0.3, 0.5)
        return image, np.asarray(labels, np.uint8), photo.source

    def _add_stuff(self, image: Floats, labels: Labels, rng: Generator) -> str:
        """A hedge, a pond, a rock or a wall, where the ground ends or in the midst of it."""
        kind = Label(rng.choice(_STUFF, p=(0.3, 0.35, 0.15, 0.2)))
        other, its_labels, source = self._view(kind, labels.shape[::-1], rng)
        if kind == Label.WATER and rng.random() < 0.6:  # A pond is murkier than the sea.
            tint = rng.uniform(50, 150) * rng.uniform((0.7, 0.95, 0.75), (1.1, 1.1, 1.05))
            other *= (tint / (other.mean(axis=(0, 1)) + 1)).astype(np.float32)
        if rng.random() < 0.5:
            cover = effects.outline(labels.shape, rng.uniform(0.1, 0.35), rng, rng.uniform(0, 0.25))
        else:
            down, across = np.indices(labels.shape, np.float32) / len(labels)
            edge = rng.uniform(0.25, 0.7) + rng.normal(0, 0.25) * (across - 0.66)
            edge += rng.uniform(0, 0.04) * things.noise(labels.shape, rng.uniform(8, 60), rng)
            cover = (down < edge).astype(np.float32)
        effects.blend(
            image, other * rng.uniform(0.6, 1.1), effects.blur(cover, rng.uniform(0.6, 2))
        )
        labels[cover > 0] = its_labels[cover > 0]
        return source

    def _add_things(self, image: Floats, labels: Labels, rng: Generator) -> None:
        height, width = labels.shape
        count = rng.choice([0, 0, 2, 4, 8, 20, 45])
        for _ in range(rng.integers(1, 4) if not count else 0):
            effects.cable(image, labels, rng)
        typical = width * 0.025 * (3.5 if count > 8 else 12) ** rng.random()
        sprite = None
        is_crop = rng.random() < 0.4  # Windfall: many of one kind.
        for _ in range(count):
            if sprite is None or not is_crop:
                sprite = self._sprite(max(int(typical * rng.uniform(0.7, 1.3)), 8), rng)
            x, y = rng.integers(width - 8), rng.integers(height - 8)
            effects.paste(image, labels, sprite, int(x), int(y), rng)

    def _sprite(self, side: int, rng: Generator) -> things.Sprite:
        kind = rng.random()
        if kind < 0.25:
            return things.cut_out(
                *self._pieces[rng.integers(len(self._pieces))], side * 4 // 3, rng
            )
        if kind < 0.35:
            return things.card(side, rng)
        if kind < 0.55:
            return things.creature(max(side, 18), self._litter, rng)
        sprite = things.blob(side, self._litter, rng)
        if kind < 0.8:  # Fruit, droppings, and black things that might pass for a shadow.
            colours = (50, 170, 130), (40, 45, 170), (35, 55, 85), (60, 180, 200), (24, 24, 24)
            shading = sprite.colours.mean(axis=2, keepdims=True) + 1
            colour = colours[rng.integers(len(colours))] * rng.uniform(0.8, 1.2, 3)
            return sprite._replace(colours=(shading / shading.mean() * colour).astype(np.float32))
        return sprite


def photographed(image: Floats, rng: Generator, noise: float = 2.5) -> Pixels:
    """With a sensor's noise, and compressed."""
    image = image + rng.uniform(0, noise) * rng.standard_normal((*image.shape[:2], 1), np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))]
    content = cv2.imencode(".jpg", image.clip(0, 255).astype(np.uint8), quality)[1]
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR), np.uint8)
