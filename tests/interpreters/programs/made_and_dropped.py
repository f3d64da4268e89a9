"""Makes, runs and drops functions, which so reuse a few addresses. Their callers spell their number in binary.

For 64 in a row only the name differs, then only the file, then only the line of the body.
"""
import sys
import time


def zero(rest, function):
    return (zero, one)[rest & 1](rest >> 1, function) if rest > 1 else function()


def one(rest, function):
    return (zero, one)[rest & 1](rest >> 1, function) if rest > 1 else function()


def make_and_run(number):
    name, file, gap = (number if number // 64 % 3 == kind else 0 for kind in range(3))
    source = f"def made_{name:07}():" + "\n" * (1 + gap % 64) + "    return sum(range(6000))"
    scope = {}
    exec(compile(source, f"<made {file:07}>", "exec"), scope)
    return (zero, one)[number & 1](number >> 1, scope.pop(f"made_{name:07}"))


results, count = set(), 2
while time.process_time() < float(sys.argv[1]):
    results.add(make_and_run(count))
    count += 1
print(*results)
