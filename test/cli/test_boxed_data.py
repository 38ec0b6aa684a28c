"""The commands, on pictures with several labelled boxes."""

import numpy as np
import pytest

from lvq_perception.data.loading import load_dataset
from support.data import save_image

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
