"""usage: callbacks.py CPU_SECONDS FOLDER_OF_THE_EXTENSION STEPS"""
import sys
import time

sys.path.append(sys.argv[2])
extension = __import__("extension")
STEPS = int(sys.argv[3])


def innermost():
    return sum(range(STEPS))


def second_callback():
    return innermost()


def helper():
    return extension.inner(second_callback)


def first_callback():
    return helper()


def main():
    return extension.outer(first_callback)


results = set()
while not results or time.process_time() < float(sys.argv[1]):
    for _ in range(50):
        results.add(main())
print(results)
