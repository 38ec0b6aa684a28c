"""Keep a running robot calibrated: at once, or in a process of its own so that no frame waits."""

import logging
import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.files import pack, unpack
from lvq_perception.profile.journal_dataset import calibrate_folder
from lvq_perception.recognizer import Recognizer
from lvq_perception.runtime.window import Window
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)
_GROWTH = 0.03
"""Calibration is due once the journal has grown by this share or by a class, or was corrected."""
_RETRY = 30.0
Outcome = tuple[Calibration, int, dict[int, Predictions]]
"""The calibration, how many entries it rests on, and the held-out answers by entry."""


class Run(Protocol):
    """One calibration of the profile in a folder. It only reads the profile."""

    def poll(self) -> Outcome | None:
        """The outcome, or None while it is under way."""

    def cancel(self) -> None:
        """End it."""


class InProcess:
    """A run that is carried out when it is first asked for its outcome."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def poll(self) -> Outcome:
        """The outcome."""
        return calibrate_folder(self._folder)

    def cancel(self) -> None:
        """Nothing is under way."""


class InChildProcess:
    """A run at a low priority, which hands its outcome over in a file in memory."""

    def __init__(self, folder: Path) -> None:
        self._output, self._errors = (os.fdopen(os.memfd_create(n), "w+b") for n in ("out", "err"))
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(folder.absolute()), str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._errors,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        with suppress(OSError):  # The node itself may run at a lower one already.
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 15)

    def poll(self) -> Outcome | None:
        """The outcome, or None while the process runs."""
        if (status := self._process.poll()) is None:
            return None
        output, errors = _drained(self._output), _drained(self._errors)
        if status:
            lines = errors.decode(errors="replace").strip().splitlines()
            raise LvqError(f"calibration failed: {lines[-1] if lines else f'status {status}'}")
        state = unpack(output)
        held = dict(zip(state["held"].tolist(), split_answers(state), strict=True))
        return Calibration.from_state(state), int(state["entries"]), held

    def cancel(self) -> None:
        """End the process."""
        self._process.kill()
        self._process.wait()
        self._output.close()
        self._errors.close()


class Calibrator:
    """Starts a run whenever one is due, and gives its outcome to the recognizer and the window."""

    def __init__(
        self,
        recognizer: Recognizer,
        window: Window,
        start: Callable[[Path], Run],
        clock: Callable[[], float],
    ) -> None:
        self._recognizer, self._window, self._start, self._clock = recognizer, window, start, clock
        self._run: Run | None = None
        self._failed_at = -math.inf
        self.last_error = ""
        """Why the last calibration failed or was not stored, until one succeeds."""

    @property
    def running(self) -> bool:
        """Whether a calibration is under way."""
        return self._run is not None

    def advance(self) -> None:
        """Take the outcome of a finished run, and start one if it is due."""
        try:
            self._collect()
            if self._run is None and self._is_due():
                self._run = self._start(self._recognizer.profile.folder)
                self._collect()
        except (LvqError, OSError) as error:
            self._run = None
            if not self._recognizer.model.missing_for_calibration():  # Else an undo overtook it.
                log.error("%s", error)
                self.last_error, self._failed_at = str(error), self._clock()

    def close(self) -> None:
        """End a run that is under way. The next start takes it up again."""
        if self._run is not None:
            self._run.cancel()

    def _collect(self) -> None:
        if self._run is not None and (outcome := self._run.poll()):
            calibration, entries, held_out = outcome
            self._run = None
            self._window.take_held_out(held_out)
            self._recognizer.estimator.adopt(calibration, entries)
            self.last_error = ""

    def _is_due(self) -> bool:
        recognizer = self._recognizer
        if self._clock() - self._failed_at < _RETRY or recognizer.model.missing_for_calibration():
            return False
        since = recognizer.model.history.entries[recognizer.estimator.calibrated_at :]
        corrected = any(not entry.frames for entry in since)
        grown = len(since) > _GROWTH * recognizer.estimator.calibrated_at
        checked = any(entry.spot_check for entry in since)
        table = recognizer.estimator.calibration and recognizer.estimator.calibration.classes
        classes = len(recognizer.model.history.classes)
        unjudged = not table or not len(table.cases) or len(table.names) != classes
        return corrected or grown or checked or unjudged or bool(self.last_error)


def _drained(file: BinaryIO) -> bytes:
    with file:
        file.seek(0)
        return file.read()


def _main(folder: str, parent: str) -> None:
    def end_with_parent(*_: object) -> None:  # A node that was killed cannot call `cancel`.
        if os.getppid() != int(parent):
            os._exit(1)

    signal.signal(signal.SIGALRM, end_with_parent)
    signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
    try:
        calibration, entries, held = calibrate_folder(Path(folder))
    except LvqError as error:
        sys.exit(str(error))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    numbers = {"held": np.array(list(held)), "entries": np.array(entries)}
    answers = concat_answers(list(held.values()))
    sys.stdout.buffer.write(pack(calibration.state() | answers | numbers))


if __name__ == "__main__":
    _main(*sys.argv[1:])
