"""A numba disk cache whose failures cause a recompilation instead of an exception."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache


class _ChecksummedSerializer(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores entries in zlib format, whose checksum rejects corrupt machine code."""

    def reduce(self, compile_result: Any) -> bytes:
        return zlib.compress(pickle.dumps(super().reduce(compile_result)), 1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _FaultTolerantCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _ChecksummedSerializer

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling corrupt data can raise any exception type
            with suppress(OSError):
                self.flush()  # resets the index, so that the entry can be saved again
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        # Saving reads the index, which is still corrupt if `flush` failed.
        with suppress(Exception):
            super().save_overload(signature, compile_result)


def enable_cache(kernel: Any) -> None:
    """Cache the numba dispatcher `kernel` on disk, if a cache directory is writable."""
    with suppress(RuntimeError):  # no writable cache directory
        kernel._cache = _FaultTolerantCache(kernel.py_func)
