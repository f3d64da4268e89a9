"""Two paths with the same deep native stack. Only the outermost interpreted frames tell which leaf is due."""
import sys
import time


def leaf_a():
    return sum(range(5000))


def leaf_b():
    return sum(range(5000))


def descend(depth, leaf):
    return sum(map(descend, [depth - 1], [leaf])) if depth else leaf()


def outer_a():
    return descend(40, leaf_a)


def outer_b():
    return descend(40, leaf_b)


def outer_by_line():
    total = descend(40, leaf_a)
    return total + descend(40, leaf_b)


results = set()
while not results or time.process_time() < float(sys.argv[1]):
    results.add(outer_a() + outer_b() + outer_by_line())
print(results)
