"""A competing load that comes and goes."""
import contextlib
import multiprocessing
import os
import random
import time
from collections.abc import Iterator


def compete(seed: float) -> None:
    """Copies memory, which takes both CPU time and cache, in bursts about as long as a run."""
    chance = random.Random(seed)
    block = bytearray(16 << 20)
    parent = os.getppid()
    while os.getppid() == parent:
        end = time.monotonic() + chance.uniform(0.05, 0.6)
        while time.monotonic() < end:
            bytes(block)
        time.sleep(chance.uniform(0.05, 0.6))


@contextlib.contextmanager
def competing_load(processes: int) -> Iterator[None]:
    rivals = [multiprocessing.Process(target=compete, args=(random.random(),)) for _ in range(processes)]
    for rival in rivals:
        rival.start()
    try:
        yield
    finally:
        for rival in rivals:
            rival.terminate()
            rival.join()
