"""Tell annotation files by their content: the formats that are read, and any other."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import webencodings

from lvq_perception.data.class_folders import is_wrapper
from lvq_perception.data.folder_labels import FILE as FOLDER_LABELS
from lvq_perception.data.folders import IMAGE_SUFFIXES
from lvq_perception.data.formats.coco import read_coco
from lvq_perception.data.formats.create_ml import read_create_ml
from lvq_perception.data.formats.cvat import read_cvat, read_cvat_classes
from lvq_perception.data.formats.label_studio import read_label_studio
from lvq_perception.data.formats.labelme import read_labelme
from lvq_perception.data.formats.picture_tables import is_picture_table, read_picture_table
from lvq_perception.data.formats.records import Record
from lvq_perception.data.formats.voc import read_voc
from lvq_perception.util.errors import LvqError

MAX_FILE_BYTES = 256 * 2**20
FORMATS = "COCO, YOLO, VOC, CVAT, Label Studio, LabelMe or class folders"
_SAMPLE_BYTES = 2**20


class Format(NamedTuple):
    """A format's name, and its reader."""

    name: str
    read: Callable[[Path], Iterator[Record]]


_COCO = Format("COCO", read_coco)
_STUDIO = Format("Label Studio", read_label_studio)
_JSON_KEYS = [
    (("images", "file_name"), _COCO),
    (("images", "annotations", "categories"), _COCO),
    (("shapes", "imagePath"), Format("LabelMe", read_labelme)),
    (("data", "from_name"), _STUDIO),
    (("annotation_id", "annotator"), _STUDIO),
    (("rectanglelabels",), _STUDIO),
    (("data", "annotations", "result"), _STUDIO),
    (("annotations", "coordinates", "label"), Format("Create ML", read_create_ml)),
]
_XML_ROOTS = {
    "annotation": Format("Pascal VOC", read_voc),
    "annotations": Format("CVAT", read_cvat),
}

_TEXT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".manifest", ".xml", ".csv", ".tsv", ".txt"}
_OPAQUE_SUFFIXES = {".mat", ".xlsx", ".xls", ".ods", ".parquet", ".pkl", ".npy", ".npz", ".h5"}
_ANNOTATION_NAME = re.compile(
    r"annot|(^|[\W_])(labels?|gt|ground.?truth|instances|b?boxes|ann)($|[\W_])"
)
_MASK_FOLDER = re.compile(
    r"(seg(mentation)?_?)?masks?|segmentation(s|class|object)?(png)?|labels?|annotations?|gt(fine)?"
    r"|(train|val|test|default)_?(annot|masks?|labels)|\w*visualization"
)
_MASK_ENDING = re.compile(r"[-_.](mask|scribble|seg|gt)([-_][0-9]+)?$", re.IGNORECASE)
_ANNOTATION_WORD = re.compile(
    r"(?<![a-z])(b?box(es)?|x_?min|label(s|name)?|class(es|title)?|categor(y|ies)|regions?|polygons?"
    r"|annotations?|objects|shapes)(?![a-z])"
)
_PICTURE_NAME = re.compile(
    rf"[^\s\"'<>/\\,;|=]{{1,255}}({'|'.join(map(re.escape, IMAGE_SUFFIXES))})(?![a-z])"
)
_FOUR_NUMBERS = re.compile(r"(?<![\w.])(-?[0-9]+(\.[0-9]+)?[ \t,;]+){3}-?[0-9]")


def format_of(file: Path) -> Format | None:
    """Told by its keys, so that a damaged file is reported and not passed over."""
    suffix = file.suffix.lower()
    if suffix not in (".json", ".xml", ".csv", ".tsv") or file.name == FOLDER_LABELS:
        return None
    if suffix in (".csv", ".tsv"):
        is_table = is_picture_table(file, _start(file, _SAMPLE_BYTES))
        return Format("CSV", read_picture_table) if is_table else None
    text = _start(file, max(MAX_FILE_BYTES, _SAMPLE_BYTES))
    if suffix == ".xml":
        root = re.search(r"<(\w+)[\s>/]", text)
        found = _XML_ROOTS.get(root[1]) if root else None
    elif file.name == "labels.json" and re.match(r'\s*\{\s*"[^"]*":\s*\{\s*"path"', text):
        found = Format("CVAT", read_cvat_classes)
    else:
        kinds = (kind for keys, kind in _JSON_KEYS if all(f'"{key}"' in text for key in keys))
        found = next(kinds, None)
    if found and file.stat().st_size > MAX_FILE_BYTES:
        raise LvqError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
    return found


def other_annotations(root: Path, files: Sequence[Path], media: Sequence[Path]) -> list[Path]:
    """Those of the files that hold labels or boxes for these media, in whatever format."""
    names = {path.name.lower().split()[-1] for path in media}
    stems = {path.stem.lower() for path in media} | {path.name.lower() for path in media}
    return [
        file
        for file in files
        if file.name != FOLDER_LABELS and _annotates(file, file.relative_to(root), names, stems)
    ]


def masks_among(root: Path, images: Sequence[Path]) -> list[Path]:
    """The images that show where the objects in another image are."""
    folders = {path: path.relative_to(root).parts[:-1] for path in images}
    apart = {p for p in images if any(_MASK_FOLDER.fullmatch(n.lower()) for n in folders[p])}
    photos = {path.stem for path in images if path not in apart}
    # `mask/1.jpg` beside `hat/1.jpg` is a class, and beside `images/1.jpg` it is none.
    is_stored = all(all(map(is_wrapper, folders[p][:1])) for p in images if p not in apart)

    def is_mask(path: Path) -> bool:
        stem = _MASK_ENDING.sub("", path.stem)
        return stem in photos and (stem != path.stem or (is_stored and path in apart))

    return [path for path in images if is_mask(path)]


def _annotates(file: Path, inner: Path, names: set[str], stems: set[str]) -> bool:
    suffix, has_the_name = file.suffix.lower(), bool(_ANNOTATION_NAME.search(str(inner).lower()))
    if suffix in (".tfrecord", ".record") or (suffix in _OPAQUE_SUFFIXES and has_the_name):
        return True
    if suffix not in _TEXT_SUFFIXES or not file.is_file():
        return False
    text = _start(file, _SAMPLE_BYTES).lower()
    if suffix != ".txt" and "annot" in file.name.lower():
        return True
    has_boxes = suffix in (".txt", ".csv", ".tsv") and bool(_FOUR_NUMBERS.search(text))
    has_words = suffix != ".txt" and bool(_ANNOTATION_WORD.search(text))
    if file.stem.lower() in stems:
        is_emptied = suffix != ".txt" and not text.strip()
        return has_the_name or has_boxes or has_words or is_emptied
    if has_the_name and (has_boxes or (suffix != ".txt" and not text.strip("{}[] \r\n"))):
        return True
    for mention in _PICTURE_NAME.finditer(text):
        if mention[0] in names:
            rest = text[mention.end() : mention.end() + 200].partition("\n")[0].strip()
            is_list = suffix in (".txt", ".csv", ".tsv")
            has_label = is_list and bool(re.fullmatch(r"[,;]? ?[\w-]+", rest))
            return has_words or has_label or (has_the_name and bool(rest)) or has_boxes
    return has_the_name and has_words and file.stem.lower() not in ("labels", "label_map")


def _start(file: Path, length: int) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        content = stream.read(min(length, file.stat().st_size))
    return str(webencodings.decode(content, "utf-8")[0])
