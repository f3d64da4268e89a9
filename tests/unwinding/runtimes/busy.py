"""Computes in nested Python functions for some seconds of CPU."""
import json
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def outer_loop(seconds):
    while time.process_time() < seconds:
        fibonacci(20)
        json.loads(json.dumps(sorted(range(2000), key=lambda i: i * 7919 % 2000)))


outer_loop(float(sys.argv[1]))
