"""usage: check.py [UNITTEST OPTIONS] [CLASS[.TEST]...]

Runs the tests of this folder on one interpreter. harness.py lists the variables that it needs.
"""
import sys
import unittest

from embedding_test import Embedding
from heap_test import Heap
from live_test import Segments, Waiting
from stacks_test import Churn, Constructs, GeneratedCode, Shares, TwoPaths
from views_test import Comparison, Views

__all__ = ["Churn", "Comparison", "Constructs", "Embedding", "GeneratedCode", "Heap", "Segments", "Shares",
           "TwoPaths", "Views", "Waiting"]

if __name__ == "__main__":
    result = unittest.main(exit=False).result
    for _, reason in result.skipped:
        print(f"SKIPPED: {reason}")
    # CTest takes 77 for a skip, which must not hide a failure.
    sys.exit(1 if not result.wasSuccessful() or not result.testsRun else 77 if result.skipped else 0)
