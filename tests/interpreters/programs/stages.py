"""usage: stages.py ROUNDS_OF_DEDUPE"""
import sys


def parse():
    for i in range(100000):
        i += 1


def dedupe():
    for i in range(100000 * int(sys.argv[1])):
        i += 1


for _ in range(15):
    parse()
    dedupe()
