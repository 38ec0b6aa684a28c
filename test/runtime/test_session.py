"""The threads around the pipeline: order, dropped frames, limits, and who waits for whom."""

import sqlite3
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from lvq_perception.competence.policy import decide
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.settings import Supervision
from lvq_perception.util import limits
from support.live import ThreadedBench
from support.waiting import wait
from support.world import World

_world = World()
RAKE, HOSE, BALL = (_world.approach(number, 6) for number in range(3))


def stalled(bench, frame):
    """Keep the backbone busy with this frame until the returned event is set."""
    busy, go = threading.Event(), threading.Event()
    bench.send(lambda: (busy.set(), go.wait(), frame)[-1], bench.clock + 0.01)
    busy.wait()
    return go


def test_behind_a_slow_backbone_a_label_meets_the_frame_that_came_before_it(tmp_path):
    with ThreadedBench(tmp_path, lossless=False) as bench:
        bench.show(RAKE)
        go = stalled(bench, RAKE[0])
        for number, frame in enumerate([*HOSE, "hose", *BALL]):
            if isinstance(frame, str):
                bench.say(frame)
            else:
                bench.send(frame, bench.clock + 0.1 * (number + 1))
        go.set()
        wait(lambda: bench.receipts and len(bench.results) == 9)
        assert bench.journal() == [("hose", HOSE[-1:].tolist())]
        assert bench.session.worker.queue.dropped == 10


def test_a_label_whose_frame_had_to_be_dropped_is_refused(tmp_path):
    lessons = World(6, seed=1).lessons(6, frames=1)
    with ThreadedBench(tmp_path, lossless=False) as bench:
        go = stalled(bench, RAKE[0])
        for number, (label, frames) in enumerate(lessons):
            bench.send(frames[0], 200 + 5 * number)
            bench.say(label)
        go.set()
        wait(lambda: len(bench.receipts) == 6)
        assert all("dropped" in receipt["error"] for receipt in bench.receipts[:3])
        assert bench.journal() == [(label, frames.tolist()) for label, frames in lessons[3:]]


def test_a_board_that_is_behind_leaves_time_between_frames_and_then_takes_the_newest(tmp_path):
    with ThreadedBench(tmp_path, lossless=False) as bench:
        bench.session.camera.least_interval, began = 0.2, time.monotonic()
        go = stalled(bench, RAKE[0])
        for number, frame in enumerate(HOSE):
            bench.send(frame, 101 + number / 30)
        go.set()
        wait(lambda: len(bench.results) == 2)
        assert time.monotonic() - began >= 0.14
        assert bench.results[1]["stamp"] == pytest.approx(101 + 5 / 30)


def test_a_label_after_bad_frames_does_not_fall_on_the_last_good_object(tmp_path):
    with ThreadedBench(tmp_path) as bench:
        bench.show(RAKE)
        bench.show(HOSE * np.nan)
        assert "bad" in bench.teach("hose")["error"]
        assert bench.journal() == []


def test_labels_past_the_rate_limit_are_refused_with_their_id(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LABELS_PER_SECOND", 5)
    with ThreadedBench(tmp_path) as bench:
        for number in range(100):
            bench.say({"label": "rake", "approach": 1, "id": number})
    errors = {receipt["id"]: receipt["error"] for receipt in bench.receipts}
    assert sorted(errors) == list(range(100))
    assert not any("a second" in errors[number] for number in range(5))
    assert any("more than 5 labels a second" in error for error in errors.values())


def test_labels_past_the_pending_limit_are_refused_until_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PENDING_LABELS", 3)
    with ThreadedBench(tmp_path) as bench:
        go = stalled(bench, RAKE[0])
        for _ in range(3):
            bench.say("rake")
        assert "3 labels are pending" in bench.teach("rake")["error"]
        go.set()
        wait(lambda: len(bench.receipts) == 4)
        bench.learn([("hose", HOSE)])


@pytest.mark.slow
def test_frames_and_reports_go_on_while_a_lesson_waits_for_the_disk(tmp_path):
    with ThreadedBench(tmp_path) as bench:
        bench.learn([("rake", RAKE)])
        bench.report()
        with closing(sqlite3.connect(tmp_path / "journal.sqlite3")) as other:
            other.execute("BEGIN IMMEDIATE")
            bench.show(HOSE)
            bench.say("hose")
            bench.report()
            assert bench.show(RAKE)[0]["label"] == "rake"
            assert len(bench.receipts) == 1
        assert wait(lambda: bench.receipts[1:])[0]["frames"] == 6


@pytest.mark.slow
def test_a_child_process_calibrates_while_the_session_runs(tmp_path):
    with ThreadedBench(tmp_path) as bench:
        bench.learn(World().lessons(16))
        report = bench.report(lambda each: each.estimate.taught == 16)
        assert report.estimate.state == "ok" and report.estimate.accuracy > 0.8


def fail(*_):
    raise ZeroDivisionError("by accident")


def test_an_error_in_a_request_is_answered_and_is_a_fault_but_frames_go_on(tmp_path, monkeypatch):
    with ThreadedBench(tmp_path) as bench:
        assert bench.show(RAKE)[-1]["fault"] == ""
        monkeypatch.setattr(CameraPipeline, "request", fail)
        assert "by accident" in bench.teach({"label": "rake", "id": 5})["error"]
        assert "by accident" in bench.show(HOSE)[-1]["fault"]


@pytest.mark.parametrize("step", [(CameraPipeline, "tick"), (RobotState, "report")])
def test_an_error_that_keeps_coming_keeps_the_results_at_fault(tmp_path, monkeypatch, step):
    monkeypatch.setattr(*step, fail)
    with ThreadedBench(tmp_path) as bench:
        wait(lambda: "by accident" in bench.show(RAKE[:1])[-1]["fault"])


@pytest.mark.slow
def test_the_death_of_the_frames_thread_makes_the_supervisor_delegate(tmp_path):
    with ThreadedBench(tmp_path) as bench:
        bench.send(sys.exit, 200)
        report = bench.report(lambda each: "`frames` has died" in each.estimate.reason)
        assert decide(report.estimate, Supervision()).decision == "delegate"
