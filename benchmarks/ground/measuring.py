"""Measure the ground reader on pictures that it was not fitted on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.detector.litter import read_image
from benchmarks.detector.things import Sprite
from benchmarks.ground import effects
from benchmarks.ground.pictures import (
    FIRST_HELD_OUT_FRAME,
    CachedTokens,
    Label,
    Labels,
    images_in,
    is_fitted_dropping,
    yolo_boxes,
)
from benchmarks.ground.scenes import photographed
from lvq_perception.data.drive import Drive, real_world, simulated_world
from lvq_perception.mapping.masks import with_boxes
from lvq_perception.types import FREE, Box
from lvq_perception.util.arrays import Bools, Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.corrections import Corrections
from lvq_perception.vision.detector import Found, find
from lvq_perception.vision.drivable import GroundReader, GroundView, Lap, Site
from lvq_perception.vision.objectness import Head
from lvq_perception.vision.patch_tokens import PatchTokens, Tokens

COLUMNS = "No box is free", "Frozen part", "With a lap"
_LAST_TUNING_SCENE = 15
"""Each series of `scenes/` has about 30 photographs. Those up to this number are for tuning."""
_TRAILS = {"ground": (1, 2, 3, 10, 11, 13, 23), "water": (6,), "bushes": (19,), "logs": (15,)}
_TRAILS |= {"rocks": (14, 21), "trees": (4,)}
_SCENES = {"ground": (2, 19), "water": (10,), "trees": (3,), "flowers": (14,)}
_SCENES |= {"animals": (4, 5, 6, 16, 20, 21)}
_LEFT_OUT = 0, 7


class Seen(NamedTuple):
    """One picture after the detector's pass, in the order of the reader's arguments."""

    pixels: Pixels
    region: Box
    tokens: Tokens
    found: list[Found]

    @property
    def boxes(self) -> list[Box]:
        """Of what the detector has found."""
        return [each.box for each in self.found]


class Bench:
    """Counts, for each row of the table, what each column calls free."""

    def __init__(self, data: Path, tuning: bool) -> None:
        """With `tuning`, it uses other pictures and seeds than those of the reported table."""
        self._data, self._tuning = data, tuning
        self._tokens, self._head, self._reader = CachedTokens(), Head.load(), GroundReader()
        self._counts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(COLUMNS) + 1))

    def parts(self) -> dict[str, Callable[[], None]]:
        """Each adds some rows to the table."""
        parts = self.trails, self.scenes, self.barrels, self.droppings, self.lawn
        return {part.__name__: part for part in (*parts, self.shadows, self.drives, self.cost)}

    def table(self) -> str:
        """In Markdown."""
        lines = [f"| | {' | '.join(COLUMNS)} |", "|---|" + "--:|" * len(COLUMNS)]
        for name, (*hits, total) in self._counts.items():
            if total:
                lines.append(f"| {name} | {' | '.join(f'{100 * n / total:.1f} %' for n in hits)} |")
        return "\n".join(lines)

    def trails(self) -> None:
        """The lap of each frame is the other nine."""
        if self._tuning:
            return
        files = images_in(self._data / "trails")
        seen = [self._see(read_image(file)) for file in files]
        for file, own in zip(files, seen, strict=True):
            self._score_mask(file, own, _lap([s for s in seen if s is not own]), _TRAILS)

    def scenes(self) -> None:
        """The lap of each photograph is the other half of its series."""
        series: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for file in images_in(self._data / "scenes"):
            name, number, _ = file.stem.split("_")
            is_used = int(number) <= _LAST_TUNING_SCENE or not self._tuning
            is_scored = int(number) % 2 if self._tuning else int(number) > _LAST_TUNING_SCENE
            if is_used:
                series[name][is_scored].append(file)
        for taught, scored in series.values():
            site = _lap([self._see(read_image(file)) for file in taught])
            for file in scored:
                self._score_mask(file, self._see(read_image(file)), site, _SCENES)

    def barrels(self) -> None:
        """The held-out frames of `field/`, after a lap of the others."""
        site = self._field_lap()
        for file in self._held_out_field():
            seen = self._see(read_image(file))
            free, _ = self._free(seen, site)
            boxes = yolo_boxes(file, seen.pixels.shape)
            for box in [box for box in boxes if box.width < 0.08 * seen.region.width]:
                self._count_thing("Barrels under 8 % of the width, free", free, box)
            if _is_bare(seen, boxes):
                self._count("Near, bare lawn, lost", ~free, _near(seen))

    def droppings(self) -> None:
        """They come from many lawns, so there is no lap."""
        for file in images_in(self._data / "droppings"):
            if is_fitted_dropping(file) == self._tuning:
                seen = self._see(read_image(file))
                free, _ = self._free(seen, Site())
                for box in yolo_boxes(file, seen.pixels.shape):
                    self._count_thing(f"Droppings, `{file.stem[:4]}_*`, free", free, box)

    def lawn(self) -> None:
        """Things, light and faults, drawn onto held-out frames of bare lawn."""
        site, rng = self._field_lap(), np.random.default_rng(int(self._tuning))
        fruit = list(_fruit(self._data))
        things: dict[str, Callable] = {
            "Forty small things": lambda *args: _scatter(fruit, 40, 22, *args),
            "Windfall, 60 of 42 px": lambda *args: _scatter(fruit, 60, 42, *args),
        }
        light = {"Dusk": effects.dusk, "Shadows": effects.shadow, "Motion blur": effects.motion}
        others = {"Hoses and cables": effects.cable, **light, **effects.FAULTS, "torn": _torn}
        for file in self._bare_field():
            for name, effect in (things | others).items():
                image = read_image(file).astype(np.float32)
                labels = np.full(image.shape[:2], Label.GROUND, np.uint8)
                boxes = effect(image, labels, rng) or []
                seen = self._see(photographed(image, rng))
                free, views = self._free(seen, site)
                if name in things:
                    for box in boxes:
                        self._count_thing(f"{name}, free", free, box)
                elif name in light:
                    self._count(f"{name} on near lawn, lost", ~free, _near(seen))
                elif effect is effects.cable:
                    self._count(f"{name}, free", free, labels == Label.THING)
                else:
                    self._count(f"Spoilt: {name}, free", free, labels >= Label.COVERED)
                    self._add("Spoilt frames without a cause", [1, *(not v.flaw for v in views)], 1)

    def shadows(self) -> None:
        """The robot's own shadow, empty and with an apple in it."""
        site, rng = self._field_lap(), np.random.default_rng(int(self._tuning))
        fruit = list(_fruit(self._data))
        for file in self._bare_field() * 3:
            bare = read_image(file).astype(np.float32)
            cover, labels = effects.robot_shape(bare.shape[:2], rng), np.zeros(bare.shape[:2], "u1")
            for is_empty in (True, False):
                image, side = bare.copy(), int(rng.integers(20, 50))
                y, x = rng.choice(np.argwhere(cover[side:-side, side:-side])).tolist()
                thing = Box(x + side // 2, y + side // 2, side, side)
                if not is_empty:
                    effects.paste(image, labels, _sized(fruit, side, rng), *thing[:2], rng)
                effects.shade(image, labels, cover, rng, deepest=True)
                free, _ = self._free(self._see(photographed(image, rng)), site)
                if is_empty:
                    self._count("The robot's own shadow, lost", ~free, cover > 0)
                else:
                    self._count_thing("Things within that shadow, free", free, thing)

    def drives(self) -> None:
        """The bare ground of the simulated drives, after a lap of the same drive."""
        for world in (simulated_world(), real_world(self._data)):
            split = "teach" if self._tuning else "test"
            drive = Drive(world, [None], split=split, rate=1, seconds=52)
            seen = [self._see(frame.pixels) for frame in drive]
            site = _lap(seen[::2])
            for each in seen[1::2]:
                free, _ = self._free(each, site)
                self._count(f"Ground of the {world.name} drive, lost", ~free, np.ones_like(free[0]))

    def cost(self) -> None:
        """Prints the thread's time for one VGA frame."""
        site, network, times = self._field_lap(), PatchTokens(), defaultdict(list)
        for file in self._held_out_field()[::4]:
            seen = self._see(read_image(file))
            for name, step, arguments in (
                ("tokens", network, seen[:1]),
                ("boxes", find, (seen.tokens, seen.region, self._head, Corrections())),
                ("read", self._reader.read, (*seen, site)),
                ("recheck", self._reader.recheck, seen[:2]),
            ):
                start = time.thread_time()
                step(*arguments)
                times[name].append(time.thread_time() - start)
        print(", ".join(f"{name} {1000 * np.median(ts):.1f} ms" for name, ts in times.items()))

    def _see(self, pixels: Pixels) -> Seen:
        region, tokens = Box(0, 0, *pixels.shape[1::-1]), self._tokens(pixels)
        found = find(tokens, region, self._head, Corrections())
        return Seen(pixels, region, tokens, found)

    def _held_out_field(self) -> list[Path]:
        """For tuning, they are frames between the fitted ones."""
        files = images_in(self._data / "field")
        if self._tuning:
            return [file for file in files if int(file.stem) < FIRST_HELD_OUT_FRAME][1::3]
        return [file for file in files if int(file.stem) >= FIRST_HELD_OUT_FRAME]

    def _bare_field(self) -> list[Path]:
        """About twelve held-out frames with nothing in their lower half."""
        bare = []
        for file in self._held_out_field():
            seen = self._see(read_image(file))
            if _is_bare(seen, yolo_boxes(file, seen.pixels.shape)):
                bare.append(file)
        return bare[:: max(len(bare) // 12, 1)]

    def _field_lap(self) -> Site:
        files = [f for f in images_in(self._data / "field") if int(f.stem) < FIRST_HELD_OUT_FRAME]
        return _lap([self._see(read_image(file)) for file in files[::3]])

    def _free(self, seen: Seen, site: Site) -> tuple[Bools, list[GroundView]]:
        """For each column, the pixels that are free; and the reader's two views."""
        unboxed = np.ones(seen.pixels.shape[:2], bool)
        for box in seen.boxes:
            box.cut(unboxed)[:] = False
        views = [self._reader.read(*seen, each) for each in (Site(), site)]
        free, size = [unboxed], seen.region[2:]
        for view in views:
            boxes = [*(b for b in seen.boxes if b not in view.empty), *(t.box for t in view.things)]
            free.append(with_boxes(view.mask(*size), size, [(b, False) for b in boxes]) == FREE)
        return np.array(free), views

    def _score_mask(self, file: Path, seen: Seen, site: Site, rows: dict) -> None:
        folder = file.parents[1]
        mask = read_image(folder / "masks" / f"{file.stem}.png")[..., 0]
        free, views = self._free(seen, site)
        is_ground, name = np.isin(mask, rows["ground"]), f"`{folder.name}/`:"
        self._count(f"{name} ground, lost", ~free, is_ground)
        self._count(f"{name} ground outside the boxes, lost", ~free, is_ground & free[0])
        self._count(f"{name} all else, free", free, ~is_ground & ~np.isin(mask, _LEFT_OUT))
        for row, numbers in list(rows.items())[1:]:
            self._count(f"{name} {row}, free", free, np.isin(mask, numbers))
        self._add(f"{name} pictures with a false flaw", [0, *(bool(v.flaw) for v in views)], 1)

    def _count(self, row: str, hits: Bools, where: Bools) -> None:
        self._add(row, (hits & where).sum(axis=(1, 2)), where.sum())

    def _count_thing(self, row: str, free: Bools, box: Box) -> None:
        """A thing counts as free if over a quarter of the middle of its box is."""
        x, y, width, height = box
        middle = Box(x + width // 4, y + height // 4, -(-width // 2), -(-height // 2))
        self._add(row, [middle.cut(column).mean() > 0.25 for column in free], 1)

    def _add(self, row: str, hits: Sequence[float], total: float) -> None:
        self._counts[row] += (*hits, total)


def _lap(frames: Sequence[Seen]) -> Site:
    """Pictures that show no ground, such as a series of books, leave the site without a lap."""
    lap = Lap()
    for seen in frames:
        lap.add(*seen[:3], seen.boxes)
    try:
        return Site({1: lap.rows()})
    except LvqError:
        return Site()


def _near(seen: Seen) -> Bools:
    near = np.zeros(seen.pixels.shape[:2], bool)
    near[2 * len(near) // 3 :] = True
    return near


def _is_bare(seen: Seen, barrels: Sequence[Box]) -> bool:
    """Whether no barrel and no person reaches into the lower half. People come from above."""
    middle = seen.region.height // 2
    upright = [*barrels, *(box for box in seen.boxes if box.y < middle)]
    return all(box.y + box.height < middle for box in upright)


def _fruit(data: Path) -> Iterator[Sprite]:
    """Round pieces from the middles of real apples and tomatoes, none of which the fit has seen."""
    for kind in ("apple", "tomato"):
        for folder in sorted((data / "eth80" / kind).iterdir()):
            pixels = read_image(min(folder.iterdir()))
            third = len(pixels) * 3 // 10
            colours = cv2.resize(pixels[third:-third, third:-third], (64, 64)).astype(np.float32)
            cover = cv2.circle(np.zeros((64, 64), np.float32), (32, 32), 31, 1, -1)
            yield Sprite(colours, np.asarray(cover, np.float32))


def _sized(sprites: Sequence[Sprite], side: int, rng: Generator) -> Sprite:
    sprite = sprites[int(rng.integers(len(sprites)))]
    return Sprite._make(cv2.resize(p, (side, side), interpolation=cv2.INTER_AREA) for p in sprite)


def _scatter(
    sprites: Sequence[Sprite], count: int, side: int, image: Floats, labels: Labels, rng: Generator
) -> list[Box]:
    boxes = []
    for _ in range(count):
        small = _sized(sprites, side, rng)
        y, x = rng.integers((len(labels) // 5, 0), np.subtract(labels.shape, side)).tolist()
        effects.paste(image, labels, small, x, y, rng)
        boxes.append(Box(x, y, side, side))
    return boxes


def _torn(image: Floats, labels: Labels, rng: Generator) -> None:
    """The lower part is shifted sideways. The fit has seen nothing like it."""
    top = int(len(labels) * rng.uniform(0.3, 0.8))
    image[top:] = np.roll(image[top:], rng.integers(30, 200), axis=1)
    labels[top:] = Label.BROKEN
