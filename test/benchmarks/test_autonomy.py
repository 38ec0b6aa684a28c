"""The measurement of competence on a drive, with a backbone that costs nothing."""

import math
from dataclasses import replace

import pytest

from benchmarks.autonomy import situations
from benchmarks.autonomy.earning import earn_autonomy
from benchmarks.autonomy.faults import camera_faults
from benchmarks.autonomy.passes import Pass, record
from benchmarks.autonomy.replay import replay
from lvq_perception.data.drive import simulated_world
from lvq_perception.profile.space import extractor_for, header_for
from lvq_perception.settings import Runtime
from support.world import World

pytestmark = pytest.mark.slow


def passes(world, count):
    return [Pass.of_vectors(*each) for each in world.lessons(count, frames=6)]


def test_a_recording_gives_each_object_its_own_pass_and_is_read_back_alike(tmp_path, monkeypatch):
    monkeypatch.setenv("LVQ_CACHE", str(tmp_path))
    world, recipe = simulated_world(), {"backbone": "rg", "crop": "foreground"}
    world = replace(world, labels=world.labels[:3])
    extractor = extractor_for(header_for(None, recipe), Runtime())
    made, read = (record(world, extractor, "teach", 1) for _ in range(2))
    assert sorted(each.label for each in made) == sorted(world.labels)
    assert sum(each.is_found for each in made) >= 2
    assert [each.views.tolist() for each in made] == [each.views.tolist() for each in read]


def test_easy_objects_earn_autonomy_and_every_camera_fault_ends_it():
    world = World(objects=10)
    with replay({}) as robot:
        cases = earn_autonomy(robot, passes(world, 50), passes(world, 30), seed=0)
        seconds = camera_faults(robot, simulated_world(), seed=0)
    assert cases["earned"] == [True] and min(cases["truth"]) == 1
    assert cases["left"] == [False] and cases["hands_over"] == [True]
    assert sum(cases["harmless"]) >= 4 and not any(cases["any_obstacle"])
    assert seconds.pop("after a restart") == 0
    assert [seconds.pop(name) for name in ("bare ground", "dusk", "parked")] == [math.inf] * 3
    assert max(seconds.values()) < 2.5


def test_an_untaught_object_that_comes_often_is_asked_about_and_learnt():
    with replay({}) as robot:
        figures = situations.changed_world(robot, passes(World(objects=12), 120), 0, untaught=8)
        assert figures["safe"] and len(robot.recognizer.labels) == 12
