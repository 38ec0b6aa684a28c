"""Every measurement of whether autonomy is earned, pooled over seeds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.autonomy import situations
from benchmarks.autonomy.earning import LABELS, TESTED, Cases, earn_autonomy
from benchmarks.autonomy.faults import camera_faults
from benchmarks.autonomy.figures import Row, means
from benchmarks.autonomy.passes import Pass, record
from benchmarks.autonomy.replay import Replay, replay
from lvq_perception.data.drive import World
from lvq_perception.data.embedding import embed
from lvq_perception.data.loading import load_dataset
from lvq_perception.profile.space import extractor_for, header_for
from lvq_perception.settings import Runtime, Streaming
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.extractor import Extractor

CROPS = "objects", "foreground"
_SITUATIONS: dict[str, tuple[str, Callable[[Replay, Sequence[Pass], int], situations.Figures]]] = {
    "one approach taught three times": ("signs", partial(situations.taught_in_parts, parts=3)),
    "one approach taught as two halves": ("signs", partial(situations.taught_in_parts, parts=2)),
    "thirty turns before one object": ("outdoor", situations.one_ball),
    "85 % easy background": ("outdoor", situations.easy_background),
    "40 % one untaught object": ("outdoor", partial(situations.changed_world, untaught=8)),
    "nothing changes": ("outdoor", partial(situations.changed_world, untaught=0)),
    "only queries are taught": ("outdoor", situations.only_queries),
}


def evaluate_drive(
    world: World,
    crop: str,
    seeds: Sequence[int],
    recipe: Mapping[str, Any],
    settings: Streaming,
    progress: Progress = silent,
) -> tuple[Row, list[Row]]:
    """The figures of the drive with one crop, and with `objects` a row for each camera fault."""
    extractor = _extractor({**recipe, "crop": crop})
    teach = record(world, extractor, "teach", LABELS, progress)
    test = record(world, extractor, "test", TESTED, progress)
    cases: Cases = defaultdict(list)
    faults: Cases = defaultdict(list)
    for seed in progress(seeds, f"Driving, crop {crop}"):
        with replay(
            {**recipe, "backbone": extractor.backbone.name, "crop": crop}, settings
        ) as robot:
            for name, values in earn_autonomy(robot, teach, test, seed).items():
                cases[name] += values
            for name, seconds in (
                camera_faults(robot, world, seed).items() if extractor.detector else ()
            ):
                faults[name].append(seconds)
    rows = [
        {
            "camera": name,
            "runs": len(seconds),
            "stale": len(stale),
            "seconds": max(stale, default=None),
        }
        for name, seconds in faults.items()
        for stale in [[each for each in seconds if each < np.inf]]
    ]
    counts = {f"{name}_tracks": len(cases[name]) for name in ("harmless", "obstacle", "untaught")}
    return {"crop": crop, **means(cases), **counts}, rows


def evaluate_situations(
    folder: Path, seeds: Sequence[int], recipe: Mapping[str, Any], progress: Progress = silent
) -> list[Row]:
    """One row for each situation. `folder` holds the public data."""
    extractor = _extractor({**recipe, "crop": "full"})
    sets = {name: _cut_passes(folder / name, extractor, progress) for name in ("signs", "outdoor")}
    rows = []
    for situation, (name, run) in _SITUATIONS.items():
        figures, backbone = defaultdict(list), extractor.backbone.name if name == "signs" else ""
        for seed in progress(seeds, situation.capitalize()):
            with replay({**recipe, "backbone": backbone}) as robot:
                for key, value in run(robot, sets[name], seed).items():
                    figures[key].append(value)
        runs = max(map(len, figures.values()), default=0)
        rows.append({"situation": situation, "data": name, "runs": runs, **means(figures)})
    return rows


def _extractor(recipe: Mapping[str, Any]) -> Extractor:
    return extractor_for(header_for(None, recipe), Runtime.pick(recipe))


def _cut_passes(path: Path, extractor: Extractor, progress: Progress) -> list[Pass]:
    dataset = load_dataset(path)
    vectors = embed(dataset, extractor, progress=progress).vectors
    return [
        Pass.of_vectors(str(dataset.items[r[0]].label), vectors[r]) for r in dataset.approaches()
    ]
