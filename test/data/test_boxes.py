"""COCO and YOLO, in the layouts that labelling tools export."""

import json

import numpy as np
import pytest
from PIL import Image

from lvq_perception.data import boxes
from lvq_perception.data.formats import recognition
from lvq_perception.data.loading import load_dataset, load_frames
from lvq_perception.util.errors import LvqError
from support.data import column, save_image

RAKE, HOSE = (10, 20, 30, 10), (50, 5, 20, 40)
YOLO_LINES = "0 0.25 0.5 0.3 0.2\n1 0.6 0.5 0.2 0.8\n"


def scene():
    """100 × 50, with a red rake and a blue hose."""
    pixels = np.zeros((50, 100, 3), np.uint8)
    pixels[20:30, 10:40, 2] = pixels[5:45, 50:70, 0] = 255
    return pixels


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def coco_tree(name="a.png", **changes):
    return {
        "images": [{"id": 7, "file_name": name, "width": 100, "height": 50}],
        "categories": [{"id": 5, "name": "hose"}, {"id": 0, "name": "rake"}],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 0, "bbox": RAKE, **changes},
            {"id": 2, "image_id": 7, "category_id": 5, "bbox": HOSE},
        ],
    }


def coco_file(folder, tree):
    save_image(folder / "a.png", scene())
    return write(folder / "boxes.json", json.dumps(tree))


def yolo_folder(folder, lines=YOLO_LINES, names="names: [rake, hose]"):
    save_image(folder / "images/a.png", scene())
    write(folder / "labels/a.txt", lines)
    write(folder / "data.yaml", names)
    return folder


def lessons(path):
    return [(item.label, item.box) for item in load_dataset(path).items]


BOTH = [("rake", RAKE), ("hose", HOSE)]


@pytest.mark.parametrize(
    ("file", "image", "name"),
    [
        ("annotations.json", "images/a.png", "images/a.png"),
        ("train/_annotations.coco.json", "train/a.png", "a.png"),  # Roboflow
        ("annotations/instances_default.json", "images/default/a.png", "a.png"),  # CVAT
        ("annotations/instances_val2017.json", "val2017/a.png", "a.png"),
        ("result.json", "images/a.png", "../../label-studio/media/upload/1/a.png"),
        ("result.json", "images/a b.png", "/data/upload/1/a%20b.png"),
        ("labels.json", "data/a.png", "a.png"),  # FiftyOne
        ("boxes.json", "day 1/a.png", "day 1\\a.png"),
        ("boxes.json", "a.png", "C:\\Users\\me\\a.png"),
    ],
)
def test_coco_is_read_by_its_file_or_its_folder(tmp_path, file, image, name):
    save_image(tmp_path / image, scene())
    write(tmp_path / file, json.dumps(coco_tree(name)))
    assert lessons(tmp_path / file) == lessons(tmp_path) == BOTH


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_change_nothing(tmp_path, encoding):
    file = coco_file(tmp_path / "coco", {})
    write(file, json.dumps(coco_tree(), indent=1).replace("\n", "\r\n"), encoding)
    yolo = yolo_folder(tmp_path / "yolo")
    write(yolo / "labels/a.txt", YOLO_LINES.replace("\n", "\r\n"), encoding)
    write(yolo / "data.yaml", "names: [rake, hose]", encoding)
    assert lessons(file.parent) == lessons(yolo) == BOTH


@pytest.mark.parametrize(
    "changes",
    [
        {"bbox": [9.6, 20.2, 30.5, 9.9]},
        {"bbox": ["10", "20", "30", "10"], "image_id": "7", "category_id": "0"},
        {"bbox": [40, 30, -30, -10]},
        {"bbox": [], "segmentation": [[10, 20, 40, 20, 25, 30]]},
        {"bbox": [20, 10, 10, 30], "attributes": {"rotation": 90.0}},
    ],
)
def test_a_box_can_be_written_in_several_ways(tmp_path, changes):
    assert lessons(coco_file(tmp_path, coco_tree(**changes))) == BOTH


def test_frames_come_once_with_all_their_boxes_and_crowds_are_no_lessons(tmp_path, caplog):
    tree = coco_tree(iscrowd=1)
    tree["images"].append({"id": 8, "file_name": "bare.png"})
    save_image(tmp_path / "bare.png", scene())
    file = coco_file(tmp_path, tree)
    frames = load_frames(file)
    assert column(frames, "name") == [str(tmp_path / "a.png"), str(tmp_path / "bare.png")]
    assert [[(b.label, b.box, b.crowd) for b in item.objects] for item in frames.items] == [
        [("rake", RAKE, True), ("hose", HOSE, False)],
        [],
    ]
    assert np.array_equal(next(frames.frames()), scene())
    assert lessons(file) == BOTH[1:] and "1 boxes around crowds" in caplog.text


@pytest.mark.parametrize("track", [{"track_id": 3}, {"attributes": {"track_id": 0}}, {}])
def test_boxes_share_an_approach_only_if_they_share_a_track(tmp_path, track):
    tree = coco_tree(**track)
    tree["images"].append({"id": 8, "file_name": "b.png"})
    tree["annotations"].append(tree["annotations"][0] | {"image_id": 8})
    save_image(tmp_path / "b.png", scene())
    expected = [[0, 2], [1]] if track else [[0], [1], [2]]
    assert load_dataset(coco_file(tmp_path, tree)).approaches() == expected


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("labelled_as", ["shown", "stored"])
def test_boxes_stay_on_their_object_in_a_photo_that_exif_turns(tmp_path, orientation, labelled_as):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(scene()[..., ::-1]).save(tmp_path / "a.jpg", exif=exif, quality=100)
    tree = coco_tree("a.jpg")
    if labelled_as == "shown" or orientation < 5:
        shown = next(load_dataset(tmp_path / "a.jpg").frames())
        tree["images"][0] |= {"width": shown.shape[1], "height": shown.shape[0]}
        for note, channel in zip(tree["annotations"], (2, 0), strict=True):
            note["bbox"] = Image.fromarray(shown[..., channel] > 128).getbbox()
            note["bbox"] = [
                *note["bbox"][:2],
                *np.subtract(note["bbox"][2:], note["bbox"][:2]).tolist(),
            ]
    dataset = load_dataset(write(tmp_path / "boxes.json", json.dumps(tree)))
    rake, hose = (i.box.cut(f) for i, f in zip(dataset.items, dataset.frames(), strict=True))
    assert rake[..., 2].mean() > 230 and hose[..., 0].mean() > 230 and rake.size == 900


def test_boxes_follow_a_picture_that_was_resized(tmp_path, caplog):
    file = coco_file(tmp_path, coco_tree())
    save_image(tmp_path / "a.png", np.zeros((100, 200, 3), np.uint8))
    assert lessons(file)[0] == ("rake", (20, 40, 60, 20)) and "1 resized" in caplog.text


def test_missing_pictures_and_stray_boxes_are_counted_in_warnings(tmp_path, caplog):
    tree = coco_tree(bbox=[90, 40, 30, 30])
    tree["images"].append({"id": 8, "file_name": "other/a.png"})
    tree["annotations"] += [tree["annotations"][0] | {"bbox": [200, 0, 5, 5]}]
    assert lessons(coco_file(tmp_path, tree)) == [("rake", (90, 40, 10, 10)), ("hose", HOSE)]
    for words in ("1 missing pictures", "1 boxes stick out", "1 boxes are left out"):
        assert words in caplog.text


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (coco_tree("b.png"), "none of its pictures is there, such as 'b.png'"),
        (coco_tree(category_id=9), "annotation 1: there is no category 9"),
        (coco_tree(image_id=9), "annotation 1: there is no image 9"),
        (coco_tree(bbox=[1, 2, 3]), "annotation 1: `bbox` must be four numbers"),
        (coco_tree(bbox=[1, 2, 3, float("nan")]), "four numbers"),
        (coco_tree() | {"annotations": coco_tree(bbox=[0.1] * 4)["annotations"][:1]}, "pixels"),
        (coco_tree() | {"annotations": []}, "no box"),
        (coco_tree() | {"categories": [{"id": n, "name": None} for n in (0, 5)]}, "label is empty"),
        (coco_tree() | {"images": coco_tree()["images"] * 2}, "two images have the id 7"),
        (coco_tree() | {"images": [{"id": 7}]}, "no 'file_name'"),
        (coco_tree() | {"images": [3]}, "departs from COCO"),
        (coco_tree() | {"images": [coco_tree()["images"][0] | {"width": 50}]}, "says 50×50"),
        ([{"image_id": 1, "bbox": RAKE, "score": 0.5}], "not COCO JSON"),
    ],
)
def test_bad_coco_is_refused_with_its_cause(tmp_path, tree, cause):
    with pytest.raises(LvqError, match=cause):
        load_dataset(coco_file(tmp_path, tree))


def test_a_cut_off_coco_file_does_not_turn_its_folder_into_loose_images(tmp_path):
    write(coco_file(tmp_path, {}), json.dumps(coco_tree())[:-30])
    with pytest.raises(LvqError, match=r"boxes.json, line 1.*cut off"):
        load_dataset(tmp_path)


def test_two_coco_files_about_the_same_pictures_are_not_mixed(tmp_path):
    coco_file(tmp_path, coco_tree())
    write(tmp_path / "older.json", json.dumps(coco_tree()))
    with pytest.raises(LvqError, match="name one of them"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (boxes, "MAX_BOXES_A_PICTURE", "2 boxes, and the limit is 1"),
        (boxes, "MAX_BOXES", "more than 1 boxes"),
        (recognition, "MAX_FILE_BYTES", "larger than"),
    ],
)
def test_oversized_annotations_are_refused(tmp_path, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(LvqError, match=cause):
        load_dataset(coco_file(tmp_path, coco_tree()))


def test_other_json_and_captions_leave_an_image_folder_as_it_is(tmp_path):
    save_image(tmp_path / "rake/a.png", scene())
    write(tmp_path / "rake/a.txt", "a red rake")
    write(tmp_path / "notes.json", '{"images": 1}')
    assert lessons(tmp_path) == [("rake", None)]


@pytest.mark.parametrize(
    ("image", "labels", "names", "text", "named"),
    [
        ("images/train", "labels/train", "garden.yaml", "names:\n  1: hose\n  0: rake", "."),
        ("images/train", "labels/train", "data.yaml", "names: [rake, hose]", "images/train"),
        ("images/a", "labels/a", "d.yml", "path: ../gone\nnames: [rake, hose]", "d.yml"),
        ("s/images", "s/labels", "d.yaml", "path: s\nnames: [rake, hose]", "d.yaml"),
        ("train/images", "train/labels", "data.yaml", "names: ['rake', 'hose']", "."),  # Roboflow
        ("train/images", "train/labels", "data.yaml", "names: ['rake', 'hose']", "train"),
        ("images", "labels", "classes.txt", "rake\r\nhose\r\n\r\n", "."),  # Label Studio
        ("images", "labels", "labels/classes.txt", "rake\nhose", "."),
        ("obj_train_data", "obj_train_data", "obj.names", "rake\nhose\n", "."),  # CVAT
        (".", ".", "classes.txt", "rake\nhose\n", "."),  # labelImg
        ("Images/Train", "LABELS/train", "DATA.YAML", "names: [rake, hose]", "."),
    ],
)
def test_yolo_is_read_in_each_tools_layout(tmp_path, caplog, image, labels, names, text, named):
    save_image(tmp_path / image / "a.b.PNG", scene())
    save_image(tmp_path / image / "bare.png", scene())
    write(tmp_path / labels / "a.b.txt", YOLO_LINES)
    write(tmp_path / names, text)
    assert lessons(tmp_path / named) == BOTH and not caplog.text
    assert [len(item.objects) for item in load_frames(tmp_path / named).items] == [2, 0]


@pytest.mark.parametrize(
    ("line", "more"),
    [
        ("0 0.1 0.4 0.4 0.4 0.25 0.6", ""),
        ("0.0\t0.25  0.5 0.3 0.2 0.87\n\n", ""),
        ("0 0.25 0.5 0.3 0.2 0.87 1", ""),
        ("0 0.25 0.5 0.3 0.2\n0 0.25 0.5 0.3 0.2", ""),
        ("0 0.25 0.5 0.3 0.2 0.9 0.9 2 0 0 0", "kpt_shape: [2, 3]"),
    ],
)
def test_outlines_confidences_repeats_and_keypoints_give_the_same_box(tmp_path, line, more):
    assert lessons(yolo_folder(tmp_path, line, f"names: [rake]\n{more}")) == BOTH[:1]


@pytest.mark.parametrize("confidence", ["", "0.9"])
def test_a_last_column_of_whole_numbers_names_tracks(tmp_path, confidence):
    yolo_folder(tmp_path, f"0 0.25 0.5 0.3 0.2 {confidence} 4\n0 0.6 0.5 0.2 0.8 {confidence} 9")
    save_image(tmp_path / "images/b.png", scene())
    write(tmp_path / "labels/b.TXT", f"0 0.6 0.5 0.2 0.8 {confidence} 4")
    assert load_dataset(tmp_path).approaches() == [[0, 2], [1]]


def test_yolo_names_stay_text_and_numbers_stand_in_for_missing_names(tmp_path, caplog):
    yolo_folder(tmp_path, names="names: [no, 007]")
    assert column(load_dataset(tmp_path), "label") == ["no", "007"]
    (tmp_path / "data.yaml").unlink()
    write(tmp_path / "labels/gone.txt", YOLO_LINES)
    assert column(load_dataset(tmp_path), "label") == ["0", "1"]
    assert "class numbers are the labels" in caplog.text and "'gone.txt'" in caplog.text


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("2 0.5 0.5 0.1 0.1", "a.txt, line 1: data.yaml has no class 2"),
        ("\n0 25 25 30 10", "line 2: .* not pixels"),
        ("0 0,25 0,5 0,3 0,2", "decimal points"),
        ("rake 0.5 0.5 0.1 0.1", "class number"),
        ("0 0.5 0.5 0.1", "x y width height"),
        ("0 0.5 0.5 nan 0.1", "x y width height"),
        ("0 0.5 0.5 0.1 0.1\n0 0.5 0.5 0.1 0.1 0.9 1", "line 2 may be a triangle"),
        ("", "no box"),
    ],
)
def test_bad_yolo_lines_are_refused_with_their_place(tmp_path, lines, cause):
    with pytest.raises(LvqError, match=cause):
        load_dataset(yolo_folder(tmp_path, lines))


@pytest.mark.slow
def test_the_litter_set_has_its_450_boxes(data_folder):
    frames = load_frames(data_folder / "litter")
    assert (len(frames.items), sum(len(item.objects) for item in frames.items)) == (171, 450)
