"""Following boxes. The networks are replaced by exact, quick stand-ins: coloured tiles on a grey
ground are found by their colour, and named by `rg`."""

import itertools
import math
import threading

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lvq_perception.settings import Tracking
from lvq_perception.tracking.box_tracker import BoxTracker
from lvq_perception.tracking.workers import AT_ONCE, delayed, on_threads
from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.vision.backbones import load_backbone
from lvq_perception.vision.crop import parse_crop
from lvq_perception.vision.detector import Found
from lvq_perception.vision.extractor import Extractor

RED, BLUE, GREEN = (20, 20, 220), (220, 30, 20), (20, 220, 20)
_rng = np.random.default_rng(0)
GROUND = cv2.resize(_rng.integers(60, 160, (120, 400), np.uint8), None, fx=6, fy=6)
TEXTURE = cv2.resize(_rng.uniform(0.6, 1, (8, 8)), (48, 48))[..., None]


def picture(tiles, shift=(0, 0)):
    """320 × 240. Tiles are (colour, x, y) on the ground, which the camera has moved over."""
    dx, dy = map(round, shift)
    canvas = np.pad(GROUND[240 + dy : 480 + dy, 600 + dx : 920 + dx], 48)[..., None].repeat(3, 2)
    for colour, x, y in tiles:
        left, top = round(x) - dx + 48, round(y) - dy + 48
        if 0 <= left <= 368 and 0 <= top <= 288:
            canvas[top : top + 48, left : left + 48] = TEXTURE * colour
    return np.ascontiguousarray(canvas[48:-48, 48:-48])


class TileDetector:
    def __init__(self):
        self.passes, self.blind, self.score, self.halves = 0, False, 0.9, False

    def detect(self, pixels, region):
        self.passes += 1
        planes = cv2.split(region.cut(pixels))
        coloured = ((np.maximum.reduce(planes) - np.minimum.reduce(planes)) > 40).astype(np.uint8)
        boxes = cv2.connectedComponentsWithStats(coloured)[2][1:, :4].tolist()
        found = [Box(x + region.x, y + region.y, w, h) for x, y, w, h in boxes]
        if self.halves:
            found = [b._replace(x=b.x + dx, width=b.width // 2) for b in found for dx in (0, 24)]
        return [] if self.blind else [Found(box, self.score, np.ones((1, 2))) for box in found]


class Run:
    def __init__(self, rate=30, late=None, networks=AT_ONCE, **tracking):
        networks = delayed(lambda: self.now, *late) if late else networks
        extractor = Extractor(load_backbone("rg"), parse_crop("full"))
        self.detector = extractor.detector = TileDetector()
        self.follower, self.settings = (
            BoxTracker(extractor, itertools.count(1).__next__, networks=networks),
            Tracking(**tracking),
        )
        self.times, self.run, self.rate = itertools.count(1, 1 / rate), 1, rate

    def see(self, tiles, shift=(0, 0)):
        self.now, pixels = next(self.times), picture(tiles, shift)
        return self.follower.step(pixels, self.run, self.now, self.settings, (), 1 / self.rate)


def test_an_object_keeps_its_number_from_edge_to_edge_under_a_shaking_camera():
    run, shake = Run(), np.random.default_rng(1).uniform(-4, 4, (100, 2))
    seen = [run.see([(RED, 330, 100)], shake[n] + (4 * n, 0)) for n in range(100)]
    assert len({each.track for frame in seen for each in frame}) == 1
    for n in range(25, 75):
        x, y = (330, 100) - shake[n] - (4 * n, 0)
        assert seen[n][0].box.iou(Box(round(x), round(y), 48, 48)) > 0.8 and not seen[n][0].cut
    assert seen[10][0].cut and seen[88][0].cut and not seen[-1]


def test_most_frames_run_neither_network_but_every_frame_has_its_objects():
    run, tiles = Run(), [(RED, 40, 30), (BLUE, 140, 150), (GREEN, 240, 90)]
    seen = [run.see(tiles, (n / 4, 0)) for n in range(90)]
    assert {len(frame) for frame in seen} == {3}
    assert [round(each.box.y, -1) for each in seen[-1]] == [150, 90, 30]
    assert run.detector.passes <= 19
    assert 12 <= sum(each.vector is not None for frame in seen for each in frame) <= 24


def test_a_board_that_drops_frames_names_one_object_a_frame_and_a_slow_camera_all():
    def namings(interval):
        run, tiles = Run(rate=4), [(RED, 40, 30), (BLUE, 140, 150), (GREEN, 240, 90)]
        steps = ((picture(tiles), 1, next(run.times), run.settings) for _ in range(3))
        seen = [run.follower.step(*step, interval=interval) for step in steps]
        return [sum(each.vector is not None for each in frame) for frame in seen]

    assert (namings(1 / 30), namings(1 / 4)) == ([3, 1, 1], [3, 3, 3])


def test_an_interval_of_zero_detects_and_names_in_every_frame():
    run = Run(detect_interval=0)
    assert all(run.see([(RED, 40 + n, 30)])[0].vector is not None for n in range(10))
    assert run.detector.passes == 10


def test_a_new_object_is_reported_within_a_quarter_of_a_second():
    run = Run()
    assert run.see([]) == run.see([]) == []
    assert any(run.see([(RED, 100, 100)]) for _ in range(7))


def test_a_short_miss_of_the_detector_is_bridged_and_a_long_one_ends_the_track():
    run, tiles = Run(), [(RED, 100, 100)]
    (key,) = {run.see(tiles)[0].track for _ in range(12)}
    run.detector.blind = True
    assert {run.see(tiles)[0].track for _ in range(9)} == {key}
    run.detector.blind = False
    assert {run.see(tiles)[0].track for _ in range(9)} == {key}
    run.detector.blind = True
    assert [run.see(tiles) for _ in range(60)][18:] == [[]] * 42
    run.detector.blind = False
    assert [run.see(tiles) for _ in range(7)][-1][0].track != key


def test_a_faint_box_is_reported_once_it_is_seen_again_but_at_once_in_a_first_frame():
    run = Run(rate=6)
    run.detector.score = 0.5
    assert len(run.see([(RED, 100, 100)])) == 1
    assert [len(run.see([(RED, 100, 100), (BLUE, 200, 100)])) for _ in range(2)] == [1, 2]


def test_an_object_stays_one_unless_the_detector_keeps_seeing_pieces():
    run, tiles = Run(rate=6), [(RED, 100, 100)]
    assert [len(run.see(tiles)) for _ in range(4)] == [1] * 4
    run.detector.halves = True
    assert [len(run.see(tiles)) for _ in range(4)] == [1, 1, 2, 2]


def test_two_objects_that_cross_keep_their_keys():
    run = Run()
    seen = [run.see([(RED, 30 + 4 * n, 90), (BLUE, 250 - 4 * n, 115)]) for n in range(56)]
    before, after = ([d.track for d in sorted(seen[n], key=lambda d: d.box.x)] for n in (2, -1))
    assert len(before) == 2 and after == before[::-1]
    assert any(each.overlapped for frame in seen for each in frame)


def test_another_object_in_the_same_place_is_another_track():
    run = Run()
    (first,) = {run.see([(RED, 100, 100)])[0].track for _ in range(8)}
    (second,) = run.see([(BLUE, 100, 100)])
    assert second.track != first and second.vector is not None


def test_an_object_is_followed_at_three_frames_a_second():
    run = Run(rate=3)
    assert len({run.see([(RED, 250, 100)], (55 * n, 0))[0].track for n in range(5)}) == 1


def test_a_gap_in_the_stream_ends_all_tracks():
    run = Run()
    first, run.run = run.see([(RED, 100, 100)])[0].track, 2
    assert run.see([(RED, 100, 100)])[0].track != first


def test_the_region_leaves_objects_out_and_cuts_those_on_its_edge():
    found = Run(region="0,80,320,160").see([(RED, 10, 10), (BLUE, 100, 60), (GREEN, 200, 120)])
    assert [(each.box, each.cut) for each in found] == [
        (Box(200, 120, 48, 48), False),
        (Box(100, 80, 48, 28), True),
    ]


TILE = st.tuples(st.sampled_from([RED, BLUE, GREEN]), st.integers(-40, 310), st.integers(-40, 230))


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(st.lists(TILE, max_size=6), st.integers(1, 4)), max_size=10))
def test_keys_are_unique_in_a_frame_and_boxes_stay_inside_it(scenes):
    run, frame = Run(rate=10), Box(0, 0, 320, 240)
    named = set()
    for tiles, frames in scenes:
        for n in range(frames):
            found = run.see(tiles, (3 * n, 0))
            named |= {each.track for each in found if each.vector is not None}
            assert len({each.track for each in found}) == len(found) <= limits.OBJECTS_PER_FRAME
            assert all(
                each.box.clipped(frame) == each.box and each.track in named for each in found
            )


def test_something_that_joins_a_box_gets_it_a_new_track_at_once():
    run = Run()
    (leaf,) = [run.see([(GREEN, 100, 100)]) for _ in range(30)][-1]
    assert not leaf.changed
    seen = [run.see([(GREEN, 100, 100), (RED, 146, 100), (RED, 146, 140)]) for _ in range(8)]
    assert all(len(frame) == 1 for frame in seen), "the place is never without a box"
    first = next(frame[0] for frame in seen if frame[0].box.width > 60)
    assert first.track != leaf.track and first.vector is not None


def test_an_object_that_the_detector_misses_counts_as_changed():
    run, tiles = Run(), [(GREEN, 100, 100)]
    assert not [run.see(tiles) for _ in range(30)][-1][0].changed
    run.detector.blind = True
    assert [run.see(tiles) for _ in range(8)][-1][0].changed


@pytest.mark.parametrize("late", [(0.09, 0.03), (0.45, 0.2)])
def test_a_late_box_is_reported_where_its_object_is_by_now(late):
    run = Run(late=late)
    seen = [run.see([(RED, 260, 100)], (4 * n, 0)) for n in range(55)]
    assert not seen[1] and all(seen[24:]) and len({d.track for f in seen for d in f}) == 1
    assert run.follower.is_behind == (late[0] > 0.25)
    for n, frame in enumerate(seen):
        assert all(each.box.iou(Box(260 - 4 * n, 100, 48, 48)) > 0.85 for each in frame)


def test_what_is_in_the_way_and_nearest_is_named_first():
    run = Run(late=(0.05, 0.09))
    tiles = [(RED, 140, 20), (BLUE, 5, 180), (GREEN, 130, 120)]
    named = [d.box.y for _ in range(13) for d in run.see(tiles) if d.vector is not None]
    assert named[:3] == [120, 20, 180]


def test_an_object_is_kept_back_for_its_name_but_not_for_long():
    run, tiles = Run(late=(0.05, 60)), [(RED, 100, 100)]
    assert not [run.see(tiles) for _ in range(10)][-1]
    assert run.follower.unnamed == [Box(100, 100, 48, 48)]
    (seen,) = [run.see(tiles) for _ in range(10)][-1]
    assert seen.vector is None and seen.changed and not run.follower.unnamed


def test_a_late_pass_over_the_scene_before_is_dropped():
    run = Run(late=(0.2, 0.01))
    run.see([(RED, 100, 100)])
    run.run = 2
    assert not any(run.see([]) for _ in range(20))


def test_frames_go_on_while_the_detector_works_but_not_for_ever():
    with on_threads() as networks:
        run, may_end = Run(networks=networks), threading.Event()
        assert run.see([(RED, 250, 100)])[0].vector is not None, "a first frame waits"
        detect = run.detector.detect
        run.detector.detect = lambda *frame: may_end.wait(60) and detect(*frame)
        seen = [run.see([(RED, 250, 100)], (2 * n, 0)) for n in range(1, 59)]
        assert seen[-1][0].box.iou(Box(250 - 116, 100, 48, 48)) > 0.8
        assert run.detector.passes == 1
        threading.Timer(0.05, may_end.set).start()
        assert all(run.see([(RED, 250, 100)], (116, 0)) for _ in range(4))
        assert run.detector.passes > 1 and run.follower.age <= 2


def test_a_wait_that_has_cost_the_flow_is_not_followed_by_another():
    with on_threads() as networks:
        run, may_end = Run(networks=networks), threading.Event()
        run.see([(RED, 250, 100)])
        detect = run.detector.detect
        run.detector.detect = lambda *frame: may_end.wait(20) and detect(*frame)
        run.times = itertools.count(run.now + 0.5, 1 / 30)
        for n in range(5):
            run.see([(BLUE, 400, 100)], (200 + 2 * n, 0))
        assert run.detector.passes == 1 and run.follower.age == math.inf
        may_end.set()
        networks.detector.submit(lambda: None).result()
        run.see([(BLUE, 400, 100)], (210, 0))
        assert run.follower.age == pytest.approx(5 / 30)


def test_an_error_of_a_worker_is_raised_by_a_later_frame_and_only_once():
    run = Run(late=(0.05, 0.01))
    detect, run.detector.detect = run.detector.detect, lambda *frame: 1 / 0
    run.see([])
    run.detector.detect = detect
    with pytest.raises(ZeroDivisionError):
        [run.see([]) for _ in range(3)]
    assert [run.see([(RED, 100, 100)]) for _ in range(12)][-1]
