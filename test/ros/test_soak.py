"""A long stream through the real node. `LVQ_SOAK=100000` gives the long form, and its table."""

import os
import time
from pathlib import Path

import numpy as np
import pytest

from support.ros import Robot
from support.world import World

FRAMES = int(os.environ.get("LVQ_SOAK", "0"))
DIMENSION, PARTS = 384, 10


def resident_megabytes(node):
    pages = int(Path(f"/proc/{node.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


def cpu_seconds(node):
    fields = Path(f"/proc/{node.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def timed(action, *arguments):
    start = time.perf_counter()
    return action(*arguments), 1000 * (time.perf_counter() - start)


@pytest.mark.skipif(not FRAMES, reason="set LVQ_SOAK to a number of frames, such as 100000")
def test_memory_stays_flat_over_a_long_run(tmp_path):
    """Times are printed, and never asserted."""
    world, memory = World(20, DIMENSION, spread=0.6), []
    with Robot(tmp_path) as robot:
        node = robot.start_recognizer(input="features")
        print("\nframes  lessons  MB  frame ms: median, 99 %  receipt ms: median  CPU ms a frame")
        for _ in range(PARTS):
            frame_times, lesson_times, cpu = [], [], cpu_seconds(node)
            for _ in range(FRAMES // PARTS // 50):  # One approach in five is taught.
                for number in world.rng.integers(20, size=5):
                    for step, frame in enumerate(world.approach(number, 10)):
                        frame_times.append(timed(robot.show, [frame], 0.1 if step else 5)[1])
                receipt, milliseconds = timed(robot.teach, f"object {number}")
                assert receipt["frames"] == 10
                lesson_times.append(milliseconds)
            memory.append(resident_megabytes(node))
            cost = 1000 * (cpu_seconds(node) - cpu) / len(frame_times)
            times = *np.quantile(frame_times, [0.5, 0.99]), np.median(lesson_times), cost
            print(len(robot.results), len(robot.receipts), *np.round([memory[-1], *times], 1))
        robot.next(robot.reports, lambda each: each["calibrating"] == "false")
        cpu = cpu_seconds(node)
        time.sleep(30)
        print(f"idle: {(cpu_seconds(node) - cpu) / 30:.1%} of a core")
        node.stop()
    assert memory[-1] < 1.1 * memory[PARTS // 2 - 1]
