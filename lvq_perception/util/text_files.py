"""Text files as editors and spreadsheets save them."""

import codecs
from pathlib import Path

from lvq_perception.util.errors import LvqError


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, or of a UTF-16 file with a byte-order mark."""
    data = path.read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise LvqError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
