"""Clearances, things on the move, and the blades."""

import math

import numpy as np
import pytest

from lvq_perception import LvqError
from lvq_perception.competence.policy import AUTONOMOUS, Decision, Heartbeat
from lvq_perception.json_codec.obstacles import read_result
from lvq_perception.mapping.blades import BladeGuard
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.obstacles import ObstacleMapper, second_mounted_pose
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.settings import Ground, SecondMounting
from lvq_perception.types import FREE, HARMLESS, Box, ClassInfo, FrameResult, ObjectResult

LENS = Lens.of((640, 480), [500.0, 0, 319.5, 0, 500, 239.5, 0, 0, 1], "plumb_bob", ())
POSE = Pose.mounted(1.0, math.pi / 4)
LAWN = np.full((120, 160), FREE, np.uint8)
AWAY = Pose2D(yaw=math.pi)


def thing(x=320, label="toy", living=False, **more):
    """At x = 320 its foot is 1 m ahead, and 100 pixels to the side are 0.28 m."""
    fields = {"approach": 1, "approach_label": label, "living": living} | more
    return ObjectResult(label, 0.9, box=Box(x - 15, 210, 30, 30), **fields)


class Mower:
    def __init__(self, **settings):
        self.now, self.settings = 100.0, Ground(**settings)
        self.mapper = ObstacleMapper(lambda: self.settings, lambda: self.now)
        self.blades = BladeGuard(lambda: self.now)

    def see(self, *objects, at=None, seconds=0.1, step=0.1, fault=""):
        for _ in range(round(seconds / step)):
            self.now += step
            whole = Box(0, 0, 640, 480)
            result = FrameResult(self.now, "camera", objects, (640, 480), fault, whole, LAWN)
            scene = self.mapper.place(result, LENS, POSE, fix=Fix(at or Pose2D()))
            self.blades.see(scene, self.settings.blade_distance)
        return scene


def half_width(scene):
    return np.abs(scene.occupied[:, 1]).max(initial=0)


@pytest.mark.parametrize(
    ("found", "metres"),
    [
        (thing(), 0.1),
        (thing(label="Droppings"), 0.3),
        (thing(label="droppings", novel=True), 0.3),
        (thing(label="post"), 0),
        (thing(label="post", novel=True), 0.1),
        (thing(label="post", living=True), 0.5),
    ],
)
def test_each_class_has_its_clearance_in_the_cloud_the_scan_and_the_grid(found, metres):
    scene = Mower(clearance=0.1, clearances="droppings=0.3, post=0").see(found)
    assert half_width(scene) == pytest.approx(0.04 + metres, abs=0.04)
    assert scene.scan.ranges[180] == pytest.approx(1 - metres, abs=0.05)
    rows = np.flatnonzero((scene.grid.cells == 100).any(axis=1))
    assert 0.05 * len(rows) == pytest.approx(0.1 + 2 * metres, abs=0.06)


def test_a_clearance_stays_out_of_view_and_goes_with_its_object():
    mower = Mower(clearance=0.3)
    mower.see(thing(), seconds=0.3)
    assert half_width(mower.see(at=AWAY, seconds=100, step=10)) > 0.3
    assert not len(mower.see(seconds=1.5).occupied)


@pytest.mark.parametrize("text", ["pond", "pond=far", "=1", "pond=-1", "pond=4", "pond=nan"])
def test_a_wrong_clearance_is_refused(text):
    with pytest.raises(LvqError, match="LABEL=METRES"):
        Ground(clearances=text)


def test_a_dog_that_runs_out_of_view_is_forgotten_and_a_hedgehog_that_lies_still_is_not():
    mower = Mower()
    for x in range(30, 620, 40):
        mower.see(thing(x, living=True))
    assert (mower.see(at=AWAY).occupied[:, 1] > 1).any()  # Where the dog was last seen.
    assert not (mower.see(at=AWAY, seconds=6, step=1).occupied[:, 1] > 0.3).any()

    mower = Mower()
    mower.see(thing(living=True), seconds=2)
    assert half_width(mower.see(at=AWAY, seconds=50, step=10)) > 0.5
    assert 0 < half_width(mower.see(at=AWAY, seconds=600, step=100)) < 0.1


@pytest.mark.parametrize(("living", "reason"), [(False, ""), (True, "it is living")])
def test_a_living_thing_is_an_obstacle_even_if_it_is_called_confirmed(living, reason):
    mower = Mower()
    mower.mapper.passing.classes = [ClassInfo("toy", 1, 0, None, role=HARMLESS)]
    word = Decision(AUTONOMOUS, "", passes_harmless=True)
    mower.mapper.passing.hear_decision(Heartbeat(word, 0.0, 2.5, 0.0))
    assert mower.see(thing(living=living, confirmed=True)).objects[0].reason == reason


@pytest.mark.parametrize("living", [True, None, "no"])
def test_a_result_that_does_not_rule_out_life_is_not_read_as_confirmed(living):
    row = {"confirmed": True, "cut": False}
    plain, doubted = read_result({"stamp": 1, "objects": [row, row | {"living": living}]}).objects
    assert plain.confirmed and plain.living is None and not doubted.confirmed


@pytest.fixture
def mowing():
    mower = Mower()
    assert "cannot see" in mower.blades.why_stopped()
    mower.see(seconds=2, step=0.5)
    assert "only just" in mower.blades.why_stopped()
    mower.see(thing(600), seconds=2, step=0.5)
    assert not mower.blades.why_stopped()
    return mower


@pytest.mark.parametrize("living", [True, None])
def test_the_blades_stop_for_what_may_be_living_until_it_has_gone(mowing, living):
    mowing.see(thing(living=living, approach=2))
    assert mowing.blades.why_stopped() == "something living is near"
    mowing.see(at=AWAY, seconds=10, step=0.5)
    assert mowing.blades.why_stopped() == "something living is near"
    mowing.see(seconds=6, step=0.5)
    assert not mowing.blades.why_stopped()


def test_the_blades_turn_once_the_robot_has_left_a_hedgehog_behind(mowing):
    mowing.see(thing(living=True, approach=2))
    mowing.see(at=Pose2D(-2, 0, math.pi), seconds=4, step=0.5)
    assert not mowing.blades.why_stopped()


def test_the_blades_stop_for_a_spoilt_frame_a_silent_camera_and_a_person_who_has_no_place(mowing):
    mowing.see(fault="the picture is dark")
    mowing.see(seconds=2, step=0.5)
    assert "dark" in mowing.blades.why_stopped()
    mowing.see(seconds=2, step=0.5)
    mowing.now += 1.1
    assert "no frame" in mowing.blades.why_stopped()
    mowing.see(seconds=4, step=0.5)
    mowing.see(ObjectResult(living=True))
    assert mowing.blades.why_stopped()


def test_what_the_rear_camera_saw_keeps_its_place_and_its_room_after_that_has_fallen_silent():
    mower, whole = Mower(), Box(0, 0, 640, 480)
    rear = SecondMounting("rear", 1.0, math.pi / 4, 0.0, math.pi, -0.5)
    result = FrameResult(mower.now, "rear", (thing(living=True),), whole[2:], "", whole, LAWN)
    mower.mapper.place(result, LENS, second_mounted_pose(rear), fix=Fix(Pose2D()), camera=2)
    for driven in (0.2, 0.4, 0.6):
        scene = mower.see(at=Pose2D(driven), seconds=0.6)
        assert scene.nearest_living == pytest.approx(
            1.5 + driven, abs=0.05 if driven > 0.2 else 0.5
        )
        assert scene.occupied[:, 0].max() == pytest.approx(-1.0 - driven, abs=0.08)
    with pytest.raises(LvqError, match="needs second_camera_yaw and second_camera_x"):
        second_mounted_pose(SecondMounting("rear", 1.0, 0.5))
