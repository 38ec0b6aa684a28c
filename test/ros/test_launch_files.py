"""Launch files and configs against the settings, without ROS."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from lvq_perception import settings as s

ROOT = Path(__file__).parents[2]
LAUNCH_FILES = sorted((ROOT / "launch").glob("*.xml"))
CONFIGS = sorted(set(ROOT.glob("config/*.yaml")) - set(ROOT.glob("config/nav2*")))
GROUPS = {
    "recognizer": (s.Startup, s.Recipe, s.Runtime, s.Cores, s.Camera, s.SecondCamera, s.Streaming),
    "obstacles": (s.Ground, s.SecondMounting),
    "web": (s.Web,),
    "mqtt": (s.Mqtt,),
    "supervisor": (s.Supervision,),
    "feature_extractor": (s.VisionSettings, s.Runtime, s.Cores, s.Camera),
}


def declared(node):
    return {name: each for group in GROUPS[node] for name, each in group.declared().items()}


def defaults(path):
    return {arg.get("name"): arg.get("default") for arg in ElementTree.parse(path).iter("arg")}


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("robot", ()),
        ("features", ()),
        ("garden", ("crop", "camera_info", "odom", "web", "second_image")),
    ],
)
def test_each_argument_reaches_its_setting_as_text_and_is_empty_unless_given(name, more):
    path = ROOT / "launch" / f"{name}.launch.xml"
    arguments, passed = defaults(path), set()
    for node in ElementTree.parse(path).iter("node"):
        for param in node.iter("param"):
            prefix, setting = param.get("name").split(".")
            assert prefix == "launch"
            assert setting in {*declared(node.get("name")), "use_sim_time"}
            is_prefixed = setting in declared("web") | declared("mqtt")
            argument = f"{node.get('name')}_{setting}" if is_prefixed else setting
            assert (param.get("value"), param.get("type")) == (f"$(var {argument})", "str")
            assert arguments[argument] == "" or argument == "second_camera_info"
            passed.add(argument)
    assert set(arguments) - passed == {"namespace", "image", "config", *more}


@pytest.mark.parametrize("path", LAUNCH_FILES, ids=lambda path: path.name)
def test_a_launch_file_names_only_what_exists(path):
    text = path.read_text()
    assert set(re.findall(r"\$\(var (\w+)\)", text)) <= set(defaults(path))
    for file in re.findall(r'\$\(find-pkg-share lvq_perception\)/([^"]+)', text):
        assert (ROOT / file).is_file()
    for executable in re.findall(r'exec="(\w+)"', text):
        assert f'"{executable} = ' in (ROOT / "setup.py").read_text()
    for arg in ElementTree.parse(path).iter("arg"):
        setting = declared("recognizer").get(arg.get("name"))
        if setting and setting.choices:
            assert set(re.findall(r"\w+", arg.get("description"))) - {"or"} <= {*setting.choices}


def test_a_replay_keeps_away_from_the_robot_and_its_profile():
    replay = defaults(ROOT / "launch" / "replay.launch.xml")
    assert (replay["namespace"], replay["profile"]) == ("lvq_replay", "temporary")
    own = set(replay) - set(defaults(ROOT / "launch" / "robot.launch.xml"))
    assert own == {"bag", "rate", "summary", "plot"}


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)
def test_every_line_of_a_config_is_a_valid_setting_even_those_commented_out(path):
    nodes = yaml.safe_load(re.sub(r"# (\w+: \S+)$", r"\1", path.read_text(), flags=re.MULTILINE))
    assert nodes
    for node, section in nodes.items():
        for name, value in section["ros__parameters"].items():
            setting = declared(node.removeprefix("/**/"))[name]
            if value != "":
                setting.read(name, value)


def test_the_default_config_sets_nothing():
    for section in yaml.safe_load((ROOT / "config" / "robot.yaml").read_text()).values():
        assert set(section["ros__parameters"].values()) == {""}
