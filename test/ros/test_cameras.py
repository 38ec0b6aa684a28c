"""Cameras as they come: large, best-effort, compressed, fast, broken, or on another machine."""

import array
import base64
import json
from itertools import pairwise

import cv2
import numpy as np
import pytest

from lvq_perception import Recognizer
from support.data import video_packets
from support.ros import Robot, header, values
from support.vision import save_model

from diagnostic_msgs.msg import DiagnosticArray  # isort: skip
from rclpy.qos import qos_profile_sensor_data  # isort: skip
from sensor_msgs.msg import CompressedImage, Image  # isort: skip
from std_msgs.msg import String  # isort: skip

from lvq_perception.ros.convert.messages import LATCHED, image_message, jpeg_message  # isort: skip

COLOURS = {"red": (30, 40, 200), "blue": (200, 60, 30)}


def flat(colour, width=64, height=48):
    return np.full((height, width, 3), COLOURS[colour], np.uint8)


def teach_colours(robot):
    for colour in COLOURS:
        robot.show([flat(colour)] * 2)
        assert robot.teach(colour)["frames"] == 2


def raw(encoding, pixels, **fields):
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "step": pixels[0].nbytes}
    data = array.array("B", pixels.tobytes())
    return Image(header=header(1), encoding=encoding, data=data, **layout | fields)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Robot(tmp_path_factory.mktemp("raw")) as robot:
        node = robot.start_recognizer(backbone="rg", crop="full")
        teach_colours(robot)
        yield robot
        node.stop()


@pytest.fixture
def robot(tmp_path):
    with Robot(tmp_path) as robot:
        yield robot


def answer(robot, message, topic="image"):
    start = len(robot.results)
    robot.publisher(topic, type(message)).publish(message)
    return robot.wait(lambda: robot.results[start:])[0]


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
def test_large_frames_arrive_from_another_process(shared, size):
    results = shared.show([flat("blue", *size)] * 3)
    assert [(each["label"], each["box"]) for each in results] == [("blue", [0, 0, *size])] * 3


def test_encodings_and_layouts_give_the_right_colours(shared):
    red = flat("red", 6, 4)
    luma, u, v = cv2.cvtColor(red, cv2.COLOR_BGR2YUV)[0, 0]
    padded = np.pad(red[:, :5, ::-1].reshape(4, 15), [(0, 0), (0, 1)])
    for message in (
        raw("rgb8", padded, width=5),
        raw("rgb16", (red[..., ::-1].astype(int) * 256).astype(">u2"), is_bigendian=1),
        raw("yuv422_yuy2", np.tile(np.uint8([[luma, u], [luma, v]]), (4, 3, 1))),
    ):
        assert answer(shared, message)["label"] == "red", message.encoding


def test_bad_frames_are_dropped_counted_and_explained_once(shared):
    before = int(shared.next(shared.reports)["frames_rejected"])
    depth = raw("32FC1", np.ones((4, 4), "f4"))
    bad = [depth, depth, raw("rgb8", flat("red"), height=99), Image(encoding="rgb8")]
    bad += [raw("rgb8", flat("red"), height=10**5, width=10**5, step=3 * 10**5)]
    for count, message in enumerate(bad, start=before + 1):
        shared.publisher("image", Image).publish(message)
        report = shared.next(shared.reports, lambda r, n=count: r["frames_rejected"] == str(n))
    assert "limit" in report["last_rejection"]
    assert shared.processes[0].output.count("depth") == 1
    assert shared.show([flat("red")])[0]["label"] == "red"


def test_text_that_is_not_utf8_is_refused(shared):
    label = b"\x00\x01\x00\x00" + (4).to_bytes(4, "little") + b"Gi\xdf\x00"
    start = len(shared.receipts)
    shared.publisher("recognizer/teach").publish(label)
    assert "UTF-8" in shared.wait(lambda: shared.receipts[start:])[0]["error"]


def test_stamps_that_jump_back_begin_an_approach_and_zero_stamps_are_classified(shared):
    first, back, *zeros = (
        answer(shared, image_message(flat("red"), header(stamp))) for stamp in (50, 49.9, 0, 0)
    )
    assert back["approach"] == first["approach"] + 1
    assert [(each["stamp"], each["label"]) for each in zeros] == [(0, "red")] * 2


def test_annotated_frames_and_thumbnails_show_the_frame(shared):
    plain = shared.follow("recognizer/annotated", Image, 5)
    small = shared.follow("recognizer/annotated/compressed", CompressedImage, 5)
    tables = shared.follow("recognizer/classes", String, LATCHED)
    shared.settle()
    shared.show([flat("blue", 1, 1)])
    shared.wait(lambda: plain and small)
    shared.show([flat("blue", 1920, 1080)])
    shared.wait(lambda: len(plain) == len(small) == 2)
    assert plain[1].header == small[1].header == header(shared.clock)
    pixels = np.frombuffer(plain[1].data, np.uint8).reshape(1080, 1920, 3)
    assert tuple(pixels[500, 900]) == COLOURS["blue"] != tuple(pixels[500, 0])
    thumbnail = base64.b64decode(tables[-1]["classes"][1]["thumbnail"])
    for jpeg in (bytes(small[1].data), thumbnail):
        decoded = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        np.testing.assert_allclose(np.median(decoded, axis=(0, 1)), COLOURS["blue"], atol=4)


def test_a_best_effort_camera_is_heard_once_it_appears(robot):
    robot.start_recognizer(backbone="rg", crop="full")
    report = robot.next(robot.reports, lambda each: each["frames.level"] == 1)
    assert f"no frames on {robot.namespace}/image: no publisher" in report["frames.message"]
    camera = robot.publisher("image", Image, qos_profile_sensor_data)
    robot.wait(lambda: camera.publish(image_message(flat("red"), header(1))) or robot.results)
    assert robot.next(robot.reports)["reliability"] == "best_effort"


def test_compressed_input_follows_the_remapped_name_of_image_and_the_stated_format(robot):
    robot.start_recognizer(
        "-r", "image:=cam/colour", backbone="rg", crop="full", input="compressed"
    )
    topic = "cam/colour/compressed"
    for stamp, (colour, kind) in enumerate(zip(COLOURS, (".jpg", ".png"), strict=True)):
        data = cv2.imencode(kind, flat(colour))[1].tobytes()
        answer(robot, jpeg_message(data, header(5 * stamp)), topic)
        robot.teach(colour)
    jpeg = cv2.imencode(".jpg", flat("blue"))[1].tobytes()
    robot.publisher(topic).publish(jpeg_message(jpeg[:-40], header(20)))
    robot.next(robot.reports, lambda each: each["frames_rejected"] == "1")
    assert answer(robot, jpeg_message(jpeg, header(21)), topic)["label"] == "blue"
    assert not robot.node.count_subscribers("cam/colour")

    def stating(stated, pixels):
        message = jpeg_message(cv2.imencode(".jpg", pixels)[1].tobytes(), header(22))
        message.format = stated
        return answer(robot, message, topic)

    assert stating("rgb8; jpeg compressed rgb8", flat("blue")[..., ::-1])["label"] == "blue"
    statuses = robot.follow("/diagnostics", DiagnosticArray, read=lambda array: array.status)

    def warns_of_grey():
        stating("yuv422_yuy2; jpeg compressed mono8", flat("red")[..., 1])
        return any(
            each.level == each.WARN and "drops the colour of yuv422_yuy2" in each.message
            for each in robot.next(statuses)
        )

    robot.wait(warns_of_grey)

    def packet(data, stamp):
        return CompressedImage(header=header(stamp), format="h264", data=array.array("B", data))

    hear_video(robot, topic, packet)


def hear_video(robot, topic, message_of):
    """It begins between two key frames, and later loses a frame."""
    pytest.importorskip("av")
    colours = ["red", "blue"] * 20
    packets = video_packets([*map(flat, colours)], tune="zerolatency")
    start, sound = len(robot.results), [*range(10, 23), *range(30, 40)]
    for number in *range(7, 23), *range(24, 40):
        message = message_of(packets[number], 50 + 5 * number)
        if number in sound:
            answer(robot, message, topic)
        else:
            robot.publisher(topic, type(message)).publish(message)
        if number == 29:
            robot.next(robot.reports, lambda each: "key frame" in each["last_rejection"])
    heard = [(each["stamp"], each["label"]) for each in robot.results[start:]]
    assert [each for each in heard if each[0] > 50] == [(50 + 5 * n, colours[n]) for n in sound]


def test_foxgloves_compressed_video_is_heard_in_place_of_images(robot):
    kind = pytest.importorskip("foxglove_msgs.msg").CompressedVideo
    with Recognizer(robot.profile, images=True, backbone="rg", crop="full") as recognizer:
        for colour in COLOURS:
            recognizer.teach(colour, [flat(colour)] * 2)
    robot.start_recognizer("-r", "image:=cam/video", crop="full")

    def packet(data, stamp):
        fields = {"timestamp": header(stamp).stamp, "frame_id": "camera", "format": "h264"}
        return kind(data=array.array("B", data), **fields)

    hear_video(robot, "cam/video", packet)


def slow_model(folder):
    """Mean colour, after a long row of convolutions that change nothing."""
    kernel = np.zeros((3, 3, 15, 15), np.float32)
    kernel[range(3), range(3), 7, 7] = 1
    names = ["x", *(chr(0x100 + number) for number in range(12))]
    nodes = [("Conv", [a, "k"], b, {"pads": [7] * 4}) for a, b in pairwise(names)]
    nodes.append(("GlobalAveragePool", [names[-1]], "y", {}))
    return save_model(folder / "slow.onnx", [1, 3, 224, 224], nodes, constants={"k": kernel})


def test_behind_a_slow_backbone_the_newest_frame_wins_and_a_label_does_not_spill(robot):
    robot.start_recognizer(backbone=slow_model(robot.folder), crop="full")
    robot.show([flat("red", 8, 8)] * 2)
    for colour in COLOURS:  # No gap in time.
        for _ in range(60):
            robot.clock += 0.01
            robot.send(flat(colour, 8, 8), robot.clock)
    robot.wait(lambda: robot.results[-1]["stamp"] == pytest.approx(robot.clock, abs=1e-4))
    assert len(robot.results) < 60
    robot.teach("blue")
    report = robot.next(robot.reports, lambda each: each["lessons"] == "1")
    assert report["provider"] == "CPUExecutionProvider"
    journal = Recognizer(robot.profile, writable=False).profile.journal
    (vectors,) = journal.vectors(journal.entries())
    assert (vectors[:, 2] > vectors[:, 0]).all()  # Red, green, blue.


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("recognizer", {"backbone": "pointer.onnx"}, "git lfs pull"),
        ("recognizer", {"backbone": "slow.onnx", "device": "cuda"}, "cuda"),
        ("feature", {"backbone": "rg", "input": "rgb"}, "one of raw, compressed"),
    ],
)
def test_what_cannot_start_says_why_in_one_line(robot, node, parameters, cause):
    if "device" in parameters and "CUDAExecutionProvider" in providers():
        pytest.skip("CUDA is at hand")
    slow_model(robot.folder)
    (robot.folder / "pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    if parameters["backbone"].endswith(".onnx"):
        parameters = parameters | {"backbone": robot.folder / parameters["backbone"]}
    process = robot.start(node, **parameters)
    assert process.wait(90) == 2
    (line,) = process.output.splitlines()
    assert cause in line.lower()
    assert not (robot.folder / "ros_home" / "lvq_perception").exists()


def providers():
    import onnxruntime

    return onnxruntime.get_available_providers()


def test_a_feature_node_feeds_the_recognizer_and_one_with_another_backbone_is_refused(robot):
    info = robot.follow("features/info", String, LATCHED)
    diagnostics = robot.follow("/diagnostics", DiagnosticArray, read=values)
    feeder = robot.start("feature", backbone="rg", crop="full")
    robot.start("recognizer", input="features", profile=robot.profile)
    robot.settle()
    robot.wait(lambda: robot.send(flat("red"), 1) or robot.results)
    robot.next(robot.reports, lambda each: each["frames_received"] != "0")
    teach_colours(robot)
    assert robot.show([flat("red")])[0]["label"] == "red"
    assert info[0]["backbone"] == "rg"
    robot.next(diagnostics, lambda each: each["topic"] == f"{robot.namespace}/image")
    feeder.stop()
    with Recognizer(robot.profile, writable=False) as reader:  # It has become a profile for images.
        assert reader.classify(flat("blue")).label == "blue"
        assert len(reader.profile.journal.pictures(reader.model.history.entries[0])) == 2

    claim = json.dumps({"backbone": "resnet18"})
    robot.publisher("features/info", String, LATCHED).publish(String(data=claim))
    vectors = robot.publisher("features", Image)
    same_size = raw("32FC1", np.ones((1, reader.model.dimension), "f4"))
    robot.wait(lambda: vectors.publish(same_size) or "last_rejection" in robot.reports[-1])
    robot.wait(
        lambda: vectors.publish(same_size) or "resnet18" in robot.reports[-1]["frames.message"]
    )
    assert "made with backbone rg" in robot.reports[-1]["last_rejection"]
