"""Who runs the detector and the backbone: the caller itself, or a worker for each that cameras
share, or a model of such workers on a slower board."""

import heapq
import itertools
import math
import os
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
Rank = tuple[float, ...]
"""The least is served first, and equal ones in their order."""
_NICENESS = 5


class Worker:
    """Runs each job at once, on the caller's thread. A job's error is raised by its future."""

    def submit(self, work: Callable[[], T], rank: Rank = ()) -> Future[T]:
        """Have the work done. While it waits its turn, the future can be cancelled."""
        answer = Future[T]()
        _carry_out(work, answer)
        return answer

    def attend(self, answers: Collection[Future[Any]], wait: bool) -> None:
        """Call this before looking which of the answers are done. With `wait`, all will be."""


class _Queued(Worker):
    def __init__(self) -> None:
        self._jobs: list[tuple[Rank, int, Callable[[], Any], Future[Any]]] = []
        self._order, self._lock = itertools.count(), threading.Lock()

    def submit(self, work: Callable[[], T], rank: Rank = ()) -> Future[T]:
        answer = Future[T]()
        with self._lock:
            heapq.heappush(self._jobs, (rank, next(self._order), work, answer))
        return answer

    def _next(self) -> tuple[Callable[[], Any], Future[Any]]:
        with self._lock:
            return heapq.heappop(self._jobs)[2:]


class _OnThread(_Queued):
    def __init__(self, thread: ThreadPoolExecutor) -> None:
        super().__init__()
        self._thread = thread

    def submit(self, work: Callable[[], T], rank: Rank = ()) -> Future[T]:
        answer = super().submit(work, rank)
        self._thread.submit(lambda: _carry_out(*self._next()))
        return answer

    def attend(self, answers: Collection[Future[Any]], wait: bool) -> None:
        if wait:
            futures.wait(answers)


class _Delayed(_Queued):
    """Each job takes `seconds` by the clock, one after the other. Waiting does not help."""

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        super().__init__()
        self._clock, self._seconds = clock, seconds
        self._running: tuple[Callable[[], Any], Future[Any]] | None = None
        self._free_at = -math.inf

    def submit(self, work: Callable[[], T], rank: Rank = ()) -> Future[T]:
        self.attend((), False)
        answer = super().submit(work, rank)
        if self._running is None:
            self._start_next(self._clock())
        return answer

    def attend(self, answers: Collection[Future[Any]], wait: bool) -> None:
        while self._running and self._free_at <= self._clock():
            _carry_out(*self._running)
            self._start_next(self._free_at)

    def _start_next(self, time: float) -> None:
        self._running = None
        while self._jobs and self._running is None:
            if not (job := self._next())[1].cancelled():
                self._running, self._free_at = job, time + self._seconds


class Networks(NamedTuple):
    """Give all cameras of a robot the same."""

    detector: Worker
    backbone: Worker


AT_ONCE = Networks(Worker(), Worker())
"""Each frame waits for its answers, so they depend on the frames alone."""


@contextmanager
def on_threads() -> Iterator[Networks]:
    """A thread for each network. Leave the block only once no camera takes frames any more."""
    detector, backbone = (ThreadPoolExecutor(1, name, _give_way) for name in Networks._fields)
    try:
        yield Networks(_OnThread(detector), _OnThread(backbone))
    finally:
        detector.shutdown(cancel_futures=True)
        backbone.shutdown(cancel_futures=True)


def delayed(clock: Callable[[], float], pass_seconds: float, naming_seconds: float) -> Networks:
    """As `on_threads` on a board where the networks take so long, but without threads, and with
    the same results on any machine. `clock` gives the present frame's time."""
    return Networks(_Delayed(clock, pass_seconds), _Delayed(clock, naming_seconds))


def _give_way() -> None:
    """A frame takes a few milliseconds and a pass dozens, so the frame goes first. On Linux this
    lowers the calling thread alone."""
    os.nice(_NICENESS)


def _carry_out(work: Callable[[], T], answer: Future[T]) -> None:
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)
