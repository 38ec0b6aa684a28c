"""The real recognizer and obstacle node on a drive, timed over DDS."""

import math
import os
import signal
import socket
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import psutil

from benchmarks.speed.film import Film
from benchmarks.speed.node import Footprint
from benchmarks.speed.rows import AT_LEAST, AT_MOST, UNDER, Row
from benchmarks.speed.workload import RATE, Workload
from benchmarks.speed.yardsticks import NO_YOLO, Passes, Yardsticks
from lvq_perception.ros.context import require_ros
from lvq_perception.ros.tools.child import running_child
from lvq_perception.settings import Runtime
from lvq_perception.vision.crop import OBJECTS

if TYPE_CHECKING:
    from benchmarks.speed.rig import Play, Rig

WORK = "A drive over DDS"
_NEVER_MS = 10_000
_THIRD, _QUOTA_PERIOD = 1 / 3, 0.005


class _Run(NamedTuple):
    play: "Play"
    recognizer_ms: float
    mapper_ms: float
    """Processor time for each moment at which the cameras have sent a frame."""
    memory: Footprint
    load: float
    """Of the machine, over the minute up to its end."""

    @property
    def both_ms(self) -> float:
        return self.recognizer_ms + self.mapper_ms

    @property
    def summary(self) -> str:
        rates = (RATE * len(self._passes(n)) / len(self.play.sent) for n in self.play.results)
        return (
            f"{len(self.play.sent)} frames, of which {self.play.answered():.1%} got a result, with "
            f"{' and '.join(f'{rate:.1f}' for rate in rates)} passes of the detector a second. "
            f"The machine's load was {self.load:.1f}."
        )

    def _passes(self, camera: int) -> set[int]:
        return {n - round(RATE * each["ground_age"]) for n, _, each in self.play.results[camera]}


def on_a_drive(load: Workload) -> list[Row]:
    """One camera; the same while an owner teaches; with a third of a core; and two cameras."""
    require_ros()
    from benchmarks.speed.rig import running_rig

    film, yardsticks = Film(load, 2 * load.sizes.seconds), Yardsticks(load)
    with load.recognizer(load.sizes.lessons, images=True, crop=OBJECTS, backbone="") as recognizer:
        profile = recognizer.profile.folder
    parameters = Runtime.chosen(vars(load.runtime)) | {"profile": str(profile)}
    whole, turns = len(film.frames), film.frames[:: max(len(film.frames) // load.sizes.turns, 1)]
    with running_rig(parameters, load.folder, film, cameras=2) as rig:
        two = _run(rig, whole, in_step=True)
    yardsticks.time(turns[::2])
    with running_rig(parameters, load.folder, film, cameras=1) as rig:
        one, live = _run(rig, whole, in_step=True), _run(rig, whole)
        yardsticks.time(turns[1::2])
        with _a_third_of_a_core(rig.recognizer):
            starved = _run(rig, whole)
        with _watched_page(load, rig):
            taught = _run(rig, whole, teach=True)
    passes = yardsticks.medians()
    return [
        *_on_time(live, film, passes),
        *_cost(one, passes),
        *_while_teaching(taught, passes),
        *_short_of_time(starved),
        *_second_camera(two, one),
    ]


def _run(rig: "Rig", frames: int, **how: bool) -> _Run:
    recognizer, mapper = Footprint(rig.recognizer), Footprint(rig.mapper)
    rig.watch = recognizer.sample
    before = recognizer.processor_seconds(), mapper.processor_seconds()
    play = rig.play(frames, **how)
    used = np.subtract((recognizer.processor_seconds(), mapper.processor_seconds()), before)
    rig.watch = lambda: None
    recognizer_ms, mapper_ms = (1000 * used / frames).tolist()
    return _Run(play, recognizer_ms, mapper_ms, recognizer, os.getloadavg()[0])


def _on_time(run: _Run, film: Film, passes: Passes) -> list[Row]:
    median, worst = np.percentile(1000 * run.play.latencies(), [50, 99]).tolist()
    waits = _until_marked(run.play, film)
    marked = sum(each < math.inf for each in waits)
    method = (
        f"640×480 at 30 Hz with {np.mean([len(each) for each in film.truth]):.1f} objects in view: "
        f"{run.summary} Latency runs from publishing a frame to receiving its result or that of a "
        f"newer one. {len(waits)} things turned up suddenly on unmarked ground, and {marked} "
        f"were marked in `obstacles`; one that was not counts as {_NEVER_MS} ms. The passes took "
        "turns before and after."
    )
    answered, detector = 100 * run.play.answered(), ("one pass of the detector", passes.detector)
    to_mark = [None, None]
    if waits:
        to_mark = np.percentile(np.minimum(1000 * np.array(waits), _NEVER_MS), [50, 99]).tolist()

    return [
        Row("Frames with a result", method, answered, "%", "all", 100, AT_LEAST, 0.99),
        Row("Latency, median", method, median, "ms"),
        Row("Latency, 99th percentile", method, worst, "ms", *_whole_frame(passes), AT_MOST, 2),
        Row("From first sight to mark, median", method, to_mark[0], "ms", *detector),
        Row("To the mark, 99th percentile", method, to_mark[1], "ms", *detector, AT_MOST, 4),
        Row("Advised speed", method, _advised(run.play), "m/s"),
    ]


def _cost(run: _Run, passes: Passes) -> list[Row]:
    method = (
        f"Each frame was sent once the one before had its result: {run.summary} Processor time is "
        f"that of both nodes, of which the obstacle node took {run.mapper_ms:.1f} ms."
    )

    def beside_yolo(work: str, ours: float, target: float) -> Row:
        if passes.yolo is None:
            return Row(work, f"For the peer, {NO_YOLO}.", ours, "ms")
        return Row(work, method, ours, "ms", "one YOLO11n pass", passes.yolo, AT_MOST, target)

    return [
        beside_yolo("Processor time a frame", run.both_ms, 0.2),
        beside_yolo("One pass for boxes and ground", passes.detector, 0.5),
    ]


def _while_teaching(run: _Run, passes: Passes) -> list[Row]:
    worst, memory = float(np.percentile(1000 * run.play.latencies(), 99)), run.memory
    method = (
        f"The owner watched the page and sent two labels a second, and the node calibrated "
        f"{len(memory.calibrations)} times: {run.summary} Memory is the peak of the node and its "
        f"calibration child added up. The node alone peaked at {memory.peak_alone:.0f} MB."
    )
    return [
        Row("While teaching: latency, 99th percentile", method, worst, "ms", *_whole_frame(passes)),
        Row("While teaching: resident memory", method, memory.peak, "MB", rule=UNDER, target=400),
        Row("The same, with shared pages counted once", method, memory.peak_once, "MB"),
    ]


def _short_of_time(run: _Run) -> list[Row]:
    results, third = run.play.results[1], "With a third of a core"
    ages = np.array([each["ground_age"] for _, _, each in results])
    late = 1000 * np.median(ages[1:][np.diff(ages) < 0]) if (np.diff(ages) < 0).any() else 0.0
    method = (
        "The recognizer is stopped whenever it has had more than a third of the time, as by a "
        f"quota, and got {run.recognizer_ms * RATE / 1000:.0%} of a core: {run.summary} A pass "
        f"came {late:.0f} ms late, and the ground got {ages.max():.2f} s old."
    )
    rate, latency = RATE * run.play.answered(), 1000 * float(np.median(run.play.latencies()))
    return [
        Row(f"{third}: results a second", method, rate, "Hz", "the camera", RATE, AT_LEAST, 0.5),
        Row(f"{third}: latency, median", method, latency, "ms"),
        Row(f"{third}: advised speed", method, _advised(run.play), "m/s"),
    ]


def _second_camera(two: _Run, one: _Run) -> list[Row]:
    method = f"A rear camera sees the same drive in reverse. For each camera: {two.summary}"
    memories = two.memory.peak_alone, "MB", "one camera", one.memory.peak_alone
    times = two.both_ms, "ms", "one camera", one.both_ms
    return [
        Row("Two cameras: processor time", method, *times, AT_MOST, 1.9),
        Row("Two cameras: the recognizer's memory", method, *memories, AT_MOST, 1.2),
    ]


def _whole_frame(passes: Passes) -> tuple[str, float]:
    return "one whole-frame pass", passes.whole_frame


def _advised(play: "Play") -> float:
    """In the second half, by when the pause before the play has been forgotten."""
    return float(np.median(play.advised[len(play.advised) // 2 :]))


def _until_marked(play: "Play", film: Film) -> list[float]:
    """For each sudden thing on unmarked ground, the seconds from its first frame to its mark."""
    waits = []
    for id, first in film.sudden.items():
        before = [(frame, cloud) for frame, _, cloud in play.clouds if frame < first]
        if before and film.was_clear(id, *before[-1]) and first + RATE // 2 < len(play.sent):
            marked = (at for frame, at, cloud in play.clouds if film.is_marked(id, frame, cloud))
            waits.append(next(marked, math.inf) - play.sent[first])
    return waits


@contextmanager
def _watched_page(load: Workload, rig: "Rig") -> Iterator[None]:
    """Run `web_node`, and ask it for the camera ten times a second."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    has_answered, done = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/api/frame") as answer:
                answer.read()
                has_answered.set()

    with running_child("web", {"port": port}, load.folder, rig.namespace) as page:
        browser = threading.Thread(target=watch)
        browser.start()
        try:
            while not has_answered.is_set():
                page.check()
                rig.rest(0.2)
            yield
        finally:
            done.set()
            browser.join()


@contextmanager
def _a_third_of_a_core(pid: int) -> Iterator[None]:
    """Busy neighbours would not do: the scheduler gives each of the node's threads a share."""
    process, done, cores = psutil.Process(pid), threading.Event(), os.sched_getaffinity(0)

    def pin(to: set[int]) -> None:
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, to)

    def ration() -> None:
        credit, then, used, is_stopped = 0.0, time.monotonic(), sum(process.cpu_times()[:2]), False
        while not done.wait(_QUOTA_PERIOD):
            now, by_now = time.monotonic(), sum(process.cpu_times()[:2])
            credit = min(credit + _THIRD * (now - then) - (by_now - used), 0.02)
            then, used = now, by_now
            if is_stopped != (credit < 0):
                is_stopped = credit < 0
                process.send_signal(signal.SIGSTOP if is_stopped else signal.SIGCONT)

    pin({max(cores)})
    quota = threading.Thread(target=ration)
    quota.start()
    try:
        yield
    finally:
        done.set()
        quota.join()
        process.resume()
        pin(cores)
