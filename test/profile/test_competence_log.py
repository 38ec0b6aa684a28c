"""The history of the competence."""

import sqlite3
from contextlib import closing

from lvq_perception.profile import competence_log
from lvq_perception.profile.competence_log import CompetenceLog
from lvq_perception.review_types import Moment


def report(log, start, end, decision, accuracy=0.9):
    for time in range(start, end + 1):
        log.note(Moment(time, accuracy, accuracy - 0.1, accuracy + 0.1, 0.8, decision))


def run(folder, *reports):
    log = CompetenceLog(folder, writable=True)
    report(log, *reports)
    return log


def test_it_outlives_restarts_and_leaves_a_gap_where_the_robot_was_off(tmp_path):
    log = run(tmp_path, 0, 299, "learn")
    report(log, 300, 594, "autonomous")
    log.note_end(595)
    log = run(tmp_path, 90_000, 90_109, "autonomous")
    history = log.history(90_110, hours=48)
    assert history.spans == (
        (0, 300, "learn"),
        (300, 595, "autonomous"),
        (90_000, 90_110, "autonomous"),
    )
    assert history.seconds == {"learn": 300, "autonomous": 405}
    assert [moment.time for moment in log.history(90_110, hours=1).moments] == [90_000, 90_060]


def test_no_second_after_a_crash_counts_as_autonomous(tmp_path):
    run(tmp_path, 0, 70, "autonomous")
    restarted = CompetenceLog(tmp_path, writable=True)
    assert restarted.history(100, 1).spans == ((0, 60, "autonomous"),)
    report(restarted, 100, 110, "autonomous")
    assert restarted.history(110, 1).spans == ((0, 60, "autonomous"), (100, 110, "autonomous"))


def test_a_robot_that_stops_reporting_for_a_while_leaves_a_gap(tmp_path):
    log = run(tmp_path, 0, 10, "autonomous")
    assert log.history(30, 1).spans == ((0, 10, "autonomous"),)
    report(log, 40, 50, "autonomous")
    assert log.history(50, 1).spans == ((0, 10, "autonomous"), (40, 50, "autonomous"))


def test_thinning_out_hides_no_dip(tmp_path):
    log = run(tmp_path, 0, 119, "learn")
    report(log, 120, 129, "learn", accuracy=0.3)
    report(log, 130, 240, "learn")
    moments = CompetenceLog(tmp_path, writable=False).history(10**6, hours=1000).moments
    assert [moment.accuracy for moment in moments] == [0.3]


def test_the_oldest_moments_go(tmp_path, monkeypatch):
    monkeypatch.setattr(competence_log, "MAX_MOMENTS", 3)
    assert run(tmp_path, 0, 599, "learn").history(600, 1).spans == ((420, 600, "learn"),)


def test_no_flipped_byte_changes_the_history_silently(tmp_path, caplog):
    log = run(tmp_path, 0, 129, "autonomous")
    report(log, 130, 139, "delegate")
    report(log, 140, 300, "autonomous")
    file = tmp_path / "competence.sqlite3"
    sound, content = CompetenceLog(tmp_path, False).history(400, 1), file.read_bytes()
    for at in [*range(16, 120), *range(4096, 4130), *range(len(content) - 400, len(content))]:
        file.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        caplog.clear()
        history = CompetenceLog(tmp_path, writable=False).history(400, 1)
        assert history == sound or "is damaged" in caplog.text, at
        assert history.seconds.get("autonomous", 0) <= sound.seconds["autonomous"], at


def test_a_history_from_before_the_checksums_goes_on(tmp_path, caplog):
    with closing(sqlite3.connect(tmp_path / "competence.sqlite3")) as database, database:
        database.execute("""CREATE TABLE moments (
    number INTEGER PRIMARY KEY, time REAL, accuracy REAL, low REAL, high REAL, target REAL,
    decision TEXT)""")
        for time in 0, 60:
            database.execute(
                "INSERT INTO moments VALUES (NULL, ?, 1, 0.5, 1, 0.8, 'learn')", [time]
            )
    assert CompetenceLog(tmp_path, writable=False).history(100, 1).spans == ((0, 60, "learn"),)
    spans = run(tmp_path, 100, 110, "autonomous").history(110, 1).spans
    assert spans == ((0, 60, "learn"), (100, 110, "autonomous")) and not caplog.text
