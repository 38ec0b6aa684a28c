"""Text files as editors and spreadsheets save them."""

import json
from pathlib import Path
from typing import Any

import webencodings

from lvq_perception.util.errors import LvqError


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, or of a UTF-16 file with a byte-order mark."""
    try:
        return str(webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        raise LvqError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def read_json(path: Path) -> Any:
    """The tree of a JSON file."""
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise LvqError(
            f"{path}, line {error.lineno}, column {error.colno}: the JSON is cut off or broken "
            f"({error.msg}); export it again"
        ) from None
    except RecursionError:
        raise LvqError(f"{path} is nested too deeply; export it again") from None
