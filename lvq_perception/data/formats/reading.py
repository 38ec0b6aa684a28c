"""From annotation files to pictures: find each one, check its size, and place its boxes."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from lvq_perception.data.boxes import Picture
from lvq_perception.data.formats.locating import PictureFinder
from lvq_perception.data.formats.recognition import Format
from lvq_perception.data.formats.records import Edges, Record
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.vision.decoding import image_header

log = logging.getLogger(__name__)


def read_annotations(
    source: Path, files: Mapping[Path, Format], finder: PictureFinder, progress: Progress
) -> list[Picture]:
    """The pictures of these files, in the order in which they are listed."""
    records = [(file, record) for file, kind in files.items() for record in _records(file, kind)]
    if not records:
        raise LvqError(f"{next(iter(files))} lists no images; export it with its pictures")
    extents = [max(box.edges) for _, r in records if not r.in_shares for box in r.boxes]
    if extents and 0 < max(extents) <= 2:
        raise LvqError(f"{source} gives its boxes as shares of the picture; they must be pixels")
    pictures: dict[Path, tuple[Path, Picture]] = {}
    missing, scaled = [], list[str]()
    for file, record in progress(records, "Checking the pictures", len(records)):
        path = finder.find(file, record)
        if path is None and record.enclosed is None:
            missing.append((file, record.name))
            continue
        picture = _picture(file, record, path, scaled)
        other, first = pictures.setdefault(picture.path, (file, picture))
        if other != file:
            raise LvqError(
                f"{other} and {file} describe the same pictures; name one of them, or move one away"
            )
        if first is not picture:
            raise LvqError(f"{file}: two entries lead to {picture.path}; correct their names")
    if not pictures:
        raise LvqError(
            f"{missing[0][0]}: none of its pictures is there, such as {missing[0][1]!r}; export it "
            "with its pictures, or put them beside it, or in a folder `images` beside it"
        )
    if missing:
        count, name = len(missing), missing[0][1]
        log.warning("%s: left out %d missing pictures, such as %r", source, count, name)
    if scaled:
        count, name = len(scaled), scaled[0]
        log.warning("%s: scaled the boxes of %d resized pictures, such as %r", source, count, name)
    for kind, count in Counter(kind for _, record in records for kind in record.unused).items():
        log.warning("%s: left out %d marks of the kind %r, which give no box", source, count, kind)
    return [picture for _, picture in pictures.values()]


def _records(file: Path, kind: Format) -> list[Record]:
    try:
        records = [
            r._replace(size=(float(r.size[0] or 0), float(r.size[1] or 0))) for r in kind.read(file)
        ]
        for record in records:
            if not isinstance(record.name, str) or not all(0 <= n < math.inf for n in record.size):
                raise ValueError(f"the name or the size of {record.name!r} is wrong")
        return records
    except LvqError:
        raise
    except KeyError as error:
        raise LvqError(f"{file}: an entry has no {error}; export it as {kind.name} again") from None
    except (TypeError, AttributeError, ValueError, OverflowError, IndexError) as error:
        raise LvqError(
            f"{file} departs from {kind.name}'s layout ({error}); export it again"
        ) from None


def _picture(file: Path, record: Record, path: Path | None, scaled: list[str]) -> Picture:
    enclosed = None if path else record.enclosed
    path = path or file
    size, orientation = image_header(path, enclosed and enclosed.content())
    stated = record.size if all(record.size) and record.boxes else size
    as_stored = not _alike(stated, size) and orientation > 4 and _alike(stated, size[::-1])
    if not as_stored and not _alike(stated, size):
        raise LvqError(
            f"{path} is {size[0]}×{size[1]}, but {file.name} says {stated[0]:g}×{stated[1]:g}; "
            "it was turned or cropped after it was labelled, so restore it or label it again"
        )
    if sorted(stated) != sorted(size) and not record.in_shares:
        scaled.append(path.name)
    wide, high = (1, 1) if record.in_shares else stated
    boxes = []
    for box in record.boxes:
        left, top, right, bottom = box.edges
        shares = left / wide, top / high, right / wide, bottom / high
        boxes.append(box._replace(edges=_upright(shares, orientation) if as_stored else shares))
    return Picture(path, size, boxes, tuple(record.classes), enclosed)


def _alike(stated: Sequence[float], size: Sequence[int]) -> bool:
    """Whether two sizes have one shape, to within the rounding of a resized picture."""
    return abs(stated[0] * size[1] - stated[1] * size[0]) < max(*stated, *size)


def _upright(edges: Edges, orientation: int) -> Edges:
    """A box on the stored pixels of a picture that EXIF turns by a quarter, once it is turned."""
    top, left, bottom, right = edges
    if orientation in (6, 7):
        left, right = 1 - right, 1 - left
    if orientation in (7, 8):
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom
