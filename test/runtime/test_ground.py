"""The ground through the pipeline, with the real networks."""

import json

import cv2
import numpy as np
import pytest

from lvq_perception import Recognizer
from lvq_perception.cli.main import main
from lvq_perception.competence.policy import decide
from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.mapping.masks import part_of
from lvq_perception.mapping.survey import Survey
from lvq_perception.runtime.camera_pipeline import CameraPipeline
from lvq_perception.settings import Supervision
from lvq_perception.tracking.frames import Frame, Scene
from lvq_perception.tracking.workers import delayed
from lvq_perception.types import FREE, Box
from support.live import Bench, ThreadedBench
from support.waiting import wait
from support.world import World

pytestmark = pytest.mark.slow
WORLD = simulated_world()
LAWN = [frame.pixels for frame in Drive(WORLD, [None], seconds=0.8, light=1.0)]
BED, WHOLE = Box(0, 160, 300, 320), Box(0, 0, 640, 480)


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path / "profile", recipe={"crop": "objects", "images": True}) as bench:
        yield bench


def free(bench, frames):
    """For each frame of a new run, where it is free, in its own pixels."""
    bench.clock += 5
    masks = []
    for pixels in frames:
        bench.clock += 1 / 15
        ground = bench.pipeline.step(Frame(bench.clock, "camera", pixels)).ground
        masks.append(cv2.resize(ground, (640, 480), interpolation=cv2.INTER_NEAREST) == FREE)
    return masks


def with_bed(pixels, bed=BED):
    """A part of the lawn has been dug up."""
    crumbs = np.random.default_rng(0).normal(0, 28, (240, 320)).astype(np.float32)
    soil = np.clip(cv2.resize(crumbs, (640, 480))[..., None] + (60, 85, 115), 0, 255)
    pixels = pixels.copy()
    bed.cut(pixels)[:] = bed.cut(soil)
    return pixels


def test_lawn_is_free_and_an_object_is_not_also_between_passes(bench):
    drive = list(Drive(WORLD, WORLD.labels[:1], light=1.0))[8:24]
    for frame, is_free in zip(drive, free(bench, [each.pixels for each in drive]), strict=True):
        assert is_free[120:].mean() > 0.7
        for x, y, width, height in (each.box for each in frame.objects if not each.cut):
            middle = Box(x + width // 4, y + height // 4, width // 2, height // 2)
            assert not middle.cut(is_free).any()


def test_late_ground_is_carried_on_and_what_has_come_into_view_since_is_unknown(bench):
    bench.pipeline = CameraPipeline(bench.robot, delayed(lambda: bench.clock, 0.39, 0.1))
    drive = list(Drive(WORLD, WORLD.labels[:1], light=1.0))[14:24]
    masks = free(bench, [each.pixels for each in drive])
    assert not np.any(masks[:6]) and masks[-1][240:].mean() > 0.7 and not masks[-1][:50].any()
    x, y, width, height = drive[-1].objects[0].box
    assert not Box(x + width // 4, y + height // 4, width // 2, height // 2).cut(masks[-1]).any()


def test_a_covered_lens_gets_no_more_passes_than_a_clear_one(bench):
    frames = (Frame(1 + n / 30, "camera", np.zeros_like(LAWN[0])) for n in range(8))
    ages = [bench.pipeline.step(each).ground_age for each in frames]
    assert ages.count(0) == 2
    assert free(bench, LAWN[:4])[-1][120:].mean() > 0.7


def test_what_turns_up_between_two_passes_is_blocked_at_once(bench):
    drive, box = Drive(WORLD, [None], rate=30, seconds=0.2, light=1.0), Box(300, 260, 50, 50)
    frames = [drive[number].pixels for number in range(3)]
    cv2.circle(frames[2], (325, 285), 25, (40, 40, 200), -1)
    results = [bench.pipeline.step(Frame(1 + n / 30, "camera", f)) for n, f in enumerate(frames)]
    assert [each.ground_age > 0 for each in results] == [False, True, False]
    before, after = (part_of(each.ground, (640, 480), box) == FREE for each in results[1:])
    assert before.all() and not after.any()


def test_a_lossless_replay_gives_the_same_on_threads_as_without(bench, tmp_path):
    drive = Drive(WORLD, WORLD.labels[:1], light=1.0)
    frames = [drive[number].pixels for number in range(12, 19)]
    with ThreadedBench(tmp_path / "other", recipe={"crop": "objects", "images": True}) as threaded:
        for number, pixels in enumerate(frames):
            threaded.send(pixels, 1 + number / 15)
        for number, pixels in enumerate(frames):
            bench.send(pixels, 1 + number / 15)
        wait(lambda: len(threaded.results) == len(frames))
    assert threaded.results == bench.results and bench.results[-1]["objects"]


def test_nothing_is_free_outside_the_region_or_in_the_dark(tmp_path):
    with Bench(tmp_path, {"crop": "objects"}, region="0,240,640,240") as bench:
        (is_free,) = free(bench, LAWN[:1])
        assert is_free[244:].mean() > 0.9 and not is_free[:238].any()
        assert not free(bench, [LAWN[0] // 30])[0].any()


def test_keep_off_blocks_the_like_of_a_place_until_it_is_undone(bench):
    soil = with_bed(LAWN[0], WHOLE)
    assert free(bench, [soil])[0].mean() > 0.8
    receipt = bench.teach({"label": "Keep off", "stamp": bench.clock, "box": [60, 260, 150, 150]})
    assert receipt["label"] == "keep off" and bench.recognizer.labels == []
    assert free(bench, [soil[::-1].copy()])[0].mean() < 0.05
    assert free(bench, LAWN[:1])[0].mean() > 0.9
    bench.command("undo")
    assert free(bench, [soil])[0].mean() > 0.8
    assert "draw a box" in bench.teach("keep off")["error"]


def test_a_lap_is_one_lesson_and_other_ground_is_then_unknown(bench):
    assert "needs camera images" in bench.command("start_lap")["error"]
    soil = [with_bed(LAWN[0], WHOLE)]
    assert free(bench, soil)[0].mean() > 0.8
    assert "no lap" in bench.command("finish_lap")["error"]
    bench.command("start_lap")
    free(bench, LAWN)
    assert bench.report().ground.lap_frames > 2
    assert bench.command("finish_lap")["label"] == "teaching lap"
    assert (bench.report().ground.lap_frames, bench.report().ground.lessons) == (None, 1)
    assert free(bench, LAWN[-1:])[0].mean() > 0.9 and free(bench, soil)[0].mean() < 0.05
    bench.command("undo")
    assert free(bench, soil)[0].mean() > 0.8


def test_on_unknown_ground_it_asks_for_a_lap_and_is_not_autonomous(tmp_path):
    world = World()

    def decision_after(recognised, seconds):
        bench.show([Scene([], recognised=recognised)] * (10 * seconds), gap=0.1)
        return decide(bench.report().estimate, Supervision())

    with Bench(tmp_path) as bench:
        bench.learn(world.lessons(32))
        for _, frames in world.lessons(40):
            bench.show(frames)
            bench.report()
        assert decision_after(0.95, 1).decision == "autonomous"
        assert decision_after(0.0, 1).decision == "autonomous", "a hedge at the end of a lane"
        lost = decision_after(0.0, 3)
        assert lost.decision == "learn" and "teaching lap" in lost.reason
        assert decision_after(0.95, 3).decision == "autonomous"


def test_the_commands_learn_a_lap_and_write_what_is_free(tmp_path, capsys):
    for folder, frames in {"lap": LAWN[::4], "test": [with_bed(LAWN[-1])]}.items():
        (tmp_path / folder).mkdir()
        for number, pixels in enumerate(frames):
            cv2.imwrite(str(tmp_path / folder / f"view{number}.png"), pixels)
    lap, test, profile, masks = (str(tmp_path / each) for each in ("lap", "test", "p", "masks"))
    assert main(["ground", "learn", lap, "--profile", profile]) == 0
    capsys.readouterr()
    detect = ["detect", test, "--json", "--profile", profile, "--ground", masks]
    assert main(detect) == 0 and json.loads(capsys.readouterr().out)["item"].endswith("view0.png")
    mask = cv2.imread(f"{masks}/view0.png", cv2.IMREAD_UNCHANGED)
    assert mask.shape == (480, 640) and set(np.unique(mask)) == {0, 255}
    assert not mask[240:, :220].any() and mask[200:, 400:].mean() > 0.9 * 255
    assert main(detect) == 2, "it overwrites nothing"
    with Recognizer(profile) as recognizer:
        assert recognizer.teach("vectors still fit", np.eye(3)).frames == 3
        assert recognizer.remove(1).label == "teaching lap"


def test_ground_that_was_driven_over_becomes_familiar_until_its_lap_is_undone(bench):
    soil = with_bed(LAWN[0], WHOLE)
    free(bench, LAWN[:1])
    bench.command("start_lap")
    free(bench, LAWN)
    bench.command("finish_lap")
    assert free(bench, [soil])[0].mean() < 0.05
    path = Box(200, 200, 240, 280)
    bench.robot.review.post(Survey("odom", False, (0, 0), 0.3, (), (), bench.clock, path))
    bench.robot.review.keep(None, None)
    assert free(bench, [soil[::-1].copy()])[0].mean() > 0.8
    assert bench.command("undo")["label"] == "teaching lap"
    assert not bench.recognizer.viewer.extractor.site.has_lap
