"""Three lines with different shares of a function's time. Prints the CPU seconds of each, by its own clock."""
import sys
import time

spent = [0, 0, 0]


def split(size):
    start = time.thread_time()
    for i in range(size): i += 1  # the first
    one = time.thread_time()
    for i in range(size * 3): i += 1  # the second
    two = time.thread_time()
    for i in range(size * 2): i *= i  # the third
    for index, seconds in enumerate([one - start, two - one, time.thread_time() - two]):
        spent[index] += seconds


while time.process_time() < float(sys.argv[1]):
    split(50000)
print(*spent)
