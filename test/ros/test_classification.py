"""`~/classification`, where vision_msgs is installed."""

import numpy as np
import pytest

from support.ros import Robot

Classification = pytest.importorskip("vision_msgs.msg").Classification


def test_it_says_what_the_result_says_and_nothing_before_the_first_lesson(tmp_path):
    rake, ball = np.eye(4)[:2]
    with Robot(tmp_path) as robot:
        typed = robot.follow("recognizer/classification", Classification)
        robot.start_recognizer(input="features")
        for label, vector in {"rake": rake, "ball": ball}.items():
            robot.show([vector])
            robot.teach(label)
        (result,) = robot.show([0.8 * rake + 0.2 * ball])
        robot.wait(lambda: len(typed) == 3)
    assert list(typed[0].results) == []
    (guess,) = typed[2].results
    assert (guess.class_id, guess.score) == ("rake", result["certainty"])
    assert (typed[2].header.stamp.sec, typed[2].header.frame_id) == (result["stamp"], "camera")
