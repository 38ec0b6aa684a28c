"""The closed loop: that it scores what truly happens, and a short run of the product in it."""

import ctypes.util
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.closed_loop.garden import HEDGE, Garden
from benchmarks.closed_loop.mowing import Mowing
from benchmarks.closed_loop.perception import THIRD_OF_A_CORE, Truth, covered_by
from benchmarks.closed_loop.planner import PlotMap

needs_mujoco = pytest.mark.skipif(
    not (importlib.util.find_spec("mujoco") and ctypes.util.find_library("OSMesa")),
    reason="needs mujoco and Debian's libosmesa6",
)


class Told:
    """A perception that knows only of these things."""

    def __init__(self, things, fault="", speed=1.0):
        self.blocked, self.fault, self.speed = covered_by(things), fault, speed

    def look(self, stamp, mower, odometry):
        return PlotMap(self.blocked, ~self.blocked)


def closed_loop(*args):
    """In a process of its own, which keeps OpenGL away from the tests of Qt."""
    command = [sys.executable, "-m", "benchmarks", "closed_loop", *map(str, args)]
    command += ["--split", "tune", "--heights", "0.3", "--json"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_truth_touches_nothing_and_what_is_not_known_is_hit(data_folder):
    garden = Garden(data_folder, "tune", 0)
    truth = Mowing(garden, Truth(garden), 1200).run()
    assert (truth.contacts, truth.needless_stops, truth.ended_by) == ([], 0, "")
    assert truth.mown > 0.6 and truth.metres > 35
    hit = {thing.name for thing, _ in Mowing(garden, Told([]), 2000).run().contacts}
    assert hit >= {HEDGE, *(scan.name for scan in garden.scans)}


def test_a_mark_on_bare_lawn_is_a_needless_stop_and_a_fault_stops_the_wheels(data_folder):
    garden = Garden(data_folder, "tune", 0)
    ghost = garden.laid("apple", np.array([1.6, 1.0]), 0.0)
    assert Mowing(garden, Told([*garden.things, ghost]), 30).run().needless_stops
    blind = Mowing(garden, Told([], "the picture is dark"), 900).run()
    assert (blind.ended_by, blind.metres) == ("the picture is dark", 0)


def test_the_mower_keeps_to_the_speed_that_is_advised(data_folder):
    garden = Garden(data_folder, "tune", 0)
    run = Mowing(garden, Told(garden.things, speed=0.2), 200, THIRD_OF_A_CORE).run()
    steps = np.hypot(*np.diff(np.array(run.track)[:, :2], axis=0).T)
    assert 0.15 < steps.max() / THIRD_OF_A_CORE.period < 0.22


@needs_mujoco
def test_the_product_mows_a_few_metres_and_touches_no_object(data_folder, tmp_path):
    options = "--gardens", 1, "--frames", 60, "--pictures", tmp_path
    _, product = closed_loop("mow", data_folder, *options)
    assert product["metres"] > 1 and not product["objects"] and not product["walker"]
    assert cv2.imread(str(tmp_path / "garden-0-0.3.png")).std() > 20


@needs_mujoco
def test_objects_stay_marked_through_the_blind_zone(data_folder):
    *rows, nothing = closed_loop("approach", data_folder, "--only", "apple", "flat_screwdriver")
    assert len(rows) == 2 and min(row["warning"] for row in rows) > 0.3
    assert (nothing["name"], nothing["warning"]) == ("nothing", 0)


@needs_mujoco
@pytest.mark.skipif(not os.environ.get("LVQ_BENCHMARKS"), reason="long; set LVQ_BENCHMARKS=1")
def test_a_few_metres_a_day_earn_no_autonomy_and_pass_nothing(data_folder):
    (row,) = closed_loop("autonomy", data_folder, "--seeds", 1, "--frames", 25)
    assert row["by_the_end"] == 0 and row["cases"]["obstacle"] and row["obstacle"] == 0
