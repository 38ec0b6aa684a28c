"""Notice that a frame of an H.264 stream was lost. FFmpeg hides that, and smears the next ones.

Each slice carries a `frame_num`, which counts the frames that others refer to (H.264, 7.4.3).
"""

import re

_UNIT = re.compile(rb"\0\0\x01(?=(.)(.{0,255}))", re.DOTALL)
_SLICE, _KEY_SLICE, _PARAMETERS = 1, 5, 7
_BASIC_PROFILES = 66, 77, 88


class FrameCounter:
    """Follows one stream in Annex B format."""

    def __init__(self) -> None:
        self._width = 0
        """The bits of `frame_num`."""
        self._has_planes = False
        self._last: int | None = None

    def follows_a_gap(self, packet: bytes) -> bool:
        """Whether a frame that this one may refer to is missing, or its header is broken."""
        try:
            for unit in _UNIT.finditer(packet):
                kind, is_referred_to = unit[1][0] & 31, bool(unit[1][0] & 96)
                if kind == _PARAMETERS:
                    self._read_parameters(_Bits(unit[2]))
                elif kind in (_SLICE, _KEY_SLICE) and self._width:
                    number, last = self._frame_number(_Bits(unit[2])), self._last
                    self._last = number if is_referred_to else (number - 1) % 2**self._width
                    is_gap = last is not None and (number - last) % 2**self._width > 1
                    return is_gap and kind == _SLICE
        except ValueError:
            return True
        return False

    def _frame_number(self, bits: "_Bits") -> int:
        for _ in "first macroblock", "slice type", "parameter set":
            bits.golomb()
        bits.take(2 * self._has_planes)
        return bits.take(self._width)

    def _read_parameters(self, bits: "_Bits") -> None:
        profile, _, _ = bits.take(8), bits.take(16), bits.golomb()
        self._has_planes = False
        if profile not in _BASIC_PROFILES:
            is_444 = bits.golomb() == 3
            self._has_planes = is_444 and bool(bits.take(1))
            bits.golomb(), bits.golomb(), bits.take(1)  # The bit depths, and a flag.
            for number in range((12 if is_444 else 8) * bits.take(1)):
                if bits.take(1):
                    _skip_scaling_list(bits, 16 if number < 6 else 64)
        if (width := bits.golomb() + 4) > 16:
            raise ValueError("frame_num is too wide")
        self._width = width


class _Bits:
    """Raises `ValueError` at the end."""

    def __init__(self, data: bytes) -> None:
        plain = data.replace(b"\0\0\3", b"\0\0")
        self._rest = f"{int.from_bytes(plain, 'big'):0{8 * len(plain)}b}"

    def take(self, count: int) -> int:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return int(taken, 2) if count else 0

    def golomb(self) -> int:
        return self.take(2 * self._rest.index("1") + 1) - 1


def _skip_scaling_list(bits: _Bits, length: int) -> None:
    scale = 8
    for _ in range(length):
        code = bits.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -(code // 2))) % 256
        if not scale:
            return
