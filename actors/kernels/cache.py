"""A numba disk cache whose failures cause a recompilation instead of an exception."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class _VerifiedCacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """Loads an entry only if it is intact, and was saved under the requested key.

    Numba writes the index before the entry and reuses file names. After a failed or a
    concurrent write, the index can refer to code for another signature or processor.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = pickle.dumps((self._get_identity(key), data))
        super().save(key, zlib.compress(entry, 1))  # the zlib format has a checksum

    def load(self, key: Any) -> Any:
        if (entry := super().load(key)) is None:
            return None
        identity, data = pickle.loads(zlib.decompress(entry))
        return data if identity == self._get_identity(key) else None

    def _get_identity(self, key: Any) -> object:
        """`key` holds the signature, the processor and a hash of the bytecode."""
        return self._version, self._source_stamp, key


class _FaultTolerantCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _VerifiedCacheFile(
            self.cache_path,
            self._impl.filename_base,
            self._impl.locator.get_source_stamp(),
        )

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
