"""Photos as phones save them: HEIC, and more pixels than a camera's frame may have."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from lvq_perception.cli.main import main
from lvq_perception.data.loading import load_dataset
from lvq_perception.ui.web.uploads import prepared_photo
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, decode_photo
from support.command import Command

# Stored as 128 × 64, red on the left and blue on the right, and to be turned clockwise.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAABxQABAAAAAAAAAC0AAgAAAAAB8gABAAAAAAAAACQAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADA"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAr"
    "QgEBA3AAAAMAkAAAAwAAAwAeoBAgQWW6kkprm4CGgwIAAAMAMgAAAwACEGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAAB"
    "AA0ABoAAAAAUaXNwZQAAAAAAAACAAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEF"
    "gQIDBIUAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAFltZGF0AAAAKSgBr1j5DpJf//Od3/+VHpD7EXTGxl+n/+Kr"
    "1X9RO0/8X+pSSf/TomXAAAAABkV4aWYAAE1NACoAAAAIAAEBEgADAAAAAQAGAAAAAAAA"
)


def jpeg(**options):
    """The same picture as `HEIC`."""
    pixels, exif, file = np.zeros((64, 128, 3), np.uint8), Image.Exif(), io.BytesIO()
    pixels[:, :64, 0] = pixels[:, 64:, 2] = 255
    exif[0x0112] = 6
    Image.fromarray(pixels).save(file, "JPEG", exif=exif, **options)
    return file.getvalue()


def is_red_above_blue(pixels):
    return pixels[4, 4, 2] > 200 > pixels[4, 4, 0] and pixels[-4, 4, 0] > 200 > pixels[-4, 4, 2]


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "IMG_1.jpg", "IMG_1"])
def test_heic_is_read_upright_in_a_folder_and_by_the_page(tmp_path, name):
    (tmp_path / "rake").mkdir()
    (tmp_path / "rake" / name).write_bytes(HEIC)
    for pixels in *load_dataset(tmp_path).frames(), decode_compressed(prepared_photo(HEIC)):
        assert pixels.shape == (128, 64, 3) and is_red_above_blue(pixels)


@pytest.mark.parametrize("content", [HEIC, jpeg(), jpeg(progressive=True)], ids=range(3))
def test_a_huge_photo_is_decoded_small_and_its_boxes_stay_in_its_pixels(
    tmp_path, monkeypatch, capsys, content
):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 4000)
    (tmp_path / "a.jpg").write_bytes(content)
    (tmp_path / "boxes.csv").write_text("file,class,xmin,ymin,xmax,ymax\na.jpg,red,8,4,56,60")
    dataset = load_dataset(tmp_path)
    (pixels,) = dataset.frames()
    assert pixels.shape == (64, 32, 3) and is_red_above_blue(pixels)
    assert dataset.items[0].box == (4, 2, 24, 28)
    lvq = Command(main, capsys)
    lvq("teach", tmp_path, "--profile", tmp_path / ".p", "--backbone", "rg")
    answer = lvq("classify", tmp_path, "--profile", tmp_path / ".p", "--json")
    assert json.loads(answer)["box"] == [8, 4, 48, 56]


def test_a_photo_of_200_megapixels_is_within_the_limit():
    content = jpeg()
    at = content.index(b"\xff\xc0") + 5
    for size, cause in ((12240, 16320), "cut off"), ((15000, 15000), "210,000,000"):
        with pytest.raises(LvqError, match=cause):
            decode_photo(content[:at] + np.array(size, ">u2").tobytes() + content[at + 4 : -2])


@pytest.mark.parametrize("content", [HEIC, jpeg(progressive=True)], ids=range(2))
def test_what_must_be_decoded_whole_is_refused_past_the_cap_on_memory(monkeypatch, content):
    monkeypatch.setattr(limits, "PHOTO_MEMORY", 20_000)
    assert decode_photo(jpeg()).shape == (128, 64, 3)
    with pytest.raises(LvqError, match="decoding it would take"):
        decode_photo(content)


def test_a_cut_off_heic_is_refused():
    for length in 20, len(HEIC) // 2, len(HEIC) - 20:
        with pytest.raises(LvqError, match="HEIC file is cut off"):
            decode_photo(HEIC[:length])
