import struct

import av
import cv2
import numpy as np
import pytest

from lvq_perception.data import video
from lvq_perception.data.loading import load_dataset
from lvq_perception.data.video_writing import video_writer
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from support.data import blues, column, image_folder, shade

SIZE = (64, 48)


def by_opencv(path, frames, codec="mp4v", rate=10):
    """A video that neither the package nor its library wrote."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), rate, SIZE)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def shades(count):
    return [shade(20 * n, SIZE) for n in range(count)]


def noise(count):
    return np.random.default_rng(0).integers(0, 255, (count, 48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mp4v"), ("b 10:30.MOV", "mp4v"), ("c.avi", "MJPG")]
)
def test_a_video_is_a_stream_with_its_own_stamps(tmp_path, caplog, name, codec):
    dataset = load_dataset(by_opencv(tmp_path / name, shades(6), codec))
    assert dataset.is_stream and column(dataset, "name") == list(range(6))
    assert column(dataset, "stamp") == pytest.approx(np.arange(6) / 10)
    assert blues(dataset) == pytest.approx([0, 20, 40, 60, 80, 100], abs=6)
    assert blues(dataset.select([4, 4, 1, 5])) == pytest.approx([80, 80, 20, 100], abs=6)
    assert load_dataset(tmp_path).items == dataset.items and not caplog.text


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".avi", ".mov"])
def test_uneven_stamps_survive_writing_and_reading(tmp_path, caplog, suffix):
    stamps = [0, 0.05, 0.2, 0.25, 1.75, 1.8]
    with video_writer(tmp_path / f"a{suffix}") as write:
        for pixels, stamp in zip(shades(6), stamps, strict=True):
            write(pixels, 1.7e9 + stamp)
    dataset = load_dataset(tmp_path / f"a{suffix}")
    assert column(dataset, "stamp") == pytest.approx(stamps, abs=0.002)
    assert dataset.approaches() == [[0, 1, 2, 3], [4, 5]] and not caplog.text
    assert blues(dataset) == pytest.approx([0, 20, 40, 60, 80, 100], abs=6)


def test_written_frames_may_have_odd_and_changing_sizes_and_no_stamps(tmp_path):
    with video_writer(tmp_path / "a.mp4", rate=5) as write:
        for size in (63, 47), (200, 100), (20, 20):
            write(shade(250, size))
    capture = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    frames = [capture.read()[1] for _ in range(3)]
    assert [frame.shape for frame in frames] == [(48, 64, 3)] * 3
    assert [frame[5, 5, 0] for frame in frames] == pytest.approx([250] * 3, abs=8)
    assert column(load_dataset(tmp_path / "a.mp4"), "stamp") == pytest.approx([0, 0.2, 0.4])


def test_the_writer_overwrites_nothing_and_leaves_nothing_after_a_failure(tmp_path):
    with pytest.raises(KeyError), video_writer(tmp_path / "a.mp4") as write:
        write(shade(0))
        raise KeyError
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(LvqError, match="exists"), video_writer(by_opencv(tmp_path / "a.mp4", [])):
        pass


@pytest.mark.parametrize(
    ("cos", "sin", "corner"), [(0, 1, (0, -1)), (-1, 0, (-1, -1)), (0, -1, (-1, 0))]
)
def test_a_phone_video_is_turned_as_its_header_says(tmp_path, cos, sin, corner):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:16, :16] = 255
    path = by_opencv(tmp_path / "phone.mp4", [pixels] * 2)
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", *(v << 16 for v in (cos, sin, 0, -sin, cos)))
    path.write_bytes(content)
    frame = next(load_dataset(path).frames())
    assert frame.shape[:2] == ((64, 48) if sin else (48, 64))
    assert frame[corner].min() > 200 and frame[0, 0].max() < 50


def test_a_folder_of_labelled_videos_has_one_approach_a_video(tmp_path):
    for name, count in ("hose/1.mp4", 2), ("rake/1.mp4", 3), ("rake/2.mp4", 1):
        by_opencv(tmp_path / name, shades(count))
    dataset = load_dataset(tmp_path)
    assert column(dataset, "label") == ["hose"] * 2 + ["rake"] * 4
    assert dataset.approaches() == [[0, 1], [2, 3, 4], [5]]
    assert blues(dataset) == pytest.approx([0, 20, 0, 20, 40, 0], abs=6)


def test_videos_beside_photos_are_read_too(tmp_path):
    by_opencv(tmp_path / "train/rake/1.mp4", shades(2))
    image_folder(tmp_path, ["train/rake/2.png", "val/hose/1.png"])
    dataset = load_dataset(tmp_path)
    assert column(dataset, "label") == ["rake"] * 3 + ["hose"]
    assert dataset.approaches() == [[0, 1], [2], [3]]
    assert blues(dataset) == pytest.approx([0, 20, 0, 10], abs=6)


def test_a_cut_off_video_gives_its_sound_frames_and_a_warning(tmp_path, caplog):
    path = by_opencv(tmp_path / "a.mkv", noise(40))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    dataset = load_dataset(path)
    assert 5 < len(dataset.items) == len(list(dataset.frames())) < 25
    assert "cut off after" in caplog.text


def test_what_is_no_usable_video_is_refused_with_its_cause_and_in_silence(tmp_path, capfd):
    whole = by_opencv(tmp_path / "whole.mp4", noise(10)).read_bytes()
    with av.open(str(tmp_path / "sound.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), "f4"), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())
    for content, cause in [
        (whole[: len(whole) // 2], "lacks its index"),
        (b"", "is no video"),
        (b"ffconcat version 1.0\nfile whole.mp4\n", "is no video"),
        ((tmp_path / "sound.mp4").read_bytes(), "no pictures"),
    ]:
        (tmp_path / "a.mp4").write_bytes(content)
        with pytest.raises(LvqError, match=cause):
            load_dataset(tmp_path / "a.mp4")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (video, "MAX_FRAMES", "more than 5 frames"),
        (video, "MAX_HOURS", "hours"),
        (limits, "IMAGE_PIXELS", "64×48"),
    ],
)
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_oversized_videos_are_refused(tmp_path, monkeypatch, suffix, module, limit, cause):
    monkeypatch.setattr(module, limit, 0 if limit == "MAX_HOURS" else 5)
    with pytest.raises(LvqError, match=cause):
        load_dataset(by_opencv(tmp_path / f"a{suffix}", shades(6)))
