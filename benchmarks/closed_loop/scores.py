"""Mow gardens by the truth, by the product and by the release, and add up what happened."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.closed_loop.garden import BED, HEDGE, WALKER, Garden
from benchmarks.closed_loop.mowing import PERIOD, Mowing, Run
from benchmarks.closed_loop.perception import FAST, Board, Product, Release, Truth
from benchmarks.closed_loop.rendering import Camera, Renderer
from lvq_perception import Recognizer

_LAP_FRAMES, _LAP_SKIP = 30, 3
"""The lap is the start of the true planner's track, of which every third frame is taken."""


@dataclass(frozen=True)
class Trial:
    """One garden."""

    data: Path
    split: str
    seed: int
    max_frames: int
    board: Board = FAST

    def garden(self) -> Garden:
        """With its walker at the start."""
        return Garden(self.data, self.split, self.seed)

    def by_truth(self) -> Run:
        """With a perfect map and perfect odometry."""
        garden = self.garden()
        return Mowing(garden, Truth(garden), self.max_frames).run()

    def by_product(self, camera: Camera, is_taught: bool) -> tuple[Garden, Run]:
        """With a new profile, and the garden as it was at the end."""
        garden = self.garden()
        with new_recognizer() as recognizer, closing(Renderer(garden, camera)) as renderer:
            product = Product(recognizer, renderer, self.board)
            if is_taught:
                track = self.by_truth().track[::_LAP_SKIP][:_LAP_FRAMES]
                product.teach(track, _LAP_SKIP * PERIOD)
            return garden, Mowing(garden, product, self.max_frames, self.board).run()

    def by_release(self, camera: Camera, checkout: Path) -> Run:
        """With a new profile."""
        garden = self.garden()
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Renderer(garden, camera)) as renderer,
            closing(Release(checkout, Path(folder), renderer)) as release,
        ):
            return Mowing(garden, release, self.max_frames).run()


@contextmanager
def new_recognizer() -> Iterator[Recognizer]:
    """Nothing is taught, so every object is an obstacle, and the cheapest backbone will do."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Recognizer(folder, backbone="rg", crop="objects") as recognizer,
    ):
        yield recognizer


def summary(runs: Sequence[Run], truths: Sequence[Run]) -> dict[str, Any]:
    """Of the same gardens."""
    metres, mown = sum(run.metres for run in runs), sum(run.mown for run in runs)
    names = [thing.name for run in runs for thing, _ in run.contacts]
    per_km = 1000 / metres if metres else None
    return {
        "metres": metres,
        "hedge_or_bed": sum(name in (HEDGE, BED) for name in names),
        "walker": names.count(WALKER),
        "objects": [name for name in names if name not in (HEDGE, BED, WALKER)],
        "contacts_per_km": per_km and per_km * len(names),
        "mown": mown / len(runs),
        "of_truth": mown / sum(run.mown for run in truths),
        "needless_stops": sum(run.needless_stops for run in runs),
        "ended_by": [run.ended_by for run in runs if run.ended_by],
    }
