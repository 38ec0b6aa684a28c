"""Change an image's size quickly, averaging over pixels where it shrinks."""

from typing import cast

import cv2

from lvq_perception.util.arrays import Pixels

ENLARGING = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}


def resize(pixels: Pixels, width: int, height: int, enlarge: str = "linear") -> Pixels:
    """The whole image at the given size, whatever that does to its proportions."""
    image: cv2.typing.MatLike = pixels
    # Area averaging is several times faster by a factor of exactly two than by any other.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * rows, : 2 * columns]
        image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    if image.shape[1] > width or image.shape[0] > height:
        shrunk = min(width, image.shape[1]), min(height, image.shape[0])
        image = cv2.resize(image, shrunk, interpolation=cv2.INTER_AREA)
    if image.shape[:2] != (height, width):
        image = cv2.resize(image, (width, height), interpolation=ENLARGING[enlarge])
    return cast(Pixels, image)


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    """The image in its own proportions, with no side longer than `longest_side`."""
    height, width = pixels.shape[:2]
    factor = min(1.0, longest_side / max(height, width))
    return resize(pixels, max(1, round(width * factor)), max(1, round(height * factor)))
