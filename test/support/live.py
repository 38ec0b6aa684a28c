"""A real session on a real profile, without ROS."""

import json
import time

import pytest

from lvq_perception.json_codec.requests import parse_command, parse_teach
from lvq_perception.live.inbox import Arrival
from lvq_perception.live.session import Session
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Streaming


def wait(condition, seconds=90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail("waited in vain")
        time.sleep(0.001)
    return value


class Bench:
    """The session's listener. It speaks like `support.ros.Robot`."""

    def __init__(self, profile, lossless=True, recipe=None, **settings):
        self.results, self.receipts, self.reports = [], [], []
        self.queries, self.tables = [], []
        self.on_receipt, self.on_report = self.receipts.append, self.reports.append
        self.on_query, self.on_classes = self.queries.append, self.tables.append
        self.settings, self.clock = Streaming(**settings), 100.0
        self.recognizer = Recognizer(profile, **recipe or {})
        self.session = Session(self.recognizer, lambda: self.settings, self, lossless=lossless)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.session.close()
        self.recognizer.close()

    def on_result(self, frame, result, pixels):
        self.results.append(result)

    def send(self, frame, stamp):
        """Hand over a frame, or a function that gives one, without waiting."""
        self.session.put_frame(
            Arrival(stamp, "camera", frame if callable(frame) else lambda: frame)
        )

    def show(self, frames, gap=5.0, step=0.1):
        """An approach `gap` seconds of stamp time after the last. Returns its results."""
        start, traffic = len(self.results), self.session.pump.traffic
        for number, frame in enumerate(frames):
            self.clock = round(self.clock + (step if number else gap), 6)
            count = traffic.processed + traffic.rejected
            self.send(frame, self.clock)
            wait(lambda count=count: traffic.processed + traffic.rejected > count)
        return self.results[start:]

    def say(self, message, parse=parse_teach):
        self.session.put_message(
            parse, message if isinstance(message, str) else json.dumps(message)
        )

    def teach(self, message, parse=parse_teach):
        start = len(self.receipts)
        self.say(message, parse)
        return wait(lambda: self.receipts[start:])[0]

    def command(self, command, **fields):
        return self.teach({"command": command, **fields}, parse_command)

    def learn(self, lessons):
        for label, frames in lessons:
            self.show(frames)
            assert self.teach(label)["frames"] == len(frames)

    def report(self, condition=lambda report: True):
        """The first report that meets the condition, of those begun from now on."""
        start = len(self.reports) + 1
        return wait(lambda: [each for each in self.reports[start:] if condition(each)])[0]

    def journal(self):
        """The label and the vectors of each lesson in force, as the disk has them."""
        entries = self.recognizer.model.history.in_force("online")
        vectors = self.recognizer.profile.journal.vectors(entry for entry, _ in entries)
        return [(label, rows.tolist()) for (_, label), rows in zip(entries, vectors, strict=True)]
