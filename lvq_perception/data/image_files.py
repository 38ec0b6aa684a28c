"""Image files as the frames of a data set."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.dataset import Packed
from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed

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

    def decode() -> Pixels:
        try:
            return decode_compressed(content)
        except LvqError as error:
            raise LvqError(f"{path}: {error}") from None

    return Packed((content,), decode)
