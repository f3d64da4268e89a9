"""Prints the CPU seconds that one function spends in numpy and in Python, by its own clock."""
import sys
import time

import numpy

spent = [0, 0]
values = numpy.arange(20000.0)


def mixed():
    start = time.thread_time()
    for _ in range(10):
        numpy.remainder(values, 7.0, out=scratch)
    middle = time.thread_time()
    for i in range(100000):
        i += 1
    spent[0] += middle - start
    spent[1] += time.thread_time() - middle


scratch = values.copy()
while sum(spent) < float(sys.argv[1]):
    mixed()
print(*spent)
