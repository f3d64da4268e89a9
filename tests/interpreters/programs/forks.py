"""A child goes on in its parent's frames. Both then make a function, at the same address, with different names."""
import os
import sys
import time


def work(name):
    scope = {}
    exec(f"def {name}():\n    for i in range(20000):\n        pass", scope)
    end = time.process_time() + float(sys.argv[1]) / 4
    while True:
        scope[name]()
        if time.process_time() > end:
            break


def in_child():
    work("made_by_child")
    os._exit(7)


def in_parent(child):
    work("made_by_adult")
    return os.waitpid(child, 0)[1]


def split():
    work("made_at_first")
    child = os.fork()
    if not child:
        in_child()
    return in_parent(child)


print(split())
