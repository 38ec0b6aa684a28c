"""The real node in a process of its own, timed over DDS."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np
import psutil

from benchmarks.speed.rows import AT_MOST, UNDER, Row
from benchmarks.speed.workload import APPROACH, LESSON, RATE, Workload
from lvq_perception.ros.context import require_ros
from lvq_perception.runtime import calibrator
from lvq_perception.settings import Runtime
from lvq_perception.util.arrays import Pixels

if TYPE_CHECKING:
    from benchmarks.speed.probe import Probe

LATENCY = "Frame latency at 30 Hz while teaching, 99th percentile"
START = "From the node's start to its first result"
_LATER = 5
_SAMPLE_EVERY = 0.2


class Footprint:
    """A node's process with its calibration child."""

    def __init__(self, pid: int) -> None:
        self._node, self._sampled = psutil.Process(pid), -math.inf
        self.peak = self.peak_alone = self.peak_once = 0.0
        """Of both; of the node; and of both, with the pages of files that both map counted once."""
        self.calibrations: set[int] = set()

    def sample(self) -> None:
        """Note the resident megabytes, unless that was done a moment ago."""
        if time.monotonic() - self._sampled < _SAMPLE_EVERY:
            return
        self._sampled = time.monotonic()
        with suppress(psutil.NoSuchProcess):
            # Until a child has its own command line, it only mirrors the node's memory.
            children = [c for c in self._node.children() if calibrator.__name__ in c.cmdline()]
            own, *others = (each.memory_info().rss / 1e6 for each in (self._node, *children))
            private = sum(child.memory_full_info().uss / 1e6 for child in children)
            self.peak = max(self.peak, own + sum(others))
            self.peak_once = max(self.peak_once, own + private)
            self.peak_alone = max(self.peak_alone, own)
            self.calibrations |= {child.pid for child in children}

    def processor_seconds(self) -> float:
        """Of all the node's threads so far."""
        return float(sum(self._node.cpu_times()[:2]))


def under_teaching(load: Workload) -> list[Row]:
    """Stretches with and without labels take turns. Then the camera stops."""
    require_ros()

    sizes, plain, taught = load.sizes, [], []
    frames = APPROACH * math.ceil(sizes.seconds * RATE / APPROACH)
    with node_under_test(load, load.approaches) as (probe, _):
        footprint = Footprint(probe.pid)
        probe.watch = footprint.sample
        probe.settle()
        for _ in load.progress(range(sizes.stretches), "Streaming"):
            plain.append(probe.stream(frames, teach=False))
            taught.append(probe.stream(frames, teach=True))
            probe.settle()
        before, start = footprint.processor_seconds(), time.monotonic()
        probe.rest(sizes.seconds)
        idle = 100 * (footprint.processor_seconds() - before) / (time.monotonic() - start)
        answered = len(probe.results) / (2 * sizes.stretches * frames)
        lessons = int(probe.reports[-1]["lessons"]) - sizes.lessons
    (our_median, ours), (median, theirs) = (
        np.percentile(1000 * np.array(each), [50, 99]).tolist() for each in (taught, plain)
    )
    method = (
        f"From publishing a 640×480 frame to receiving its result, or that of the newer frame that "
        f"it gave way to. {sizes.stretches * frames} frames each way, in stretches of {frames} "
        f"that take turns. The profile begins with {sizes.lessons} lessons of {LESSON} frames; "
        f"{lessons} more were taught, and the node calibrated {len(footprint.calibrations)} times."
    )
    memory = (
        f"The peak of the node and its calibration child added up, sampled every {_SAMPLE_EVERY} s "
        f"of that run. Libraries that they share count twice. The node alone peaked at "
        f"{footprint.peak_alone:.0f} MB."
    )
    idling = f"Processor time of the node in {sizes.seconds:g} s without frames, after that run."
    return [
        Row(LATENCY, method, ours, "ms", "without teaching", theirs, AT_MOST, 2),
        Row("The same, median", method, our_median, "ms", "without teaching", median),
        Row("Results a second in that run", method, RATE * answered, "Hz"),
        Row("Resident memory", memory, footprint.peak, "MB", rule=UNDER, target=500),
        Row("Idle processor use", idling, idle, "% of a core", rule=UNDER, target=2),
    ]


def from_the_start(load: Workload) -> list[Row]:
    """One start under a running camera, and one in which frames and labels come one at a time."""
    require_ros()
    with node_under_test(load, load.approaches) as (probe, started):
        ready = probe.first_result() - started
    with node_under_test(load, load.approaches) as (probe, _):
        probe.settle()
        frame, *frames = (1000 * probe.one_frame() for _ in range(1 + _LATER))
        label, *labels = (1000 * probe.one_label() for _ in range(1 + _LATER))
    start = (
        f"From starting the process, with {load.sizes.lessons} lessons in its profile and the "
        "backbone in the cache, to a result over DDS."
    )
    first = f"In a fresh node, until the result or the receipt; beside the median of {_LATER} more."
    return [
        Row(START, start, ready, "s"),
        Row("The first frame", first, frame, "ms", "later frames", float(np.median(frames))),
        Row("The first label", first, label, "ms", "later labels", float(np.median(labels))),
    ]


@contextmanager
def node_under_test(
    load: Workload, approaches: Sequence[tuple[str, list[Pixels]]]
) -> Iterator[tuple["Probe", float]]:
    """A node with a taught and calibrated profile. Gives its probe, and when it was started."""
    from benchmarks.speed.probe import probed_node

    with load.recognizer(load.sizes.lessons, images=True) as recognizer:
        profile = recognizer.profile.folder
    parameters = Runtime.chosen(vars(load.runtime)) | {"profile": str(profile)}
    with probed_node(parameters, load.folder, approaches) as started:
        yield started
