"""Does the same work under 25 frames for each line that it reads, and answers with the seconds that it took.

usage: take_turns.py distinct|recursive INPUT OUTPUT

Two call paths alternate at the bottom, as in two_paths.py. Its first answer is its pid.
"""
import os
import sys
import time


def leaf_a():
    s = 0
    for i in range(20):
        s += i * i


def leaf_b():
    s = 0
    for i in range(20):
        s += i * i


def path_a():
    leaf_a()


def path_b():
    leaf_b()


def work(count):
    for _ in range(count):
        path_a()
        path_b()


def nest(depth, count):
    nest(depth - 1, count) if depth else work(count)


for level in range(21):
    exec(f"def level_{level}(depth, count):\n    " + (f"level_{level - 1}(depth, count)" if level else "work(count)"))
outermost = globals()["level_20" if sys.argv[1] == "distinct" else "nest"]

with open(sys.argv[2]) as turns, open(sys.argv[3], "w") as answers:
    print(os.getpid(), file=answers, flush=True)
    for turn in turns:
        start = time.perf_counter()
        for _ in range(5):
            outermost(20, 1000)
        print(time.perf_counter() - start, file=answers, flush=True)
