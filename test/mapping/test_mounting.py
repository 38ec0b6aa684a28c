"""The mounting is checked on rendered drives, by the flow that the recognizer measures."""

import dataclasses
import json
import math
from functools import cache

import numpy as np
import pytest

from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.data.drive.camera import Camera
from lvq_perception.json_codec.obstacles import read_result
from lvq_perception.json_codec.outputs import result_to_json
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.obstacles import ObstacleMapper
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.settings import Ground
from lvq_perception.tracking.ground_flow import GroundFlow
from lvq_perception.tracking.motion import Motion
from lvq_perception.types import FREE, Box, FrameResult

pytestmark = pytest.mark.slow
SIZE, SPEED = (320, 240), 0.5
LAWN = np.full((60, 80), FREE, np.uint8)
USUAL, LOW = Camera(SIZE), Camera(SIZE, height=0.3, pitch=0.65)


@cache
def results(camera, upside_down=False):
    motion = Motion()
    flow, found = GroundFlow(motion), []
    for stamp, pixels, _ in Drive(simulated_world(), [None], camera=camera, seconds=9, start=1):
        motion.advance(np.ascontiguousarray(pixels[::-1, ::-1]) if upside_down else pixels)
        moved = flow.step(stamp, 1, SIZE, LAWN)
        sent = result_to_json(
            FrameResult(stamp, "camera", (), SIZE, "", Box(0, 0, *SIZE), None, moved)
        )
        found.append(dataclasses.replace(read_result(json.loads(json.dumps(sent))), ground=LAWN))
    return found


def drive(camera, pose, speed=SPEED, upside_down=False, focal=1.0):
    """The mapper, and each frame's scene. `pose` gives the mounting that it is told, by time."""
    (fx, _, cx), (_, fy, cy), _ = camera.matrix
    lens, mapper = Lens(SIZE, (focal * fx, focal * fy), (cx, cy)), ObstacleMapper(Ground, lambda: 0)
    return mapper, [
        mapper.place(each, lens, pose(each.stamp), fix=Fix(Pose2D(speed * each.stamp)))
        for each in results(camera, upside_down)
    ]


@pytest.mark.parametrize("camera", [USUAL, LOW])
@pytest.mark.parametrize("slip", [1.0, 1.08])
def test_a_right_mounting_is_never_doubted(camera, slip):
    _, scenes = drive(camera, lambda _: Pose.mounted(camera.height, camera.pitch), slip * SPEED)
    assert {scene.blind_reason for scene in scenes} == {""}


@pytest.mark.parametrize("camera", [USUAL, LOW])
@pytest.mark.parametrize(
    ("scale", "tilt", "upside_down"),
    [(1.3, 0, False), (0.7, 0, False), (1, -0.1, False), (1, 0, True)],
)
def test_a_wrong_one_clears_nothing_and_the_right_one_is_proposed(camera, scale, tilt, upside_down):
    told = Pose.mounted(scale * camera.height, camera.pitch + tilt)
    mapper, scenes = drive(camera, lambda _: told, upside_down=upside_down)
    for scene in scenes[15 * 3 :]:  # After a metre and a half.
        assert "it fits camera_height" in scene.blind_reason and not len(scene.free_ends)
    height, pitch, roll = mapper.mounting.proposal
    assert height == pytest.approx(camera.height, rel=0.05)
    assert pitch == pytest.approx(camera.pitch, abs=math.radians(1))
    assert abs(roll) == pytest.approx(math.pi * upside_down, abs=0.06)


def test_the_waves_of_a_lawn_are_no_fault_but_as_much_tilt_for_four_metres_is():
    _, scenes = drive(LOW, lambda now: Pose.mounted(0.3, LOW.pitch + 0.065 * math.sin(1.2 * now)))
    assert {scene.blind_reason for scene in scenes} == {""}
    _, scenes = drive(LOW, lambda _: Pose.mounted(0.3, LOW.pitch + 0.06), speed=1.05 * SPEED)
    assert "it fits camera_height" in scenes[-1].blind_reason


def test_a_wrong_focal_length_clears_nothing():
    _, scenes = drive(USUAL, lambda _: Pose.mounted(USUAL.height, USUAL.pitch), focal=1.5)
    assert "camera_info" in scenes[-1].blind_reason


def test_an_odometry_that_has_stuck_fits_no_mounting():
    _, scenes = drive(USUAL, lambda _: Pose.mounted(USUAL.height, USUAL.pitch), speed=0)
    assert "with any mounting" in scenes[-1].blind_reason


def test_correcting_the_setting_ends_the_complaint_at_once():
    _, scenes = drive(USUAL, lambda now: Pose.mounted(0.7, 0.92 if now >= 7 else 0.7))
    assert [bool(each.blind_reason) for each in scenes[15 * 6 - 1 : 15 * 6 + 1]] == [True, False]
