import numpy as np
import pytest

from lvq_perception.data.loading import load_dataset
from lvq_perception.util.errors import LvqError
from support.data import column

X = np.arange(6).reshape(3, 2)


@pytest.fixture
def load(tmp_path):
    def load(**arrays):
        np.savez(tmp_path / "table.npz", **arrays)
        return load_dataset(tmp_path / "table.npz")

    return load


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (["007", "No", "no "], ["007", "No", "No"]),
        ([b"a", b"", "ß".encode()], ["a", None, "ß"]),
        ([3, 3, 10], ["3", "3", "10"]),
        ([[3.0], [np.nan], [1.5]], ["3", None, "1.5"]),
    ],
)
def test_labels_of_any_plain_type_become_text(load, y, labels):
    assert column(load(X=X, y=y), "label") == labels


def test_labels_and_approaches_are_optional(load):
    dataset = load(X=X)
    assert column(dataset, "label") == [None] * 3
    assert dataset.approaches() == [[0], [1], [2]]
    assert [frame.tolist() for frame in dataset.frames()] == X.tolist()
    assert load(X=X, y=["a", "b", "a"], approach=[5, 5, 5]).approaches() == [[0, 2], [1]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": X}, r"no array X, only \['data'\]"),
        ({"X": X[0]}, r"shape \(2,\)"),
        ({"X": X[:0]}, r"shape \(0, 2\)"),
        ({"X": X, "y": [1, 2]}, "X has 3 rows"),
        ({"X": np.where(X == 5, np.nan, X)}, "row 2, column 1 of X: nan"),
        ({"X": X, "y": np.array(["a", "b", "c"], object)}, "y holds Python objects"),
    ],
)
def test_a_bad_archive_is_refused_with_the_cause(load, arrays, message):
    with pytest.raises(LvqError, match=message):
        load(**arrays)


def test_a_cut_off_archive_is_refused(tmp_path):
    path = tmp_path / "table.npz"
    np.savez(path, X=X)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(LvqError, match="damaged"):
        load_dataset(path)
