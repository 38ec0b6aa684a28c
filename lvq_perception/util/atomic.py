"""Files that are either whole or absent, whenever the power goes."""

import os
import uuid
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, data: bytes, *, shared: bool = False) -> None:
    """Replace the file in one step, and return once the disk has it. Raises `OSError`.

    With one writer the draft has a fixed name, so power cuts cannot pile drafts up. If the file
    is `shared` by several writers, each draft has a name of its own.
    """
    draft = path.with_name(f"{uuid.uuid4().hex if shared else path.name}.partial")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
