"""Prints its pid, and serves until its input ends."""
import os
import select
import sys


def handle():
    return sum(range(50000))


def serve():
    while handle() and not select.select([sys.stdin], [], [], 0.001)[0]:
        pass


print(os.getpid(), flush=True)
serve()
