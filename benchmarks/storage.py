"""What a large profile costs: its files, the memory of an undo, and the bytes that lessons write.

The vectors are seeded, and as long as the default backbone's. Memory is the peak resident size of
a process, and bytes written are as Linux counts them.
"""

import itertools
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.workload import LESSON, seeded_frames
from lvq_perception import Lesson, Recognizer
from lvq_perception.cli.main import Parser
from lvq_perception.cli.output import print_table, progress

DIMENSION = 1021
_BATCH, _ONE_BY_ONE = 1000, 100


def _lessons(classes: int, start: int, end: int) -> Iterator[Lesson]:
    for vectors, label in itertools.islice(seeded_frames(classes, DIMENSION, LESSON), start, end):
        yield Lesson(f"object {label}", vectors)


def _fill(folder: Path, classes: int, count: int) -> None:
    with Recognizer(folder) as recognizer:
        for start in progress(range(0, count, _BATCH), "Teaching"):
            recognizer.teach_all(_lessons(classes, start, min(start + _BATCH, count)))


def _teach_on(folder: Path, classes: int, start: int) -> dict[str, float]:
    """As a running robot is taught."""
    with Recognizer(folder) as recognizer:
        before = psutil.Process().io_counters().write_bytes
        for lesson in _lessons(classes, start, start + _ONE_BY_ONE):
            recognizer.teach_all([lesson])
        written = psutil.Process().io_counters().write_bytes - before
    return {f"written for {_ONE_BY_ONE} lessons, MB": written / 1e6}


def _undo(folder: Path) -> dict[str, float]:
    with Recognizer(folder) as recognizer:
        recognizer.model.warm_up()
        opened, before = _peak(), psutil.Process().io_counters().write_bytes
        start = time.process_time()
        recognizer.undo()
        return {
            "memory to open it, MB": opened,
            "memory for an undo, MB": _peak(),
            "written for an undo, MB": (psutil.Process().io_counters().write_bytes - before) / 1e6,
            "processor time of an undo, s": time.process_time() - start,
        }


def _peak() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _files(folder: Path) -> dict[str, float]:
    sizes = {path.name: path.stat().st_size / 1e6 for path in folder.iterdir()}
    model = (name for name in sizes if name.startswith(("snapshot", "checkpoint", "model_rows")))
    return {
        "journal, MB": sizes["journal.sqlite3"],
        "snapshot and checkpoints, MB": sum(map(sizes.__getitem__, model)),
    }


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=5000, help="(default: %(default)s)")
    parser.add_argument("--classes", type=int, default=300, help="(default: %(default)s)")
    args = parser.parse_args()
    if args.lessons <= _ONE_BY_ONE or args.classes < 1:
        parser.error(f"it takes more than {_ONE_BY_ONE} lessons, and a class")
    with tempfile.TemporaryDirectory("_lvq_storage") as name:
        folder, first = Path(name), args.lessons - _ONE_BY_ONE
        _fill(folder, args.classes, first)
        figures = _alone(_teach_on, folder, args.classes, first) | _files(folder)
        figures |= _alone(_undo, folder)
    rows = [(name, f"{value:.1f}") for name, value in figures.items()]
    print_table(f"{args.lessons} lessons of {args.classes} classes", ["figure", "value"], rows)


if __name__ == "__main__":
    from benchmarks import storage  # So that a new process finds the functions by their module.

    storage.main()
