import cv2
import numpy as np
import pytest

from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import lost_colour
from lvq_perception.vision.decoding import decode_compressed

BGR = [30, 100, 200]
PLAIN = np.full((8, 8, 3), BGR, np.uint8)


def png(pixels):
    return cv2.imencode(".png", pixels)[1]


@pytest.mark.parametrize(
    ("stated", "stored"),
    [
        ("png", PLAIN),
        ("rgb8", PLAIN),
        ("rgb8; png compressed bgr8", PLAIN),
        ("bgr8; tiff compressed ", PLAIN),
        ("bayer_rggb8; png compressed bgr8", PLAIN),
        ("rgb8; png compressed rgb8", PLAIN[..., ::-1]),
        ("bgr8; png compressed rgb8", PLAIN[..., ::-1]),
        ("rgb8; tiff compressed ", PLAIN[..., ::-1]),
    ],
)
def test_the_format_says_in_which_order_the_colours_were_stored(stated, stored):
    assert np.array_equal(decode_compressed(png(stored), stated), PLAIN)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_bayer_mosaic_gets_its_colours_back(pattern, bits):
    cell = np.array([BGR["bgr".index(colour)] for colour in pattern]).reshape(2, 2)
    mosaic = (np.tile(cell, (4, 4)) << bits - 8).astype(f"uint{bits}")
    stated = f"bayer_{pattern}{bits}; png compressed "
    assert np.array_equal(decode_compressed(png(mosaic), stated), PLAIN)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ("16UC1; png compressed ", "depth"),
        ("16UC1; jpeg compressed mono8", "depth"),
        ("32FC1; compressedDepth rvl", "depth"),
        ("h264", "h264 video"),
    ],
)
def test_what_is_no_picture_is_refused(stated, cause):
    with pytest.raises(LvqError, match=cause):
        decode_compressed(png(np.full((8, 8), 1500, np.uint16)), stated)


def test_lost_colour_is_told_only_of_a_colour_camera():
    for camera in ("yuv422_yuy2", "yuv422", "uyvy", "nv21", "bayer_rggb8", "8UC3"):
        assert camera.lower() in lost_colour(f"{camera}; jpeg compressed mono8")
    for stated in ("jpeg", "mono16; jpeg compressed mono8", "yuv422; jpeg compressed bgr8"):
        assert lost_colour(stated) is None
