"""Objects on the ground, from the JSON that the obstacle node reads."""

import math

import numpy as np
import pytest

from lvq_perception import LvqError, Recognizer
from lvq_perception.data.drive import Camera, Drive, shuffled, simulated_world
from lvq_perception.json_codec.obstacles import read_decision, read_result, read_roles
from lvq_perception.json_codec.outputs import READ_ERRORS
from lvq_perception.live.frames import Frame
from lvq_perception.live.obstacles import ObstacleMapper
from lvq_perception.live.pipeline import Pipeline
from lvq_perception.settings import Ground, Streaming
from lvq_perception.vision.ground import Lens, Pose

CAMERA = Camera()
LEAF = {"approach": 1, "box": [280, 200, 80, 60], "label": "leaf", "novel": False, "cut": False}


class Mapping:
    """A mapper whose supervisor trusts it, and that knows leaves to be harmless."""

    def __init__(self, camera=CAMERA):
        self.now, self.mapper = 0.0, ObstacleMapper(Ground, lambda: self.now)
        self.lens = Lens.of(camera.size, camera.matrix.ravel(), "plumb_bob", camera.distortion)
        self.pose = Pose.mounted(camera.height, camera.pitch)
        rows = [{"label": "leaf", "role": "harmless"}, {"label": "toy"}]
        self.mapper.classes = read_roles({"classes": rows})
        self.decide("autonomous")

    def decide(self, decision, **more):
        self.mapper.hear_decision(read_decision({"decision": decision, "valid_for": 2.5} | more))

    def see(self, *objects, **more):
        result = read_result({"stamp": 1.0, "objects": list(objects)} | more)
        return self.mapper.place(result, self.lens, self.pose)


@pytest.fixture
def robot():
    return Mapping()


@pytest.mark.slow
@pytest.mark.parametrize(
    "camera",
    [Camera((320, 240)), Camera((320, 240), 0.9, 0.72, distortion=(-0.2, 0.05, 0.002, 0, 0))],
)
def test_on_the_drive_whole_objects_are_placed_within_a_tenth_of_their_distance(camera):
    world, robot = simulated_world(), Mapping(camera)
    drive = Drive(world, shuffled(world.labels, passes=6), camera=camera, size=camera.size, rate=5)
    errors, near_errors = [], []
    for _, _, objects in drive:
        rows = [{"approach": o.id, "box": list(o.box), "cut": o.cut} for o in objects]
        for true, placed in zip(objects, robot.see(*rows).objects, strict=True):
            error = np.hypot(*np.subtract(placed.position, true.position))
            if true.visible > 0.99 and np.hypot(*true.position) <= 2:
                errors.append(error / np.hypot(*true.position))
            elif true.box.y + true.box.height == camera.size[1] and true.visible > 0.3:
                near_errors.append(error)
    assert len(errors) > 25 and max(errors) < 0.1
    assert near_errors and max(near_errors) < 0.06  # Their feet are below the frame.


@pytest.mark.slow
def test_the_detector_s_boxes_are_placed_within_a_tenth_of_their_distance_up_to_2_m(tmp_path):
    camera = Camera(height=0.8, pitch=0.68, distortion=(-0.2, 0.05, 0, 0, 0))
    world, robot, errors = simulated_world(), Mapping(camera), []
    drive = Drive(world, shuffled(world.labels, passes=4, seed=1), seed=1, camera=camera, rate=5)
    with Recognizer(tmp_path, backbone="rg", crop="objects") as recognizer:
        pipeline = Pipeline(recognizer, Streaming, lambda: 0.0)
        for stamp, pixels, objects in drive:
            result = pipeline.step(Frame(stamp + 1, "camera", pixels))
            scene = robot.mapper.place(result, robot.lens, robot.pose)
            for true in objects:
                if true.visible > 0.99 and (distance := np.hypot(*true.position)) <= 2:
                    gaps = [math.dist(each.position, true.position) for each in scene.objects]
                    errors.append(min(gaps, default=distance) / distance)
    assert len(errors) > 40 and np.mean(np.array(errors) < 0.1) >= 0.95


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        ({"confirmed": True}, ""),
        ({"label": "toy"}, "its class is not harmless"),
        ({"label": None}, "unlike"),
        ({"novel": True}, "unlike"),
        ({"novel": None}, "unlike"),
        ({"confirmed": False}, "not been seen well"),
        ({"confirmed": "yes"}, "not been seen well"),
        ({"cut": True}, "not been seen well"),
        ({"approach_label": "toy"}, "not been seen well"),
    ],
)
def test_only_a_sure_answer_of_a_harmless_class_is_passed(robot, change, reason):
    scene = robot.see(LEAF | change)
    assert reason in scene.objects[0].reason
    assert scene.objects[0].obstacle == bool(len(scene.occupied)) == bool(reason)


def test_all_are_obstacles_unless_the_supervisor_trusts_the_robot_now(robot):
    robot.now = 2.6
    assert robot.see(LEAF).objects[0].reason == "the supervisor is silent"
    for decision in ("learn", "delegate", "Autonomous?"):
        robot.decide(decision)
        assert decision in robot.see(LEAF).objects[0].reason
    robot.decide("autonomous", valid_for=float("inf"))
    robot.now += 0.1
    assert robot.see(LEAF).objects[0].obstacle


def test_ground_is_cleared_under_a_harmless_object_and_up_to_an_obstacle(robot):
    def free_ahead(scene):
        return scene.free_ends[np.abs(scene.free_ends[:, 1]).argmin(), 0]

    blocked = robot.see(LEAF | {"label": "toy"})
    assert 0 < blocked.objects[0].position[0] - free_ahead(blocked) <= 0.05
    assert np.abs(np.diff(blocked.occupied, axis=0)).max() <= 0.02
    far = CAMERA.ahead_at(-CAMERA.half_view)
    assert 0.85 * far < free_ahead(robot.see(LEAF)) < far
    assert blocked.blind_range > CAMERA.ahead_at(CAMERA.half_view)

    robot.mapper.hear_report("ok", "", region="0,240,640,240")
    assert free_ahead(robot.see()) == pytest.approx(CAMERA.ahead_at(0), abs=0.05)


def test_a_blind_camera_clears_nothing_and_passes_nothing(robot):
    def is_blind(**more):
        scene = robot.see(LEAF, **more)
        return scene.objects[0].obstacle and not len(scene.free_ends)

    assert is_blind(fault="the picture is dark")
    assert not is_blind()
    robot.decide("delegate", reason="stale: the picture is frozen")
    assert is_blind()
    robot.decide("autonomous")
    robot.mapper.hear_report("stale", "the picture is frozen", "")
    assert is_blind()
    robot.mapper.hear_report("stale", "no object has been seen", "")
    assert not is_blind()


def test_boxes_that_are_not_on_the_ground():
    robot = Mapping()
    robot.pose = Pose.mounted(0.7, 0.1)
    sky = robot.see({"box": [300, 10, 40, 40]})
    assert (sky.objects[0].obstacle, sky.objects[0].position, len(sky.occupied)) == (True, None, 0)
    assert len(robot.see({"box": [0, 10, 640, 177]}).occupied) == 0  # Just below the horizon.
    assert len(robot.see({"approach": 3, "box": None}).free_ends) == 0
    with pytest.raises(LvqError, match="outside camera_info's 640 × 480"):
        robot.see({"box": [900, 500, 40, 40]})


@pytest.mark.parametrize(
    "fields",
    [
        {"stamp": 1},
        {"stamp": 1, "objects": None},
        {"stamp": 1, "objects": [{"box": [1, 2, 3]}]},
        {"stamp": 1, "objects": [{"box": [1, 2, 3, float("nan")]}]},
        {"stamp": float("nan"), "objects": []},
    ],
)
def test_a_garbled_result_is_never_read_as_an_empty_one(fields):
    with pytest.raises(READ_ERRORS):
        read_result(fields)
