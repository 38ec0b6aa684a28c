from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
import pytest

from lvq_perception.data.bag_writing import write_bag
from lvq_perception.data.drive import Camera, Drive, real_world, shuffled, simulated_world
from lvq_perception.data.drive.ground import PIXELS_PER_METRE, STEP, GroundPhoto, quilt
from lvq_perception.data.drive.world import World
from lvq_perception.data.loading import load_dataset
from lvq_perception.types import Box
from lvq_perception.util.errors import LvqError

SMALL = (160, 120)
COLOURS = {"red": (0, 0, 250), "blue": (250, 0, 0)}
GREEN = np.full((256, 256, 3), (0, 120, 0), np.uint8)


def square(label, split, rng):
    return np.full((60, 60, 4), (*COLOURS[label], 255), np.uint8)


SQUARES = World("square", tuple(COLOURS), (), lambda split: GREEN, square)


def passes(drive):
    seen = defaultdict(list)
    for index, frame in enumerate(drive):
        for found in frame.objects:
            seen[found.id].append((index, found))
    return seen


def box_of(mask):
    return Box(*cv2.boundingRect(mask.astype(np.uint8)))


def test_a_frame_depends_on_the_seed_and_not_on_what_was_drawn_before():
    def drive(seed):
        return Drive(simulated_world(), ["rake", "ball"], seed=seed, size=SMALL)

    walked = list(drive(1))[25]
    assert np.array_equal(drive(1)[25].pixels, walked.pixels)
    assert drive(1)[25].objects == walked.objects != []
    assert not np.array_equal(drive(2)[25].pixels, walked.pixels)


def test_true_boxes_surround_the_pixels_that_show_each_object():
    hidden = 0
    for seed in range(4):
        drive = Drive(SQUARES, ["red", "blue"], size=SMALL, moving=0.5, light=1.0, seed=seed)
        for _, pixels, objects in drive:
            for found in objects:
                shown = pixels[..., 2 if found.label == "red" else 0] > 125
                if min(found.box[2:]) > 3:
                    assert found.box.cut(shown).sum() >= 0.75 * shown.sum()
                if found.visible > 0.95:
                    assert list(box_of(shown)) == pytest.approx(list(found.box), abs=1)
                hidden += not found.cut and found.visible < 0.8
    assert hidden, "no object crossed another"


def test_an_object_enters_and_leaves_by_the_edges_and_is_whole_for_most_of_its_pass():
    seen = passes(Drive(SQUARES, ["red", "blue"] * 3, size=SMALL, in_view=5))
    assert list(seen) == list(range(6))
    for views in seen.values():
        assert views[0][1].cut and views[-1][1].cut
        assert max(views[0][1].visible, views[-1][1].visible) < 0.3
        assert 2 <= len(views) / 15 <= 3
        whole = [found.box.width / SMALL[0] for _, found in views if not found.cut]
        assert len(whole) >= 0.4 * len(views) and 0.12 <= min(whole) < max(whole) <= 0.35


@pytest.mark.parametrize("most", [1, 2, 5])
def test_no_more_objects_are_in_view_than_asked_for(most):
    drive = Drive(SQUARES, ["red"] * (most + 4), size=(64, 48), in_view=most, rate=8, moving=0.2)
    assert max(len(frame.objects) for frame in drive) == most


def test_a_bare_stretch_lasts_as_long_as_asked_for():
    seen = passes(Drive(SQUARES, ["red", None, "blue"], size=(64, 48), bare=3.0))
    assert 3.0 <= (seen[1][0][0] - seen[0][-1][0]) / 15 <= 3.6


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0, 0), (-0.25, 0.06, 0, 0, 0)])
def test_the_ground_position_is_where_the_camera_sees_the_foot(distortion):
    camera = Camera((320, 240), height=0.8, pitch=0.85, distortion=distortion)
    drive = Drive(SQUARES, ["red", "blue"], camera=camera, shake=0, rate=5)
    whole = [found for frame in drive for found in frame.objects if not found.cut]
    assert len(whole) > 8
    for found in whole:
        x, y, width, height = found.box
        foot = np.array([[[x + (width - 1) / 2, y + height - 0.5]]])
        right, down = cv2.undistortPoints(foot, camera.matrix, np.array(distortion, float)).ravel()
        ahead = 0.8 / np.tan(0.85 + np.arctan(down))
        depth = ahead * np.cos(0.85) + 0.8 * np.sin(0.85)
        assert found.position == pytest.approx((ahead, -right * depth), abs=0.015)


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0, 0), (-0.25, 0.06, 0, 0, 0)])
def test_an_object_that_stands_still_moves_with_the_ground(distortion):
    camera = Camera(distortion=distortion)
    drive = Drive(simulated_world(), ["bucket"], camera=camera, light=1.0, rate=30)
    before, after = drive[40], drive[41]
    (x, y, width, height), later = before.objects[0].box, after.objects[0].box
    x, y = x + width // 2 - 20, y + height + 25
    grass = before.pixels[y : y + 30, x : x + 40]
    match = cv2.matchTemplate(after.pixels, grass, cv2.TM_CCOEFF_NORMED)
    sunk = np.unravel_index(match.argmax(), match.shape)[0] - y
    assert sunk > 4 and sunk == pytest.approx(later.y + later.height - (y - 25), abs=3)


def test_a_parked_camera_sees_five_whole_objects_and_only_the_noise_changes():
    drive = Drive(SQUARES, ["red"] * 5, size=SMALL, speed=0, seconds=2, light=1.0)
    first, last = drive[0], drive[-1]
    assert len(drive) == 30 and first.objects == last.objects
    assert [(found.cut, found.visible) for found in first.objects] == [(False, 1.0)] * 5
    assert 0 < np.abs(first.pixels.astype(int) - last.pixels).mean() < 4


def test_a_stop_holds_the_objects_and_lengthens_the_drive():
    plain = Drive(SQUARES, ["red"], size=SMALL)
    stopping = Drive(SQUARES, ["red"], size=SMALL, stops=[(1.0, 2.0)])
    assert len(stopping) == len(plain) + 30
    assert stopping[16].objects[0].box == stopping[44].objects[0].box == plain[15].objects[0].box


def test_the_light_follows_its_function():
    drive = Drive(SQUARES, [None], size=SMALL, light=lambda time: 1.0 if time < 1 else 0.25)
    assert [drive[n].pixels[..., 1].mean() for n in (0, 20)] == pytest.approx([120, 30], abs=1)


def test_a_recorded_drive_has_no_gap(tmp_path):
    drive = Drive(SQUARES, ["red"], size=(64, 48))
    write_bag(drive.dataset(), tmp_path / "bag", rate=drive.rate)
    bag = load_dataset(tmp_path / "bag")
    steps = [b.stamp - a.stamp for a, b in pairwise(bag.items)]
    assert steps == pytest.approx([1 / 15] * (len(drive) - 1), abs=1e-5)
    assert np.array_equal(list(bag.frames())[20], drive[20].pixels)


def test_a_shuffled_script_goes_round_all_labels():
    script = shuffled("abc", 7, bare_every=3)
    assert sorted(script[:3]) == sorted(script[4:7]) == list("abc")
    assert (script[3], script[7], len(script)) == (None, None, 9)


def test_the_quilt_leaves_objects_out_and_keeps_its_contrast_across_joints():
    pixels = np.random.default_rng(0).normal(100, 15, (400, 400, 3)).astype(np.uint8)
    pixels[150:250, 150:250] = 255
    strip = quilt([GroundPhoto(pixels, [Box(150, 150, 100, 100)])], np.random.default_rng(0))
    assert cv2.blur(strip, (9, 9)).max() < 135 and len(strip) > 3 * PIXELS_PER_METRE
    steps = np.diff(strip[..., 0].astype(float), axis=0, append=strip[:1, :, 0])
    contrast = steps.reshape(-1, STEP, strip.shape[1]).std(axis=(0, 2))
    assert contrast.min() > 0.95 * contrast.max()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Drive(SQUARES, ["green"]), "no 'green'; use red, blue"),
        (lambda: Drive(SQUARES, [], split="train"), "teach or test"),
        (lambda: Drive(SQUARES, [], rate=0), "rate above 0"),
        (lambda: Drive(SQUARES, ["red"] * 6, speed=0), "1 to 5 objects"),
        (lambda: Camera(pitch=0.3), "horizon"),
        (lambda: real_world("/nowhere"), "has no eth80"),
    ],
)
def test_impossible_drives_are_refused(make, cause):
    with pytest.raises(LvqError, match=cause):
        make()


@pytest.mark.slow
def test_the_real_world_is_the_same_from_its_cache(data_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LVQ_CACHE", str(tmp_path))

    def frame(split):
        return Drive(real_world(data_folder), ["cow", "duck", "can"], split=split)[35]

    made, cached = frame("test"), frame("test")
    assert [found.label for found in made.objects] == ["cow", "duck", "can"]
    assert np.array_equal(made.pixels, cached.pixels)
    assert len(real_world(data_folder).labels) >= 16
