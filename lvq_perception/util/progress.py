"""How long work reports its progress without knowing about terminals."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Wraps the steps of a loop, as `rich.progress.track` and `tqdm` do."""

    def __call__(self, steps: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
        """Yield the steps."""


def silent(steps: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Report nothing."""
    return steps
