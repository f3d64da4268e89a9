"""Keeps 20 blocks of 4 MB, and drops as many."""
import os


def keep():
    return bytes(4_000_000)


def drop():
    return len(bytes(4_000_000))


def serve():
    drop()
    return keep()


kept = [serve() for _ in range(20)]
print(len(kept), flush=True)
# At a normal exit the interpreter would free them.
os._exit(0)
