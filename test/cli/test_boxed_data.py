"""The commands, on pictures with several labelled boxes."""

import json

import cv2
import numpy as np
import pytest

from lvq_perception.data.garden import lawn
from lvq_perception.data.loading import load_dataset
from lvq_perception.types import Box
from support.data import Recorder, save_image

COLOURS = {"rake": (20, 20, 220), "hose": (220, 60, 20), "ball": (20, 200, 220)}
FLAGS = "--backbone", "rg", "--crop", "centre"


@pytest.fixture
def yolo(tmp_path, monkeypatch):
    """Six pictures, each with the three objects side by side in another order."""
    monkeypatch.setenv("LVQ_CACHE", str(tmp_path / "cache"))
    rng, root = np.random.default_rng(0), tmp_path / "yolo"
    for number in range(6):
        order = rng.permutation(3)
        row = np.array([list(COLOURS.values())]).take(order, 1).repeat(20, 0).repeat(30, 1)
        save_image(root / f"{number}.png", (row + rng.integers(-15, 15, row.shape)).astype("u1"))
        lines = (f"{kind} {(2 * n + 1) / 6} 0.5 {1 / 3} 1\n" for n, kind in enumerate(order))
        (root / f"{number}.txt").write_text("".join(lines))
    (root / "classes.txt").write_text("\n".join(COLOURS))
    return root


@pytest.mark.parametrize("command", ["train", "teach"])
def test_each_box_is_a_lesson_and_gets_its_own_answer_whatever_the_crop(lvq, yolo, command):
    assert "18 approaches" in lvq(command, yolo, "--profile", "p", *FLAGS)
    rows = lvq.lines("classify", yolo, "--profile", "p")
    items = load_dataset(yolo).items
    assert [(row["item"], row["label"]) for row in rows] == [(i.name, i.label) for i in items]
    assert [row["box"] for row in rows[:3]] == [[x, 0, 30, 20] for x in (0, 30, 60)]


def test_a_bag_of_boxes_shows_each_object_alone_with_its_label(lvq, yolo, tmp_path):
    lvq("bag", yolo, "bag")
    bag = load_dataset(tmp_path / "bag")
    assert len(bag.approaches()) == 18
    for item, frame in zip(bag.items, bag.frames(), strict=True):
        assert frame.mean(axis=(0, 1)) == pytest.approx(COLOURS[item.label], abs=3)


def test_a_box_that_was_sent_while_a_bag_was_recorded_is_a_lesson_of_its_own(lvq, tmp_path, caplog):
    pixels = np.array([list(COLOURS.values())], np.uint8).repeat(20, 0).repeat(30, 1)
    with Recorder(tmp_path) as bag:
        for stamp in (1.0, 1.1, 1.2):
            bag.image(stamp, pixels)
        for label, stamp, x in ("ball", 1.1, 0), ("rake", 1.1, 0), ("hose", 1.1, 30), ("x", 9, 0):
            bag.text(json.dumps({"label": label, "stamp": stamp, "box": [x, 0, 30, 30]}))
        bag.text(json.dumps({"label": "mostly outside", "stamp": 1.1, "box": [60, 0, 30, 50]}))
    assert "2 approaches (2 frames)" in lvq("teach", bag.path, "--profile", "p", *FLAGS)
    assert "skipped 2 labelled boxes" in caplog.text
    assert len(lvq.lines("classify", bag.path, "--profile", "p")) == 3
    for label in ("rake", "hose"):
        photo = save_image(tmp_path / "a.png", np.full((9, 9, 3), COLOURS[label], np.uint8))
        assert lvq.lines("classify", photo, "--profile", "p")[0]["label"] == label


@pytest.mark.slow
def test_a_labelled_box_that_the_detector_misses_is_found_next_time(lvq, tmp_path):
    pixels = lawn(size=(448, 336))
    pixels[120:220, 170:290] = cv2.GaussianBlur(pixels, (0, 0), 1.2)[120:220, 170:290]
    photo = save_image(tmp_path / "yolo/a.png", pixels)
    photo.with_suffix(".txt").write_text(f"0 {230 / 448} {170 / 336} {120 / 448} {100 / 336}")
    (photo.parent / "classes.txt").write_text("moss")
    flags = "--profile", "p", "--backbone", "rg", "--crop", "objects"
    assert "missed 1 of the boxes" in lvq("teach", photo.parent, *flags)
    (found,) = lvq.lines("classify", photo, "--profile", "p")
    assert found["label"] == "moss" and Box(*found["box"]).iou(Box(170, 120, 120, 100)) > 0.3
    lvq("profile", "undo", "--profile", "p")
    assert lvq.lines("classify", photo, "--profile", "p")[0]["box"] is None
