"""A profile of format version 3, with places and a checkpoint. It is never made again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from lvq_perception import Recognizer
from lvq_perception.json_codec.requests import Lookup
from lvq_perception.profile import row_store
from lvq_perception.profile.competence_log import CompetenceLog
from support.live import Bench

FIXTURES = Path(__file__).parents[1] / "fixtures" / "profile-v3"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


def test_it_opens_whole_and_is_the_same_once_it_is_saved_by_rows(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(row_store, "LARGE", 1)
    monkeypatch.setattr(row_store, "LEAST_ROW", 64)
    folder = shutil.copytree(FIXTURES / "mower", tmp_path / "mower")
    with np.load(folder / "window.npz") as window:
        tracks = len(window["sizes"])
    for _ in range(2):
        with Bench(folder) as bench:
            robot, review = bench.recognizer, bench.robot.review
            assert robot.labels == EXPECTED["labels"]
            roles = [each.label for each in robot.model.history.classes if each.role == "harmless"]
            assert roles == EXPECTED["harmless"]
            answers = [[a.label, a.certainty] for a in robot.classify_vectors(EXPECTED["probes"])]
            assert answers == [pytest.approx(each, abs=1e-3) for each in EXPECTED["answers"]]
            # The very first lesson has no answer until a calibration has held it out.
            assert bench.report().estimate.approaches in (tracks - 1, tracks)
            assert len(review.inbox.waiting()) == EXPECTED["waiting"]
            places = review.look_up(Lookup("places"))["places"]
            assert [[*each.position, each.visits] for each in places] == EXPECTED["places"]
            for name in "snapshot", "checkpoint-1", "window", "places":
                robot.profile.save(name, robot.profile.load(name))
    with Recognizer(folder) as robot:
        robot.teach("late", EXPECTED["probes"][:1])
        robot.undo()
        assert [
            [a.label, a.certainty] for a in robot.classify_vectors(EXPECTED["probes"])
        ] == answers
    history = CompetenceLog(folder, writable=False).history(EXPECTED["moments"][-1][0], 1)
    assert history.moments[0].time == EXPECTED["moments"][0][0]
    assert len(list(folder.glob("*_rows.sqlite3"))) == 3 and not caplog.records
