"""Two call paths in turn, under 20 frames. leaf_a under path_b, or leaf_b under path_a, is a torn stack.

usage: two_paths.py [CPU_SECONDS]
"""
import sys
import time


def leaf_a():
    s = 0
    for i in range(20):
        s += i * i
    return s


def leaf_b():
    s = 0
    for i in range(20):
        s += i * i
    return s


def path_a():
    return leaf_a()


def path_b():
    return leaf_b()


def nest(n):
    if n:
        return nest(n - 1)
    total = 0
    for _ in range(1000):
        total += path_a()
        total += path_b()
    return total


seconds = float(sys.argv[1]) if sys.argv[1:] else 1
totals = set()
while not totals or time.process_time() < seconds:
    totals.add(nest(20))
print(totals)
