import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lvq_perception.data.loading import load_dataset
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from support.data import column

CLEAN = "label,approach,r,g\nGießkanne,a,0.25,1.5\n007,a,-2,0.125\n007,a,3,4e-1\n"
VECTORS = np.float32([[0.25, 1.5], [-2, 0.125], [3, 0.4]])
REUSES_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def each_line(change):
    return "".join(f"{change(n, line)}\n" for n, line in enumerate(CLEAN.splitlines()))


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda _, line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Garden features\nExported,2024\n\n" + CLEAN,
    "padded title": "Garden features,,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "header case": CLEAN.replace("label,approach", "LABEL, Approach "),
    "numpy's header": "# " + CLEAN,
    "class for label": CLEAN.replace("label", "class"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "pandas' index": each_line(lambda n, line: f"{n - 1 if n else ''},{line}"),
    "id column": each_line(lambda n, line: f"{line},{n * 977 if n else 'ID'}"),
    "remarks": each_line(lambda n, line: f"{line},{'checked' if n else 'Remarks'}"),
    "joined files": CLEAN.replace("007,a,3", "label,approach,r,g\n007,a,3"),
    "typeset minus": CLEAN.replace("-", "−"),
}


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(path)

    return load


def vectors(dataset):
    return np.array(list(dataset.frames()))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(load, form):
    dataset = load(SAVED_AS[form])
    assert column(dataset, "label") == ["Gießkanne", "007", "007"]
    assert column(dataset, "name") == [0, 1, 2]
    assert dataset.approaches() == [[0], [1, 2]]
    np.testing.assert_array_equal(vectors(dataset), VECTORS)


def test_labels_stay_text_and_keep_their_first_spelling(load):
    labels = ["no", "1.50", "Rake", "rake ", "NA", "=1+1", "", "target"]
    dataset = load("x,label\n" + "".join(f"0.5,{label}\n" for label in labels))
    assert column(dataset, "label") == ["no", "1.50", "Rake", "Rake", "NA", "=1+1", None, "target"]
    assert len(dataset.approaches()) == 8
    with pytest.raises(LvqError, match="row 6"):
        dataset.require_labels()


@pytest.mark.parametrize("top", ["", "a,b\n", "Sizes, in mm, of two, or so, sides\na,b\n"])
def test_two_whole_numbers_are_neither_a_header_nor_a_decimal_comma(load, top):
    assert vectors(load(top + "3,12\n7,15\n")).tolist() == [[3, 12], [7, 15]]


def test_a_column_that_numbers_the_rows_is_left_out_with_a_warning(load, caplog):
    assert vectors(load("1,0.5\n2,0.25\n3,2\n4,8\n")).tolist() == [[0.5], [0.25], [2], [8]]
    assert "not read as features: column 1" in caplog.text


def test_pandas_column_numbers_are_a_header_with_a_warning(load, caplog):
    assert vectors(load("0,1,2\n0.5,0.25,0.25\n")).tolist() == [[0.5, 0.25, 0.25]]
    assert "line 1 is read as column numbers" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-2", "nan"), r"line 3, column 3 \('r'\): 'nan'"),
        (CLEAN.replace("1.5", "-inf"), r"line 2, column 4 \('g'\)"),
        (CLEAN.replace("1.5", "1e13"), r"line 2, column 4.*within"),
        (CLEAN.replace("1.5", "1e999"), r"line 2, column 4.*finite"),
        (CLEAN.replace("1.5", "1_5"), "'1_5'"),
        (CLEAN.replace("-2", ""), "line 3, column 3.*empty"),
        (CLEAN.replace(",0.125", ""), "line 3: 3 columns where line 1 has 4"),
        (CLEAN.replace("0.125", "0,125"), "line 3: 5 columns"),
        (CLEAN.replace("007,a,3", "007,,3"), "line 4: the approach is empty"),
        (CLEAN.replace("007,a,-2", '"007,a,-2'), "line 3.*quotation"),
        (CLEAN.replace("approach", "Label"), "more than one column `label`"),
        (CLEAN.replace("007", "a" * 201), "line 3: the label has 201"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN + "Total,x,1.25,2.025\n", "line 5 is the sum"),
        ("kind,x\nrake,1\n", r"column 1 \('kind'\).*name the column `label`"),
        ("rake,1,2\nhose,3,4\n", "line 1, column 1"),
        ("?,?\n1,2\n", "line 1, column 1"),
        ("a;b\n1,5;2.5\n", "mix"),
        ("a;b\n1.500;2\n", "thousands"),
        ('a,b\n"1,500",2\n', "thousands"),
        ("label,approach\nrake,1\n", "no feature columns"),
        ("label,x\n", "no rows"),
        ("", "no rows"),
        pytest.param("0.5," * limits.VECTOR_LENGTH + "1", "32769 values", id="too wide"),
        pytest.param(
            "label,x\n" + "".join(f"c{n},1\n" for n in range(limits.CLASSES + 1)),
            "line 2002: more than 2000",
            id="too many labels",
        ),
    ],
)
def test_a_bad_table_is_refused_with_the_place_and_the_cause(load, content, message):
    with pytest.raises(LvqError, match=message):
        load(content)


@REUSES_FOLDER
@given(
    values=arrays(
        np.float32,
        st.tuples(st.integers(1, 3), st.integers(1, 4)),
        elements=st.floats(-1e6, 1e6, width=32),
    ),
    label=st.text('0123456789.,;|" abß', min_size=1, max_size=8).filter(str.strip),
    form=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", ",,"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    position=st.integers(0, 4),
)
def test_what_the_csv_module_writes_comes_back(load, values, label, form, quoting, position):
    rows = [[f"f{n}" for n in range(values.shape[1])]]
    rows += [[f"{value:.9e}".replace(".", form[1]) for value in row] for row in values]
    for row, text in zip(rows, ["label"] + [label] * len(values), strict=True):
        row.insert(position, text)
    stream = io.StringIO()
    csv.writer(stream, delimiter=form[0], quoting=quoting).writerows(rows)
    dataset = load(stream.getvalue())
    np.testing.assert_array_equal(vectors(dataset), values)
    assert set(column(dataset, "label")) == {label.strip()}


PIECES = [*',;\t "\n\r\0.-e01', "\n", ",", "2.5", "label", "approach", "id", "nan", "1e400", "ß"]


@pytest.mark.slow
@settings(REUSES_FOLDER, max_examples=300)
@given(st.binary(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_file_gives_finite_vectors_or_one_line(load, content):
    try:
        found = vectors(dataset := load(content))
    except LvqError as error:
        assert "table.csv" in str(error) and "\n" not in str(error)
    else:
        assert found.size and len(found) == len(dataset.items) and np.isfinite(found).all()


@pytest.mark.parametrize("name", ["", "x.data", "x.labels"])
def test_a_pair_of_files_has_ten_rows_to_an_approach(tmp_path, name):
    values = np.random.default_rng(0).random((30, 3))
    np.savetxt(tmp_path / "x.data", values)
    (tmp_path / "x.labels").write_text("03\n" * 20 + "7\n" * 10)
    dataset = load_dataset(tmp_path / name)
    np.testing.assert_array_equal(vectors(dataset), np.float32(values))
    assert column(dataset, "approach") == [0] * 10 + [1] * 10 + [2] * 10
    assert column(dataset, "label") == ["03"] * 20 + ["7"] * 10


def test_a_pair_of_unequal_length_is_refused(tmp_path):
    (tmp_path / "x.data").write_text("0.5 0.5\n0.1 0.9\n")
    (tmp_path / "x.labels").write_text("3\n")
    with pytest.raises(LvqError, match="1 labels for the 2 rows"):
        load_dataset(tmp_path)


def test_outdoor_reads_as_numpy_reads_it(data_folder):
    dataset = load_dataset(data_folder / "outdoor")
    expected = np.loadtxt(data_folder / "outdoor" / "outdoorStream.data")
    np.testing.assert_array_equal(vectors(dataset), np.float32(expected))
    assert (len(dataset.approaches()), len(set(column(dataset, "label")))) == (400, 40)
