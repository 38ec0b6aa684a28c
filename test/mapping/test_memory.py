"""The remembered map, on a robot whose pictures of a small world are worked out here."""

import math
import tracemalloc

import cv2
import numpy as np
import pytest

from lvq_perception.competence.policy import AUTONOMOUS, Decision, Heartbeat
from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.grid import Grid
from lvq_perception.mapping.obstacles import ObstacleMapper
from lvq_perception.mapping.odometry import Odometry, Pose2D
from lvq_perception.mapping.view import GroundView
from lvq_perception.settings import Ground
from lvq_perception.types import BLOCKED, FREE, UNKNOWN, Box, ClassInfo, FrameResult, ObjectResult

HEIGHT, PITCH, FOCAL = 0.3, 0.45, 500
FRAME = Box(0, 0, 640, 480)
LENS = Lens.of(FRAME[2:], [FOCAL, 0, 319.5, 0, FOCAL, 239.5])
SIN, COS = math.sin(PITCH), math.cos(PITCH)


def block(x, y, side=0.1, tall=0.08, label="toy", above=0.0):
    """A thing whose near edge has its middle at (x, y), as its corners and its label."""
    corners = [
        (x + a, y + b, z) for a in (0, side) for b in (-side / 2, side / 2) for z in (0, tall)
    ]
    return np.add(corners, (0, 0, above)), label


class Mower:
    def __init__(self, has_odometry=True):
        self.mapper, self.odometry = ObstacleMapper(Ground, lambda: 0.0), Odometry()
        self.mapper.passing.classes = [ClassInfo("leaf", 0, 0, None, role="harmless")]
        self.decide(AUTONOMOUS)
        self.has_odometry, self.stamp, self.period = has_odometry, 0.0, 0.1
        self.x = self.y = self.yaw = 0.0
        self.error = Pose2D()
        """Of the odometry."""
        self.fringe = 0
        """Pixels by which the mask blocks more than the boxes."""

    def decide(self, decision):
        word = Decision(decision, "", passes_harmless=decision == AUTONOMOUS)
        self.mapper.passing.hear_decision(Heartbeat(word, 0.0, 9.0, 0.0))

    def ahead_and_left(self, x, y):
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return cos * (x - self.x) + sin * (y - self.y), cos * (y - self.y) - sin * (x - self.x)

    def box_of(self, corners):
        (ahead, left), down = self.ahead_and_left(*corners.T[:2]), HEIGHT - corners[:, 2]
        if (depth := ahead * COS + down * SIN).min() < 0.01:
            return None
        pixels = np.array([-left, down * COS - ahead * SIN]).T * FOCAL / depth[:, None] + (320, 240)
        return Box(*map(round, (*pixels.min(0), *np.ptp(pixels, axis=0))))

    def see(self, *things, bed=None, spoilt=None, unboxed=(), age=0.0):
        """`bed` tells by x and y which ground is not lawn."""
        self.stamp += self.period
        v, u = (np.mgrid[:120, :160] * 4 + 2 - np.array([240, 320])[:, None, None]) / FOCAL
        scale = HEIGHT / np.maximum(SIN + v * COS, 1e-3)
        mask = np.full((120, 160), FREE, np.uint8)
        if bed:
            mask[bed(self.x + scale * (COS - v * SIN), self.y - scale * u)] = BLOCKED
        objects = []
        for number, (corners, label) in enumerate((*things, *unboxed)):
            if (whole := self.box_of(corners)) and (box := whole.clipped(FRAME)):
                Box(*(round(side / 4) for side in box)).cut(mask)[:] = BLOCKED
                cut = box != whole
                if number < len(things):
                    objects.append(
                        ObjectResult(label, 1, False, None, box, number, label, 1, cut, not cut)
                    )
        mask = cv2.erode(mask, np.ones((2 * self.fringe + 1,) * 2, np.uint8))
        if spoilt:
            mask[spoilt] = UNKNOWN
        if self.has_odometry:
            self.odometry.add(self.stamp, self.error.compose(Pose2D(self.x, self.y, self.yaw)))
        result = FrameResult(self.stamp, "", tuple(objects), FRAME[2:], "", FRAME, mask, None, age)
        fix = self.odometry.at(self.stamp, 0.01)
        self.scene = self.mapper.place(result, LENS, Pose.mounted(HEIGHT, PITCH), fix=fix)
        return self.scene

    def drive(self, metres, *things, **more):
        for _ in range(round(abs(metres) / 0.04)):
            self.x += math.copysign(0.04, metres)
            self.see(*things, **more)

    def gap(self, x, y):
        """From a place of the world to the nearest point of the cloud."""
        return np.hypot(*(self.scene.occupied - self.ahead_and_left(x, y)).T).min(initial=9)

    def state(self, x, y):
        column, row = (np.subtract((x, y), self.scene.grid.corner) / 0.05).astype(int)
        return self.scene.grid.cells[row, column]


@pytest.fixture
def mower():
    return Mower()


def test_a_mark_covers_the_footprint_and_outlasts_the_blind_zone_and_a_turn(mower):
    toy = block(1.2, 0.0, side=0.2)
    mower.drive(1.1, toy)
    for _ in range(30):
        mower.yaw += 0.1
        mower.see(toy)
        assert max(mower.gap(x, y) for x in (1.2, 1.3, 1.38) for y in (-0.09, 0, 0.09)) < 0.05
    assert mower.gap(1.1, 0.0) > 0.05 and mower.gap(1.3, 0.3) > 0.1
    assert np.nanargmin(mower.scene.scan.ranges) == pytest.approx(180 - math.degrees(3), abs=35)


@pytest.mark.parametrize("period", [0.2, 0.1, 1 / 60])
def test_a_mark_outlasts_missed_frames_and_goes_once_its_place_is_seen_free(mower, period):
    mower.period = period
    mower.drive(0.2, block(1.0, 0.0))
    for _ in range(max(5, round(0.4 / period))):
        scene = mower.see()
        assert mower.gap(1.0, 0) < 0.05
        assert scene.free_ends[np.abs(scene.free_ends[:, 1]) < 0.02, 0].max() < 0.8
    for _ in range(40):
        mower.see()
    assert not len(mower.scene.occupied) and mower.state(1.02, 0) == 0


def test_a_mark_is_not_removed_through_a_spoilt_picture_or_from_too_far_to_see_it(mower):
    mower.see(block(0.5, 0.0, side=0.04))
    for _ in range(20):
        mower.see(spoilt=np.s_[:, 60:100])
    assert mower.gap(0.5, 0) < 0.05
    mower.drive(-1.4, spoilt=np.s_[:, 60:100])
    for _ in range(20):
        mower.see()
    assert mower.gap(0.5, 0) < 0.05
    mower.drive(0.9)
    assert mower.gap(0.5, 0) > 1


def test_a_mark_from_far_off_yields_to_two_nearer_views_and_one_from_near_by_does_not(mower):
    mower.see(block(1.5, 0.0))
    mower.drive(0.6, spoilt=np.s_[:, 60:100])
    mower.see(block(1.2, -0.15, side=0.04), spoilt=np.s_[:, 60:100])
    mower.see()
    assert mower.gap(1.5, 0) < 0.05
    mower.see()
    assert mower.gap(1.5, 0) > 0.1 and mower.gap(1.2, -0.15) < 0.05


@pytest.mark.parametrize("living", [False, True])
def test_the_lawn_in_the_box_of_a_slanting_bed_is_free_unless_it_may_be_an_animal(mower, living):
    mask = np.full((120, 160), FREE, np.uint8)
    cv2.fillConvexPoly(mask, np.array([(0, 10), (159, 10), (159, 69)]), (BLOCKED,))
    bed = ObjectResult("bed", 1, False, None, Box(0, 40, 640, 240), 1, living=living)
    result = FrameResult(1.0, "", (bed,), FRAME[2:], "", FRAME, mask)
    mower.odometry.add(1.0, Pose2D())
    pose, fix = Pose.mounted(HEIGHT, PITCH), mower.odometry.at(1.0, 0.01)
    mower.scene = mower.mapper.place(result, LENS, pose, fix=fix)
    assert mower.state(0.65, 0.25) == (100 if living else 0)
    assert mower.gap(0.6, -0.3) < 0.06


def test_the_end_of_the_ground_is_marked_and_what_lies_behind_it_is_unknown(mower):
    scene = mower.see(bed=lambda x, y: x > 1)
    assert max(mower.gap(1.0, y) for y in np.arange(-0.5, 0.5, 0.05)) < 0.05
    assert 0.93 < scene.occupied[:, 0].min() < scene.occupied[:, 0].max() < 1.15
    assert 0.85 < scene.free_ends[:, 0].max() < 1.0
    assert [mower.state(x, 0) for x in (0.1, 0.7, 1.02, 1.5)] == [-1, 0, 100, -1]
    assert scene.scan.ranges[180] == pytest.approx(1, abs=0.05)


def test_a_cable_across_the_way_is_marked_without_a_box(mower):
    mower.drive(0.9, bed=lambda x, y: abs(x - 1) < 0.006)
    assert max(mower.gap(1.0, y) for y in np.arange(-0.2, 0.2, 0.02)) < 0.05


@pytest.mark.parametrize("fringe", [0, 3])
def test_ground_behind_a_post_is_unknown_until_it_is_seen_from_elsewhere(mower, fringe):
    mower.fringe = fringe
    post = block(0.8, 0.0, tall=0.6)
    mower.see(post)
    assert [mower.state(x, 0) for x in (0.6, 0.82, 1.2, 2.0)] == [0, 100, -1, -1]
    for _ in range(30):
        mower.y += 0.02
        mower.see(post)
    assert [mower.state(x, 0) for x in (0.82, 2.0)] == [100, 0]


def test_a_body_whose_legs_have_no_box_is_placed_at_its_feet(mower):
    body, legs = block(1.0, 0.0, 0.2, 0.2, above=0.25), block(1.0, 0.0, 0.1, 0.25)
    assert mower.see(body).objects[0].position[0] > 5
    assert mower.see(body, unboxed=[legs]).objects[0].position == pytest.approx((1, 0), abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize(
    "jump", [(5, 0, 0), (0, 0.2, 0), (-0.3, 0, 0), (0, 0, 0.6), (900, -700, 3)]
)
def test_a_jump_of_the_odometry_moves_no_mark_out_of_the_way(mower, jump):
    toy = block(1.0, 0.0)
    mower.drive(0.88, toy)
    mower.error = Pose2D(*jump)
    mower.drive(0.04)
    assert mower.gap(1.02, 0) < 0.05
    assert (mower.scene.grid.cells == 0).sum() <= (Mower().see().grid.cells == 0).sum() * 1.02
    mower.error = Pose2D()
    mower.drive(0.04)
    assert mower.gap(1.02, 0) < 0.05


def test_a_mark_also_stays_where_it_is_when_the_robot_has_really_been_moved(mower):
    mower.see(block(1.0, 0.0))
    mower.x = 0.9
    mower.see()
    assert mower.gap(1.02, 0) < 0.05


def test_brisk_driving_is_no_jump_and_poses_between_samples_are_interpolated():
    odometry, pose = Odometry(), Pose2D()
    for step in range(200):
        speed = min(step / 25, 2.0) if step < 150 else 0.0
        pose = pose.compose(Pose2D(speed / 50, 0, speed / 50))
        odometry.add(step / 50, pose)
    assert odometry.at(3.98, 0.01).jumps == 0
    turn = odometry.at(2.005, 0).pose.yaw - odometry.at(2.0, 0).pose.yaw
    assert turn == pytest.approx(0.01) and odometry.at(4.5, 0.25) is None


def test_without_odometry_marks_are_held_for_a_while():
    mower = Mower(has_odometry=False)
    mower.see(block(1.0, 0.0))
    for _ in range(25):
        assert mower.see().grid is None and mower.gap(1.0, 0) < 0.05
    for _ in range(10):
        mower.see()
    assert not len(mower.scene.occupied)


def test_when_the_odometry_stops_the_marks_stay_and_nothing_is_cleared(mower):
    mower.drive(0.2, block(1.0, 0.0))
    mower.has_odometry = False
    for _ in range(60):
        assert "odometry has stopped" in mower.see().blind_reason
    assert mower.gap(1.0, 0) < 0.05 and not len(mower.scene.free_ends)
    mower.has_odometry = True
    assert not mower.see().blind_reason and mower.gap(1.0, 0) < 0.05


@pytest.mark.parametrize("fringe", [0, 3])
def test_a_harmless_object_stays_free_while_it_leaves_the_bottom_of_the_frame(mower, fringe):
    mower.fringe = fringe
    leaf, cut = block(0.8, 0.05, tall=0.02, label="leaf"), 0
    while mower.x < 0.8:
        mower.drive(0.04, leaf)
        cut += any(each.seen.cut for each in mower.scene.objects)
        assert not len(mower.scene.occupied)
    assert cut > 1 and mower.state(0.85, 0.05) == 0


@pytest.mark.parametrize("change", ["grown", "distrusted", "never confirmed"])
def test_a_cut_box_is_passed_only_within_the_place_of_a_harmless_object(mower, change):
    leaf = block(0.8, 0.0, tall=0.02, label="leaf")
    mower.drive(0.6, *[leaf] * (change != "never confirmed"))
    if change == "grown":
        leaf = block(0.8, 0.04, side=0.18, tall=0.02, label="leaf")
    if change == "distrusted":
        mower.decide("delegate")
    (placed,) = mower.see(leaf).objects
    assert placed.seen.cut and placed.obstacle and len(mower.scene.occupied)


def test_what_reaches_out_from_under_a_harmless_object_stays_blocked(mower):
    mower.see(block(0.6, 0.0, tall=0.02, label="leaf"), bed=lambda x, y: abs(x - 0.65) < 0.01)
    assert max(mower.gap(0.65, y) for y in (-0.2, -0.075, 0.075, 0.2)) < 0.04


def test_unknown_pixels_in_the_box_of_a_harmless_object_are_not_free(mower):
    mower.see(block(0.6, 0.0, 0.3, 0.01, "leaf"), spoilt=np.s_[:, :80])
    assert (mower.state(0.75, 0.08), mower.state(0.75, -0.08)) == (-1, 0)


def test_a_hectare_is_remembered_and_memory_stays_bounded_beyond_it():
    grid, mark = Grid(), np.array([[1.0, 0.0]])
    view = GroundView(LENS, Pose.mounted(HEIGHT, PITCH), FRAME, 3.0)
    places = [Pose2D(x, y) for x in range(0, 101, 10) for y in range(0, 101, 10)]
    tracemalloc.start()
    for robot in places:
        grid.update(robot, view, mark, None)
    for robot in places:
        assert grid.marks(robot, 4.0) == pytest.approx(mark, abs=0.05)
    for x in range(0, 5000, 100):
        grid.update(Pose2D(x, -x), view, mark, None)
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 14e6


def test_ground_that_is_too_old_for_the_speed_clears_nothing_but_serves_a_slower_robot(mower):
    def drive(speed):
        for step in range(60):
            mower.x += speed * mower.period
            yield mower.see(age=0.6 + step % 6 / 10)

    hasty = [scene for scene in drive(0.8) if scene.blind_reason]
    assert len(hasty) > 20 and not any(len(scene.free_ends) for scene in hasty)
    assert "too old at this speed" in hasty[-1].blind_reason
    assert 0.2 < (advised := mower.scene.advised_speed) < 0.5
    assert all(len(scene.free_ends) for scene in list(drive(advised))[12:])
    assert "has not answered" in mower.see(age=2.0).blind_reason
    assert mower.scene.advised_speed == 0
