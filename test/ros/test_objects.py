"""`crop: objects` through the real nodes and the real detector, on a parked robot."""

import pytest

from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.types import Box
from support.ros import Robot

WORLD = simulated_world()
DRIVE = Drive(WORLD, WORLD.labels[:2], speed=0, seconds=1, light=1.0)
FRAMES, TRUTH = [frame.pixels for frame in DRIVE], DRIVE[-1].objects


def found(result, truth):
    return next((o for o in result["objects"] if Box(*o["box"]).iou(truth.box) > 0.3), None)


@pytest.mark.parametrize("machines", [1, 2])
def test_objects_are_taught_by_number_and_a_false_box_stops_coming(tmp_path, machines):
    with Robot(tmp_path) as robot:
        if machines == 1:
            robot.start_recognizer(crop="objects", lossless=True)
        else:
            robot.start("feature", crop="objects", lossless=True)
            robot.start_recognizer(input="features")
            robot.wait(lambda: robot.node.count_publishers(f"{robot.namespace}/features/info"))
            robot.input = "image"
            robot.next(robot.reports)
        first, second = (found(robot.show(FRAMES)[-1], each) for each in TRUTH)
        number = found(robot.results[-1], TRUTH[1])["approach"]
        assert first["label"] is None and robot.results[-1]["size"] == [640, 480]
        assert robot.teach({"label": "keep", "approach": number})["approach"] == number
        assert found(robot.show(FRAMES)[-1], TRUTH[1])["label"] == "keep"

        false = found(robot.results[-1], TRUTH[0])["approach"]
        assert robot.teach({"label": "no object", "approach": false})["label"] == "no object"
        robot.wait(lambda: not found(robot.show(FRAMES[:1])[-1], TRUTH[0]))
        assert found(robot.results[-1], TRUTH[1])["approach"] > second["approach"]
        robot.command("undo")
        robot.wait(lambda: found(robot.show(FRAMES[:1])[-1], TRUTH[0]))


def test_the_region_is_live_and_a_drawn_box_is_a_lesson(tmp_path):
    with Robot(tmp_path) as robot:
        robot.start_recognizer(crop="objects", lossless=True)
        stamp, box = robot.show(FRAMES[:2])[0]["stamp"], TRUTH[0].box
        assert robot.teach({"label": "drawn", "stamp": stamp, "box": box})["frames"] == 1
        assert found(robot.show(FRAMES[2:4])[-1], TRUTH[0])["label"] == "drawn"
        outside = robot.teach({"label": "x", "stamp": stamp, "box": [700, 0, 50, 50]})
        assert "outside the 640×480 frame" in outside["error"]
        outside = robot.teach({"label": "x", "stamp": stamp, "box": [600, 0, 100, 50]})
        assert "60% of the box" in outside["error"]

        assert not robot.set("recognizer", region="left half").successful
        region = Box(box.x - 60, box.y - 60, box.width + 120, box.height + 120).clipped(
            Box(0, 0, 640, 480)
        )
        assert robot.set("recognizer", region=",".join(map(str, region))).successful
        boxes = [Box(*each["box"]) for each in robot.show(FRAMES[:2])[-1]["objects"]]
        assert boxes and all(each.clipped(region) == each for each in boxes)
