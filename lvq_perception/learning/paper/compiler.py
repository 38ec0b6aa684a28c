"""The `kernel` decorator: numba, with a disk cache that can never stop the robot."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

# numba notices a change only in a kernel's own file, not in the files of the kernels that it calls.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_EDITION = zlib.crc32(b"".join(text for text in _SOURCES if b"@kernel" in text))
# `_nrt`, `FunctionCache` and `_cache` are private to numba, and nothing public serves: `cache=True`
# raises on a damaged file or a full disk, and no other option turns reference counting off.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
    "_nrt": False,  # Counting references to arrays would cost more than the arithmetic.
}


class _ForgivingCache(FunctionCache):
    """A full disk or a file cut off by a power loss costs a compilation, and no more."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Damaged bytes can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and cache on disk wherever a folder is writable.

    A kernel cannot make an array: its caller hands it all the memory that it needs.
    """
    function.__qualname__ += f"_{_EDITION:08x}"  # The cache's files are named after it.
    compiled: Any = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable.
        compiled._cache = _ForgivingCache(function)
    return cast(F, compiled)
