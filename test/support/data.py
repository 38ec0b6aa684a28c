"""Small data sets and bags. Bags are written straight through rosbags, not by the package."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

SUFFIXES = {"sqlite3": "", "mcap": "", "ros1": ".bag"}


def shade(value, size=(8, 6)):
    """A frame that can be told by its blue channel."""
    return np.full((size[1], size[0], 3), (value, 100, 200), np.uint8)


def save_image(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return path


def image_folder(root, names):
    """One image for each relative path, with the shades 0, 10, 20 and so on."""
    for number, name in enumerate(names):
        save_image(root / name, shade(10 * number))
    return root


def blues(dataset):
    return [int(frame[0, 0, 0]) for frame in dataset.frames()]


def column(dataset, field):
    return [getattr(item, field) for item in dataset.items]


class Recorder:
    """A bag as a user would record it. Messages are a hundredth of a second apart by default."""

    def __init__(self, folder, kind="sqlite3"):
        self.path = Path(folder, f"recording{SUFFIXES[kind]}")
        self.ros1 = kind == "ros1"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_JAZZY)
        if self.ros1:
            self.writer = rosbag1.Writer(self.path)
        else:
            plugin = rosbag2.StoragePlugin[kind.upper()]
            self.writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
        self.connections = {}
        self.frame_id = "cam"
        self.time = 100 * 10**9

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def image(self, stamp, pixels, topic="/cam/raw", after=0.01, **changes):
        height, width, _ = pixels.shape
        fields = {"height": height, "width": width, "encoding": "rgb8", "step": 3 * width}
        fields |= {"is_bigendian": 0, "data": pixels[..., ::-1].flatten(), **changes}
        self._send(topic, "sensor_msgs/msg/Image", after, header=self._header(stamp), **fields)

    def vector(self, stamp, values, topic="/features", order="<"):
        data = np.array(values, f"{order}f4").view(np.uint8)
        blank = np.zeros((1, len(values), 3), np.uint8)
        layout = {"encoding": "32FC1", "step": len(data), "is_bigendian": int(order == ">")}
        self.image(stamp, blank, topic, data=data, **layout)

    def compressed(self, stamp, content, topic="/cam/raw/compressed", format="png"):
        fields = {"format": format, "data": np.frombuffer(content, np.uint8)}
        kind = "sensor_msgs/msg/CompressedImage"
        self._send(topic, kind, 0.01, header=self._header(stamp), **fields)

    def text(self, text, topic="/recognizer/teach", after=0.01):
        self._send(topic, "std_msgs/msg/String", after, data=text)

    def garbage(self, topic="/cam/raw"):
        self.time += 10**7
        self.writer.write(self.connections[topic], self.time, b"\0\1\0\0\xff\xff")

    def _header(self, stamp):
        time = self.store.types["builtin_interfaces/msg/Time"](*divmod(round(stamp * 1e9), 10**9))
        extra = {"seq": 7} if self.ros1 else {}
        return self.store.types["std_msgs/msg/Header"](stamp=time, frame_id=self.frame_id, **extra)

    def _send(self, topic, kind, after, **fields):
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        self.time += round(after * 1e9)
        data = serialize(self.store.types[kind](**fields), kind)
        self.writer.write(self.connections[topic], self.time, data)


def video_packets(frames, codec="libx264", **options):
    """One packet for each frame, in the order of decoding, with a key frame every ten."""
    import av

    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, _ = frames[0].shape
    encoder.pix_fmt, encoder.framerate, encoder.time_base = "yuv420p", 10, Fraction(1, 10)
    own = {"libx264": "x264-params", "libx265": "x265-params"}.get(codec)
    fixed = {own: "scenecut=0:open-gop=0" + ":log-level=none" * ("5" in codec)} if own else {}
    encoder.options = {"g": "10", "bf": "0"} | fixed | options
    packets = []
    for number, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]
