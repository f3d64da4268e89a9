"""Lists the tests that CTest skipped, with their reasons. tests/support/skip.h has the kinds of skip."""
import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

MACHINE_MARK = "[machine] "


@dataclass(frozen=True, order=True)
class Skip:
    reason: str
    test: str

    @property
    def blames_machine(self) -> bool:
        return self.reason.startswith(MACHINE_MARK)


def read_skips(junit_file: str) -> Iterator[Skip]:
    for case in ElementTree.parse(junit_file).iter("testcase"):
        if case.find("skipped") is None:
            continue
        output = case.findtext("system-out", "")
        reasons = re.findall(r"SKIPPED: (.*)", output) or ["no reason was given"]
        # CTest calls a test skipped even if one of Catch2's checks had failed before.
        if re.search(r": FAILED:$", output, re.MULTILINE):
            reasons.append("a check failed as well")
        for reason in reasons:
            yield Skip(reason, case.attrib["name"])


def print_skips(title: str, skips: list[Skip]) -> None:
    if skips:
        print(title)
    for skip in skips:
        print(f"  {skip.test}\n    {skip.reason.removeprefix(MACHINE_MARK)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strict", action="store_true", help="fail unless the machine is to blame for every skip")
    parser.add_argument("results", nargs="+", help="files from ctest --output-junit")
    options = parser.parse_args()

    skips = sorted({skip for file in options.results for skip in read_skips(file)})
    avoidable = [skip for skip in skips if not skip.blames_machine]
    print_skips("Skipped for what this machine forbids or lacks:", [skip for skip in skips if skip.blames_machine])
    print_skips("Skipped, though this machine could run them (.ci/run fails for these):", avoidable)
    if not skips:
        print("No test was skipped.")
    return 1 if options.strict and avoidable else 0


if __name__ == "__main__":
    sys.exit(main())
