"""What VOC's tools, CVAT, Label Studio, LabelMe and Roboflow export, for boxes and for classes."""

import base64
import json

import numpy as np
import pytest

from lvq_perception.cli.options import labelled
from lvq_perception.data.loading import load_dataset
from lvq_perception.util.errors import LvqError
from support.data import save_image

RAKE, HOSE = (10, 20, 30, 10), (50, 5, 20, 40)
BOTH = [("rake", RAKE), ("hose", HOSE)]


def export(root, files, pictures):
    for name in pictures:
        save_image(root / name, np.full((50, 100, 3), 77, np.uint8))
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def lessons(path):
    return [(item.label, item.box) for item in labelled(load_dataset(path)).items]


VOC = """<annotation><filename>renamed since.png</filename>
<size><width>100</width><height>50</height></size>
<object><name>rake</name><part><name>tooth</name></part>
<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>30</ymax></bndbox></object>
<object><name>hose</name><polygon><pt><x>50</x><y>5</y></pt><pt><x>70.0</x><y>45</y></pt></polygon>
</object></annotation>"""


def cvat(*images):
    return (
        f'<?xml version="1.0"?><annotations><version>1.1</version>{"".join(images)}</annotations>'
    )


def cvat_image(name, *shapes):
    return f'<image name="{name}" width="100" height="50">{"".join(shapes)}</image>'


CVAT_RAKE = '<box label="rake" xtl="20" ytl="10" xbr="30" ybr="40" rotation="90.0"/>'
CVAT_HOSES = [
    '<polygon label="hose" points="50,5;70,20;60,45"/>',
    '<ellipse label="hose" cx="60" cy="25" rx="20" ry="10" rotation="90"/>',
    '<mask label="hose" rle="0, 800" left="50" top="5" width="20" height="40"/>',
]


def labelme(name="a.png", **fields):
    shapes = [
        {"label": "rake", "points": [[40, 30], [10, 20]], "shape_type": "rectangle"},
        {"label": "hose", "points": [[50, 5], [55, 9], [52, 7]], "group_id": 0},
        {"label": "Hose", "points": [[65, 40], [65, 45]], "shape_type": "circle", "group_id": 0},
    ]
    return {"shapes": shapes, "imagePath": name, "imageWidth": 100, "imageHeight": 50} | fields


SIZE = {"original_width": 100, "original_height": 50}
REGIONS = [
    {"x": 40, "y": 40, "width": 10, "height": 60, "rotation": 90, "rectanglelabels": ["rake"]},
    {"points": [[50, 10], [70, 10], [60, 90]], "polygonlabels": ["hose"]},
]
FLAT = {"annotator": 1, "annotation_id": 1}


def task(image, *annotations):
    done = [
        {"result": [{"from_name": "label", "value": v} | SIZE for v in values]} | fields
        for values, fields in annotations
    ]
    guess = [{"result": [{"value": {"choices": ["guess"]}}]}]
    return {"data": {"image": image}, "annotations": done, "predictions": guess}


def studio(image):
    older, skipped = (REGIONS[:1], {"updated_at": "2023"}), ([], {"was_cancelled": True})
    return [task(image, (REGIONS, {"updated_at": "2024"}), older, skipped)]


STUDIO_CELL = json.dumps([region | SIZE for region in REGIONS]).replace('"', '""')
CREATE_ML = [
    {"label": "rake", "coordinates": {"x": 25, "y": 25, "width": 30, "height": 10}},
    {"label": "hose", "coordinates": {"x": 60, "y": 25, "width": 20, "height": 40}},
]
CORNERS = "filename,width,height,class,xmin,ymin,xmax,ymax\n\n"
CORNERS += "a.png,100,50,rake,10,20,40,30\na.png,100,50,hose,50,5,70,45\n"


@pytest.mark.parametrize(
    ("layout", "file", "content", "picture"),
    [
        ("VOC", "Annotations/a.xml", VOC, "JPEGImages/a.jpg"),
        ("VOC", "Annotations/day/a.XML", VOC, "images/day/a.png"),
        ("VOC", "train/a.xml", VOC, "train/a.png"),
        *(
            (
                "CVAT",
                "annotations.xml",
                cvat(cvat_image("x/a.png", CVAT_RAKE, hose)),
                "images/x/a.png",
            )
            for hose in CVAT_HOSES
        ),
        ("LabelMe", "a.json", labelme(), "a.png"),
        ("LabelMe", "notes/b.json", labelme("..\\shots\\a.png"), "shots/a.png"),
        ("Label Studio", "project-1.json", studio("/data/upload/1/0a1b2c3d-a.png"), "shots/a.png"),
        ("Label Studio", "p.json", studio("/data/local-files/?d=x/a%20b.png"), "x/a b.png"),
        ("Label Studio", "p.json", studio("https://example.org/a.png?key=1/2"), "images/a.png"),
        (
            "Label Studio",
            "min.json",
            [{"image": "/data/upload/1/a.png", "label": [r | SIZE for r in REGIONS]} | FLAT],
            "a.png",
        ),
        ("CSV", "p.csv", f'annotation_id,image,label\n1,/data/a.png,"{STUDIO_CELL}"', "a.png"),
        ("CSV", "train/_annotations.csv", CORNERS, "train/a.png"),
        ("CSV", "b.csv", "Boxes\n" + CORNERS.replace(",", ";").replace(";10;", ";10,2;"), "A.PNG"),
        ("Create ML", "a.json", [{"image": "a.png", "annotations": CREATE_ML}], "a.png"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_boxes_are_read_by_their_folder_or_their_file(
    tmp_path, caplog, layout, file, content, picture
):
    export(tmp_path, {file: content}, [picture])
    assert lessons(tmp_path) == lessons(tmp_path / file) == BOTH and not caplog.text
    assert f"{layout}: 2 items of 2 classes: rake (1), hose (1)" in load_dataset(tmp_path).summary()


CLASSES = {"a.png": "rake", "b.png": "007"}


@pytest.mark.parametrize(
    "files",
    [
        {"x.xml": cvat(*(cvat_image(n, f'<tag label="{c}"/>') for n, c in CLASSES.items()))},
        {"labels.json": {n: {"path": n, "labels": [c]} for n, c in CLASSES.items()}},
        {
            f"{n[0]}.json": labelme(n, shapes=[], flags={"no": False, c: True})
            for n, c in CLASSES.items()
        },
        {
            "p.json": [task(n, ([{"choices": [c]}], {})) for n, c in CLASSES.items()]
            + [task("c.png")]
        },
        {"p.json": [{"image": n, "kind": c} | FLAT for n, c in CLASSES.items()]},
        {"p.csv": "annotation_id,annotator,choice,image\n1,1,rake,/up/a.png\n2,1,007,/up/b.png"},
        {"_classes.csv": "filename, rake, 007\na.png, 1, 0\nb.png, 0, 1\nc.png, 0, 0"},
        {"flags.csv": "filename;rake;007;\na.png;1,0;0,0;\nb.png;0;1.0;\nc.png;0;0;"},
        {"metadata.csv": "File name;Label\r\na.png;rake\r\n;\r\nb.png;007\r\nc.png"},
    ],
)
def test_classes_are_read_and_pictures_without_one_are_left_out(tmp_path, capsys, files):
    export(tmp_path / "train", files, ["a.png", "b.png", "c.png"])
    assert lessons(tmp_path) == [("rake", None), ("007", None)]
    assert "c.png" in capsys.readouterr().err


def test_a_cvat_track_is_one_approach_and_ends_where_it_is_outside(tmp_path):
    boxes = "".join(
        f'<box frame="{n}" outside="{n // 2}" xtl="10" ytl="20" xbr="40" ybr="30"/>'
        for n in range(3)
    )
    files = {"annotations.xml": cvat(f'<track id="0" label="rake">{boxes}</track>')}
    export(tmp_path, files, [f"images/frame_00000{n}.PNG" for n in range(3)])
    assert lessons(tmp_path) == [("rake", RAKE)] * 2
    assert load_dataset(tmp_path).approaches() == [[0, 1]]


def test_a_cvat_project_may_have_one_name_in_two_subsets(tmp_path):
    images = [
        cvat_image("a.png", shape).replace(" name", f' subset="{subset}" name')
        for subset, shape in (("Train", CVAT_RAKE), ("Test", CVAT_HOSES[0]))
    ]
    pictures = ["images/Train/a.png", "images/Test/a.png"]
    assert lessons(export(tmp_path, {"annotations.xml": cvat(*images)}, pictures)) == BOTH


def test_labelme_brings_its_picture_along(tmp_path):
    picture = export(tmp_path, {}, ["a.png"]) / "a.png"
    export(
        tmp_path, {"a.json": labelme(imageData=base64.b64encode(picture.read_bytes()).decode())}, []
    )
    picture.unlink()
    assert lessons(tmp_path) == BOTH and next(load_dataset(tmp_path).frames()).mean() == 77


def test_beside_boxes_a_tag_is_a_lesson_only_if_it_names_a_class(tmp_path, caplog):
    images = [
        cvat_image("a.png", CVAT_RAKE, '<points label="tip" points="1,1"/>'),
        cvat_image("b.png", '<tag label="night"/>'),
        cvat_image("c.png", '<tag label="Rake"/>'),
    ]
    export(tmp_path, {"x.xml": cvat(*images)}, ["a.png", "b.png", "c.png"])
    assert lessons(tmp_path) == [("rake", None), ("rake", RAKE)]
    assert "night" in caplog.text and "'points'" in caplog.text


@pytest.mark.parametrize(
    ("files", "pictures", "cause"),
    [
        ({"a.xml": VOC[:-9]}, ["a.png"], "a.xml: the XML is cut off"),
        ({"a.xml": VOC.replace(">11<", ">x<")}, ["a.png"], "a.xml departs from Pascal VOC"),
        ({"a.xml": VOC, "a.json": labelme()}, ["a.png"], "describe the same pictures"),
        ({"a.xml": VOC}, ["a.png", "cup/b.png"], "do not cover: cup/b.png"),
        ({"a.xml": VOC, "clip.mp4": ""}, ["a.png"], "do not cover: clip.mp4"),
        (
            {
                "c.json": {
                    "images": [{"id": 1, "file_name": "a.png"}],
                    "annotations": [{"caption": "x"}],
                }
            },
            ["a.png"],
            "holds captions",
        ),
        ({"p.json": studio("/up/a.png")}, [], "export it with its pictures"),
        ({"p.json": studio("/up/a.png")}, ["x/a.png", "y/a.png"], "may be"),
        ({"_classes.csv": "filename,cup,car\na.png,1,1"}, ["a.png"], "a lesson has one"),
        ({"_classes.csv": "filename,cup,car\na.png,1,N/A"}, ["a.png"], "line 2: each class"),
        ({"b.csv": CORNERS.replace("40", "")}, ["a.png"], "line 3: the box must be four"),
        ({"labels/b.txt": "0 0.5 0.5 0.1 0.1"}, ["images/a.png"], "unread: labels/b.txt"),
    ],
)
def test_what_cannot_be_read_whole_is_refused_with_its_cause(tmp_path, files, pictures, cause):
    with pytest.raises(LvqError, match=cause):
        load_dataset(export(tmp_path, files, pictures))
