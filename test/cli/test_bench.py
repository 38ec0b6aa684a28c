"""`lvq bench`, and what `lvq doctor` advises for a board."""

import pytest

from lvq_perception.evaluation.board import SIGHT, Answer, Speed, speed_held
from lvq_perception.evaluation.board_advice import advise


def board(frames_a_second, speeds):
    """Manages so many frames in all. `speeds` are what one camera allows, by threads."""

    def trial(threads, rate, cameras):
        results = min(rate, frames_a_second / cameras)
        return Speed("detail", "objects", 1, results, 1, 1, 1, 1, speeds[threads] / cameras)

    return trial


@pytest.mark.parametrize(
    ("trial", "cores", "settings"),
    [
        (board(70, {1: 1.0}), 2, [(1, 30, True), (1, 30, True)]),
        (board(22, {1: 0.3, 2: 0.5}), 4, [(2, 15, True), (2, 10, True)]),
        (board(40, {1: 1.0, 4: 1.05}), 16, [(1, 30, True), (1, 15, True)]),
        (board(7, {1: 0.2}), 1, [(1, 5, True), (1, 5, False)]),
        (board(70, {1: 0.0}), 1, [(1, 5, False)]),
    ],
)
def test_the_advice_is_the_highest_rate_that_holds_with_the_threads_that_pay(
    trial, cores, settings
):
    assert [(each.threads, each.rate, each.holds) for each in advise(trial, cores)] == settings


def test_the_speed_goes_by_the_oldest_ground_that_the_robot_had_to_rely_on():
    answers = [Answer(0, 0, 0), Answer(0.3, 0.35, 0.3), Answer(0.4, 0.5, 0.1)]
    assert speed_held(answers) == pytest.approx(SIGHT / 3 / 0.5)
    assert speed_held([*answers, Answer(0.5, 2.4, 0)]) == 0


def test_a_crop_without_ground_gets_no_speed(lvq):
    report = lvq.json("bench", "--seconds", 1, "--backbone", "rg", "--crop", "foreground")
    assert 0 < report["frames"] == report["results_a_second"] <= 30
    assert report["advised_speed"] is None
    assert "--seconds" in lvq.error("bench", "--seconds", 0)


@pytest.mark.slow
def test_both_commands_measure_what_a_robot_runs(lvq, tmp_path, monkeypatch):
    pytest.importorskip("rclpy")
    printed = lvq("bench", "--seconds", 1)
    assert "dinov2-small-112-int8-detail and crop objects" in printed and "m/s" in printed
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    findings = lvq.json("doctor", "--timeout", 0, "--seconds", 0.2)["findings"]
    (text,) = (each["text"] for each in findings if each["check"] == "speed")
    assert "`threads: " in text or "results a second" in text
