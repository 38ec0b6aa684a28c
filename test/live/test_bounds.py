"""The short form of the soak run: nothing that a session keeps grows with the stream."""

import gc
from collections import deque

import numpy as np

from lvq_perception.live import lessons, recent
from lvq_perception.util import limits
from support.live import Bench, wait
from support.world import World


def items_held(root):
    """The entries of all containers that the session's own objects lead to, by their owner."""
    counts, seen, waiting = {}, set(), [(root, "session")]
    while waiting:
        thing, owner = waiting.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, list | dict | set | deque):
            counts[owner] = counts.get(owner, 0) + len(thing)
            waiting += [(each, owner) for each in gc.get_referents(thing)]
        elif type(thing).__module__.startswith("lvq_perception.live"):
            name = type(thing).__name__
            fields = getattr(thing, "__dict__", {}).items()
            waiting += [(value, f"{name}.{key}") for key, value in list(fields)]
    return counts


def test_the_containers_stop_growing(tmp_path, monkeypatch):
    for module in (recent, lessons):
        monkeypatch.setattr(module, "MOST_FRAMES", 300)
    monkeypatch.setattr(limits, "LABELS_PER_SECOND", 50)
    world, held = World(), []
    with Bench(tmp_path, query_interval=0) as bench:
        for part in range(2):
            for number in range(500 * part, 500 * (part + 1)):
                for step, frame in enumerate(world.approach(number % 4, 10)):
                    bench.session.lessons.put_picture(stamp := 5 * number + step / 10, b"")
                    bench.send(frame, stamp)
                bench.send(np.full(16, np.nan), stamp)
                if number % 10 == 0:
                    bench.say({"label": str(number % 4), "from": stamp - 1, "to": stamp, "id": 1})
            wait(lambda part=part: bench.session.pump.traffic.rejected == 500 * (part + 1))
            bench.show(world.approach(0, 10), gap=5 * number + 2 - bench.clock)
            bench.report()
            held.append(items_held(bench.session))
    assert held[0]["RecentFrames._latest"] == 300 and len(bench.journal()) == 100
    grown = {name for name, count in held[1].items() if count > held[0].get(name, 0) + 20}
    assert grown <= {"Lessons.hits"}  # One number for each lesson.
