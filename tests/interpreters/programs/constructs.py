"""Generators, methods, closures, comprehensions, exceptions and code from eval.

usage: constructs.py CPU_SECONDS STEPS_IN_EACH_LEAF
"""
import sys
import time

STEPS = int(sys.argv[2])


def spin():
    total = 0
    for i in range(STEPS):
        total += i
    return total


def inner_generator():
    for _ in range(3):
        yield spin()


def outer_generator():
    yield from inner_generator()


def endless():
    while True:
        yield spin()


def resume_here(generator):
    return next(generator)


def resume_there(generator):
    return next(generator)


class Parser:
    def __init__(self):
        self.total = spin()

    def feed(self):
        return self.total + spin()

    @property
    def size(self):
        return spin()


def enclosing():
    offset = 1

    def closure():
        return spin() + offset

    return closure() + sum(spin() for _ in range(2)) + len([spin() for _ in range(2)])


def raising():
    raise ValueError(spin())


def catching():
    try:
        raising()
    except ValueError as error:
        return error.args[0] + spin()


evaluated = compile("\n\nspin()", "<string>", "eval")
exec("def from_exec():\n    return spin()")


def main():
    results = set()
    # A generator's frame also runs where it is made and where it is closed, so those are lines that resume it.
    next(shared := endless())
    while not results or time.process_time() < float(sys.argv[1]):
        total = resume_here(shared) + resume_there(shared)
        total += sum(outer_generator())
        total += Parser().feed() + Parser().size
        total += enclosing()
        total += catching()
        total += sorted([1, 2], key=lambda key: spin())[0]
        total += eval(evaluated)
        total += globals()["from_exec"]()
        results.add(total)
    print(results, shared.close())


main()
