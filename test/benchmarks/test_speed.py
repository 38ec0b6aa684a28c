"""The benchmark runs and reports soundly. No time is asserted."""

import json
import math
import os
import sys

import numpy as np
import pytest

from benchmarks.speed.rows import AT_LEAST, AT_MOST, FASTER, UNDER, Row
from benchmarks.speed.suite import run_benchmark
from benchmarks.speed.workload import Sizes, Workload

TINY = Sizes(
    dimension=8, wide_dimension=600, classes=3, prototypes=2, frames=60, lessons=12, turns=2,
    epochs=1, kinds=2, seconds=1, stretches=1, season=12, passes=1,
)  # fmt: skip
LONG = "scene", "season", "stream", "drive", "start"
DRIVE = [
    "with a result", "median", "99th", "to mark", "99th", "speed", "time a frame",
    "boxes and ground", "teaching", "memory", "counted once", "third", "third", "third",
    "Two", "Two",
]  # fmt: skip


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return Workload(tmp_path_factory.mktemp("bench"), TINY)


@pytest.mark.parametrize(
    ("rule", "target", "ratio", "met"),
    [
        (AT_MOST, 0.25, 0.25, True),
        (AT_MOST, 0.2, 0.25, False),
        (AT_LEAST, 0.25, 0.25, True),
        (AT_LEAST, 0.3, 0.25, False),
        (FASTER, 4, 4, True),
        (FASTER, 5, 4, False),
        (UNDER, 3, 0.25, True),
        (UNDER, 2, 0.25, False),
        (FASTER, None, 4, None),
    ],
)
def test_a_row_is_judged_by_its_rule(rule, target, ratio, met):
    row = Row("work", "method", 2, "ms", "peer", 8, rule, target)
    assert (row.ratio, row.met) == (ratio, met)


@pytest.mark.parametrize(
    ("name", "needs", "subjects"),
    [
        ("frame", "rclpy", ["bare ONNX Runtime call", "VGG19 in float32", "Frames a second"]),
        ("networks", "onnx", ["plain int8", "whole pass", "the detector", "plain graph", "112"]),
        ("scene", "motmetrics", ["whole-frame", "every frame", "lawn", "found", "named", "0.25 s"]),
        ("river", "river", ["KNNClassifier", "exact search"]),
        ("wide", "onnxruntime", ["one VGG19 call"]),
        ("disk", "sqlite3", ["disk"]),
        ("classes", "numpy", ["classes: time", "classes: memory"]),
        ("prototypes", "numpy", ["prototypes: time", "prototypes: memory"]),
        ("journal", "sqlite3", ["journal: start-up", "journal: memory", "replaying the journal"]),
        ("season", "sqlite3", ["first result", "undo", "calibration", "rebuild", "merge"]),
        ("pictures", "onnxruntime", ["frames taught"]),
        ("stream", "rclpy", ["99th percentile", "median", "Results a second", "memory", "Idle"]),
        ("drive", "rclpy", DRIVE),
        ("start", "rclpy", ["first result", "first frame", "first label"]),
    ],
)
def test_each_benchmark_gives_its_figures(load, name, needs, subjects):
    pytest.importorskip(needs)
    if name in LONG and not os.environ.get("LVQ_BENCHMARKS"):
        pytest.skip("takes long even at its smallest; set LVQ_BENCHMARKS=1")
    for row, subject in zip(run_benchmark(name, load), subjects, strict=True):
        assert subject in f"{row.work} beside {row.beside}"
        if "mark" in row.work and " 0 things turned up" in row.method:  # In so short a drive.
            continue
        assert row.ours is not None, row.method
        assert 0 <= row.ours < math.inf and row.unit
        assert not row.beside or 0 < row.ratio < math.inf


def test_a_missing_peer_is_reported_as_not_run(monkeypatch, benchmarks):
    monkeypatch.setitem(sys.modules, "sklvq", None)
    report = benchmarks.json("speed", "--only", "gmlvq")
    (row,) = report["rows"]
    assert (row["ran"], row["met"]) == (False, None) and "pip install sklvq" in row["method"]
    assert report["cores"] >= 1


def test_an_unknown_benchmark_gets_the_list(benchmarks):
    assert "choose from frame" in benchmarks.error("speed", "--only", "warp")
    assert "autonomy" in benchmarks.error("warp")


@pytest.mark.parametrize("theirs", [None, np.float64(1)])
def test_a_row_of_numpy_figures_is_written_as_json(theirs):
    row = Row("work", "method", np.float64(1.5), "s", "peer", theirs, AT_MOST, 2)
    assert json.loads(json.dumps(row.record()))["met"] is True
