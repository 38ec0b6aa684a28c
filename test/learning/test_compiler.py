"""Kernels in fresh processes, with every kind of trouble for numba's cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lvq_perception

pytestmark = pytest.mark.slow

ONE_KERNEL = """
import numpy as np
from lvq_perception.learning.paper.kernels import distance
assert distance(np.array([3.0, 0]), np.array([0.0, 4])) == 25
print("loaded" if distance.stats.cache_hits else "compiled")
"""
AFTER_WARM_UP = """
import numpy as np
from numba.core import event
from lvq_perception.learning.paper.warm_up import warm_up
warm_up()
from lvq_perception.learning.paper.codebook import Steps
from lvq_perception.learning.paper.gmlvq import fit_gmlvq
from lvq_perception.learning.paper.iolvq import OnlineRules
from lvq_perception.learning.paper.ool import OOL
from lvq_perception.learning.paper.selection import answer_all, learn_all
frames, labels = np.random.default_rng(0).random((40, 300), np.float32), np.arange(40) % 4
frames.flags.writeable = False
with event.install_recorder("numba:compiler_lock") as recorder:
    for offline in None, fit_gmlvq(frames, labels), fit_gmlvq(frames, labels, rank=0):
        model = OOL(offline, 300, rules=OnlineRules(Steps(1, 0)))
        model.learn(frames[::2], 9)
        model.restore(model.state())
        model.learn(frames[:1], 3)
        model.predict(np.asfortranarray(frames))
print(len(recorder.buffer), len(answer_all.signatures), len(learn_all.signatures))
"""


@pytest.fixture
def install(tmp_path):
    package = Path(lvq_perception.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def run(code, folder):
    """Run with the package in this folder, which also holds HOME."""
    env = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    env |= {"HOME": str(folder / "home"), "PYTHONPATH": str(folder)}
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_kernels_run_where_neither_the_install_nor_home_can_be_written(install):
    # A file where a folder should be stops even root, who ignores permissions.
    (install / "lvq_perception/learning/paper/__pycache__").touch()
    (install / "home").touch()
    assert run(ONE_KERNEL, install) == "compiled"
    assert not list(install.rglob("*.nbi"))


def test_kernels_run_when_the_cache_cannot_be_saved(install):
    no_room = "import resource as r, numba; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))"
    assert run(no_room + ONE_KERNEL, install) == "compiled"
    assert not list(install.rglob("*.nbc"))


def test_the_cache_is_used_repaired_and_dropped_when_another_kernel_changes(install):
    run(ONE_KERNEL, install)
    (index,) = install.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:60])
    assert [run(ONE_KERNEL, install) for _ in range(2)] == ["compiled", "loaded"]
    with (install / "lvq_perception/learning/paper/drift.py").open("a") as source:
        source.write("\n")
    assert run(ONE_KERNEL, install) == "compiled"


def test_nothing_is_compiled_or_loaded_after_the_warm_up():
    done = subprocess.run([sys.executable, "-c", AFTER_WARM_UP], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1", "1"], done.stderr
