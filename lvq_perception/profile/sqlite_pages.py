"""Read rows straight from the pages of an SQLite file, without the tree that joins them.

SQLite gives up on everything below a damaged page, and on the whole of a file that is cut off.
Python's module has no way to ask for its recovery mode, so this follows the published file format
(sqlite.org/fileformat.html). Nothing read here can be trusted until a checksum has vouched for it.
"""

import mmap
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

PAGE = 4096
"""SQLite's default, which the journal always has."""
_FILE_HEADER, _PAGE_HEADER = 100, 8
_TABLE_LEAF, _INDEX_PAGES = 0x0D, (0x02, 0x0A)
_MAX_LOCAL, _MIN_LOCAL = PAGE - 35, (PAGE - 12) * 32 // 255 - 23
_INTEGER_SIZES = 0, 1, 2, 3, 4, 6, 8, 8, 0, 0
_MAX_COLUMNS = 12
Bytes = bytes | mmap.mmap


class Row(NamedTuple):
    """What looks like a row of some table."""

    offset: int
    """In the file. `read_row` reads it again from there."""
    rowid: int
    values: list[Any]
    size: int
    """Of the part that lies in its own page."""
    overflow: list[int]
    """The further pages that it fills."""


def scan(data: Bytes) -> Iterator[Row]:
    """Every row that can be made out. Some may come twice."""
    unexplained = set(range(-(-len(data) // PAGE)))
    for page in sorted(unexplained):
        start = page * PAGE + (_FILE_HEADER if page == 0 else 0)
        header = data[start : start + _PAGE_HEADER].ljust(_PAGE_HEADER, b"\0")
        kind, _, count, content, _ = struct.unpack(">BHHHB", header)
        if kind in _INDEX_PAGES:
            unexplained.discard(page)
        if kind != _TABLE_LEAF:
            continue
        pointers = data[start + _PAGE_HEADER : start + _PAGE_HEADER + 2 * min(count, PAGE // 4)]
        offsets = {at for (at,) in struct.iter_unpack(">H", pointers[: len(pointers) // 2 * 2])}
        filled = 0
        for row in filter(None, (read_row(data, page * PAGE + at) for at in offsets if at < PAGE)):
            filled += row.size
            unexplained.difference_update(row.overflow)
            yield row
        if filled == PAGE - content:
            unexplained.discard(page)
    for page in sorted(unexplained):  # Its own list of rows is damaged, so try every place.
        places = range(page * PAGE, min((page + 1) * PAGE, len(data)))
        yield from filter(None, (read_row(data, at) for at in places if data[at]))


def read_row(data: Bytes, offset: int) -> Row | None:
    """The row that begins here, or None if the bytes make no sense as one."""
    head = data[offset : offset + 64]
    try:
        length, at = _varint(head, 0)
        rowid, start = _varint(head, at)
        header_end, at = _varint(head, start)
        if not 2 < header_end <= 3 * _MAX_COLUMNS or length > len(data):
            return None
        kinds = []
        while at < start + header_end:
            kind, at = _varint(head, at)
            kinds.append(kind)
        sizes = [_INTEGER_SIZES[kind] if kind < 12 else (kind - 12) // 2 for kind in kinds]
    except IndexError:
        return None
    if header_end + sum(sizes) != length:
        return None
    payload, local, overflow = _payload(data, offset + start, length)
    values, at = [], header_end
    for kind, size in zip(kinds, sizes, strict=True):
        values.append(_value(kind, payload[at : at + size].ljust(size, b"\0")))
        at += size
    return Row(offset, rowid, values, start + local, overflow)


def _payload(data: Bytes, start: int, length: int) -> tuple[bytes, int, list[int]]:
    """The bytes, which may fall short; how many lie in this page; and the overflow pages."""
    if length <= _MAX_LOCAL:
        return data[start : start + length], length, []
    local = _MIN_LOCAL + (length - _MIN_LOCAL) % (PAGE - 4)
    local = local if local <= _MAX_LOCAL else _MIN_LOCAL
    parts, pages = [data[start : start + local]], []
    link = data[start + local : start + local + 4]
    for _ in range(-(-(length - local) // (PAGE - 4))):
        if not 0 <= (page := int.from_bytes(link, "big") - 1) < len(data) / PAGE:
            break
        link = data[page * PAGE : page * PAGE + 4]
        parts.append(data[page * PAGE + 4 : (page + 1) * PAGE])
        pages.append(page)
    return b"".join(parts)[:length], local + 4, pages


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    while data[at] & 0x80:
        value, at = value << 7 | data[at] & 0x7F, at + 1
    return value << 7 | data[at], at + 1


def _value(kind: int, raw: bytes) -> Any:
    if kind >= 12:
        return raw.decode(errors="replace") if kind % 2 else raw
    if kind == 7:
        return struct.unpack(">d", raw)[0]
    return {0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(raw, "big", signed=True))
