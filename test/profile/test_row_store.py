"""Tables that are stored by their rows."""

import itertools
import shutil
import sqlite3

import numpy as np
import psutil
import pytest

from lvq_perception import Lesson, Recognizer
from lvq_perception.profile import row_store
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.row_store import RowStore

ROWS = np.random.default_rng(0).random((400, 1021), np.float32)


@pytest.fixture
def profile(tmp_path):
    with Recognizer(tmp_path / "p") as robot:
        yield robot.profile


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_a_table_that_moves_on_writes_little_more_than_its_new_rows(profile):
    profile.save("places", {"vectors": ROWS[:300]})
    before = psutil.Process().io_counters().write_chars
    for start in range(10, 101, 10):
        profile.save("places", {"vectors": ROWS[start : start + 300]})
    assert psutil.Process().io_counters().write_chars - before < 4 * ROWS[300:].nbytes
    assert len(bytes_in(profile.folder)) < 1.4 * ROWS[:300].nbytes
    loaded = profile.load("places")["vectors"]
    assert loaded.dtype == np.float32 and np.array_equal(loaded, ROWS[100:])


def test_a_row_may_come_twice_and_in_two_tables(profile):
    state = {"a": ROWS[[0, 1] * 30], "b": ROWS[:50].T.copy().T, "small": ROWS[:2]}
    profile.save("places", state)
    np.testing.assert_equal(profile.load("places"), state)


def test_a_reader_gets_the_newer_file_if_its_rows_go_while_it_reads(profile, monkeypatch):
    profile.save("places", {"vectors": ROWS[:50]})
    whole = RowStore.whole

    def overtaken(rows, stored):
        profile.save("places", {"vectors": ROWS[50:100]})
        return whole(rows, stored)

    monkeypatch.setattr(RowStore, "whole", overtaken)
    assert np.array_equal(Profile.load_from(profile.folder, "places")["vectors"], ROWS[50:100])


def test_a_kill_before_any_statement_leaves_the_old_table_or_the_new(profile, monkeypatch):
    profile.save("places", {"vectors": ROWS[:40]})
    connect, steps, copies = sqlite3.connect, itertools.count(), []

    def copy(_):
        copies.append(shutil.copytree(profile.folder, f"{profile.folder}-{next(steps)}"))

    def traced(*arguments, **more):
        database = connect(*arguments, **more)
        database.execute("PRAGMA cache_size = 1")  # Pages reach the file before the commit.
        database.set_trace_callback(copy)
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", traced)
        profile.save("places", {"vectors": ROWS[4:44]})
    found = {
        Profile.load_from(profile.folder / each, "places")["vectors"].tobytes() for each in copies
    }
    assert len(copies) > 10 and found == {ROWS[:40].tobytes(), ROWS[4:44].tobytes()}


def test_erasing_leaves_no_prototype_of_the_lesson_and_no_row_that_was_pushed_out(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(row_store, "LARGE", 1)
    vectors = np.random.default_rng(1).normal(size=(52, 1, 64)).astype(np.float32)
    traces = vectors[0].astype(float).tobytes(), ROWS[0, 600:620].tobytes()
    with Recognizer(tmp_path) as robot:
        robot.teach_all(Lesson("rake" if n else "child", each) for n, each in enumerate(vectors))
        for start in 0, 40:
            robot.profile.save("places", {"vectors": ROWS[start : start + 40]})
        assert all(each in bytes_in(tmp_path) for each in traces)
        robot.erase("child")
        assert not any(each in bytes_in(tmp_path) for each in traces)
        assert ROWS[40, 600:620].tobytes() in bytes_in(tmp_path) and robot.labels == ["rake"]
