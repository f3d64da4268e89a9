"""Whether the collector stays the same size over ten hours of a service, which busy_service makes in minutes."""

import collections
import glob
import os
import re
import shutil
import statistics
import time

from table import Measurements, Row
from tools import Experiment, Prof, Profiler, execute

HOURS = 10  # busy_service prints each tenth


class Footprint:
    """The collector's resident memory and descriptors, by the service's hour."""

    def __init__(self) -> None:
        self.megabytes: dict[int, list[float]] = collections.defaultdict(list)
        self.ring_megabytes: dict[int, list[float]] = collections.defaultdict(list)
        self.descriptors: dict[int, list[int]] = collections.defaultdict(list)

    def watch(self, pid: int) -> None:
        with open("stdout", encoding="ascii") as progress:
            hour = 1 + progress.read().count("tenth")
        with open(f"/proc/{pid}/status", encoding="utf-8") as status:
            resident = re.search(r"VmRSS:\s*(\d+).*RssShmem:\s*(\d+)", status.read(), re.DOTALL)
        if resident and hour <= HOURS:
            self.megabytes[hour].append(int(resident[1]) / 1024)
            self.ring_megabytes[hour].append(int(resident[2]) / 1024)
            self.descriptors[hour].append(len(os.listdir(f"/proc/{pid}/fd")))
        time.sleep(0.1)


def serve(prof: Prof, what: str) -> Measurements:
    footprint = Footprint()
    run = prof.run(["./busy_service", str(HOURS * 3600), "./libservice_plugin.so"], watch=footprint.watch)
    told = dict(line.split() for line in run.out.splitlines())
    os.remove(told["map"])
    if os.path.isdir(prof.file):
        folder, prof.file = prof.file, Prof.file
        segments = sorted(glob.glob(f"{folder}/*.prof"))
        in_segments = sum(prof.info(segment)["samples"] for segment in segments)
        execute(["bin/prof", "merge", "-o", prof.file, *segments])
        shutil.rmtree(folder)
        info = prof.info()
        yield Row(f"{what}: samples in the segments less those merged", "", 0, 0, True), "prof", in_segments - info["samples"]
    else:
        info = prof.info()

    def peak(hours: range) -> float:
        return max(max(footprint.megabytes[hour]) for hour in hours)

    # The history of the recent past, and the other bounded tables, have filled by the fourth hour.
    early, late = range(4, 7), range(8, 11)
    yield Row(f"{what}: collector's peak memory in hours 4 to 6", " MB"), "prof", peak(early)
    yield Row(f"{what}: that in hours 8 to 10 against it", "x", 1.1), "prof", peak(late) / peak(early)
    rings = max(max(megabytes) for megabytes in footprint.ring_megabytes.values())
    yield Row(f"{what}: the most of its memory that was the program's rings", " MB"), "prof", rings
    first, last = (statistics.median(footprint.descriptors[hour]) for hour in (1, HOURS))
    yield Row(f"{what}: descriptors in the first hour"), "prof", first
    yield Row(f"{what}: more in the last", "", 5), "prof", last - first
    yield Row(f"{what}: samples"), "prof", info["samples"]
    yield Row(f"{what}: samples lost", "", 0, worst=True), "prof", info["lost_samples"]
    yield Row(f"{what}: frames named", "%", at_least=99.9), "prof", 100 * info["named_frames"]
    yield Row(f"{what}: CPU time used against true", "%", 100.5, 99.5), "prof", 100 * info["cpu_seconds"] / run.program_cpu
    yield Row(f"{what}: sampled CPU against true", "%"), "prof", 100 * info["sampled_cpu_seconds"] / run.program_cpu
    for counted in "threads", "processes":
        missing = int(told[counted]) + 1 - info[counted]  # the stopwatch is one of each
        yield Row(f"{what}: {counted} missing of {int(told[counted]):,}", "", 0, 0, True), "prof", missing


def ten_hours(_: list[Profiler]) -> Measurements:
    """ten hours of a service's new stacks, code and threads, in segments and in one file"""
    rotating = Prof("-F", "9973", "--rotate", "1s")
    rotating.file = "segments/"
    yield from serve(rotating, "Ten hours, rotated")
    yield from serve(Prof("-F", "9973"), "Ten hours in one file")


EXPERIMENTS: list[Experiment] = [ten_hours]
