"""What a recording costs while it is idle, and what it loses when it is cut. Each runs one round."""

import os
import random
import resource
import signal
import statistics
import subprocess
import time

from comparisons import percent_taken, repeated
from table import Measurements, Row
from tools import Bare, Experiment, Prof, Profiler

STANDBY_PAIRS = 7
CUTS = 5


class Idle(Prof):
    def outer(self) -> list[str]:
        return ["bin/prof", "record", "--idle", *self.options, "--"]


def cpu_against_bare(tool: Bare, command: list[str]) -> float:
    return statistics.median(
        tool.run(command).program_cpu / Bare().run(command).program_cpu for _ in range(STANDBY_PAIRS))


def standby(_: list[Profiler]) -> Measurements:
    """the cost of --idle"""
    tools = {"`--idle`": Idle(), "`--idle --clock timer`": Idle("--clock", "timer")}
    for name, taken in zip(tools, percent_taken(list(tools.values()), 30)):
        yield Row(f"{name}: time taken from the thread", "%", 0.15), "prof", taken
    switches = cpu_against_bare(Idle(), ["taskset", "-c", "0", "./ping_pong"])
    yield Row("`--idle`: pipe round trips, CPU against bare", "x", 1.05), "prof", switches
    starts = cpu_against_bare(Idle(), repeated(500, "./short_process"))
    yield Row("`--idle`: 500 short processes, CPU against bare", "x", 1.15), "prof", starts
    short, long = (Idle().run(["sleep", str(seconds)]).tool_cpu for seconds in (1, 11))
    yield Row("`--idle`: collector's share of a core", "%", 0.1), "prof", 100 * (long - short) / 10


def seconds_lost(by_killing: bool) -> float:
    """From the last sample in the file to the moment when no more can be written."""
    tool = Prof()
    if os.path.exists(tool.file):
        os.remove(tool.file)
    busy = ["timeout", "3.5", "sh", "-c", "while :; do :; done"]
    began = time.monotonic()
    with subprocess.Popen([*tool.outer(), *busy], stderr=subprocess.DEVNULL) as collector:
        time.sleep(random.uniform(1.5, 3))
        if by_killing:
            collector.send_signal(signal.SIGKILL)
        else:
            # As on a full disk, the next write is cut and fails.
            room = os.path.getsize(tool.file) + 10
            resource.prlimit(collector.pid, resource.RLIMIT_FSIZE, (room, room))
        cut = time.monotonic()
    time.sleep(max(began + 3.6 - time.monotonic(), 0))
    return cut - began - float(tool.info()["duration_seconds"])


def cuts(_: list[Profiler]) -> Measurements:
    """what is lost when the collector is killed or the disk fills"""
    for cause, by_killing in ("the collector is killed", True), ("the disk fills", False):
        lost = max(seconds_lost(by_killing) for _ in range(CUTS))
        yield Row(f"Lost when {cause}, the most of {CUTS} times", " s", 1, worst=True), "prof", lost


EXPERIMENTS: list[Experiment] = [standby, cuts]
