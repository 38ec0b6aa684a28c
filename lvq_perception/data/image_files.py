"""Image files as the frames of a data set."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.dataset import Item, Packed
from lvq_perception.data.folders import is_image
from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_photo, image_header, reduction

LARGEST_FILE = 8 * limits.IMAGE_PIXELS + 2**20  # Four 16-bit channels, uncompressed, and a header.


class Enclosed(NamedTuple):
    """An image file that lies inside an annotation file."""

    path: Path
    content: Callable[[], bytes]


def image_reader(images: Sequence[Path | Enclosed]) -> Callable[[Sequence[int]], Iterator[Packed]]:
    """`Dataset.read` for these files. One that is wanted several times in a row is read once."""

    def read(wanted: Sequence[int]) -> Iterator[Packed]:
        for index, repeats in groupby(wanted):
            frame = read_packed(images[index])
            if (count := len(list(repeats))) > 1:
                frame = frame._replace(decode=cache(frame.decode))
            yield from [frame] * count

    return read


def read_packed(image: Path | Enclosed) -> Packed:
    """The file's bytes, and a way to decode them."""
    path = image.path if isinstance(image, Enclosed) else image
    if not path.is_file():
        raise LvqError(f"{path} is gone, or is a broken link; restore or remove it")
    if path.stat().st_size > LARGEST_FILE:
        raise LvqError(f"{path} is larger than {LARGEST_FILE >> 20} MiB; scale the image down")
    content = image.content() if isinstance(image, Enclosed) else path.read_bytes()
    return Packed((content,), lambda: decode_photo(content, str(path)))


def full_size(item: Item) -> tuple[int, int] | None:
    """The width and height of an item's photo, if its frame is smaller than that."""
    path = Path(str(item.name))
    if isinstance(item.name, str) and path.is_file() and is_image(path):
        size, _ = image_header(path)
        return size if reduction(size) > 1 else None
    return None


def in_photo(box: Box | None, size: tuple[int, int] | None) -> Box | None:
    """A box of a frame, in the pixels of the photo with that `full_size`."""
    if box is None or size is None:
        return box
    return Box(*(side * reduction(size) for side in box)).clipped(Box(0, 0, *size))
