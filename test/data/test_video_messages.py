"""Video as robots' cameras send it: bare streams in files, and one frame a message in bags."""

import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from lvq_perception.data.loading import load_dataset
from support.data import Recorder, blues, column, shade, video_packets

pytest.importorskip("av")
VIDEO = "foxglove_msgs/msg/CompressedVideo"
FRAMES = [shade(10 * n, (64, 64)) for n in range(20)]


class VideoRecorder(Recorder):
    def record(self, packets, format="h264", **more):
        fields = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
        fields += "".join(f"\nstring {name}" for name in more)
        self.store.register(get_types_from_msg(fields, VIDEO))
        for number, packet in packets:
            stamp, data = self._header(1 + number / 10).stamp, np.frombuffer(packet, np.uint8)
            self._send(
                "/video",
                VIDEO,
                0.1,
                timestamp=stamp,
                frame_id="c",
                data=data,
                format=format,
                **more,
            )


def numbers(dataset):
    """Of the frames, which must be the same by their stamps and by their pixels."""
    by_stamp = [round(10 * stamp - 10) for stamp in column(dataset, "stamp")]
    assert [round(blue / 10) for blue in blues(dataset)] == by_stamp
    return by_stamp


@pytest.mark.parametrize("name", ["drive.264", "drive", "drive.bin", "drive.mp4", "drive.csv"])
def test_raw_h264_is_read_whatever_its_name(tmp_path, name):
    (tmp_path / "rake").mkdir()
    (tmp_path / "rake" / name).write_bytes(b"".join(video_packets(FRAMES)))
    for path in tmp_path, tmp_path / "rake" / name:
        assert blues(load_dataset(path)) == pytest.approx(range(0, 200, 10), abs=4)


@pytest.mark.parametrize(
    ("kind", "format", "codec", "options"),
    [
        ("mcap", "h264", "libx264", {}),
        ("ros1", "h264", "libx264", {"profile": "baseline"}),
        ("sqlite3", "h264", "libx264", {"bf": "3", "b_strategy": "0"}),
        ("mcap", "h264", "libx264", {"x264-params": "scenecut=0:cqm=jvt"}),
        ("mcap", "h265", "libx265", {}),
        ("mcap", "vp9", "libvpx-vp9", {"lag-in-frames": "0"}),
    ],
)
def test_a_bag_of_compressed_video_gives_every_frame(
    tmp_path, caplog, kind, format, codec, options
):
    with VideoRecorder(tmp_path, kind) as bag:
        bag.record(enumerate(video_packets(FRAMES, codec, **options)), format)
        bag.text('{"label": "rake", "from": 1.45, "to": 1.75}')
    dataset = load_dataset(bag.path)
    assert numbers(dataset) == list(range(20)) and not caplog.text
    assert numbers(dataset.select([19, 0, 18])) == [19, 0, 18]
    assert [n for n, label in enumerate(column(dataset, "label")) if label] == [5, 6, 7]


@pytest.mark.parametrize(("format", "codec"), [("h264", "libx264"), ("h265", "libx265")])
@pytest.mark.parametrize(
    ("lost", "left"), [(0, range(10, 20)), (4, [*range(4), *range(10, 20)]), (10, range(10))]
)
def test_after_a_lost_frame_nothing_is_read_until_a_key_frame(
    tmp_path, caplog, format, codec, lost, left
):
    packets = video_packets(FRAMES, codec, tune="zerolatency")
    with VideoRecorder(tmp_path) as bag:
        bag.record([each for each in enumerate(packets) if each[0] != lost], format)
    assert numbers(load_dataset(bag.path)) == list(left) and "key frame" in caplog.text


def test_av1_is_read_too(tmp_path):
    with VideoRecorder(tmp_path) as bag:
        bag.record(enumerate(video_packets(FRAMES[::6], "libsvtav1")), "av1")
    assert blues(load_dataset(bag.path)) == pytest.approx([0, 60, 120, 180], abs=10)


def test_a_version_of_the_message_with_a_further_field_is_read(tmp_path):
    with VideoRecorder(tmp_path) as bag:
        bag.record(enumerate(video_packets(FRAMES)), uuid="0123456789")
    assert numbers(load_dataset(bag.path)) == list(range(20))


def test_h264_in_compressed_images_is_read_too(tmp_path):
    with Recorder(tmp_path) as bag:
        for number, packet in enumerate(video_packets(FRAMES)):
            bag.compressed(1 + number / 10, packet, format="h264")
    assert numbers(load_dataset(bag.path)) == list(range(20))
