"""From each earlier format of a profile to the next. The rest of the code knows the newest only.

A writer stores the result, and writes the header last. A step changes nothing when it is repeated,
so after a kill the next writer simply starts again. A reader applies the steps in memory.
"""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lvq_perception.profile.files import StorageError
from lvq_perception.util.arrays import State
from lvq_perception.util.atomic import sync_folder
from lvq_perception.util.privacy import open_private

FORMAT_VERSION = 4


def _window_defaults(state: State) -> State:
    """Every track counts in full, and one that was never taught is an encounter."""
    return {"weights": np.ones(len(state["lessons"])), "encounters": state["lessons"] == 0}


def _calibration_defaults(state: State) -> State:
    """A table of no classes: it confirms nothing, and judges novelty over all classes alike."""
    novelties = state["novelties"]
    return {
        "gap": np.array(2.0),
        "spot_errors": np.zeros(0),
        "class_names": np.zeros(0, str),
        "class_confusion": np.zeros((0, 3)),
        "class_usual": np.zeros(0),
        "class_spread": np.array([novelties.mean(), max(novelties.std(), 0.05)]),
    }


def _first_novelty(_: State) -> State:
    return {"novelty_version": np.array(1)}


def _window_of_version_3(state: State) -> State:
    """No track has a number or a place, and no bound has been earned."""
    tracks, places = np.zeros(len(state["lessons"]), np.int64), np.zeros((0, 2), np.int64)
    new = {"tracks": tracks, "places": places, "earned": np.zeros(3)}
    return _window_defaults(state) | _first_novelty(state) | new


def _calibration_of_version_3(state: State) -> State:
    """Without held-out cases it confirms nothing, and a node makes it again."""
    new = {"class_cases": np.zeros((0, 4)), "apart": np.array(0.0)}
    return _calibration_defaults(state) | _first_novelty(state) | new


def _window_of_version_4(state: State) -> State:
    """No track is a speck, and no bound has been earned on the rarer classes."""
    return {"specks": np.zeros(len(state["lessons"]), bool), "earned_rare": np.array(0.0)}


@dataclass(frozen=True)
class Step:
    """What it takes, beside a new header, to get from one version to the next."""

    defaults: Mapping[str, Callable[[State], State]]
    """By the name of an `.npz` file, the arrays that it gets if it lacks them."""
    needs_backup: bool = False


STEPS = {
    1: Step({"window": _window_defaults, "calibration": _calibration_defaults}, needs_backup=True),
    # A profile that began as version 1 could become version 2 with its files as they were, so this
    # step includes the defaults of the first.
    2: Step(
        {
            "window": _window_of_version_3,
            "calibration": _calibration_of_version_3,
            "snapshot": _first_novelty,
        }
    ),
    # Large tables go into a `RowStore` when they are next saved.
    3: Step({"window": _window_of_version_4}),
}
"""By the version that they start from."""


def steps_from(version: int) -> list[Step]:
    """Those that lead to the newest format, in order."""
    return [step for start, step in STEPS.items() if start >= version]


def migrated(name: str, state: State, version: int) -> State:
    """The arrays of `<name>.npz` in the newest format."""
    for step in steps_from(version):
        if name in step.defaults:
            state = {**step.defaults[name](state), **state}
    return state


def make_backup(folder: Path, version: int) -> None:
    """Copy the profile into a folder inside it, which appears whole or not at all. One that is
    there stays, since the files may have been migrated in part since."""
    backup = folder / f"format-{version}.backup"
    if backup.exists():
        return
    draft = backup.with_name(f"{backup.name}.unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        files = [f for f in folder.iterdir() if f.is_file() and not f.name.startswith(".")]
        if (size := sum(f.stat().st_size for f in files)) > shutil.disk_usage(folder).free:
            raise OSError(0, f"it needs {size / 1e6:.1f} MB")
        draft.mkdir(0o700)
        with suppress(OSError):  # Under `sudo`, the robot's user must be able to erase it.
            os.chown(draft, folder.stat().st_uid, folder.stat().st_gid)
        for file in files:
            with file.open("rb") as old, open(draft / file.name, "wb", opener=open_private) as new:
                shutil.copyfileobj(old, new)
                new.flush()
                os.fsync(new.fileno())
        sync_folder(draft)
        draft.rename(backup)
        sync_folder(folder)
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        raise StorageError(
            f"cannot write {backup} before the profile is migrated ({error.strerror}); "
            "make room, or make the folder writable"
        ) from None


def delete_backups(folder: Path) -> None:
    """Finished or not. They hold pictures that an erasure must not leave."""
    for backup in folder.glob("format-*.backup*"):
        shutil.rmtree(backup)
