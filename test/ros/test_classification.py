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


def test_detections_carry_the_box_the_label_and_the_track_of_each_object(tmp_path):
    from vision_msgs.msg import Detection2DArray

    from lvq_perception.data.garden import garden

    ball = list(garden(kinds=["ball"], approaches=1, frames=3).frames())
    with Robot(tmp_path) as robot:
        heard = robot.follow("recognizer/detections", Detection2DArray)
        robot.start_recognizer(backbone="rg", crop="foreground")
        robot.show(ball[:2])
        robot.teach("ball")
        (result,) = robot.show(ball[2:])
        (found,) = robot.wait(lambda: heard[2:])[0].detections
    assert not heard[0].detections[0].results
    assert (found.id, found.results[0].hypothesis.class_id) == (str(result["approach"]), "ball")
    (x, y, width, height), centre = result["box"], found.bbox.center.position
    assert (centre.x, centre.y) == (x + width / 2, y + height / 2)
    assert (found.bbox.size_x, found.bbox.size_y) == (width, height)
