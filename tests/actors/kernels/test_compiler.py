"""A corrupt or unwritable numba cache causes a recompilation."""
import numba
import pytest
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import CPUCodegen

from upcard.actors.kernels.compiler import compile_kernel


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def run_new_kernel(argument=41):
    """Compile or load a kernel, check its result, and return its cache hit count."""

    def add_one(value):
        return value + 1

    kernel = compile_kernel(add_one)
    assert kernel(argument) == argument + 1
    return sum(kernel.stats.cache_hits.values())


def invert_middle_byte(data):
    index = len(data) // 2
    return data[:index] + bytes([data[index] ^ 255]) + data[index + 1 :]


@pytest.mark.parametrize(
    "pattern, corrupt",
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[:-9]),
        ("*.nbc", lambda data: data[:-9]),
        ("*.nbc", invert_middle_byte),
    ],
)
def test_corrupt_cache_file_is_replaced(cache_directory, pattern, corrupt):
    run_new_kernel()
    (path,) = cache_directory.rglob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    assert [run_new_kernel(), run_new_kernel()] == [0, 1]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_kernel_runs_when_cache_file_is_unwritable(cache_directory, pattern):
    run_new_kernel()
    (path,) = cache_directory.rglob(pattern)
    path.unlink()
    path.mkdir()  # unlike permission bits, this also stops the root user
    assert run_new_kernel() == 0


@pytest.mark.parametrize("failing_write", ["_save_data", "_save_index"])
@pytest.mark.parametrize("difference", ["signature", "processor"])
def test_failed_write_never_loads_entry_of_another_key(
    cache_directory, monkeypatch, failing_write, difference
):
    def fail_to_write(*arguments):
        raise OSError("File too large")

    with monkeypatch.context() as patch:
        if difference == "processor":
            patch.setattr(CPUCodegen, "magic_tuple", lambda self: ("other", "", ""))
        run_new_kernel(41 if difference == "signature" else 0.5)
    (index_path,) = cache_directory.rglob("*.nbi")
    index_path.unlink()  # a reinstall also discards the index and keeps the entries
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, failing_write, fail_to_write)
        assert run_new_kernel(0.5) == 0
    assert [run_new_kernel(0.5), run_new_kernel(0.5)] == [0, 1]
