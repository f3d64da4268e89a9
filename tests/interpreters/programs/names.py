"""Names of one, two and four bytes a character, which is how CPython stores them, and a long one."""
import sys
import time


def größe():
    return 計算()


def 計算():
    return 𠮷田()


def 𠮷田():
    return globals()["long_" + "x" * 200]()


exec(f"def long_{'x' * 200}():\n    return sum(range(20000))")

results = set()
while not results or time.process_time() < float(sys.argv[1]):
    results.add(größe())
print(results)
