"""The ways out of a profile: its lessons and its inbox as class folders, and another backbone."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from lvq_perception import Lesson, Recognizer
from lvq_perception.data.loading import load_dataset
from lvq_perception.profile.inbox_store import DISMISSED, InboxItem
from lvq_perception.vision.decoding import encode_jpeg
from support.data import column, shade
from support.vision import save_model

LABELS = [
    *("rake", "a/b", "a_b", "a\\b", "..", ".hidden", "CON", "dot.", "-rf", "100%25", "=1+1"),
    *("train", "images", "masks", "labels", "Unlabeled", "__MACOSX", "lvq_folders.json"),
    *("Maße", "Masse", "ä" * 200, "ä" * 199 + "b", "🦔"),
]


def lesson(label, number, track=0):
    jpegs = [encode_jpeg(shade(number)), b"", encode_jpeg(shade(number + 100))]
    return Lesson(label, np.random.default_rng(number).random((3, 21)), jpegs, track=track)


@pytest.fixture
def robot(lvq):
    with Recognizer("robot", images=True, backbone="rg", crop="full") as recognizer:
        yield recognizer


def test_any_label_survives_the_round_trip_and_no_file_lands_outside(lvq, robot):
    robot.teach_all(lesson(label, n) for n, label in enumerate([*LABELS, "gone", "old"]))
    robot.forget("gone")
    robot.rename("old", "rake")
    assert f"of {len(LABELS)} classes" in lvq("profile", "export", "out", "--profile", "robot")
    assert sorted(path.name for path in Path().iterdir()) == ["out", "robot"]
    pictures = list(Path("out").glob("*/*/*.jpg"))
    assert (
        len(pictures) == 2 * len(LABELS) + 2
        and cv2.imread(str(next(Path("out/rake").rglob("*.jpg")))).any()
    )
    assert not Path("out").stat().st_mode & 0o077
    assert "rake (4)" in lvq("teach", "out", "--profile", "again", "--backbone", "rg")
    with Recognizer("again", writable=False) as again:
        assert sorted(again.labels) == sorted(LABELS)
        assert again.model.history.approaches() == robot.model.history.approaches()
    assert "in use" in lvq.error("profile", "export", "out", "--profile", "robot")


def test_a_profile_without_pictures_writes_nothing(lvq):
    with Recognizer("bare") as bare:
        bare.teach("rake", np.ones((2, 5)))
    assert "no pictures" in lvq.error("profile", "export", "out", "--profile", "bare")
    assert [path.name for path in Path().iterdir()] == ["bare"]


def test_a_group_of_finds_is_taught_once_its_folder_has_a_name(lvq, robot):
    robot.profile.inbox.put([InboxItem(lesson("", n, n), 0.0, living=n == 2) for n in (1, 2, 3)])
    robot.profile.inbox.set_state([3], DISMISSED)
    assert "4 pictures in 2 groups" in lvq("inbox", "export", "out", "--profile", "robot")
    assert "has no label" in lvq.error("teach", "out", "--profile", "new", "--backbone", "rg")
    Path("out/unnamed-1").rename("out/hedgehog")
    assert column(load_dataset("out"), "label") == ["hedgehog"] * 2 + [None] * 2
    assert "1 classes: hedgehog (2)" in lvq("teach", "out", "--profile", "new", "--dry-run")
    assert not Path("new").exists()


def test_the_inbox_moves_to_another_backbone(lvq, robot, tmp_path, caplog):
    pool = [("GlobalAveragePool", "x", "y", {})]
    mean_colour = save_model(tmp_path / "mean.onnx", [1, 3, 32, 32], pool)
    robot.teach_all([lesson("rake", 50, 1)])
    finds = [InboxItem(lesson("", n, n), 0.0) for n in (1, 2, 3)]
    robot.profile.inbox.put([*finds, InboxItem(Lesson("", np.ones((1, 21)), track=4), 0.0)])
    robot.profile.inbox.set_state([3], DISMISSED)
    lvq("profile", "rebuild", "new", "--profile", "robot", "--backbone", mean_colour)
    assert "1 finds of the inbox have no pictures" in caplog.text
    (group,) = lvq.json("inbox", "list", "--profile", "new")["groups"]
    assert [find["approach"] for find in group["finds"]] == [2]
    lvq("inbox", "restore", 3, "--profile", "new")
    lvq("inbox", "answer", "hose", 2, 3, "--profile", "new")
    assert lvq.json("profile", "show", "--profile", "new")["lessons"] == 3
