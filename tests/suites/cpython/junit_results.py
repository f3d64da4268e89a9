"""Prints "TEST RESULT" for each test in a JUnit XML file.

usage: junit_results.py FILE
"""
import sys
from xml.etree import ElementTree


def result_of(case: ElementTree.Element) -> str:
    return next((child.tag for child in case if child.tag in ("error", "failure", "skipped")), "ok")


if __name__ == "__main__":
    for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
        if name := case.get("name"):
            print(name, result_of(case))
