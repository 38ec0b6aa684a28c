"""The history of the competence."""

from lvq_perception.profile import competence_log
from lvq_perception.profile.competence_log import CompetenceLog
from lvq_perception.review_types import Moment


def run(folder, start, end, decision, accuracy=0.9, step=10):
    log = CompetenceLog(folder, writable=True)
    for time in range(start, end, step):
        log.note(Moment(time, accuracy, accuracy - 0.1, accuracy + 0.1, 0.8, decision))
    return log


def test_it_outlives_restarts_and_leaves_a_gap_where_the_robot_was_off(tmp_path):
    run(tmp_path, 0, 300, "learn")
    run(tmp_path, 300, 600, "autonomous").note_end(595)
    run(tmp_path, 90_000, 90_120, "autonomous")
    log = CompetenceLog(tmp_path, writable=False)
    history = log.history(90_120, hours=48)
    assert history.spans == (
        (0, 300, "learn"),
        (300, 595, "autonomous"),
        (90_000, 90_120, "autonomous"),
    )
    assert history.seconds == {"learn": 300, "autonomous": 415}
    assert [moment.time for moment in log.history(90_120, hours=1).moments] == [90_000, 90_060]


def test_thinning_out_hides_no_dip(tmp_path):
    run(tmp_path, 0, 120, "learn")
    run(tmp_path, 120, 130, "learn", accuracy=0.3)
    run(tmp_path, 130, 240, "learn")
    moments = CompetenceLog(tmp_path, writable=False).history(10**6, hours=1000).moments
    assert [moment.accuracy for moment in moments] == [0.3]


def test_the_oldest_moments_go(tmp_path, monkeypatch):
    monkeypatch.setattr(competence_log, "MAX_MOMENTS", 3)
    run(tmp_path, 0, 600, "learn")
    assert CompetenceLog(tmp_path, writable=False).history(600, 1).spans == ((420, 600, "learn"),)
