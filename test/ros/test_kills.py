"""SIGKILL at random moments. `LVQ_KILLS=200` gives the long form."""

import os
import signal
import time
from collections import Counter
from pathlib import Path

import numpy as np

from lvq_perception import Recognizer
from support.ros import Robot
from support.world import World

KILLS = int(os.environ.get("LVQ_KILLS", "5"))
KILLS_A_PROFILE = 10
PROBES = np.concatenate([frames for _, frames in World(6, 64, spread=2).lessons(12)])


class Script:
    """An endless run of lessons and corrections, and a robot that is never interrupted."""

    def __init__(self, folder, seed):
        self.world, self.steps = World(6, 64), []
        self.world.rng = np.random.default_rng(seed)
        self.uninterrupted = Recognizer(folder)

    def step(self, number):
        """A label with its frames, or None for an undo."""
        while len(self.steps) <= number:
            is_undo = len(self.steps) % 9 == 8
            kind = int(self.world.rng.integers(6))
            self.steps.append(None if is_undo else (f"object {kind}", self.world.approach(kind)))
        return self.steps[number]

    def send(self, robot, number):
        if (step := self.step(number)) is None:
            robot.say({"command": "undo", "id": number}, "command")
            return
        robot.clock += 5
        for frame in step[1]:
            robot.clock += 0.1
            robot.send(frame, robot.clock)
        robot.say({"label": step[0], "id": number})

    def answers_after(self, count):
        for number in range(self.uninterrupted.model.history.last, count):
            step = self.step(number)
            self.uninterrupted.undo() if step is None else self.uninterrupted.teach(*step)
        return self.uninterrupted.classify_vectors(PROBES)


def is_calibrating(node):
    try:
        return any(f.read_text() for f in Path(f"/proc/{node.pid}/task").glob("*/children"))
    except OSError:
        return False


def teach_and_kill(robot, script, first, rng):
    """Keep the node busy from step `first` on, and kill it. Returns what it was doing."""
    node = robot.start_recognizer(input="features")
    robot.show(PROBES[:1])  # Until frames get through, a label would arrive without its own.
    unfinished = {
        "writing a lesson": lambda: (robot.profile / "journal.sqlite3-journal").exists(),
        "saving": lambda: any(robot.profile.glob("*.partial")),
    }
    # Writes are brief, so most kills lie in wait for one.
    ambush = [*unfinished.values(), lambda: True][rng.integers(3)]
    sent, due = first, time.monotonic() + rng.uniform(0, 1.5)
    while (late := time.monotonic() - due) < 0 or not (ambush() or late > 2):
        if sent < first + len(robot.receipts) + 2:
            script.send(robot, sent)
            sent += 1
        if late < 0:
            time.sleep(0.01)
    node.send_signal(signal.SIGSTOP)  # To see what the kill interrupts.
    doing = ["calibrating"] * is_calibrating(node)
    node.kill()
    node.wait()
    return doing + [name for name, is_so in unfinished.items() if is_so()]


def test_every_lesson_with_a_receipt_survives_and_the_answers_are_those_of_a_whole_run(tmp_path):
    rng, tally = np.random.default_rng(0), Counter()
    for kill in range(KILLS):
        if kill % KILLS_A_PROFILE == 0:
            folder, confirmed = tmp_path / str(kill), 0
            script = Script(folder / "uninterrupted", seed=kill)
        with Robot(folder) as robot:
            for stale in robot.profile.glob("*.partial"):
                stale.rename(folder / stale.name)
            # What has no receipt is sent again, as a client would.
            tally.update(teach_and_kill(robot, script, confirmed, rng))
        assert [(each["id"], each.get("entry")) for each in robot.receipts] == [
            (number, number + 1) for number in range(confirmed, confirmed + len(robot.receipts))
        ]
        confirmed += len(robot.receipts)
        tally["receipts"] += len(robot.receipts)
        with Recognizer(robot.profile, writable=False) as survivor:
            held = survivor.model.history.last
            assert held >= confirmed
            assert survivor.classify_vectors(PROBES) == script.answers_after(held)
        assert "damaged" not in robot.processes[0].output
    assert tally["receipts"]
    print(f"{KILLS} kills: {dict(tally)}")
