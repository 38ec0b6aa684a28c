import numpy as np
import pytest
from PIL import Image

from lvq_perception.data.loading import load_dataset
from lvq_perception.util.errors import LvqError
from support.data import blues, column, image_folder, save_image, shade


def test_frames_come_in_a_persons_order_and_system_files_are_passed_over(tmp_path):
    names = ["Gießkanne/a/2.png", "Gießkanne/a/10.PNG", "Gießkanne/b/1.png", "rake/a/1.png"]
    image_folder(tmp_path, [*names, "rake/a/._1.png", "__MACOSX/rake/1.png", ".git/x/1.png"])
    for litter in ("rake/.DS_Store", "rake/a/Thumbs.db", "notes.csv"):
        (tmp_path / litter).write_text("x")
    dataset = load_dataset(tmp_path)
    assert column(dataset, "name") == [str(tmp_path / name) for name in names]
    assert column(dataset, "label") == ["Gießkanne"] * 3 + ["rake"]
    assert dataset.approaches() == [[0, 1], [2], [3]]
    assert blues(dataset) == [0, 10, 20, 30]


def test_without_approach_folders_each_image_is_its_own(tmp_path):
    dataset = load_dataset(
        image_folder(tmp_path, ["007/1.JPG", "007/2.jpg", "No/1.png", "no/1.png"])
    )
    assert column(dataset, "label") == ["007", "007", "No", "No"]
    assert dataset.approaches() == [[0], [1], [2], [3]]


@pytest.mark.parametrize("name", ["", "a.png"])
def test_loose_images_have_no_label(tmp_path, name):
    dataset = load_dataset(image_folder(tmp_path, ["a.png"]) / name)
    assert column(dataset, "label") == [None]
    with pytest.raises(LvqError, match=r"a\.png has no label"):
        dataset.require_labels()


def test_grey_alpha_deep_and_turned_files_give_the_plain_pixels(tmp_path):
    grey = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
    plain = np.dstack([grey] * 3)
    save_image(tmp_path / "grey.png", grey)
    save_image(tmp_path / "alpha.png", np.dstack([plain, np.full_like(grey, 255)]))
    save_image(tmp_path / "deep.png", plain.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise for display.
    Image.fromarray(np.rot90(plain)).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(list(load_dataset(tmp_path).frames()), [plain] * 4)


def test_a_selection_keeps_its_order_names_and_approaches(tmp_path):
    dataset = load_dataset(image_folder(tmp_path, ["a/x/1.png", "a/x/2.png", "b/x/1.png"]))
    chosen = dataset.select(np.array([1, 2, 0])).select([1, 0, 2])
    assert blues(chosen) == [20, 10, 0]
    assert column(chosen, "approach") == [1, 0, 0]
    assert chosen.approaches() == [[0], [1, 2]]


def test_a_broken_image_is_named_when_it_is_reached(tmp_path):
    image_folder(tmp_path, ["rake/1.png"])
    broken = save_image(tmp_path / "rake/2.jpg", shade(0, (64, 64)))
    broken.write_bytes(broken.read_bytes()[:-30])
    frames = load_dataset(tmp_path).frames()
    assert next(frames).shape == (6, 8, 3)
    with pytest.raises(LvqError, match=r"2\.jpg.*cut off"):
        next(frames)


def test_images_in_an_unreadable_format_are_counted(tmp_path, caplog):
    (image_folder(tmp_path, ["rake/1.png"]) / "rake/2.HEIC").write_bytes(b"x")
    assert len(load_dataset(tmp_path).items) == 1
    assert "left out 1 images" in caplog.text


def test_folders_too_deep_or_in_a_loop_are_refused(tmp_path):
    image_folder(tmp_path, ["train/rake/a/1.png"])
    with pytest.raises(LvqError, match="deeper than label/approach/frame"):
        load_dataset(tmp_path)
    (tmp_path / "train/rake/up").symlink_to(tmp_path / "train")
    with pytest.raises(LvqError, match="link to a folder above"):
        load_dataset(tmp_path / "train")


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ([], "missing", "does not exist"),
        ([], "", "holds no images, video, table or bag"),
        (["a.csv", "b.npz"], "", r"a\.csv, b\.npz"),
        (["a.xlsx"], "a.xlsx", "save it as CSV"),
        (["a.labels"], "a.labels", r"put a\.data beside it"),
    ],
)
def test_a_path_that_is_no_data_says_why(tmp_path, files, name, message):
    for file in files:
        (tmp_path / file).touch()
    with pytest.raises(LvqError, match=message):
        load_dataset(tmp_path / name)
