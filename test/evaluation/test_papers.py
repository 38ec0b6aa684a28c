import json

import numpy as np
import pytest

from lvq_perception.cli.main import main
from lvq_perception.evaluation.papers.artificial import checkerboard
from lvq_perception.evaluation.papers.cross_check import cross_check
from lvq_perception.evaluation.papers.dge_protocol import Run, Task, run_once, teach
from lvq_perception.evaluation.papers.dge_table import summarise
from lvq_perception.evaluation.papers.ool_protocol import reproduce_ool, split
from lvq_perception.evaluation.papers.public_data import load


def reproduce(capsys, *arguments):
    status = main(["reproduce", *map(str, arguments)])
    return status, *capsys.readouterr()


def test_drift_correction_gains_on_checkerboard_b(capsys):
    status, out, _ = reproduce(capsys, "ool", "--quick", "--json", "--only", "checkerboard-b")
    plain, corrected = json.loads(out)
    assert (status, plain["corrected"], corrected["corrected"]) == (0, False, True)
    assert corrected["all"] > plain["all"] + 0.15
    assert corrected["all"] > 0.9091 - 0.03
    assert corrected["all"] == pytest.approx((corrected["known"] + 3 * corrected["new"]) / 4)
    assert plain["alpha"] is None
    assert corrected["alpha"] > 0.5


def test_drift_correction_stays_out_of_the_way_on_blossom():
    plain, corrected = reproduce_ool("blossom", 5)
    assert corrected["all"] > max(plain["all"] - 0.01, 0.9661 - 0.03)
    assert corrected["alpha"] < 0.12


@pytest.mark.parametrize("classifier", ["glvq", "knn"])
def test_dge_beats_both_baselines_with_active_selection(classifier):
    from sklearn.datasets import load_digits

    task = Task(*load_digits(return_X_y=True), classifier, "active")
    errors = summarise([run_once(task, 0)])
    assert errors["dge"] < 0.03
    assert errors["dge"] < min(errors["itt"], errors["cv"]) / 2


def test_the_folds_are_those_of_figure_9():
    known = checkerboard("b").known
    parts = split(known, 3)
    assert [(known[part].sum(), (~known[part]).sum()) for part in parts] == [
        (1600, 0),
        (1600, 9600),
        (800, 2400),
    ]
    assert np.array_equal(np.sort(np.concatenate(parts)), np.arange(16_000))
    tested = np.concatenate([split(known, run).test for run in range(10)])
    assert set(np.bincount(tested)) == {2}


def test_active_selection_teaches_the_frames_nearest_to_the_border():
    places = np.r_[[-100] * 10, [100] * 10, np.arange(-30, 30) + 0.5]
    first, second, _ = teach(Task(places[:, None], (places > 0).astype(int), "knn", "active"))
    assert first.taught.tolist() == list(range(20))
    assert sorted(places[second.taught]) == list(np.arange(-10, 10) + 0.5)


def test_the_interleaved_estimate_looks_back_over_its_window():
    run = Run(np.zeros(2), {}, np.zeros(2), np.r_[np.zeros(15), np.ones(25)])
    assert run.interleaved(30) == pytest.approx([5 / 20, 25 / 30])


def test_rows_without_data_are_named_and_the_others_run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("LVQ_DATA", str(tmp_path))
    (tmp_path / "wdbc").mkdir()
    (tmp_path / "wdbc/breast-cancer-wisconsin.data").write_text("<html>Not found</html>")
    status, out, err = reproduce(capsys, "dge", "--quick", "--json", "--only", "mnist,iris", "wdbc")
    assert status == 0
    assert [(row["data"], row["classifier"], row["selection"]) for row in json.loads(out)] == [
        ("iris", classifier, selection)
        for classifier in ("glvq", "knn")
        for selection in ("random", "active")
    ]
    assert "kelas/mnist" in err
    assert "cannot be read" in err


@pytest.mark.parametrize(("name", "cure"), [("usps", "LVQ_DATA"), ("caltech", "checkerboard-a")])
def test_with_nothing_to_run_one_line_gives_the_cure(capsys, monkeypatch, name, cure):
    monkeypatch.delenv("LVQ_DATA", raising=False)
    status, out, err = reproduce(capsys, "ool", "--only", name)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cure in err


@pytest.mark.parametrize(
    ("paper", "name", "figure", "plot"),
    [("ool", "blossom", "(96.6)", "checkerboard"), ("dge", "iris", "(0.066)", "dge-iris")],
)
def test_the_table_shows_the_papers_figures_and_the_plot_is_drawn(
    capsys, tmp_path, paper, name, figure, plot
):
    status, out, _ = reproduce(
        capsys, paper, "--quick", "--only", name, "--plots", tmp_path / "new"
    )
    assert status == 0
    assert figure in out
    assert (tmp_path / f"new/papers-{plot}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("usps", (9298, 256), 10),
        ("letter", (20_000, 16), 26),
        ("outdoor", (4000, 21), 40),
        ("mnist", (10_000, 784), 10),
        ("wdbc", (683, 9), 2),
    ],
)
def test_the_public_sets_load_in_their_published_sizes(data_folder, name, shape, classes):
    frames, labels = load(name)
    assert (frames.shape, labels.max() + 1) == (shape, classes)


@pytest.mark.parametrize(("name", "splits", "epochs"), [("iris", 10, 10), ("letter", 1, 2)])
def test_gmlvq_is_within_two_points_of_sklvq(request, name, splits, epochs):
    pytest.importorskip("sklvq", reason="the cross-check needs `pip install sklvq`")
    if name == "letter":
        request.getfixturevalue("data_folder")
    result = cross_check(name, splits, epochs)
    assert result["accuracy"] == pytest.approx(result["peer_accuracy"], abs=0.02)
