import cv2
import numpy as np
import pytest

from lvq_perception.tracking.motion import Motion

_rng = np.random.default_rng(0)
LAWN = sum(
    cv2.resize(_rng.uniform(0, 127, (900 // side, 640 // side, 3)), (640, 900)) for side in (4, 60)
).astype(np.uint8)


def after_a_steady_drive():
    motion = Motion()
    for number in range(3):
        if not motion.advance(LAWN[12 * number :][:480], 1 / 30):
            motion.homography()
    return motion


def test_the_ground_is_followed_over_many_skipped_frames():
    motion = after_a_steady_drive()
    assert not motion.advance(LAWN[12 * 14 :][:480], 12 / 30, has_skipped=True)
    moved = cv2.perspectiveTransform(np.array([[[320.0, 400.0]]]), motion.homography())
    assert moved.ravel() == pytest.approx((320, 400 - 12 * 12), abs=1)


def test_a_fast_turn_is_followed_from_its_first_frame_on():
    motion = Motion()
    for number in range(5):
        motion.advance(LAWN[50 * number :][:480], 1 / 30)
        assert not number or motion.homography()[1, 2] == pytest.approx(-50, abs=2)


def test_another_scene_is_one_also_after_skipped_frames():
    assert after_a_steady_drive().advance(LAWN[::-1, ::-1][:480].copy(), 0.4, has_skipped=True)
