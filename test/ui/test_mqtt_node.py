"""The mqtt node against a real broker."""

import re
import signal

import numpy as np
import pytest

from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.settings import Mqtt
from lvq_perception.ui.mqtt.broker import CONNECTED, Address, Broker
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed
from support.filming import calibrate, filming
from support.mqtt import Home, Mosquitto
from support.ros import Robot, header
from support.waiting import wait

from nav_msgs.msg import Odometry  # isort: skip
from rcl_interfaces.srv import GetParameters, ListParameters  # isort: skip

PASSWORD = "wet gräss #7"


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path, PASSWORD)
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def secure(broker, tmp_path):
    """The settings that get in."""
    (tmp_path / "password").write_text(PASSWORD + "\n", encoding="utf-8")
    return {
        "broker": f"mqtts://127.0.0.1:{broker.secure_port}",
        "username": "mower",
        "password_file": str(tmp_path / "password"),
        "ca_file": str(broker.certificate),
    }


def test_home_assistant_follows_a_real_robot_through_restarts(tmp_path, broker, secure):
    drive = Drive(simulated_world(), ["ball"], speed=0, seconds=0.4, light=1.0)
    frames, (ball,) = [frame.pixels for frame in drive], drive[0].objects
    with Robot(tmp_path) as robot:
        node, supervisor = robot.start("mqtt", **secure), robot.start("supervisor")
        robot.start("obstacle", camera_height=drive.camera.height, camera_pitch=drive.camera.pitch)
        recognizer = robot.start_recognizer(crop="objects", backbone="rg")
        calibrate(robot, drive.camera)
        with Home(broker.port) as home:
            robot.wait(lambda: home.state("Camera") == "ON")
            assert {each.topic.rpartition("/")[2] for each in home.messages if each.retain} <= {
                "config",
                "status",
            }
            odometry = robot.publisher("odom", Odometry)
            for second in range(60):  # It stands at (5, 2), turned to the left.
                at = Odometry(header=header(robot.clock + second, "odom"))
                at.child_frame_id, pose = "camera_ground", at.pose.pose
                pose.position.x, pose.position.y = 5.0, 2.0
                pose.orientation.z = pose.orientation.w = 0.5**0.5
                odometry.publish(at)
            with filming(robot, frames):
                (event,) = robot.wait(lambda: home.events("New thing"))
                robot.wait(lambda: home.state("Camera") == "OFF")
                robot.wait(lambda: home.state("Finds to review") == "1")
            assert len(home.events("New thing")) == 1 and event["label"] is None
            ahead, left = ball.position
            assert event["position"] == pytest.approx((5 - left, 2 + ahead), abs=0.15)
            x, y, width, height = robot.results[-1]["objects"][0]["box"]
            picture = decode_compressed(home.pictures("New thing")[0])
            # The event's frame is an earlier one, whose box may lie a few pixels off.
            across = picture[y + height // 2, x + width - 12 : x + width + 12].astype(int)
            assert picture.shape == frames[0].shape
            assert np.abs(across - (36, 191, 251)).max(axis=1).min() < 60, (x, width, across)
            robot.wait(lambda: home.state("Decision") == robot.decisions[-1]["decision"])
            robot.wait(lambda: home.state("Reason") == robot.decisions[-1]["reason"])
            assert home.state("Estimated accuracy") == "unavailable"

        names = robot.call(ListParameters, "mqtt/list_parameters").result.names
        parameters = robot.call(GetParameters, "mqtt/get_parameters", names=names)
        assert "mower" in str(parameters) and "wet gr" not in str(parameters)
        assert set(re.findall(r"\t(\S+) \(QoS", broker.log.read_text())) == {
            "#",
            "homeassistant/status",
        }
        for topic in ("teach", "command"):  # The one publisher is the test's.
            assert robot.node.count_publishers(f"{robot.namespace}/recognizer/{topic}") == 1

        broker.stop()
        robot.show([np.roll(frames[0], 150, axis=1) + n for n in np.uint8(range(4))])
        broker.start()
        with Home(broker.port) as home:
            robot.wait(lambda: home.state("Decision") != "unavailable")
            home.messages.clear()
            home.client.publish("homeassistant/status", "online")
            robot.wait(lambda: len(home.entities) == 9 and home.events("New thing"))

            for process in (supervisor, recognizer):
                process.stop()
            sensors = "Decision", "Reason", "Camera", "Finds to review"
            robot.wait(lambda: {home.state(name) for name in sensors} == {"unavailable"})
            status = home.entities["Camera"]["availability"][0]["topic"]
            assert home.payloads(status)[-1] == b"online"
            node.send_signal(signal.SIGKILL)
            robot.wait(lambda: home.payloads(status)[-1] == b"offline")
        assert "wet gr" not in node.output and "Traceback" not in node.output


def test_it_is_off_without_a_broker_and_refuses_a_password_as_a_parameter(tmp_path, broker):
    with Robot(tmp_path) as robot:
        node = robot.start("mqtt")
        address = f"mqtt://mower:hunter2@127.0.0.1:{broker.port}"
        for refused in robot.start("mqtt", password="hunter2"), robot.start("mqtt", broker=address):
            assert refused.wait(60) == 2
            assert "password_file" in refused.output and "hunter2" not in refused.output
        robot.wait(lambda: "no broker is named" in node.output)
        assert not robot.node.count_subscribers(f"{robot.namespace}/recognizer/view/compressed")
        node.stop()


def test_an_orderly_end_leaves_offline_behind(broker, secure):
    line = Broker(Mqtt(**secure), "robot", "robot/status", "homeassistant/status")
    wait(lambda: line.take() == [CONNECTED])
    line.publish("robot/status", "online", qos=1, retain=True)
    line.close()
    wait(lambda: "DISCONNECT" in broker.log.read_text(), 10)
    with Home(broker.port) as home:
        assert wait(lambda: home.payloads("robot/status")) == [b"offline"]


@pytest.mark.parametrize("wrong", ["password", "authority", "name"])
def test_a_wrong_password_or_certificate_is_named_and_nothing_is_sent(
    broker, secure, wrong, tmp_path, caplog
):
    if wrong == "password":
        (tmp_path / "password").write_text("dry grass")
    elif wrong == "authority":
        secure["ca_file"] = ""
    else:
        secure["broker"] = secure["broker"].replace("127.0.0.1", "localhost")
    line = Broker(Mqtt(**secure), "robot", "robot/status", "homeassistant/status")
    wait(lambda: caplog.text, 10)
    line.close()
    cause = "refuses this robot" if wrong == "password" else "certificate that fails"
    assert cause in caplog.text
    assert "grass" not in caplog.text and not line.take()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"broker": "http://127.0.0.1:{}"}, "broker must be"),
        ({"broker": "127.0.0.1:hunter2"}, "broker must be"),
        ({"broker": "127.0.0.1:{}"}, "has no TLS"),
        ({"password_file": "hunter2"}, "cannot read password_file"),
        ({"password_file": "/dev/zero"}, "one line"),
        ({"username": ""}, "without username"),
        ({"ca_file": __file__}, "PEM"),
    ],
)
def test_bad_settings_are_refused_at_once(broker, secure, changes, cause):
    changes = {name: value.format(broker.port) for name, value in changes.items()}
    with pytest.raises(LvqError, match=cause) as refusal:
        Broker(Mqtt(**secure | changes), "robot", "robot/status", "homeassistant/status")
    assert "hunter2" not in str(refusal.value)


def test_an_address_has_the_usual_ports():
    assert Address.parse("localhost") == ("localhost", 1883, False)
    assert Address.parse("mqtts://[::1]") == ("::1", 8883, True)
