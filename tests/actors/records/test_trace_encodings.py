"""Traces that were re-encoded or truncated after they were written."""
import gzip
from pathlib import Path

import pytest

from upcard.actors.floor import simulate
from upcard.actors.records.tools import check_trace


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_trace_with_bom_and_crlf_passes_audit(write, encoding, compress):
    result = simulate(hands=100, seed=1, trace="run.jsonl")
    text = "\ufeff" + Path("run.jsonl").read_text().replace("\n", "\r\n")
    verdict = check_trace(write("copy", compress(text.encode(encoding))))
    assert (verdict.ok, verdict.hands) == (True, 100)
    assert verdict.net_cents == result.net_cents


@pytest.mark.parametrize("missing_byte_count", range(1, 13))
def test_gzip_trace_without_last_bytes_is_incomplete(write, missing_byte_count):
    simulate(hands=10, seed=1, trace="run.gz")
    data = Path("run.gz").read_bytes()[:-missing_byte_count]
    verdict = check_trace(write("truncated.gz", data))
    assert (verdict.complete, verdict.problem, verdict.hands) == (False, None, 10)
