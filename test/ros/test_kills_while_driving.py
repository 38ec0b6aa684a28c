"""`crop: objects` with the inbox and the owner's page, through real nodes that are killed.
`LVQ_KILLS=30` gives the long form."""

import itertools
import json
import os
import socket
import time
import urllib.request
from contextlib import suppress

import numpy as np

from lvq_perception import Recognizer
from lvq_perception.data.drive import Drive, shuffled, simulated_world
from lvq_perception.evaluation.simulated_robot import Owner
from lvq_perception.json_codec.outputs import result_from_json
from lvq_perception.json_codec.requests import teach_to_json
from support.ros import Robot

KILLS = int(os.environ.get("LVQ_KILLS", "1"))
RATE = 6
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Garden:
    """An endless drive, an owner who labels every so many objects, and a page that is watched."""

    def __init__(self, robot, every):
        self.robot, self._every, self._passes = robot, every, itertools.count()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.page, self._frames = robot.start("web", port=self._port), self._drive()
        robot.wait(lambda: self.ask("status"))

    def ask(self, route):
        with suppress(OSError), DIRECT.open(f"http://127.0.0.1:{self._port}/api/{route}") as answer:
            return json.load(answer)
        return None

    def step(self):
        owner, frame = next(self._frames)
        (result,) = self.robot.show([frame.pixels], gap=1 / RATE)
        self.robot.results.clear()
        for label in owner.watch(frame, result_from_json(result)):
            if (number := next(self._passes)) % self._every == 0:
                self.robot.say(teach_to_json(label) | {"id": number})
        self.ask("frame")

    def _drive(self):
        world = simulated_world()
        for lap in itertools.count():
            script, owner = shuffled(world.labels, 100, lap, bare_every=10), Owner(False)
            for frame in Drive(world, script, seed=lap, rate=RATE, size=(320, 240), gap=1):
                yield owner, frame


def test_a_killed_node_keeps_every_lesson_with_a_receipt_and_the_page_finds_it_again(tmp_path):
    rng = np.random.default_rng(0)
    with Robot(tmp_path) as robot:
        garden = Garden(robot, every=2)
        for _ in range(KILLS):
            node, receipts = (
                robot.start_recognizer(crop="objects", lossless=True),
                len(robot.receipts),
            )
            time.sleep(1)  # The new node learns of the camera a moment after it reports.
            while len(robot.receipts) < receipts + 1:
                garden.step()
            for _ in range(rng.integers(25)):
                garden.step()
            time.sleep(rng.uniform(0, 0.02))
            node.kill()
            node.wait()
            with Recognizer(robot.profile, writable=False) as survivor:
                for receipt in (each for each in robot.receipts if "error" not in each):
                    assert (
                        survivor.model.history.entries[receipt["entry"] - 1].label
                        == receipt["label"]
                    )
        robot.start_recognizer()
        taught = robot.wait(lambda: garden.ask("lookup/lessons"))["total"]
        assert (
            taught >= len({each["approach"] for each in robot.receipts if "error" not in each}) > 0
        )
    print(f"{KILLS} kills, {len(robot.receipts)} receipts")
