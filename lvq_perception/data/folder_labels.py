"""Labels as names of folders. A file beside the folders keeps the labels that no name can."""

import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_json

FILE = "lvq_folders.json"
_LONGEST_NAME = 100  # In bytes, of the 255 that file systems allow.
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|lvq_folders\.json|lost\+found|system volume information",
    re.IGNORECASE,
)


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """For each label a name of its own that Linux, macOS and Windows accept, and do not hide."""
    wished = {label: _safe(label) for label in labels}
    names: dict[str, str] = {}
    taken = set()
    for label in sorted(wished, key=lambda label: wished[label] != label):
        name, copies = wished[label], 1
        while (key := unicodedata.normalize("NFD", name).casefold()) in taken:
            copies += 1
            name = f"{wished[label]}_{copies}"
        taken.add(key)
        names[label] = name
    return names


def write_folder_labels(root: Path, labels: dict[str, str | None]) -> None:
    """Record each folder's label. None marks a folder that waits for its name."""
    text = json.dumps(labels, ensure_ascii=False, indent=1)
    (root / FILE).write_text(f"{text}\n", encoding="utf-8")


def read_folder_labels(root: Path) -> dict[str, str | None]:
    """The recorded labels of the folders that are still there, under the names that they have."""
    if not (root / FILE).is_file():
        return {}
    labels = read_json(root / FILE)
    if not isinstance(labels, dict) or not all(isinstance(v, str | None) for v in labels.values()):
        raise LvqError(f"{root / FILE} must give a label for each folder's name; correct it")
    names = {path.name: unicodedata.normalize("NFC", path.name) for path in root.iterdir()}
    return {name: labels[written] for name, written in names.items() if written in labels}


def _safe(label: str) -> str:
    name = re.sub(r'[<>:"/\\|?*]|^([-.@$~]|__)', "_", label)
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    name = re.sub(r"[. ]$", "_", name)
    return f"_{name}" if _RESERVED.fullmatch(name) else name
