"""A camera's faults reach the supervisor, directly and through a feature node."""

import itertools

import numpy as np
import pytest

from lvq_perception.data.drive import Drive, simulated_world
from support.ros import Robot

SIGHT = {"backbone": "rg", "crop": "foreground"}


@pytest.mark.parametrize("remote", [False, True])
def test_each_fault_makes_the_supervisor_delegate_with_its_cause(tmp_path, remote):
    lawn = [
        each.pixels for each in Drive(simulated_world(), [], speed=0, size=(160, 120), seconds=1)
    ]
    night = np.random.default_rng(0).integers(0, 8, (5, 120, 160, 3), np.uint8)
    with Robot(tmp_path) as robot:
        robot.start("supervisor")
        if remote:
            robot.start("feature", **SIGHT)
        recipe = {"input": "features"} if remote else SIGHT
        robot.settle(robot.start("recognizer", profile=robot.profile, **recipe))
        stamps = itertools.count(100, 0.1)

        def decision(frames, words):
            start, frames = len(robot.decisions), itertools.cycle(frames)

            def heard():
                if (frame := next(frames)) is not None:
                    robot.send(frame, next(stamps))
                return [each for each in robot.decisions[start:] if words in each["reason"]]

            return robot.wait(heard)[0]["decision"]

        for frames, cause in ((night, "is dark"), (lawn[:1], "is frozen"), ([None], "has stopped")):
            assert decision(lawn, "uncalibrated") == "learn"
            assert decision(frames, cause) == "delegate"
        assert robot.reports[-1]["camera.level"] == 2
        assert robot.set("recognizer", stale_after=30).successful
        assert decision([None], "uncalibrated") == "learn"
