"""What earns autonomy on a stream, what is asked, and what may be passed as harmless."""

from dataclasses import replace

import numpy as np
import pytest

from lvq_perception import Lesson
from lvq_perception.competence.policy import decide
from lvq_perception.runtime.sightings import SameObject
from lvq_perception.settings import Streaming, Supervision
from lvq_perception.tracking.frames import Scene
from lvq_perception.types import Box, Detection
from support.live import Bench
from support.world import World

SIZE, MIDDLE = (640, 480), Box(300, 200, 80, 80)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def bench(tmp_path, world):
    """Taught as `lvq teach` would, so it has met nothing yet."""
    with Bench(tmp_path, query_interval=0) as bench:
        bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(32))
        yield bench


def tour(bench, world, count):
    for _, frames in world.lessons(count):
        bench.show(frames)
        bench.report()


def decision(bench):
    return decide(bench.report().estimate, Supervision())


def followed(vectors, key, box=MIDDLE, **more):
    return [Scene([Detection(each, box, track=key, **more)], SIZE) for each in vectors]


def test_autonomy_waits_for_eight_encounters_after_the_teaching(bench, world):
    tour(bench, world, 7)
    early = decision(bench)
    assert early.decision == "learn" and "7 of the 8" in early.reason
    tour(bench, world, 5)
    assert decision(bench).decision == "autonomous"


@pytest.mark.slow
@pytest.mark.parametrize("parts", [3, 6])
def test_one_approach_taught_in_parts_never_earns_it(tmp_path, parts):
    world = World(objects=10, spread=1.5)
    with Bench(tmp_path) as bench:
        for label, frames in world.lessons(10, frames=24):
            for part in np.split(frames, parts):
                bench.show(part)
                bench.teach(label)
        tour(bench, world, 16)
        assert all(
            decide(each.estimate, Supervision()).decision != "autonomous" for each in bench.reports
        )
        assert decision(bench).decision == "delegate"


@pytest.mark.parametrize(
    ("usual", "side", "stays"), [(80, 40, True), (80, 80, False), (40, 40, False)]
)
def test_strangers_end_autonomy_unless_they_are_specks_among_larger_things(
    bench, world, usual, side, stays
):
    for key, (_, frames) in enumerate(world.lessons(14, 12), 20):
        bench.show(followed(frames, key, Box(300, 200, usual, usual)))
    assert decision(bench).decision == "autonomous"
    for key in range(1, 9):
        bench.show(followed(world.stranger(12), key, Box(300, 200, side, side)))
        assert bench.results[-1]["objects"][0]["novel"]
    assert (decision(bench).decision == "autonomous") == stays


def test_a_long_way_with_only_specks_and_flickers_keeps_autonomy(bench, world):
    bench.settings = replace(bench.settings, window=14)
    tour(bench, world, 14)
    for key in range(1, 17):
        bench.show(followed(world.stranger(12), key, Box(300, 200, 40, 40)))
        bench.show(followed(world.stranger(1), 20 + key, score=0.5))
        assert decision(bench).decision == "autonomous"
    assert bench.queries and not any(each["novel"] for each in bench.queries)


def test_false_boxes_and_slivers_do_not_end_autonomy_but_strangers_do(bench, world):
    tour(bench, world, 20)
    for key in range(1, 7):
        bench.show(followed(world.stranger(1), key, score=0.5))
        bench.show(followed(world.stranger(26), 10 + key, Box(0, 100, 20, 80), cut=True))
    assert decision(bench).decision == "autonomous"
    for key in range(20, 25):
        bench.show(followed(world.stranger(10), key))
    assert decision(bench).reason.startswith("drifted")


def test_boxes_that_flicker_in_a_video_do_not_end_autonomy_whatever_their_score(bench, world):
    tour(bench, world, 20)
    bare = [Scene([], SIZE)] * 3
    for key in range(1, 9):
        bench.show(bare + followed(world.stranger(1), key) + bare)
    assert decision(bench).decision == "autonomous"
    for key in range(10, 15):
        bench.show(bare + followed(world.stranger(10), key))
    assert decision(bench).reason.startswith("drifted")


@pytest.mark.slow
def test_a_large_stranger_counts_though_it_never_fits_the_frame(bench, world):
    tour(bench, world, 20)
    for key in range(1, 6):
        bench.show(followed(world.stranger(26), key, Box(0, 0, 500, 400), cut=True))
    assert decision(bench).reason.startswith("drifted")


def test_a_pass_across_the_frame_is_one_track_and_teaches_only_its_object(bench, world):
    def sliding(vectors, x):
        heights, tops = (
            [20, 35, 55, *[80] * 6, 55, 35, 20],
            [0] * 3 + list(range(10, 70, 10)) + [85, 105, 120],
        )
        views = [*world.stranger(1), *world.stranger(1), *world.stranger(1), *vectors]
        views += [world.stranger(1)[0] for _ in range(3)]
        boxes = [Box(x, top, 80, height) for top, height in zip(tops, heights, strict=True)]
        seen = (Detection(v, box, cut=box.height < 80) for v, box in zip(views, boxes, strict=True))
        return [Scene([each], (640, 140)) for each in seen]

    first, second = world.approach(0, 6), world.approach(1, 6)
    tour(bench, world, 4)
    before = bench.report().estimate.approaches
    results = bench.show(sliding(first, 100) + sliding(second, 400))
    assert [len({each["approach"] for each in half}) for half in (results[:12], results[12:])] == [
        1,
        1,
    ]
    assert bench.report().estimate.approaches == before + 2
    bench.teach("object 1")
    assert bench.journal()[-1] == ("object 1", second.tolist())


@pytest.mark.slow
def test_questions_are_rationed_and_answered_spot_checks_reach_the_estimate(bench, world):
    labels = {}
    for label, frames in world.lessons(60):
        labels[bench.show(frames)[0]["approach"]] = label
        if query := bench.report().query:
            bench.teach({"label": labels[query.approach], "approach": query.approach})
    spot_checks = [each for each in bench.queries if each["reason"] == "spot check"]
    assert 2 <= len(spot_checks) <= len(bench.queries) <= 6
    assert bench.report().estimate.spot_checks == len(spot_checks)


@pytest.mark.slow
def test_the_largest_group_of_like_strangers_is_asked_about(bench, world):
    bench.settings, gnome = replace(bench.settings, learning=False), world.stranger()
    tour(bench, world, 12)
    gnomes = set()
    for _ in range(4):
        gnomes.add(bench.show(gnome + world.rng.normal(0, 0.25, 16))[0]["approach"])
        tour(bench, world, 1)
    bench.show(3 * world.stranger())
    bench.settings = replace(bench.settings, learning=True)
    query = bench.report().query
    assert query.reason == "group" and {query.approach, *query.like} == gnomes
    bench.teach({"label": "gnome", "approach": query.approach})
    tour(bench, world, 12)
    assert "gnome is new and comes often" in decision(bench).reason


@pytest.mark.slow
def test_an_untaught_look_alike_is_asked_about_when_it_comes_often(bench, world):
    bench.settings = replace(bench.settings, learning=False)
    tour(bench, world, 40)
    twin, twins = world.approach(0), set()
    for _ in range(6):
        twins.add(bench.show(twin + world.rng.normal(0, 0.05, 16))[0]["approach"])
        bench.show(world.approach(1 + len(twins) % 3))
    assert decision(bench).decision == "autonomous", "nothing looks strange"
    bench.settings = replace(bench.settings, learning=True)
    query = bench.report().query
    assert query.reason == "group" and {query.approach, *query.like} <= twins
    bench.teach({"label": "twin", "approach": query.approach})
    assert "twin is new and comes often" in decision(bench).reason


def test_only_whole_familiar_views_of_a_harmless_class_are_confirmed(bench, world):
    def confirmed(frames):
        return [each["objects"][0]["confirmed"] for each in bench.show(frames)]

    bench.command("role", label="object 0", role="harmless")
    classes = bench.report().classes
    assert all(each.accuracy > 0.9 and not each.confused_with for each in classes)
    typical = world.centres[0] + world.rng.normal(0, 0.03, (3, 16))
    assert confirmed(typical) == [False, True, True]
    assert not any(confirmed(followed(typical, 1, cut=True)))
    assert not any(confirmed(typical + 0.7)) and bench.results[-1]["label"] == "object 0"
    assert not any(confirmed(world.approach(1)))
    assert 0 < bench.report().estimate.obstacle_risk < 0.01


@pytest.fixture
def leaf(bench, world):
    """Typical views of a harmless class."""
    bench.command("role", label="object 0", role="harmless")
    bench.report()
    return world.centres[0] + world.rng.normal(0, 0.03, (30, 16))


def is_confirmed(bench, frames, gap=0.1):
    return bench.show(frames, gap=gap)[-1]["objects"][0]["confirmed"]


@pytest.mark.slow
@pytest.mark.parametrize("doubt", ["cut", "overlapped", "changed"])
def test_a_confirmation_holds_only_while_the_object_is_in_plain_view(bench, leaf, doubt):
    assert is_confirmed(bench, followed(leaf[:3], 1) + followed([None], 1), gap=5)
    assert not is_confirmed(bench, followed([None], 1, **{doubt: True}))
    assert is_confirmed(bench, followed(leaf[:1], 1))


@pytest.mark.slow
@pytest.mark.parametrize("sharpness", [1.0, 0.1])
def test_one_strange_view_outweighs_many_familiar_ones(bench, leaf, sharpness):
    assert is_confirmed(bench, followed(leaf, 1), gap=5)
    assert not is_confirmed(bench, followed([leaf[0] + 0.7, None], 1, sharpness=sharpness))


def test_a_familiar_track_is_not_passed_if_it_leans_towards_another_class(bench, world, leaf):
    rule = bench.recognizer.estimator.passing_rule(0.01)
    answer = bench.recognizer.model.answer(leaf[:5])
    assert rule.admits(answer) and not rule.admits(replace(answer, certainty=np.full(5, 0.6)))


@pytest.mark.parametrize(("spread", "passed"), [(0.25, True), (1.2, False)])
def test_a_few_lessons_let_a_class_pass_only_if_other_kinds_lie_far_off(tmp_path, spread, passed):
    world = World(objects=3, spread=spread)
    with Bench(tmp_path) as bench:
        bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(15))
        bench.command("role", label="object 0", role="harmless")
        tour(bench, world, 2)
        report = bench.report()
        assert (report.estimate.untaught_risk < Streaming().max_risk) == passed
        assert report.too_risky == ([] if passed else ["object 0"])
        assert is_confirmed(bench, followed([world.centres[0]] * 5, 1), gap=5) == passed


def test_one_lesson_of_a_look_alike_stops_the_passing_at_once_and_for_good(bench, world, leaf):
    bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(40))
    bench.report()
    assert is_confirmed(bench, followed(leaf[:3], 1), gap=5)
    bench.recognizer.teach_all([Lesson("toad", leaf[:5] + world.rng.normal(0, 0.2, 16))])
    assert not is_confirmed(bench, followed(leaf[:3], 2), gap=5)
    assert bench.report().too_risky == ["object 0"]
    assert "toad" in bench.recognizer.estimator.calibration.classes.names


@pytest.mark.slow
def test_a_harmless_twin_of_an_obstacle_is_not_passed_but_other_classes_are(tmp_path, world):
    world.centres[1] = world.centres[0] + 0.1
    with Bench(tmp_path) as bench:
        bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(60))
        for label in ("object 0", "object 2"):
            bench.command("role", label=label, role="harmless")
        bench.report()
        assert not is_confirmed(bench, followed([world.centres[0]] * 5, 1), gap=5)
        assert bench.results[-1]["label"] == "object 0"
        assert is_confirmed(bench, followed([world.centres[2]] * 5, 2), gap=5)


@pytest.mark.slow
def test_two_obstacles_that_it_confuses_cost_autonomy_but_only_strangers_end_the_passing(tmp_path):
    world = World(objects=6)
    world.centres[1], world.centres[3] = world.centres[0], world.centres[2]
    with Bench(tmp_path) as bench:
        bench.recognizer.teach_all(Lesson(*each) for each in world.lessons(60))
        bench.command("role", label="object 5", role="harmless")
        assert not decision(bench).passes_harmless
        tour(bench, world, 48)
        confused = decide(bench.report().estimate, Supervision(0.7))
        assert confused.decision != "autonomous" and confused.passes_harmless
        assert is_confirmed(bench, followed([world.centres[5]] * 5, 1), gap=5)
        assert not decide(bench.report().estimate, Supervision(0.99)).passes_harmless
        for _ in range(4):
            bench.show(world.approach(4) + world.rng.normal(0, 1, 16))
        assert not decide(bench.report().estimate, Supervision(0.7)).passes_harmless


@pytest.mark.parametrize(
    ("left", "frames", "counts"), [(380, 12, False), (390, 12, True), (380, 25, True)]
)
def test_a_box_that_splits_off_another_counts_only_if_it_lasts(bench, world, left, frames, counts):
    host = Detection(world.approach(0)[0], MIDDLE, track=1)
    piece = Detection(world.centres[0] + 5, Box(left, 200, 70, 70), track=2)
    bench.show([Scene([host], SIZE)] * 5 + [Scene([host, piece], SIZE)] * frames)
    before = bench.report().estimate.accuracy
    assert (before < 0.8) == counts


def test_a_rare_class_is_an_obstacle_that_holds_up_nothing_and_is_asked_about(tmp_path):
    world = World(objects=4)
    with Bench(tmp_path, query_interval=0) as bench:
        lessons = [(f"object {n}", world.approach(n)) for n in [0, 1, 2] * 7 + [3, 3]]
        bench.recognizer.teach_all(Lesson(*each) for each in lessons)
        bench.command("role", label="object 3", role="harmless")
        bench.settings = replace(bench.settings, learning=False, max_risk=1)
        for number in [0, 1, 2] * 7:
            bench.show(world.approach(number))
        assert decision(bench).decision == "autonomous"
        rare = bench.show(world.approach(3))[-1]
        assert rare["label"] == "object 3" and not rare["objects"][0]["confirmed"]
        bench.show(world.approach(0))
        bench.settings = replace(bench.settings, learning=True)
        query = bench.report().query
        assert (query.reason, query.approach) == ("rare class", rare["approach"])


def meet(bench, vectors, key, same_as=0):
    """One followed track, with its number."""
    track = bench.show(followed(vectors, key))[-1]["approach"]
    if same_as:
        bench.robot.note(SameObject(track, same_as))
    bench.report()
    return track


@pytest.mark.slow
def test_objects_that_come_again_and_again_count_once_by_their_look(bench, world):
    things = [world.approach(number, 10) for number in range(3)]
    for key in range(1, 31):
        meet(bench, things[key % 3] + world.rng.normal(0, 0.03, 16), key)
    assert "3 of the 8" in decision(bench).reason


@pytest.mark.slow
def test_objects_count_once_by_their_place_however_they_look(bench, world):
    first = [meet(bench, world.approach(number, 10), 100 + number) for number in range(3)]
    for key in range(1, 31):
        meet(bench, world.approach(key % 3, 10), key, same_as=first[key % 3])
    assert "3 of the 8" in decision(bench).reason


def test_one_kind_of_object_never_earns_it(bench, world):
    for key in range(1, 31):
        meet(bench, world.approach(0, 10), key)
    assert "only one kind" in decision(bench).reason


@pytest.mark.slow
def test_circling_one_object_does_not_push_the_others_out_of_the_window(bench, world):
    bench.settings = replace(bench.settings, window=20)
    tour(bench, world, 20)
    ball = world.approach(0, 10)
    for key in range(1, 61):
        meet(bench, ball, key)
    estimate = bench.report().estimate
    assert not estimate.reason and estimate.low > 0.8 and estimate.approaches <= 41


def test_one_stranger_at_its_place_is_no_drift_however_often_it_is_met(bench, world):
    tour(bench, world, 20)
    first = meet(bench, world.stranger(10), 1)
    for key in range(2, 10):
        meet(bench, world.stranger(10), key, same_as=first)
    assert decision(bench).decision == "autonomous"


def labelled(bench, world, count):
    """The tracks of so many objects that the owner has named."""
    tracks = []
    for number in range(count):
        tracks.append(meet(bench, world.approach(number % 4, 10), 100 + number))
        bench.teach({"label": f"object {number % 4}", "approach": tracks[-1]})
    return tracks


@pytest.mark.slow
def test_a_few_labelled_objects_earn_it_when_they_are_met_again_after_a_restart(bench, world):
    tracks = labelled(bench, world, 4)
    assert decision(bench).decision == "learn"
    bench.robot.close()
    bench.open()
    for key in range(12):
        meet(bench, world.approach(key % 4, 10), key + 1, same_as=tracks[key % 4])
    assert decision(bench).decision == "autonomous"


@pytest.mark.slow
def test_a_wrong_name_at_a_labelled_objects_place_is_a_known_error(bench, world):
    tracks = labelled(bench, world, 8)
    tour(bench, world, 12)
    assert decision(bench).decision == "autonomous"
    for number, track in enumerate(tracks):
        meet(bench, world.approach((number + 1) % 4, 10), number + 1, same_as=track)
    assert bench.report().estimate.accuracy == pytest.approx(20 / 28, abs=0.04)
    assert decision(bench).decision != "autonomous"


def test_a_labelled_obstacle_that_looks_harmless_ends_autonomy_and_is_asked_about(
    bench, world, leaf
):
    bench.settings = replace(bench.settings, learning=False)
    tour(bench, world, 24)
    bench.settings = replace(bench.settings, learning=True, query_interval=86400)
    stone = meet(bench, world.approach(1, 10), 1)
    bench.teach({"label": "object 1", "approach": stone})
    assert decision(bench).decision == "autonomous"
    again = meet(bench, leaf[:10], 2, same_as=stone)
    assert "it took object 1 for the harmless object 0" in decision(bench).reason
    bench.show(world.approach(2))
    bench.settings = replace(bench.settings, query_interval=0)
    assert bench.report().query.approach == again
    meet(bench, world.approach(1, 10), 3, same_as=stone)
    assert "it took" not in decision(bench).reason
