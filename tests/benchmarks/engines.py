"""Compares the compiled engine with the actors on 300 examples of each property."""
import os
import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    os.environ.setdefault("UPCARD_TEST_EXAMPLES", "300")
    path = Path(__file__).parents[1] / "actors/kernels/test_kernels.py"
    sys.exit(pytest.main([str(path)]))
