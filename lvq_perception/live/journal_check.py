"""Verify the journal a little at a time, so that a long one does not delay the start."""

import itertools
import logging

from lvq_perception.profile.files import StorageError
from lvq_perception.recognizer import Recognizer

log = logging.getLogger(__name__)
_ENTRIES_A_STEP = 100


class JournalCheck:
    """One pass over all lessons and pictures. Answers do not depend on it: they come from the
    snapshot, and whatever reads a lesson checks it then."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._steps = recognizer.verify()
        self.last_error = ""
        """The damage that was found, if any."""

    def advance(self) -> None:
        """Check the next few entries."""
        try:
            for _ in itertools.islice(self._steps, _ENTRIES_A_STEP):
                pass
        except StorageError as error:
            log.error("%s", error)
            self.last_error = str(error)
