"""What the three nodes show to other programs, seen over real DDS."""

import json
import subprocess
import sys
import time

import numpy as np

from lvq_perception import Recognizer
from support.ros import Robot
from support.surface import shape

from diagnostic_msgs.msg import DiagnosticArray  # isort: skip
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters  # isort: skip
from rclpy.parameter import parameter_value_to_python  # isort: skip

from lvq_perception.ros.messages import LATCHED  # isort: skip

NODES = "recognizer", "supervisor", "feature_extractor"
GIVEN = {"recognizer": {"autostart": False}, "feature_extractor": {"backbone": "rg"}}
"""The parameters that the run sets at the start, which hides their defaults."""
OF_RCLPY = "start_type_description_service", "/rosout", "/parameter_events"
COLOURS = (30, 30, 220), (200, 120, 30), (30, 220, 30), (220, 30, 220)
APPROACHES = [np.full((3, 48, 64, 3), colour, np.uint8) for colour in COLOURS]


def parameters(robot, node):
    names = robot.call(ListParameters, f"{node}/list_parameters").result.names
    names = [name for name in names if name not in OF_RCLPY]
    values = robot.call(GetParameters, f"{node}/get_parameters", names=names).values
    described = robot.call(DescribeParameters, f"{node}/describe_parameters", names=names)
    found = {}
    for name, value, about in zip(names, values, described.descriptors, strict=True):
        ranges = [*about.integer_range, *about.floating_point_range]
        found[name] = {
            "range": [end for each in ranges for end in (each.from_value, each.to_value)],
            "choices": [each for each in about.additional_constraints.split(", ") if each],
            "changes": ["at any time"] * ("at any time" in about.description),
        }
        if name not in GIVEN.get(node, {}):
            found[name]["default"] = repr(parameter_value_to_python(value))
    return found


def topics(robot, node):
    tester, found = robot.node, {"publishes": {}, "subscribes": {}}
    for topic, _ in tester.get_topic_names_and_types():
        ends = {
            "publishes": tester.get_publishers_info_by_topic(topic),
            "subscribes": tester.get_subscriptions_info_by_topic(topic),
        }
        for role, end in [(key, each) for key in ends for each in ends[key]]:
            if (end.node_namespace, end.node_name) != (robot.namespace, node) or topic in OF_RCLPY:
                continue
            facts = {"type": end.topic_type, "durability": end.qos_profile.durability.name}
            if role == "publishes":  # A camera's subscription follows the camera's reliability.
                facts["reliability"] = end.qos_profile.reliability.name
            found[role][topic.removeprefix(f"{robot.namespace}/")] = facts
    return found


def statuses(robot, messages):
    """The keys of each diagnostic status of this robot."""
    found, prefix = {}, robot.namespace.strip("/")
    for status in (status for message in list(messages) for status in message.status):
        if prefix in status.name:
            name = status.name.replace(prefix, "NAMESPACE")
            found[name] = sorted({*found.get(name, ()), *(pair.key for pair in status.values)})
    return found


def activate(robot, **settings):
    for name, value in settings.items():
        assert robot.set("recognizer", **{name: value}).successful
    robot.transition("configure")
    assert robot.transition("activate") == "active"
    robot.settle()


def connect_camera(robot):
    """Send frames until one is answered, since the nodes find each other in their own time."""
    start = len(robot.results)
    while len(robot.results) == start:
        assert robot.clock < 400, "no frame is answered"
        robot.clock += 1
        robot.send(np.zeros((48, 64, 3), np.uint8), robot.clock)
        time.sleep(0.2)
    robot.clock += 1
    robot.send(np.zeros((48, 64, 3), np.uint8), robot.clock)
    robot.wait(lambda: robot.results[-1]["stamp"] == robot.clock)


def teach_and_correct(robot):
    """Use each kind of message once. Returns the receipts by kind."""
    red, blue, green, pink = APPROACHES
    robot.show(red)
    receipts = {"plain label": robot.teach("ball")}
    first, *_, last = robot.show(blue)
    stamps = {"from": first["stamp"], "to": last["stamp"]}
    approach = robot.show(green)[0]["approach"]
    receipts["range"] = robot.teach({"label": "can", "id": "a", **stamps})
    receipts["approach"] = robot.teach({"label": "hose", "approach": approach})
    receipts["refusal"] = robot.teach({"label": "", "id": "b"})
    receipts["rename"] = robot.command("rename", label="can", to="pot")
    receipts["forget"] = robot.command("forget", label="pot")
    receipts["undo"] = robot.command("undo", id="c")
    robot.wait(lambda: robot.show(pink) and robot.show(red) and robot.queries)
    command = [sys.executable, "-m", "lvq_perception", "label", "ball", "--json", "--timeout", "60"]
    printed = subprocess.check_output([*command, "--namespace", robot.namespace])
    return receipts | {"lvq label": json.loads(printed)}


def paper_profile(folder):
    """A profile in mode `paper` with both models, whose report has one more key."""
    with Recognizer(folder / "scratch", backbone="rg") as scratch:
        *known, new = (scratch.lesson(str(n), frames) for n, frames in enumerate(APPROACHES))
    with Recognizer.train(folder / "paper", known, backbone="rg", mode="paper") as recognizer:
        recognizer.teach_all([new])
    return folder / "paper"


def describe(folder):
    with Robot(folder) as robot:
        classes = robot.follow("recognizer/classes", qos=LATCHED)
        info = robot.follow("features/info", qos=LATCHED)
        diagnostics = robot.follow("/diagnostics", DiagnosticArray)
        competence = robot.follow("recognizer/competence", DiagnosticArray)
        robot.start("recognizer", misspelt=1, **GIVEN["recognizer"])
        feature = robot.start("feature", **GIVEN["feature_extractor"])
        robot.start("supervisor")
        found = {"parameters": {node: parameters(robot, node) for node in NODES}}

        activate(robot, input="features", query_interval=0.0)
        robot.wait(lambda: info and robot.decisions)
        connect_camera(robot)
        receipts = teach_and_correct(robot)
        robot.wait(lambda: any("feature_extractor" in n for n in statuses(robot, diagnostics)))
        found["topics"] = {node: topics(robot, node) for node in NODES}
        found["json"] = {
            "recognizer/result": shape(*robot.results),
            "recognizer/taught": shape(receipts),
            "recognizer/query": shape(*robot.queries),
            "recognizer/classes": shape(*classes),
            "supervisor/decision": shape(*robot.decisions),
            "features/info": shape(*info),
        }

        feature.stop()
        profile = paper_profile(folder)
        for input, topic in ("raw", "image"), ("compressed", "image/compressed"):
            robot.transition("deactivate")
            robot.transition("cleanup")
            activate(robot, input=input, profile=str(profile))
            heard = robot.wait(lambda t=topic: topics(robot, "recognizer")["subscribes"].get(t))
            found["topics"]["recognizer"]["subscribes"][topic] = heard
        found["diagnostics"] = {
            "/diagnostics": statuses(robot, diagnostics),
            "recognizer/competence": statuses(robot, competence),
        }
        return found
