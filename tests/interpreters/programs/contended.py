"""Three threads that only compute, and so wait for nothing but the interpreter's lock."""
import sys
import threading
import time


def compute():
    while time.process_time() < float(sys.argv[1]):
        for _ in range(20000):
            pass


for _ in range(3):
    threading.Thread(target=compute).start()
