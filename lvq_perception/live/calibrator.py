"""Calibration in a process of its own, at a low priority, so that frames never wait for it."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from lvq_perception.competence.calibration import Calibration
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import Predictions
from lvq_perception.profile.files import pack, unpack
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import History
from lvq_perception.profile.journal_dataset import JournalDataset
from lvq_perception.util.errors import LvqError


class Calibrator:
    """One run. It only reads the profile, and hands its result over through a pipe."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(folder.absolute()), str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        with suppress(OSError):  # The node itself may run at a lower one already.
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 10)
        reader = ThreadPoolExecutor(1, "calibrator")
        self._output: Future[tuple[bytes, bytes]] = reader.submit(self._process.communicate)
        reader.shutdown(wait=False)

    @property
    def done(self) -> bool:
        """Whether `result` is ready."""
        return self._output.done()

    def result(self) -> tuple[Calibration, int, dict[int, Predictions]]:
        """The calibration, how many entries it rests on, and the held-out answers by entry."""
        output, errors = self._output.result()
        if status := self._process.returncode:
            lines = errors.decode(errors="replace").strip().splitlines()
            raise LvqError(f"calibration failed: {lines[-1] if lines else f'status {status}'}")
        state = unpack(output)
        held = dict(zip(state["held"].tolist(), split_answers(state), strict=True))
        return Calibration.from_state(state), int(state["entries"]), held

    def cancel(self) -> None:
        """End the run."""
        self._process.kill()
        self._output.result()


def _end_with(parent: int) -> None:
    """A node that was killed cannot call `cancel`."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _main(folder: str, parent: str) -> None:
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    try:
        profile = Profile(Path(folder), writable=False, check=False)
        history = History(profile.journal.entries())
        calibration, held = JournalDataset(profile, history).calibrate()
    except LvqError as error:
        sys.exit(str(error))
    numbers = {"held": np.array(list(held)), "entries": np.array(history.last)}
    sys.stdout.buffer.write(
        pack(calibration.state() | concat_answers(list(held.values())) | numbers)
    )


if __name__ == "__main__":
    _main(*sys.argv[1:])
