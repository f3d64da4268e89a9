"""One thread waits for a lock and the other for input, whose end ends both."""
import os
import threading

lock = threading.Lock()


def wait_for_lock():
    lock.acquire()  # for the lock


def wait_for_input():
    os.read(0, 1)  # for input


def job():
    lock.acquire()
    thread = threading.Thread(target=wait_for_lock)
    thread.start()
    print(os.getpid(), flush=True)
    wait_for_input()
    lock.release()


job()
