"""Odd vectors, odd labels, floods, and a disk that is full or read-only."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lvq_perception import Recognizer
from lvq_perception.util import limits
from support.ros import Robot
from support.world import World

WORLD = World()
AWKWARD = ["../x", "<b>x</b>", "[red]", "=1+1", "007", "no", "Gießkanne", "rose bush", "'); --"]


@pytest.fixture
def robot(tmp_path):
    with Robot(tmp_path) as robot:
        yield robot


def teach(robot, lessons):
    for label, frames in lessons:
        robot.show(frames)
        assert robot.teach(label).get("frames") == len(frames)


def test_awkward_labels_stay_text_and_give_the_same_results_after_a_restart(robot):
    world = World(len(AWKWARD))
    probes = [world.approach(number, 1)[0] for number in range(len(AWKWARD))]
    runs = []
    for first in (True, False):
        node = robot.start_recognizer(input="features")
        if first:
            teach(robot, [(label, world.approach(n)) for n, label in enumerate(AWKWARD)])
        runs.append([(each["label"], each["certainty"]) for each in robot.show(probes)])
        node.stop()
    assert runs[0] == runs[1] and [label for label, _ in runs[0]] == AWKWARD
    assert not (robot.folder / "x").exists()


def test_odd_vectors_poison_nothing_even_under_a_memory_cap(robot):
    node = robot.start_recognizer(input="features")
    robot.show([np.ones(3)])  # Of another size, before the first lesson has set it.
    teach(robot, WORLD.lessons(8))
    used = int(Path(f"/proc/{node.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(node.pid, resource.RLIMIT_AS, (used + 600 * 2**20,) * 2)

    results, good = len(robot.results), WORLD.approach(0, 1)[0]
    bad = [good * np.nan, good * np.inf, good * 1e30, good[:5], np.ones(limits.VECTOR_LENGTH + 1)]
    for vector in bad:
        robot.clock += 5
        robot.send(vector, robot.clock)
        assert "nothing was learnt" in robot.teach("bad")["error"]
    robot.next(robot.reports, lambda each: each["frames_rejected"] == str(len(bad)))
    assert len(robot.results) == results
    assert "the limit is 16384" in robot.teach("x" * 400_000)["error"]
    assert "the limit is 200" in robot.teach("x" * 201)["error"]

    odd = {"zero": np.zeros((3, 16)), "constant": np.full((3, 16), 7.0), "single": [-good]}
    teach(robot, [*odd.items(), ("twin", odd["constant"])])
    for number in range(4):
        (result,) = robot.show(WORLD.approach(number, 1))
        assert result["label"] == f"object {number}" and 0 < result["certainty"] <= 1
    assert robot.show(odd["zero"])[0]["label"] == "zero"
    assert robot.show(odd["constant"])[0]["certainty"] == 0
    robot.next(robot.reports)
    node.stop()


def test_a_flood_of_labels_ends_in_a_refusal_and_every_one_gets_its_receipt(robot):
    robot.start_recognizer(input="features")
    frames, count = WORLD.approach(0), limits.PENDING_LABELS + 500
    for batch in range(0, count, 500):
        for number in range(batch, batch + 500):
            robot.say({"label": "x", "from": 1e9, "to": 2e9 + number, "id": number})
        robot.teach("")  # Refused at once, so the batch has arrived.
        robot.show(frames[:1])  # Keeps the ranges open.
    robot.wait(lambda: len({each["id"] for each in robot.receipts}) == count + 1)
    teach(robot, [("rake", frames)])


def test_a_bag_of_400_lessons_at_full_speed_loses_none_and_a_second_pass_adds_none(robot):
    lessons = World(40, 21).lessons(400, frames=10)
    labels, frames = zip(*lessons, strict=True)
    table, bag = robot.folder / "table.npz", robot.folder / "bag"
    approaches = np.repeat(range(400), 10)
    np.savez(table, X=np.concatenate(frames), y=np.repeat(labels, 10), approach=approaches)
    lvq = sys.executable, "-m", "lvq_perception"
    subprocess.run([*lvq, "bag", table, bag], check=True)
    robot.start_recognizer(input="features")
    for count in (400, 800):
        options = "--rate", "0", "--wait", "60", "--namespace", robot.namespace
        subprocess.run([*lvq, "replay", bag, *options], check=True)
        robot.wait(lambda count=count: len(robot.receipts) == count)
    receipts = [(r["label"], r.get("frames"), r.get("repeated")) for r in robot.receipts]
    assert receipts == [(label, 10, again) for again in (False, True) for label in labels]


class SmallDisk:
    """A tmpfs of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.mounted = self.mount("-t", "tmpfs", "-o", "size=2m", "tmpfs") == 0

    def mount(self, *options):
        try:
            return subprocess.run(["mount", *options, self.folder], capture_output=True).returncode
        except FileNotFoundError:
            return 1

    def fill(self):
        with (self.folder / "filler").open("wb", buffering=0) as file, pytest.raises(OSError):
            while True:
                file.write(bytes(4096))


@pytest.fixture
def disk(tmp_path):
    disk = SmallDisk(tmp_path / "disk")
    yield disk
    if disk.mounted:
        subprocess.run(["umount", "--lazy", disk.folder], check=True)


@pytest.mark.parametrize("fault", ["full", "read-only", "file size limit"])
def test_a_disk_that_takes_nothing_stops_only_teaching_and_only_meanwhile(disk, robot, fault):
    if not disk.mounted and fault != "file size limit":
        pytest.skip("mounting a tmpfs is not allowed here")
    robot.profile = disk.folder / "profile"
    node = robot.start_recognizer(input="features")
    teach(robot, WORLD.lessons(2))
    soft, hard = resource.prlimit(node.pid, resource.RLIMIT_FSIZE)
    spoil, mend = {
        "full": (disk.fill, lambda: (disk.folder / "filler").unlink()),
        "read-only": (
            lambda: robot.wait(lambda: disk.mount("-o", "remount,ro") == 0),
            lambda: disk.mount("-o", "remount,rw"),
        ),
        "file size limit": (
            lambda: resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (4096, hard)),
            lambda: resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (soft, hard)),
        ),
    }[fault]

    spoil()
    frames = WORLD.approach(2)
    robot.show(frames)
    message = {"label": "object 2", "id": "again"}
    assert "make room" in robot.teach(message)["error"]
    assert "make room" in robot.command("undo")["error"]
    robot.next(robot.reports, lambda each: each["profile.level"] == 2)
    assert robot.show(WORLD.approach(1))[0]["label"] == "object 1"
    assert robot.show(frames)[0]["label"] != "object 2"
    if fault != "file size limit":  # It also stops and starts in this state.
        node.stop()
        node = robot.start_recognizer(input="features")
        assert robot.show(WORLD.approach(1))[0]["label"] == "object 1"
        robot.show(frames)

    mend()
    assert robot.teach(message)["entry"] == 3
    robot.next(robot.reports, lambda each: each["profile.level"] == 0)
    node.stop()
    with Recognizer(robot.profile) as recognizer:
        assert recognizer.labels == ["object 0", "object 1", "object 2"]
