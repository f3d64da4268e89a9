"""Compares a suite's bare results with its profiled ones, and fails if they differ.

usage: compare.py names|verdicts BARE_FILE PROFILED_FILE

Each file has a paragraph of "TEST RESULT" lines for each run, and later runs may have fewer tests. `names`
prints the tests to run again, and `verdicts` describes each test that did not always have the same result.
"""
import sys
from collections import Counter, defaultdict
from pathlib import Path

EXIT_STATUS = "(status)"


def read_runs(path: str) -> list[dict[str, str]]:
    paragraphs = Path(path).read_text().strip().split("\n\n")
    return [dict(line.rsplit(" ", 1) for line in paragraph.splitlines()) for paragraph in paragraphs]


def agree(bare: Counter[str], profiled: Counter[str]) -> bool:
    """The profiler may neither bring about a new result, even once, nor keep a flaky test from ever passing."""
    return profiled.keys() <= bare.keys() and ("ok" in profiled or "ok" not in bare)


def describe(results: Counter[str]) -> str:
    return ", ".join(f"{count} {result}" for result, count in results.items())


def main() -> int:
    mode, bare_file, profiled_file = sys.argv[1:]
    bare: defaultdict[str, Counter[str]] = defaultdict(Counter)
    profiled: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for bare_run, profiled_run in zip(read_runs(bare_file), read_runs(profiled_file), strict=True):
        for test in bare_run | profiled_run:
            bare[test][bare_run.get(test, "missing")] += 1
            profiled[test][profiled_run.get(test, "missing")] += 1
    differing = [test for test in bare if not agree(bare[test], profiled[test])]
    for test in bare:
        if mode == "names" and test in differing and test != EXIT_STATUS:
            print(test)
        elif mode == "verdicts" and len(bare[test] | profiled[test]) > 1:
            verdict = "DIFFERS" if test in differing else "is flaky without the profiler"
            print(f"  {test} {verdict} (bare: {describe(bare[test])}; profiled: {describe(profiled[test])})")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
