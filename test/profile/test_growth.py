"""What keeps a long journal quick and small must change no answer."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from lvq_perception import Lesson, Recognizer
from lvq_perception.profile import checkpoints, row_store
from lvq_perception.profile.copying import backup
from lvq_perception.profile.journal import Journal
from lvq_perception.profile.maintenance import rebuild
from lvq_perception.profile.merging import merge_profile
from support.world import World

LESSONS = [Lesson(*each) for each in World(5, 12).lessons(230, frames=3)]
PROBES = np.concatenate([frames for _, frames in World(5, 12, spread=1).lessons(20, 1)])


def from_the_journal_alone(folder, scratch):
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(folder, scratch, ignore=shutil.ignore_patterns("snapshot.*", "checkpoint*"))
    with Recognizer(scratch, writable=False) as recognizer:
        return recognizer.classify_vectors(PROBES)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["approach", pytest.param("paper", marks=pytest.mark.slow)])
def test_corrections_from_a_checkpoint_answer_as_a_whole_replay_does(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(checkpoints, "EVERY", 10)
    with Recognizer.train(tmp_path / "robot", LESSONS[:5], mode=mode) as robot:
        robot.teach_all(LESSONS[5:31])
        for change in (
            robot.undo,
            robot.undo,
            lambda: robot.remove(24),
            lambda: robot.relabel(7, "object 3"),
            lambda: robot.rename("object 1", "object 2"),
            robot.undo,
        ):
            change()
            expected = from_the_journal_alone(robot.profile.folder, tmp_path / "copy")
            assert robot.classify_vectors(PROBES) == expected


def test_an_undo_reads_only_the_lessons_since_a_checkpoint(tmp_path, monkeypatch):
    with Recognizer(tmp_path) as robot:
        robot.teach_all(LESSONS)
    read, vectors = [], Journal.vectors
    with Recognizer(tmp_path) as robot:
        monkeypatch.setattr(Journal, "vectors", lambda j, e: (read.extend(e), vectors(j, e))[1])
        robot.undo()
    assert [entry.number for entry in read] == list(range(201, 230))


def test_stored_models_share_their_rows_and_survive_damage_to_them(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(row_store, "LARGE", 1000)
    monkeypatch.setattr(row_store, "LEAST_ROW", 0)
    folder, rows = tmp_path / "robot", tmp_path / "robot/model_rows.sqlite3"

    def stored():
        with closing(sqlite3.connect(rows)) as database:
            return {data for (data,) in database.execute("SELECT data FROM rows")}

    def answers(folder):
        with Recognizer(folder) as robot:
            return robot.classify_vectors(PROBES)

    with Recognizer(folder) as robot:
        robot.teach_all(LESSONS[:100])
        robot.teach_all(LESSONS[100:101])
        robot.model.save()
        before = stored()
        robot.undo()
        assert 0 < len(before - stored()) < 20 and stored() <= before and len(before) > 100
        robot.undo()
    expected = from_the_journal_alone(folder, tmp_path / "copy")
    backup(folder, tmp_path / "backup")
    assert answers(folder) == answers(tmp_path / "backup") == expected and not caplog.text
    content = rows.read_bytes()
    for data in stored():
        content = content.replace(data, data[:-1] + b"?")
    rows.write_bytes(content)
    assert answers(folder) == expected and "model_rows.sqlite3 is damaged" in caplog.text
    caplog.clear()
    assert answers(folder) == expected and not caplog.text


@pytest.mark.slow
def test_rebuild_and_merge_keep_approaches_together_across_batches(tmp_path):
    continued = Lesson("object 0", LESSONS[0].vectors + 0.01, continues=1)
    with Recognizer(tmp_path / "old") as old, Recognizer(tmp_path / "merged") as merged:
        old.teach_all([*LESSONS, continued])
        rebuild(old.profile.folder, tmp_path / "new", {})
        assert len(merge_profile(merged.editor, old.profile.folder)) == 231
        with Recognizer(tmp_path / "new") as new:
            for copy in (new, merged):
                assert copy.model.history.approaches() == old.model.history.approaches()
                assert copy.classify_vectors(PROBES) == old.classify_vectors(PROBES)


@pytest.mark.parametrize(("noise", "kept"), [(0.01, 4), (1, 16)])
def test_near_copies_keep_their_vectors_but_few_pictures(tmp_path, noise, kept):
    vectors = World(noise=noise).approach(0, 40)
    with Recognizer(tmp_path) as robot:
        assert (
            robot.teach_all([Lesson("rake", vectors, [b"%d" % n for n in range(40)])])[0].frames
            == 40
        )
        pictures = robot.profile.journal.pictures(robot.model.history.entries[0])
    assert sum(map(bool, pictures)) == kept and pictures[-1] == b"39"
    assert all(each in (b"", b"%d" % n) for n, each in enumerate(pictures))
