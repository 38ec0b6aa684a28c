"""Two cameras share one profile, one inbox and one estimate."""

import pytest

from lvq_perception.json_codec.requests import MessageError, TeachRequest
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.tracking.frames import Frame, Scene
from lvq_perception.types import Box, Detection
from lvq_perception.vision.health import PictureCheck
from support.live import Bench
from support.world import World

_world = World()
RAKE, HOSE = (_world.approach(number, 6) for number in range(2))


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        bench.front, bench.rear = bench.pipeline, CameraPipeline(bench.robot)
        yield bench


def see(camera, vector, stamp, flaw=""):
    seen = Detection(vector, Box(100, 100, 40, 40), track=1)
    return camera.step(Frame(stamp, "camera", Scene([seen], (320, 240), PictureCheck(flaw))))


def drive(bench, front, rear, start=0.0):
    for step, (ahead, behind) in enumerate(zip(front, rear, strict=True)):
        stamp = start + 1 + step / 10
        results = see(bench.front, ahead, stamp), see(bench.rear, behind, stamp)
    return [each.main for each in results]


def test_their_tracks_stay_apart_and_meet_in_one_estimate_and_one_inbox(bench):
    bench.recognizer.teach("ball", _world.approach(2))
    ahead, behind = drive(bench, RAKE, HOSE)
    assert ahead.approach != behind.approach
    assert bench.robot.review.keep(None, None, finally_=True).waiting == 2
    bench.teach("rake")
    assert bench.journal()[1:] == [("rake", RAKE.tolist())]
    assert bench.report().estimate.approaches == 2


def test_what_one_was_taught_the_other_names(bench):
    _, behind = drive(bench, RAKE, HOSE)
    bench.front.request(TeachRequest("hose", approach=behind.approach))
    bench.teach("rake")
    assert bench.journal() == [("hose", HOSE.tolist()), ("rake", RAKE.tolist())]
    assert [each.label for each in drive(bench, HOSE, RAKE, start=10)] == ["hose", "rake"]


@pytest.mark.parametrize("blind", ["front", "rear"])
def test_a_fault_spoils_only_its_own_results_and_only_the_first_s_the_estimate(bench, blind):
    drive(bench, RAKE, HOSE)
    for step in range(10):
        faults = {
            side: see(getattr(bench, side), None, 2 + step / 10, "dark" * (side == blind)).fault
            for side in ("front", "rear")
        }
    assert faults == {"front": "", "rear": "", blind: "dark"}
    assert (bench.report().estimate.reason == "dark") == (blind == "front")


def test_the_range_of_a_query_means_its_track_and_not_the_first_camera_s(bench):
    _, behind = drive(bench, RAKE, HOSE)
    bench.teach("rake")
    for camera in (bench.front, bench.rear):
        camera.step(Frame(9.0, "camera", Scene([], (320, 240), PictureCheck())))
    bench.report()
    (query,) = bench.queries
    assert query["approach"] == behind.approach
    bench.teach({"label": "hose", "from": query["from"], "to": query["to"]})
    assert bench.journal()[-1] == ("hose", HOSE.tolist())


def test_a_label_for_the_second_camera_never_meets_the_first(bench):
    drive(bench, RAKE, HOSE)
    with pytest.raises(MessageError, match="second camera needs"):
        bench.teach({"label": "hose", "camera": 2})
    boxed = {"label": "hose", "camera": 2, "stamp": 1.0, "box": [1, 1, 50, 50]}
    assert "no frame of camera 2" in bench.teach(boxed)["error"]
