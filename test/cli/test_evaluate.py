from pathlib import Path

import numpy as np
import pytest
from sklearn.covariance import ShrunkCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid

from lvq_perception.evaluation.robot.peers import StreamingLDA
from lvq_perception.evaluation.robot.splits import split
from support.things import Things, save_table


def test_splits_hold_out_a_fifth_of_each_class():
    labels = np.repeat([0, 1, 2, 3], [10, 20, 2, 1])
    pool, test = split(labels, seed=3)
    assert sorted(pool + test) == list(range(33))
    assert np.bincount(labels[test]).tolist() == [2, 4, 1]


def test_the_peers_agree_with_scikit_learn():
    world = Things(look=1.5)
    lessons, probes = world.approaches(8), world.rng.normal(size=(300, 12))
    frames = np.concatenate([a.frames for a in lessons])
    labels = np.repeat([a.label for a in lessons], 6)
    lda = LinearDiscriminantAnalysis("lsqr", covariance_estimator=ShrunkCovariance(shrinkage=0.1))
    for shrinkage, peer in (0.1, lda), (1, NearestCentroid()):
        ours = StreamingLDA(12, shrinkage)
        for lesson in lessons:
            ours.learn(lesson.frames, lesson.label)
        assert (ours.predict(probes).labels == peer.fit(frames, labels).predict(probes)).all()


def test_on_outdoor_ours_leads_and_drift_correction_earns_its_place(lvq, data_folder):
    report = lvq.json("evaluate", data_folder / "outdoor", "--seeds", 4, "--plots", "plots")
    for order in "random", "by class":
        scores = {r["method"]: r["all"] for r in report["accuracy"] if r["order"] == order}
        assert {"mode: paper", "1-NN", "nearest class mean", "streaming LDA"} < scores.keys()
        assert scores["ours"] == max(scores.values()) > 0.77
        assert scores["ours"] > scores["no drift correction"] + 0.05
    assert report["novelty"][0]["auroc"] > 0.74
    assert {file.name for file in Path("plots").iterdir()} == {
        "learning-curve.png",
        "confusion.png",
    }


def test_on_outdoor_the_estimate_beats_cross_validation(lvq, data_folder):
    report = lvq.json("evaluate", data_folder / "outdoor", "--competence", "--seeds", 2)
    rows = {(row["calibration"], row["teaching"]): row for row in report["estimates"]}
    pooled = rows["journal", "pooled"]
    assert pooled["ours"] < min(0.08, pooled["cv"], pooled["itt"])
    assert pooled["coverage"] >= 0.75
    assert ("first day", "random") in rows


def test_the_nodes_pipeline_is_as_accurate_as_the_learner_alone(lvq):
    save_table("hard.npz", Things(look=1.0).lessons(10))
    (row,) = lvq.json("evaluate", "hard.npz", "--seeds", 1)["pipeline"]
    assert 0.5 < row["learner"] < 1
    assert row["pipeline"] == pytest.approx(row["learner"], abs=0.02)


def test_tables_are_printed_and_too_little_data_is_explained(lvq):
    save_table("small.npz", Things().lessons(8))
    assert "streaming LDA" in lvq("evaluate", "small.npz", "--seeds", 1)
    shown = lvq("evaluate", "small.npz", "--seeds", 1, "--competence", "--plots", "plots")
    assert "Labels needed" in shown
    assert Path("plots/estimates.png").exists()
    save_table("tiny.npz", Things().lessons(1))
    assert "two approaches" in lvq.error("evaluate", "tiny.npz")
