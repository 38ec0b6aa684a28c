"""Write pictures as folders of `label/approach/frame.jpg`."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.folder_labels import folder_names, write_folder_labels
from lvq_perception.util.errors import LvqError


class Exported(NamedTuple):
    """The pictures of one lesson or find."""

    label: str
    approach: str
    number: int
    jpegs: Sequence[bytes]


def export_folders(
    out: Path, labels: Iterable[str], parts: Iterable[Exported], *, named: bool = True
) -> tuple[int, int]:
    """Write a new, private folder, whole or not at all. Gives its pictures and its classes.

    Unless they are `named`, the labels are stand-ins that are not taught until they are renamed.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LvqError(f"{out} is in use; name a new or empty folder")
    names, used, count = folder_names(labels), {}, 0
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".lvq_export_", dir=out.parent))
    try:
        for label, approach, number, jpegs in parts:
            for frame, jpeg in enumerate(jpegs):
                if jpeg:
                    folder = draft / names[label] / approach
                    folder.mkdir(parents=True, exist_ok=True)
                    (folder / f"{number}_{frame:03d}.jpg").write_bytes(jpeg)
                    used[names[label]], count = label if named else None, count + 1
        if not count:
            raise LvqError("there are no pictures to export; ready vectors come without any")
        write_folder_labels(draft, used)
        draft.replace(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count, len(used)
