import numpy as np
import pytest
from PIL import Image

from lvq_perception.data.loading import load_dataset, load_frames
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


@pytest.mark.parametrize(
    "pattern",
    [
        "{split}/{label}/1.png",
        "export/{split}2024/{label}/day/1.png",
        "Images/{split}/{label}/1.png",
        "seg_{split}/{label}/1.png",
        "{label}/{split}/1.png",
    ],
)
def test_splits_and_wrappers_are_no_classes(tmp_path, pattern):
    names = [pattern.format(split=s, label=n) for s in ("Train", "valid") for n in ("car", "cup")]
    dataset = load_dataset(image_folder(tmp_path, names))
    assert sorted(column(dataset, "label")) == ["car", "car", "cup", "cup"]
    assert len(dataset.approaches()) == 4
    assert "class folders" in dataset.summary() and "car (2), cup (2)" in dataset.summary()


def test_a_toy_train_and_a_mask_are_classes(tmp_path):
    dataset = load_dataset(image_folder(tmp_path, ["car/1.png", "mask/1.png", "train/1.png"]))
    assert column(dataset, "label") == ["car", "mask", "train"]


@pytest.mark.parametrize("folder", ["images", "JPEGImages", "train", "obj_train_data", "Unlabeled"])
def test_a_folder_that_only_stores_pictures_gives_no_label(tmp_path, folder):
    assert column(load_dataset(image_folder(tmp_path, [f"{folder}/1.png"])), "label") == [None]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("annotations.json", "", "empty annotations"),
        ("rake/one.xml", "", "empty annotations"),
        ("via.json", '{"a": {"filename": "one.png", "regions": []}}', "go unread"),
        ("ann/one.png.json", '{"objects": []}', "go unread"),
        ("rake/one.txt", "Car 0.00 0 1.8 387.6 181.5 423.8 203.1", "go unread"),
        ("train.txt", "rake/one.png 3", "go unread"),
        ("gt/gt.txt", "1,1,10,10,5,5,1,1,1", "go unread"),
        ("boxes.csv", "file,x,y,w,h,label\none.png,1,2,3,4,hose", "go unread"),
        ("labels.xlsx", "PK and so on", "go unread"),
        ("rake/two.dng", "II*", "convert it"),
        ("rake/more.zip", "PK", "unpack it"),
        ("rake/drive.mcap", "", "a bag"),
        ("rake/one_mask.png", "", "masks"),
    ],
)
def test_what_would_go_unread_is_refused_by_name(tmp_path, caplog, name, text, cause):
    image_folder(tmp_path, ["rake/one.png"])
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    with pytest.raises(LvqError, match=cause) as error:
        load_dataset(tmp_path)
    assert name in str(error.value)
    assert len(load_frames(tmp_path).items) == 1 and name in caplog.text


def test_what_cameras_and_galleries_write_beside_photos_is_no_annotation(tmp_path, caplog):
    image_folder(tmp_path, ["rake/one.png"])
    for name, text in {
        "rake/one.png.json": '{"title": "one.png", "photoTakenTime": {"timestamp": "17"}}',
        "rake/one.dng": "II*",
        "rake/one.xmp": "<x:xmpmeta/>",
        "README.roboflow.txt": "Rakes are annotated in folder format.",
        "labels.json": '["rake"]',
        "sums.txt": "d41d8cd9  rake/one.png",
        "download.zip": "PK",
    }.items():
        (tmp_path / name).write_text(text)
    assert column(load_dataset(tmp_path), "label") == ["rake"] and not caplog.text


@pytest.mark.parametrize(
    "names",
    [
        ["images/1.png", "cup/1.png"],
        ["train/cup/1.png", "new/cup/1.png"],
        ["crops_train/1.png", "crops_test/1.png", "query/1.png"],
    ],
)
def test_a_mix_of_classes_and_wrappers_is_refused(tmp_path, names):
    with pytest.raises(LvqError, match="no name of a class"):
        load_dataset(image_folder(tmp_path, names))


def test_folders_too_deep_or_in_a_loop_are_refused(tmp_path):
    image_folder(tmp_path, ["garden/rake/a/1.png"])
    with pytest.raises(LvqError, match="deeper than label/approach/frame"):
        load_dataset(tmp_path)
    (tmp_path / "garden/rake/up").symlink_to(tmp_path / "garden")
    with pytest.raises(LvqError, match="link to a folder above"):
        load_dataset(tmp_path / "garden")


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
