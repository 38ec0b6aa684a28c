"""Text files as editors and spreadsheets save them."""

from pathlib import Path

import webencodings

from lvq_perception.util.errors import LvqError


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, or of a UTF-16 file with a byte-order mark."""
    try:
        return str(webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        raise LvqError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
