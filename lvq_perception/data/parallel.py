"""Decode frames on other threads while the caller works on earlier ones."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_ahead(
    work: Callable[[T], R], inputs: Iterable[T], is_large: Callable[[T], bool] = lambda _: False
) -> Iterator[R]:
    """`map`, in order, with at most two results a thread waiting, and none beside a large one.

    `Executor.map` would read all its inputs first, and so hold a whole bag in memory.
    """
    threads = min(4, os.cpu_count() or 1)
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads, "decode") as pool:
        for value in inputs:
            waiting.append(pool.submit(work, value))
            while len(waiting) > (0 if is_large(value) else 2 * threads):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
