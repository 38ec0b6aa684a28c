"""Messages and files to pixels, and pixels to JPEG.

Pillow reads compressed images, because it tells their size before it decodes them, refuses those
that are cut off, and keeps the codecs' remarks off stderr. OpenCV does none of these.
"""

import io
import logging
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
import psutil
from PIL import Image, ImageOps, JpegImagePlugin, UnidentifiedImageError

from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import as_bgr, check_format
from lvq_perception.vision.heic import BYTES_A_PIXEL, Heic, is_heic
from lvq_perception.vision.raw import check_size, decode_raw
from lvq_perception.vision.resizing import shrink

__all__ = [
    "decode_compressed",
    "decode_photo",
    "decode_raw",
    "encode_jpeg",
    "image_header",
    "read_image",
    "reduction",
]

# Left to itself, Pillow would also try formats that start other programs.
_OTHER_FORMATS = ("BMP", "PPM", "GIF", "TIFF", "WEBP", "JPEG2000", "SUN", "AVIF")
_LONGEST_JPEG_SIDE = 65_500
_ORIENTATION = 0x0112
_START_OF_JPEG, _END_OF_JPEG = b"\xff\xd8\xff", b"\xff\xd9"
_REDUCED_PIXELS = 14_000_000
_ONE_AT_A_TIME = threading.Lock()
"""For photos of more pixels than that."""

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
    with _checked(io.BytesIO(content), "the frame") as image:
        pixels = _decoded(image, content)
    return as_bgr(pixels, format)


def decode_photo(content: bytes, what: str = "the photo", least_side: int | None = None) -> Pixels:
    """As `decode_compressed`, for a file: HEIC too, and a phone's largest photos, made smaller.

    Those are smaller by their `reduction`. With `least_side`, any JPEG or HEIC may be as small as
    that allows for its longer side.
    """
    with _checked(io.BytesIO(content), what, is_photo=True) as image:
        factor, pixels = reduction(image.size), math.prod(image.size)
        while least_side and factor < 8 and max(image.size) >= 2 * factor * least_side:
            factor *= 2
        with _ONE_AT_A_TIME if pixels > _REDUCED_PIXELS else nullcontext():
            if isinstance(image, Heic):
                _check_memory(image.size, BYTES_A_PIXEL)
                return image.pixels((-(-image.size[0] // factor), -(-image.size[1] // factor)))
            if isinstance(image, JpegImagePlugin.JpegImageFile) and image.info.get("progressive"):
                _check_memory(image.size, _coefficient_bytes(image))
            return _decoded(image, content, factor)


def reduction(size: tuple[int, int]) -> int:
    """By how much `decode_photo` shortens the sides of a photo of this size.

    >>> reduction((8000, 6000)), reduction((8160, 6144)), reduction((16320, 12240))
    (1, 2, 4)
    """
    pixels = math.prod(size)
    return 1 if pixels <= limits.IMAGE_PIXELS else 2 if pixels <= 4 * _REDUCED_PIXELS else 4


def read_image(path: str | os.PathLike[str]) -> Pixels:
    """The pixels of an image file, upright and without alpha, as `decode_photo` gives them."""
    try:
        return decode_photo(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise LvqError(f"cannot read {path} ({error.strerror}); check the path") from error


def image_header(path: Path, content: bytes | None = None) -> tuple[tuple[int, int], int]:
    """The width and height of an image file once it is upright, and its EXIF orientation
    if that turns it by a quarter (5 to 8), else 1. `content` stands in for the file's own."""
    try:
        with (
            io.BytesIO(content) if content else path.open("rb") as file,
            _checked(file, str(path), is_photo=True) as image,
        ):
            if isinstance(image, Heic):
                return image.size, 1
            if image.format == "TIFF":  # Whether Pillow gives it turned depends on the version.
                file.seek(0)
                height, width = _tiff(file.read()).shape[:2]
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


def _decoded(image: Image.Image, content: bytes, factor: int = 1) -> Pixels:
    """Only a JPEG is made smaller by the factor."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return _jpeg(image, content, factor)
    return _tiff(content) if image.format == "TIFF" else _pixels(image)


def _coefficient_bytes(image: JpegImagePlugin.JpegImageFile) -> float:
    """For each pixel. A progressive JPEG's are all held, however small it is decoded."""
    blocks = [across * down for _, across, down, _ in image.layer]
    return 2 * sum(blocks) / max(blocks)


def _check_memory(size: tuple[int, int], bytes_a_pixel: float) -> None:
    needed = math.prod(size) * bytes_a_pixel
    if needed > (room := min(limits.PHOTO_MEMORY, psutil.virtual_memory().available // 2)):
        raise LvqError(
            f"decoding it would take {needed / 1e6:.0f} MB, and there are {room / 1e6:.0f} MB for "
            "that; save it smaller, or as a JPEG that is not progressive"
        )


@contextmanager
def _checked(file: BinaryIO, what: str, is_photo: bool = False) -> Iterator[Any]:
    """The image, not yet decoded: Pillow's, or for a photo a `Heic`. Whatever fails in the block
    is told as a fault of `what`."""
    try:
        image: Any = Heic(file) if is_photo and is_heic(file) else _open(file)
        if not (is_photo and isinstance(image, Heic | JpegImagePlugin.JpegImageFile)):
            check_size(*image.size)
        elif math.prod(image.size) > limits.PHOTO_PIXELS:
            raise LvqError(
                "it is {}×{} and the limit is {:,} pixels; scale it down".format(
                    *image.size, limits.PHOTO_PIXELS
                )
            )
        if getattr(image, "mode", "") == "F":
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
    is_jpeg = file.read(3) == _START_OF_JPEG
    file.seek(0)
    if is_jpeg:  # `Image.open` would refuse 200 megapixels.
        return JpegImagePlugin.JpegImageFile(file)
    try:
        return Image.open(file, formats=["PNG"])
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


def _jpeg(image: JpegImagePlugin.JpegImageFile, content: bytes, factor: int) -> Pixels:
    """Also refuses a cut-off JPEG that a camera has filled with zeros, or closed with a marker."""
    assert image.fp is not None
    end = content.index(_END_OF_JPEG, image.fp.tell())
    size = max(image.width // factor, 1), max(image.height // factor, 1)
    image.draft(None, size)
    pixels = _pixels(image)
    # Blocks that are missing before the marker come out mid-grey, and without it they are an error.
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    if (corners == 128).all(axis=1).any() and not image.info.get("progressive"):
        unclosed = JpegImagePlugin.JpegImageFile(io.BytesIO(content[:end] + bytes(16)))
        unclosed.draft(None, size)
        unclosed.load()
    return pixels


def _tiff(content: bytes) -> Pixels:
    """By OpenCV, since under Pillow libtiff writes to stderr."""
    log = getattr(cv2.utils, "logging", cv2)
    log.setLogLevel(0)
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    if pixels is None:
        raise ValueError("OpenCV cannot decode this TIFF")
    return cast(Pixels, pixels)
