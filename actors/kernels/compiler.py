"""Extends numba: decorators that compile and cache kernels, and two intrinsics.

A failure of the cache causes a recompilation, never an exception.
"""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import intrinsic, overload, register_jitable
from numpy import uint64

from upcard.actors.shuffling import splitmix

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def kernel_function(function: FunctionT) -> FunctionT:
    """Make `function` callable from kernels. It remains callable from Python."""
    register_jitable(_nrt=False)(function)
    return function


# The shuffle functions that kernels share with the Deck.
kernel_function(splitmix.generate_bits)
kernel_function(splitmix.get_first_counter)
kernel_function(splitmix.shuffle_range)
kernel_function(splitmix.swap_two_cards)
kernel_function(splitmix.swap_random_card)


_swap_cards = numba.njit(_nrt=False)(splitmix.swap_cards)


@overload(splitmix.swap_cards, jit_options={"_nrt": False})
def _overload_swap_cards(cards, left, right):  # type: ignore[no-untyped-def]
    """Cast the indices to `uint64`, so that numba omits its negative-index checks."""
    return lambda cards, left, right: _swap_cards(cards, uint64(left), uint64(right))


# Numba invalidates its cache only when the kernel's own file changes. Kernels call code
# and constants in other modules, so the cache key includes a digest of the library.
_SOURCE_PATHS = [
    path
    for package in ("actors", "protocol")
    for path in (Path(__file__).parents[2] / package).rglob("*.py")
]
_SOURCE_DIGEST = hashlib.sha1(
    b"".join(sorted(path.read_bytes() for path in _SOURCE_PATHS))
)


def inline_kernel_function(function: FunctionT) -> FunctionT:
    """A `kernel_function` that is always inlined: a call passes 7 words per array."""
    register_jitable(_nrt=False, forceinline=True)(function)
    return function


def large_kernel_function(function: FunctionT) -> FunctionT:
    """Like `kernel_function`, but compiled once for all callers, and only for kernels.

    Numba compiles a `kernel_function` again for each caller with different options.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(
        FunctionT, numba.njit(_nrt=False, error_model="numpy", **options)(function)
    )


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Return `function` as a kernel, compiled on first call and cached if possible.

    Kernels must not allocate: they run without reference counting and without the GIL.
    """
    # Numba derives the cache file name from __qualname__.
    mode = "checked" if numba.config.BOUNDSCHECK else ""
    digest = _SOURCE_DIGEST.hexdigest()[:8]
    function.__qualname__ = f"{function.__name__}_{mode}_{digest}"
    kernel = numba.njit(nogil=True, _nrt=False, error_model="numpy")(function)
    with suppress(RuntimeError):  # no writable cache directory
        kernel._cache = _FaultTolerantCache(function)
    return kernel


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


@intrinsic  # type: ignore[misc]
def allocate_local_array(_: Any, length: Any) -> Any:
    """Return a pointer to `length` uninitialized int64 values on the caller's stack.

    `length` must be a constant. Indexed by an unrolled loop, the values stay in
    registers, which the elements of a numpy array cannot.
    """

    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate_code(context: Any, builder: Any, *_: Any) -> Any:
        element_type = context.get_value_type(types.int64)
        return cgutils.alloca_once(builder, element_type, length.literal_value)

    return types.CPointer(types.int64)(length), generate_code


@intrinsic  # type: ignore[misc]
def copy_array(_: Any, destination: Any, source: Any) -> Any:
    """Copy `source` to the start of `destination` with memcpy, without bounds checks.

    Both must be contiguous. A slice assignment would allocate, and a loop is slower.
    """
    if destination != source or source.layout != "C":
        return None

    def generate_code(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        array_class = context.make_array(source)
        to_array, from_array = (array_class(context, builder, x) for x in arguments)
        cgutils.raw_memcpy(
            builder,
            to_array.data,
            from_array.data,
            from_array.nitems,
            from_array.itemsize,
        )

    return types.void(destination, source), generate_code
