"""Stored profiles must open in every later release. The fixtures are never made again."""

import json
import shutil
from pathlib import Path

import pytest

from lvq_perception import Recognizer
from lvq_perception.vision.decoding import decode_compressed
from support.live import Bench

FIXTURES = Path(__file__).parents[1] / "fixtures" / "profile-v1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(params=["approach", "paper"])
def profile(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / request.param)


@pytest.mark.parametrize("snapshot", [True, False])
def test_it_answers_and_estimates_as_it_did(profile, snapshot, caplog):
    if not snapshot:
        (profile / "snapshot.npz").unlink()
    expected, probes = EXPECTED[profile.name], EXPECTED["probes"]
    with Recognizer(profile) as recognizer:
        assert recognizer.labels == expected["labels"]
        answers = [[each.label, each.certainty] for each in recognizer.classify_vectors(probes)]
        assert answers == [pytest.approx(each, abs=1e-3) for each in expected["answers"]]
        estimate = recognizer.estimate([probe] for probe in probes[:4])
        assert estimate.accuracy == pytest.approx(expected["accuracy"], abs=1e-3)
    assert not caplog.records


def test_its_pictures_window_and_corrections_are_all_there(profile):
    with Bench(profile) as bench:
        assert bench.report().estimate.approaches == 4
        recognizer = bench.recognizer
        entries = recognizer.profile.journal.entries()
        kinds = {"offline", "online", "check", "undo", "forget", "rename"}
        assert {entry.kind for entry in entries} == kinds
        pictures = [
            each for entry in entries for each in recognizer.profile.journal.pictures(entry)
        ]
        assert len([decode_compressed(each) for each in pictures]) == sum(e.frames for e in entries)
        assert [recognizer.undo().frames for _ in range(2)] == [2, 6]
        assert len(recognizer.labels) == 5
