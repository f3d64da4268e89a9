"""usage: recursion.py CPU_SECONDS DEPTH"""
import sys
import time


def bottom():
    while time.process_time() < float(sys.argv[1]):
        sum(range(20000))


def descend(depth):
    return descend(depth - 1) if depth > 1 else bottom()


sys.setrecursionlimit(100000)
descend(int(sys.argv[2]))
