"""Drawn gardens, from a mower's height: hedges, walls, ponds, stones, logs and shrubs.

Photographs seldom show these from so near and so low, and never say exactly where the ground ends.
"""

import math

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.detector.things import noise
from benchmarks.ground import effects
from benchmarks.ground.pictures import JOINT, Label, Picture
from benchmarks.ground.scenes import SIZES, photographed
from benchmarks.ground.textures import Texture, Textures
from lvq_perception.util.arrays import Floats

_FAR = 60.0
_WALLS = {"leaves": Label.PLANTS, "wall": Label.OTHER, "rock": Label.ROCK}
_FIRST_SEED = 2 * 10**6


def garden(textures: Textures, number: int) -> Picture:
    """It depends on the textures and the number alone."""
    rng = np.random.default_rng(_FIRST_SEED + number)
    view = _View(textures, rng)
    if rng.random() < 0.35:
        effects.shadow(view.image, view.labels, rng)
    view.wall(rng.uniform(8, 25), height=rng.uniform(3, 12))
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        view.wall(view.range_in_view() * rng.uniform(1, 2), height=rng.choice([0.15, 0.4, 1, 2, 2]))
    features = view.pond, view.stones, view.shrubs, view.logs
    if (index := rng.integers(len(features) + 3)) < len(features):
        features[index]()
    exposure = (rng.uniform(70, 130) / view.image.mean()) ** 0.75
    view.image *= (exposure * rng.normal(1, 0.04, 3)).astype(np.float32)
    for effect, odds in ((effects.dusk, 0.08), (effects.motion, 0.2)):
        if rng.random() < odds:
            effect(view.image, view.labels, rng)
    return Picture(photographed(view.image, rng), view.labels, JOINT.join(view.sources))


class _View:
    """A pinhole camera over flat ground, in metres: x is ahead, y to the left and z up."""

    def __init__(self, textures: Textures, rng: Generator) -> None:
        self._textures, self._rng = textures, rng
        width, rows = SIZES[rng.integers(len(SIZES))]
        self._height, self._focal = 0.12 * 8 ** rng.random(), width * rng.uniform(0.5, 0.95)
        pitch = rng.uniform(0, 0.55) + 0.6 * self._height * rng.random()
        down, right = np.indices((rows, width), np.float32) / self._focal
        down, right = down - down.mean(), right - right.mean()
        down += rng.normal(0, 0.05) * right
        cos, sin = math.cos(pitch), math.sin(pitch)
        self._rays = cos - sin * down, -right, -sin - cos * down
        self._depth = np.minimum(self._height / np.maximum(-self._rays[2], 1e-6), _FAR)
        self._x, self._y = self._depth * self._rays[0], self._depth * self._rays[1]
        self.sources = ["", ""]
        self.image = self._flat("lawn" if rng.random() < 0.7 else "soil")
        self.sources[0] = self.sources[1]
        self.labels = np.full((rows, width), Label.GROUND, np.uint8)
        if rng.random() < 0.2:  # A path, so that not every change of surface is the ground's end.
            side = self._y - rng.normal(0, 0.6) * (self._x - self.range_in_view())
            cover = (np.abs(side + 0.02 * self._noise(8)) < rng.uniform(0.2, 1)).astype(np.float32)
            effects.blend(self.image, self._flat("soil"), effects.blur(cover, 1))
        is_sky = self._depth >= _FAR
        self.image[is_sky], self.labels[is_sky] = rng.uniform((235, 190, 150), 250), Label.OTHER

    def range_in_view(self) -> float:
        """Metres ahead of a random pixel that shows near ground."""
        return float(self._rng.choice(self._x[self._x <= max(4, self._x.min())]))

    def wall(self, ahead: float, height: float) -> None:
        """A hedge, a fence or a wall, which may end within the view, and the shade at its foot."""
        rng, (x, y, z) = self._rng, self._rays
        kind, turn = rng.choice(list(_WALLS), p=(0.72, 0.2, 0.08)), rng.normal(0, 0.55)
        cos, sin, is_hedge = math.cos(turn), math.sin(turn), kind == "leaves"
        reach = np.minimum(ahead * abs(cos) / np.maximum(cos * x + sin * y, 1e-4), 2 * _FAR)
        along, up = reach * (cos * y - sin * x) + ahead * sin, self._height + reach * z
        ragged = is_hedge * rng.choice([0, 0.004, 0.012]) * reach * self._noise(rng.uniform(4, 14))
        end = rng.normal(0, 0.5 * ahead) if rng.random() < 0.2 else -np.inf
        is_wall = (up + ragged > 0) & (up + 2 * ragged < height) & (along + ragged > end)
        is_wall &= (reach < self._depth + 0.1) & (reach < _FAR)
        gap = ahead * abs(cos) - cos * self._x - sin * self._y
        if rng.random() < 0.5:
            cover = (gap > -0.05) & (gap < min(height, 1) * rng.uniform(0.05, 1))
            effects.shade(self.image, self.labels, cover.astype(np.float32), rng)
        # From sharp and fine to coarse and soft, as the ground is too.
        scale = min(self._focal / max(ahead, 0.3) * 0.35 * 7 ** rng.random(), 900)
        colours = self._pick(kind).at(scale * along + rng.uniform(0, 999), -scale * up)
        if is_hedge and rng.random() < 0.5:  # Colour must not be what tells it from the lawn.
            green = rng.uniform(35, 110) * rng.uniform((0.45, 1, 0.65), (0.95, 1.05, 1))
            colours *= (green / (colours.mean(axis=(0, 1)) + 1)).astype(np.float32)
        foot = 1 - rng.choice([0, 0.3, 0.6]) * np.exp(-np.abs(up) / 0.12)
        colours *= (rng.uniform(0.55, 1.15) * foot)[..., None]
        effects.blend(self.image, colours, effects.blur(is_wall.astype(np.float32), 0.6))
        self.labels[is_wall] = _WALLS[kind]
        self._depth = np.where(is_wall, reach, self._depth)

    def pond(self) -> None:
        """Murky water, which mirrors what stands behind it, or else the sky."""
        rng, ahead = self._rng, self.range_in_view()
        radius = rng.uniform(0.25, 1) * max(ahead, 0.6)
        distance = np.hypot(self._x - ahead - radius / 2, (self._y - rng.normal(0, radius)) / 1.5)
        distance = distance / radius + 0.06 * self._noise(60) + 0.015 * self._noise(6)
        is_water = (distance < 1) & (self.labels <= Label.SHADOW)
        if not is_water.any():
            return
        if rng.random() < 0.3:
            colours = self._flat("water")
        else:
            down, across = np.indices(is_water.shape, np.float32)
            shore = int(is_water.any(axis=1).argmax())
            ripples = rng.uniform(0.5, 6) * noise(is_water.shape, 3, rng, stretch=0.2)
            behind = np.where(self.labels[..., None] <= Label.SHADOW, np.nan, self.image)
            at = across + ripples, shore - rng.uniform(0, shore / 2) - (down - shore) + ripples
            mirrored = cv2.remap(behind, *at, cv2.INTER_NEAREST, borderValue=(np.nan,) * 3)
            sky = rng.uniform(90, 230) * np.array([1.1, 1, 0.9]) + 6 * ripples[..., None]
            mirrored = effects.blur(np.where(np.isnan(mirrored), sky, mirrored).astype("f4"), 1.2)
            murk = rng.uniform(20, 90) * rng.uniform((0.6, 0.95, 0.75), (1, 1.1, 1.1))
            bottom, gloss = effects.blur(self.image, 2) * rng.uniform(0, 0.3), rng.uniform(0.2, 0.8)
            colours = ((1 - gloss) * (murk + bottom) + gloss * mirrored).astype(np.float32)
        self.image *= 1 - rng.uniform(0, 0.5) * effects.blur(is_water.astype("f4"), 4)[..., None]
        effects.blend(self.image, colours, effects.blur(is_water.astype(np.float32), 1))
        self.labels[is_water] = Label.WATER

    def stones(self) -> None:
        """A few boulders, or a bed of stones the size of a fist or more."""
        rng, is_bed = self._rng, self._rng.random() < 0.55
        rock, metres = self._pick("rock"), rng.uniform(0.07, 0.2) if is_bed else 0.5
        ahead, slant = self.range_in_view(), rng.normal(0, 1.5)
        is_in = (self._x > ahead * rng.random() + slant * self._y) | (not is_bed)
        is_in &= (self.labels <= Label.SHADOW) & (self._depth < 6)
        if is_bed:
            self.image[is_in] *= 0.4
            self.labels[is_in] = Label.ROCK
        # By the ground's area, so that a bed is full at every range.
        areas = (is_in * self._depth**3 / self._height / self._focal**2).ravel().astype(float)
        count = min(int(2 * areas.sum() / metres**2), 900) if is_bed else rng.integers(1, 4)
        odds = is_in.ravel() * self._depth.ravel().astype(float) ** (2 * is_bed)
        if not is_in.any():
            return
        shapes = [_stone(rock, rng) for _ in range(min(count, 12))]
        for n, pixel in enumerate(np.sort(rng.choice(odds.size, count, p=odds / odds.sum()))):
            sprite = shapes[n % 12] * np.array([*[rng.uniform(0.6, 1.3)] * 3, 1], np.float32)
            self._stand(sprite, pixel, metres * rng.uniform(0.4, 1.5), Label.ROCK)

    def shrubs(self) -> None:
        """One, or a border of them."""
        shrub, metres = self._pick("shrub"), self._rng.uniform(0.25, 1.2)
        for pixel in self._places(self._rng.choice([1, 2, 5, 12])):
            sprite = shrub.pixels[: int(len(shrub.pixels) * self._rng.uniform(0.6, 0.9))]
            light = np.array([*[self._rng.uniform(0.5, 1.2)] * 3, 1 / 255], np.float32)
            self._stand(sprite * light, pixel, metres, Label.PLANTS)

    def logs(self) -> None:
        """They lie, or stand as trunks."""
        rng, bark = self._rng, self._pick("bark")
        for pixel in self._places(int(rng.integers(1, 4))):
            is_trunk, across = rng.random() < 0.5, np.linspace(-1, 1, 64, dtype=np.float32)
            light = (0.3 + np.sqrt(1 - across**2) * (0.6 - 0.35 * across)) * rng.uniform(0.4, 1.3)
            down, along = np.indices((448, 64), np.float32) * rng.uniform(1, 4)
            cover = np.abs(across) < 0.88 + 0.05 * noise((448, 64), 40, rng)
            sprite = np.dstack([bark.at(along, down) * light[:, None], cover]).astype(np.float32)
            if not is_trunk:
                turn = cv2.getRotationMatrix2D((32, 224), -90 + rng.normal(0, 9), 1)
                turn[:, 2] += 192, -154
                sprite = np.asarray(cv2.warpAffine(sprite, turn, (448, 140)), np.float32)
            metres = rng.uniform(0.08, 0.4) if is_trunk else rng.uniform(0.3, 1.6)
            self._stand(sprite, pixel, metres, Label.OTHER)

    def _places(self, count: int) -> list[int]:
        """Pixels of the ground, the furthest first."""
        ground = np.flatnonzero((self.labels <= Label.SHADOW) & (self._depth < 6))
        odds = self._depth.ravel()[ground].astype(float)
        return sorted(self._rng.choice(ground, count, p=odds / odds.sum())) if len(ground) else []

    def _stand(self, sprite: Floats, pixel: int, metres: float, label: Label) -> None:
        """A sprite of four channels and this width, with its foot at a pixel."""
        (rows, columns), (y, x) = self.labels.shape, divmod(int(pixel), self.labels.shape[1])
        width = int(np.clip(metres * self._focal / self._depth[y, x], 4, 1.5 * columns))
        height = max(width * len(sprite) // sprite.shape[1], 2)
        sprite = np.asarray(cv2.resize(sprite, (width, height), interpolation=cv2.INTER_AREA))
        top, left = y + height // 8 - height, x - width // 2
        place = np.s_[max(top, 0) : min(top + height, rows), max(left, 0) : left + width]
        shown = self.labels[place].shape
        sprite = sprite[max(-top, 0) :, max(-left, 0) :][: shown[0], : shown[1]]
        if sprite.size:
            below = np.pad(sprite[..., 3], ((1 + min(width, height) // 14, 0), (0, 0)))[: shown[0]]
            self.image[place] *= 1 - 0.45 * effects.blur(below, 1 + width / 60)[..., None]
            effects.blend(self.image[place], sprite[..., :3], sprite[..., 3])
            self.labels[place][effects.blur(sprite[..., 3], 1.5) > 0.35] = label

    def _flat(self, kind: str) -> Floats:
        """A texture on the ground, finer than a pixel or up to three times as coarse."""
        rng, turn = self._rng, self._rng.uniform(0, math.tau)
        scale = self._focal / float(self._depth[-1].mean()) * 0.3 * 5 ** rng.random()
        cos, sin = scale * math.cos(turn), scale * math.sin(turn)
        return self._pick(kind).at(cos * self._x + sin * self._y, cos * self._y - sin * self._x)

    def _pick(self, kind: str) -> Texture:
        texture = self._textures.pick(kind, self._rng)
        self.sources[1] = texture.source
        return texture

    def _noise(self, size: float) -> Floats:
        return noise(self._depth.shape, size, self._rng)


def _stone(rock: Texture, rng: Generator) -> Floats:
    """Lit from above. Its fourth channel is what it covers."""
    shape = int(160 * rng.uniform(0.45, 0.85)), 160
    down, across = np.indices(shape, np.float32)
    y, x = 2.3 * down / shape[0] - 1.15, 2.3 * across / shape[1] - 1.15
    radius = np.hypot(x, y) * (1 + 0.1 * noise(shape, 60, rng))
    light = 0.25 + 0.6 * np.sqrt((1 - radius**2).clip(0)) - 0.35 * y + rng.normal(0, 0.15) * x
    zoom = rng.uniform(0.3, 2)
    colours = rock.at(zoom * across + rng.uniform(0, 999), zoom * down)
    colours += (rng.uniform(90, 190) - colours) * rng.uniform(0, 0.7)
    return np.dstack([colours * light.clip(0.1)[..., None], radius < 1]).astype(np.float32)
