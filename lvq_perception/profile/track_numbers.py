"""Track numbers that never repeat in a profile, whatever ends the program."""

import logging
import time

import numpy as np

from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import Profile

log = logging.getLogger(__name__)
_BLOCK = 1000
_PER_SECOND = 1000
"""More tracks than a robot can begin, so that numbers from the clock never meet earlier ones."""


class TrackNumbers:
    """Numbers are reserved on disk a block at a time, before they are given out.

    Where the record is lost or cannot be written, counting goes on from the wall clock. A profile
    that is open for reading only counts from one, since nobody can teach it by number.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile, self._last = profile, 0
        try:
            if profile.writable and (state := profile.load("tracks")) is not None:
                self._last = int(state["last"])
            elif profile.writable and profile.load("window") is not None:  # A node ran here.
                self._last = _from_clock()
        except (StorageError, KeyError, TypeError) as error:
            log.warning("the last track number is lost (%s); numbers go on from the clock", error)
            self._last = _from_clock()
        self._reserved = self._last

    def __next__(self) -> int:
        if self._last >= self._reserved and self._profile.writable:
            if not self._save(self._last + _BLOCK):
                self._last = max(self._last, _from_clock())
            self._reserved = self._last + _BLOCK
        self._last += 1
        return self._last

    def close(self) -> None:
        """Hand back the numbers that were not used."""
        if self._reserved > self._last and self._save(self._last):
            self._reserved = self._last

    def _save(self, last: int) -> bool:
        try:
            self._profile.save("tracks", {"last": np.array(last)})
        except StorageError as error:
            log.warning("%s; track numbers go on from the clock", error)
            return False
        return True


def _from_clock() -> int:
    return int(time.time() * _PER_SECOND)
