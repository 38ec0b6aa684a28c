"""Messages and files to pixels, and pixels to JPEG.

Pillow reads compressed images, because it tells their size before it decodes them, refuses those
that are cut off, and keeps the codecs' remarks off stderr. OpenCV does none of these.
"""

import io
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import as_bgr, check_format
from lvq_perception.vision.raw import check_size, decode_raw
from lvq_perception.vision.resizing import shrink

__all__ = ["decode_compressed", "decode_raw", "encode_jpeg", "image_header", "read_image"]

# Left to itself, Pillow would also try formats that start other programs.
_COMMON_FORMATS = ("JPEG", "PNG")
_OTHER_FORMATS = ("BMP", "PPM", "GIF", "TIFF", "WEBP", "JPEG2000", "SUN", "AVIF")
_LONGEST_JPEG_SIDE = 65_500
_ORIENTATION = 0x0112
_END_OF_JPEG = b"\xff\xd9"

# What is wrong with an image reaches the user as an error, or does not matter.
warnings.filterwarnings("ignore", module=r"PIL\.")
logging.getLogger("PIL").addHandler(logging.NullHandler())


def decode_compressed(data: Any, format: str = "") -> Pixels:
    """The pixels of a JPEG, PNG or other image in any buffer, upright and without alpha.

    `format` is that of a CompressedImage, which can say that the pixels are RGB, Bayer or depth.
    """
    check_format(format)
    content = bytes(memoryview(data))
    if content[12:16] == b"\x89PNG":  # After the header of compressed_depth_image_transport.
        raise LvqError("the frame is a depth image; use the camera's colour topic")
    return as_bgr(_decode(io.BytesIO(content), "the frame"), format)


def read_image(path: str | os.PathLike[str]) -> Pixels:
    """The pixels of an image file, upright and without alpha."""
    try:
        with Path(path).open("rb") as file:
            return _decode(file, str(path))
    except OSError as error:
        raise LvqError(f"cannot read {path} ({error.strerror}); check the path") from error


def image_header(path: Path, content: bytes | None = None) -> tuple[tuple[int, int], int]:
    """The width and height of an image file once it is upright, and its EXIF orientation
    if that turns it by a quarter (5 to 8), else 1. `content` stands in for the file's own."""
    try:
        with (
            io.BytesIO(content) if content else path.open("rb") as file,
            _checked(file, str(path)) as image,
        ):
            if (
                image.format == "TIFF"
            ):  # Whether Pillow gives its size turned depends on the version.
                height, width = _tiff(file).shape[:2]
                return (width, height), 1
            orientation = image.getexif().get(_ORIENTATION)
            if orientation in (5, 6, 7, 8):
                return (image.height, image.width), int(orientation)
            return image.size, 1
    except OSError as error:
        raise LvqError(f"cannot read {path} ({error.strerror}); check the path") from error


def encode_jpeg(pixels: Pixels, longest_side: int | None = None, quality: int = 90) -> bytes:
    """A JPEG of the image, shrunk first if a side is longer than `longest_side`."""
    small = shrink(pixels, min(longest_side or _LONGEST_JPEG_SIDE, _LONGEST_JPEG_SIDE))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _decode(file: BinaryIO, what: str) -> Pixels:
    with _checked(file, what) as image:
        if image.format in ("JPEG", "MPO"):
            return _jpeg(image, file)
        return _tiff(file) if image.format == "TIFF" else _pixels(image)


@contextmanager
def _checked(file: BinaryIO, what: str) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever fails in the block is told as a fault of `what`."""
    try:
        with _open(file) as image:
            check_size(*image.size)
            if image.mode == "F":
                raise LvqError("it is a depth image; use a colour or grey one")
            yield image
    except LvqError as error:
        raise LvqError(f"cannot use {what}: {error}") from None
    except Image.DecompressionBombError as error:
        raise LvqError(
            f"{what} is past the limit of {limits.IMAGE_PIXELS:,} pixels; scale it down"
        ) from error
    except UnidentifiedImageError as error:
        raise LvqError(f"{what} is empty, cut off or not an image; use JPEG or PNG") from error
    except Exception as error:  # Each of Pillow's parsers fails in its own way.
        raise LvqError(f"{what} is cut off or damaged; check where it came from") from error


def _open(file: BinaryIO) -> Image.Image:
    try:
        return Image.open(file, formats=_COMMON_FORMATS)
    except UnidentifiedImageError:
        Image.init()
        return Image.open(file, formats=[name for name in _OTHER_FORMATS if name in Image.OPEN])


def _pixels(image: Image.Image) -> Pixels:
    image.load()
    if image.getexif().get(_ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cast(Pixels, cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR))


def _jpeg(image: Image.Image, file: BinaryIO) -> Pixels:
    """Also refuses a cut-off JPEG that a camera has filled with zeros, or closed with a marker."""
    scan = file.tell()
    file.seek(0)
    content = file.read()
    end = content.index(_END_OF_JPEG, scan)
    pixels = _pixels(image)
    # Blocks that are missing before the marker come out mid-grey, and without it they are an error.
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    if (corners == 128).all(axis=1).any() and not image.info.get("progressive"):
        Image.open(io.BytesIO(content[:end] + bytes(16)), formats=["JPEG"]).load()
    return pixels


def _tiff(file: BinaryIO) -> Pixels:
    """By OpenCV, since under Pillow libtiff writes to stderr."""
    log = getattr(cv2.utils, "logging", cv2)
    log.setLogLevel(0)
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
    if pixels is None:
        raise ValueError("OpenCV cannot decode this TIFF")
    return cast(Pixels, pixels)
