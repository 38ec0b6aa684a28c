"""Earlier formats become the newest. Every test works on a copy of a fixture."""

import errno
import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lvq_perception import Lesson, Recognizer
from lvq_perception.profile.copying import backup
from lvq_perception.profile.files import StorageError, pack, unpack
from lvq_perception.profile.folder import _checksum, read_header
from lvq_perception.profile.migration import FORMAT_VERSION, STEPS
from lvq_perception.profile.repair import repair
from support.live import Bench
from support.world import World

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1, VERSION_2 = FIXTURES / "profile-v1/approach", FIXTURES / "profile-v2/objects"
EXPECTED = json.loads((FIXTURES / "profile-v1/expected.json").read_text(encoding="utf-8"))
BACKUP = "format-1.backup"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "old")


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def version(folder):
    return json.loads((folder / "profile.json").read_text())["format_version"]


def assert_whole(robot):
    expected = EXPECTED["approach"]
    assert robot.labels == expected["labels"]
    estimate = robot.estimate([probe] for probe in EXPECTED["probes"][:4])
    assert estimate.accuracy == pytest.approx(expected["accuracy"], abs=1e-3)
    assert robot.profile.load("window")["weights"].tolist() == [1] * 4


def test_every_earlier_version_has_its_step():
    assert list(STEPS) == list(range(1, FORMAT_VERSION))


def test_a_writer_migrates_once_and_keeps_a_private_backup(old, caplog):
    for _ in range(2):
        with Recognizer(old) as robot:
            assert_whole(robot)
        assert version(old) == FORMAT_VERSION and contents(old / BACKUP) == contents(VERSION_1)
    assert not any(path.stat().st_mode & 0o077 for path in old.rglob("*"))
    shutil.rmtree(old / BACKUP)
    Recognizer(old).close()
    assert not (old / BACKUP).exists() and not caplog.records


def test_a_reader_gets_all_of_it_and_changes_nothing(old):
    with Recognizer(old, writable=False) as reader:
        assert_whole(reader)
        assert contents(old) == contents(VERSION_1)
        with Recognizer(old):
            assert_whole(reader)


def test_of_version_2_only_the_header_changes_and_arrays_are_added(tmp_path):
    folder = shutil.copytree(VERSION_2, tmp_path / "p")
    Recognizer(folder).close()
    changed = {name for name, _ in contents(folder).items() ^ contents(VERSION_2).items()}
    arrays = {"calibration.npz", "snapshot.npz", "window.npz"}
    assert changed == {"profile.json", "profile.copy.json", *arrays}
    assert version(folder) == FORMAT_VERSION
    for name in arrays:
        before, after = (unpack((each / name).read_bytes()) for each in (VERSION_2, folder))
        np.testing.assert_equal({key: after[key] for key in before}, before)


def test_a_version_2_header_over_the_arrays_of_version_1_loses_nothing(old):
    record = asdict(read_header(old)) | {"format_version": 2}
    (old / "profile.json").write_text(json.dumps(record | {"checksum": _checksum(record)}))
    for writable in (False, True, False):
        with Recognizer(old, writable=writable) as robot:
            assert_whole(robot)


@pytest.mark.parametrize("copy", [backup, lambda old, new: repair(old, new, {})])
def test_a_copy_has_the_newest_format_and_leaves_the_original(old, tmp_path, copy):
    copy(old, tmp_path / "new")
    assert version(tmp_path / "new") == FORMAT_VERSION and contents(old) == contents(VERSION_1)
    with Recognizer(tmp_path / "new") as robot:
        assert_whole(robot)


@pytest.mark.parametrize("fault", ["read-only", "full"])
def test_a_disk_that_takes_nothing_serves_and_is_migrated_later(old, monkeypatch, fault):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as disk:
        if fault == "full":
            disk.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        else:
            disk.setattr(Path, "mkdir", refuse)
        robot = Recognizer(old)
        assert_whole(robot)
        with pytest.raises(StorageError, match="make room"):
            robot.set_role("rake", "harmless")
        assert contents(old) == contents(VERSION_1)
    with robot:
        robot.set_role("rake", "harmless")
    assert version(old) == FORMAT_VERSION and contents(old / BACKUP) == contents(VERSION_1)


def test_a_damaged_calibration_does_not_stop_it(old, caplog):
    (old / "calibration.npz").write_bytes(b"garbage")
    with Recognizer(old) as robot:
        assert robot.labels == EXPECTED["approach"]["labels"]
    assert version(old) == FORMAT_VERSION and "made again" in caplog.text


def test_its_calibration_never_judged_the_classes_so_none_may_be_passed(old):
    with Bench(old) as bench:
        bench.recognizer.set_role("rake", "harmless")
        assert bench.recognizer.estimator.passing_rule(1.0) == ({}, 1, 1)
        assert np.isfinite(bench.report().estimate.accuracy)


def test_what_rests_on_another_measure_of_novelty_is_made_again(tmp_path):
    world = World(dimension=600)
    with Bench(tmp_path) as bench:
        bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(12))
        for _, frames in world.lessons(12):
            bench.show(frames)
        assert bench.report().estimate.low > 0.5
    stale = {
        "novelty_version": np.array(1),
        "threshold": np.array(1e9),
        "most_novelty": np.array(0),
    }
    for file in (tmp_path / f"{name}.npz" for name in ("snapshot", "calibration", "window")):
        file.write_bytes(pack(unpack(file.read_bytes()) | stale))
    with Recognizer(tmp_path, writable=False) as reader:
        assert reader.classify_vectors(world.stranger(1))[0].novel
        assert reader.estimate(frames for _, frames in world.lessons(20)).accuracy > 0.9
    with Bench(tmp_path) as bench:
        estimate = bench.report().estimate
        assert estimate.accuracy > 0.8 and (estimate.approaches, estimate.low) == (12, 0)


def test_erasing_leaves_no_picture_in_a_backup(old):
    with Recognizer(old) as robot:
        shutil.copytree(old / BACKUP, old / f"{BACKUP}.unfinished")
        journal = robot.profile.journal
        before = {jpeg for entry in journal.entries() for jpeg in journal.pictures(entry)}
        robot.erase()
        kept = [jpeg for entry in journal.entries() for jpeg in journal.pictures(entry)]
    pieces = {jpeg[-40:-8] for jpeg in before if not any(jpeg[-40:-8] in each for each in kept)}
    assert any(piece in (VERSION_1 / "journal.sqlite3").read_bytes() for piece in pieces)
    assert not any(piece in data for data in contents(old).values() for piece in pieces)


KILLED = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from lvq_perception.profile.folder import Profile

for step in itertools.count(1):
    folder = Path(shutil.copytree(sys.argv[1], f"{sys.argv[1]}-{step}"))
    if not (child := os.fork()):
        calls = itertools.count(1)

        def die(event, values):
            writes = event == "open" and values[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.mkdir", "os.rename")) and next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(die)
        Profile(folder, writable=True)
        os._exit(0)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break
"""


def test_a_kill_before_any_write_loses_nothing(old):
    subprocess.run([sys.executable, "-c", KILLED, old], check=True, timeout=120)
    folders = list(old.parent.glob("old-*"))
    assert len(folders) > 12 and {version(each) for each in folders} == {1, FORMAT_VERSION}
    # Some steps leave the same files behind as the step before.
    distinct = {repr(sorted(contents(folder).items())): folder for folder in folders}
    for folder in distinct.values():
        for writable in (False, True):
            with Recognizer(folder, writable=writable) as robot:
                assert_whole(robot)
        assert version(folder) == FORMAT_VERSION
        assert contents(folder / BACKUP) == contents(VERSION_1)
        assert not [*folder.glob("*.partial"), *folder.glob("*.unfinished")]
