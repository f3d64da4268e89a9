"""Recurses through the interpreter's C code (map, sorted, json): a stripped program, with stacks over 64 KB."""
import json
import sys

sys.setrecursionlimit(10000)

document = [1, 2.5, "x"]
for level in range(60):
    document = {"k": [document, level, "abc"]}


def work():
    for _ in range(100):
        json.loads(json.dumps(document))
    return 0


def descend(depth):
    if depth == 0:
        return work()
    if depth % 4 == 0:
        return sorted([depth - 1], key=descend)[0]
    return list(map(descend, [depth - 1]))[0]


for turn in range(400):
    descend((10, 20, 30, 40)[turn % 4])
