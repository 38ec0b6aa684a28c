"""One package for colcon and pip: the manifests agree, and a wheel holds everything."""

import ast
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import metadata, requires
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ElementTree.parse(ROOT / "package.xml").getroot()


def test_package_xml_and_setup_py_describe_the_same_package():
    installed = metadata("lvq_perception")
    for tag, key in {"version": "Version", "description": "Summary", "license": "License"}.items():
        assert PACKAGE.findtext(tag) == installed[key]


def test_package_xml_names_every_ros_package_that_is_imported():
    sources = "\n".join(path.read_text() for path in (ROOT / "lvq_perception").rglob("*.py"))
    ros = r"rclpy|\w+_(?:msgs|srvs|interfaces)|rqt_\w+|python_qt_binding"
    imported = set(re.findall(rf"^ *(?:from|import) ({ros})\b", sources, re.MULTILINE))
    assert "rclpy" in imported
    assert imported <= {each.text for each in PACKAGE.iter("exec_depend")}


def test_rqt_is_pointed_at_a_class_that_exists():
    assert PACKAGE.find("export/rqt_gui").get("plugin") == "${prefix}/plugin.xml"
    plugin = ElementTree.parse(ROOT / "plugin.xml").find("class")
    module, _, name = plugin.get("type").rpartition(".")
    source = ast.parse((ROOT / f"{module.replace('.', '/')}.py").read_text())
    assert name in [each.name for each in source.body if isinstance(each, ast.ClassDef)]
    assert plugin.findtext("qtgui/label") == "LVQ competence"


def test_the_plugin_needs_no_library_that_rosdep_leaves_to_pip():
    """rqt starts the system's Python, whatever venv is active."""
    pytest.importorskip("support.monitor")
    keys = {each.text for each in PACKAGE.iter("exec_depend")}
    module_of = {
        "opencv-python-headless": "cv2",
        "pillow": "PIL",
        "pyyaml": "yaml",
        "scikit-learn": "sklearn",
    }
    names = [re.match(r"[\w-]+", line)[0] for line in requires("lvq_perception") if ";" not in line]
    modules = [module_of.get(name, name) for name in names]
    absent = [module for module in modules if f"python3-{module.lower()}" not in keys]
    assert {"cv2", "numba", "sklearn"} <= set(absent)
    without = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    command = [sys.executable, "-c", f"{without}; import lvq_perception.ui.rqt.monitor"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_wheel_made_from_the_sdist_holds_what_runs_and_what_ros_looks_for(tmp_path):
    pytest.importorskip("setuptools", "70.1")  # It builds wheels by itself from then on.

    def build(kind, source):
        script = f"from setuptools import build_meta; build_meta.build_{kind}({str(tmp_path)!r})"
        subprocess.run([sys.executable, "-c", script], cwd=source, check=True, capture_output=True)

    leftovers = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "install")
    build("sdist", shutil.copytree(ROOT, tmp_path / "checkout", symlinks=True, ignore=leftovers))
    (sdist,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path)
    build("wheel", tmp_path / sdist.name.removesuffix(".tar.gz"))

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name.split(".data/data/")[-1] for name in wheel.namelist()}
        manifest = wheel.read("lvq_perception/vision/backbones.yaml")
    assert manifest == (ROOT / "models" / "backbones.yaml").read_bytes()
    shared = [
        ROOT / "package.xml",
        ROOT / "plugin.xml",
        *ROOT.glob("launch/*.launch.*"),
        *ROOT.glob("config/*"),
    ]
    assert {f"share/lvq_perception/{path.relative_to(ROOT)}" for path in shared} <= names
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("lvq_perception/**/*.py")} <= names
    page = ROOT.glob("lvq_perception/ui/web/static/*")
    assert {str(path.relative_to(ROOT)) for path in page} <= names
    assert "share/ament_index/resource_index/packages/lvq_perception" in names
