"""Train pyperformance's byte-pair tokeniser on the start of its text.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_bpe_tokeniser"))

import run_benchmark  # noqa: E402


def work():
    text = (Path(run_benchmark.__file__).parent / "data" / "frankenstein_intro.txt").read_text("utf-8")[:6000]
    return list(run_benchmark.bpe_train(text, 320, r" ?\w+|\W"))[-5:]


if __name__ == "__main__":
    print(work())
