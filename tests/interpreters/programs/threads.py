"""Long and short threads, each with its own path, and one that works in C without the interpreter's lock."""
import sys
import threading
import time
import zlib

results = set()


def spin():
    total = 0
    for i in range(20000):
        total += i
    return total


def first():
    results.add(spin())


def second():
    results.add(spin() + 1)


def unlocked():
    results.add(zlib.crc32(zlib.compress(bytes(range(256)) * 1000)))


def repeat(work):
    while True:
        work()
        if time.process_time() > float(sys.argv[1]):
            break


def brief():
    results.add(spin() + 2)


def start_brief():
    thread = threading.Thread(target=brief)
    thread.start()
    thread.join()


threads = [threading.Thread(target=repeat, args=[work]) for work in (first, second, unlocked)]
for each in threads:
    each.start()
repeat(start_brief)
for each in threads:
    each.join()
print(sorted(results))
