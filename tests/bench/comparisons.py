"""Experiments that the peers take part in. Each runs one round."""

import math
import statistics

from table import Measurements, Row
from tools import FREQUENCY, Bare, EmptyHandler, Experiment, Gperftools, Prof, Profiler, Samply

SQLITE = ["sqlite3", ":memory:", ".read sort_query.sql"]
PYTHON = ["/usr/bin/python3", "deep_interpreter.py"]
COMPILER = ["g++", "-O2", "-c", "heavy_templates.cpp", "-o", "/dev/null"]
INTRUSION_RUNS = 11


def recorders(tools: list[Profiler]) -> list[Profiler]:
    return [tool for tool in tools if not isinstance(tool, Samply)]


def repeated(count: int, program: str) -> list[str]:
    return ["sh", "-c", f"i=0; while [ $i -lt {count} ]; do {program}; i=$((i + 1)); done"]


def rate(tools: list[Profiler]) -> Measurements:
    """samples per CPU second"""
    row = Row(f"Samples per CPU second in sqlite, {FREQUENCY} asked", "", FREQUENCY * 1.03, FREQUENCY * 0.97)
    for tool in recorders(tools):
        run = tool.run(SQLITE)
        yield row, tool.name, tool.samples() / run.program_cpu


def percent_taken(tools: list[Bare], depth: int) -> list[float]:
    """By each tool. The host's own interruptions vary as much as this, so it is a median of interleaved runs."""
    tools = [Bare(), *tools]
    runs = [[float(tool.run(["./interruptions", str(depth)]).out) for tool in tools] for _ in range(INTRUSION_RUNS)]
    return [statistics.median(run[index] - run[0] for run in runs) for index in range(1, len(tools))]


def intrusion(tools: list[Profiler]) -> Measurements:
    """time taken from the sampled thread"""
    for depth, target in (30, 1.25), (1000, 1.75):
        floor, *shares = percent_taken([EmptyHandler(), *recorders(tools)], depth)
        for tool, taken in zip(recorders(tools), shares):
            yield Row(f"Time taken from the thread, depth {depth}", "%"), tool.name, taken
            yield Row(f"The same against an empty handler, depth {depth}", "x", target), tool.name, taken / floor


def timer(_: list[Profiler]) -> Measurements:
    """the same with --clock timer"""
    for depth in 30, 1000:
        [taken] = percent_taken([Prof("--clock", "timer")], depth)
        yield Row(f"Time taken with `--clock timer`, depth {depth}", "%", 0.3), "prof", taken


def deep(_: list[Profiler]) -> Measurements:
    """the same work under a stack of 6 MB, against a shallow one"""
    for frame_bytes in 32, 2000:
        for hz in FREQUENCY, 5000:
            row = Row(f"Work under 6 MB of {frame_bytes:,}-byte frames at {hz:,} Hz, against shallow", "x", 1.1)
            yield row, "prof", float(Prof("-F", str(hz)).run(["./deep_work", str(frame_bytes)]).out)


def cost(tools: list[Profiler]) -> Measurements:
    """the profiler's CPU, the wait for a report and the file's size, for sqlite, g++ and Python"""
    programs = ("sqlite", SQLITE, 2, 50), ("g++", COMPILER, 5, math.inf), ("Python", PYTHON, math.inf, math.inf)
    for name, command, cpu_target, size_target in programs:
        waits = {}
        for tool in tools:
            run = tool.run(command)
            size = tool.file_kb()
            report = tool.report()
            # samply's time is that of its import alone.
            closing = 0 if isinstance(tool, Samply) else run.tool.ended - run.program_ended
            waits[tool.name] = closing + report.seconds
            # Peers unwind and name in their report; prof has done both when the recording ends.
            cpu = run.tool_cpu + (0 if isinstance(tool, Prof) else report.cpu)
            yield Row(f"CPU to record, unwind and name, against {name}'s", "%", cpu_target), tool.name, 100 * cpu / run.program_cpu
            yield Row(f"Exit to a named report, {name}", " ms"), tool.name, 1000 * waits[tool.name]
            yield Row(f"File for {name}", " KB", size_target), tool.name, size
        for peer, target in ("perf 8 KB", 10), ("samply import", 2):
            if peer in waits and name != "Python":
                yield Row(f"Report sooner than {peer}, {name}", "x", at_least=target), "prof", waits[peer] / waits["prof"]


def memory(tools: list[Profiler]) -> Measurements:
    """the profiler's peak memory"""
    for name, command, target in ("sqlite", SQLITE, 40), ("g++", COMPILER, 150):
        for tool in tools:
            recording = tool.run(command, watch_memory=True).tool.peak_mb
            peak = max(recording, tool.report(watch_memory=True).peak_mb)
            yield Row(f"Peak memory to record and report, {name}", " MB", target), tool.name, peak


def misattributed_percent(tool: Profiler, command: list[str]) -> float:
    """Half the distance between the shares that the program measured and those in the profile."""
    truth = {name: float(seconds) for name, seconds in map(str.split, tool.run(command).out.splitlines())}
    elsewhere = ""
    found = dict.fromkeys([*truth, elsewhere], 0)
    for frames, weight in tool.stacks().items():
        found[next((frame for frame in frames if frame in truth), elsewhere)] += weight
    found_total, true_total = sum(found.values()) or 1, sum(truth.values())
    return 50 * sum(abs(weight / found_total - truth.get(name, 0) / true_total) for name, weight in found.items())


def accuracy(tools: list[Profiler]) -> Measurements:
    """misattributed time in periodic loops and among 200 threads"""
    for tool in recorders(tools):
        for period_us in 1000, 1003, 4000:
            row = Row(f"Misattributed time, loop of {period_us / 1000:g} ms", "%", 3)
            yield row, tool.name, misattributed_percent(tool, ["./periodic_loop", str(period_us), "1.5"])
        yield Row("Misattributed time, 200 threads", "%", 6), tool.name, misattributed_percent(tool, ["./many_threads"])
        yield Row("Samples lost, 200 threads", "", 0, worst=True), tool.name, tool.lost_samples()


def kernel(tools: list[Profiler]) -> Measurements:
    """the share of code that is half system calls or half page faults"""
    for mode, name in ("syscalls", "system calls"), ("faults", "page faults"):
        for tool in recorders(tools):
            error = misattributed_percent(tool, ["./kernel_half", mode, "1.5"])
            yield Row(f"Error in the share of {name}", " points", 5), tool.name, error


def switches(tools: list[Profiler]) -> Measurements:
    """a pipe round trip between two processes on one CPU"""
    command = ["taskset", "-c", "0", "./ping_pong"]
    bare = Bare().run(command).program_cpu
    for tool in recorders(tools):
        # gperftools' timer outlives taskset's exec, and can kill the program.
        if not isinstance(tool, Gperftools):
            yield Row("Pipe round trips, CPU against bare", "x", 1.2), tool.name, tool.run(command).program_cpu / bare


def short(tools: list[Profiler]) -> Measurements:
    """500 processes of 4 ms"""
    command = repeated(500, "./short_process")
    bare = Bare().run(command)
    for tool in recorders(tools):
        run = tool.run(command)
        yield Row("500 short processes, time against bare", "x", 1.15), tool.name, run.program_seconds / bare.program_seconds
        yield Row("500 short processes, CPU against bare", "x", 1.15), tool.name, run.program_cpu / bare.program_cpu
        sampled = tool.info()["sampled_cpu_seconds"] if isinstance(tool, Prof) else tool.samples() / FREQUENCY
        yield Row("500 short processes, sampled CPU against true", "%", 115, 85), tool.name, 100 * sampled / run.program_cpu


def resident_kb(tool: Bare, threads: int) -> float:
    return float(tool.run(["./idle_threads", str(threads), "0"]).out.split()[0])


def resident(tools: list[Profiler]) -> Measurements:
    """memory added to the program"""
    threads = 500
    bare_alone, bare_crowd = resident_kb(Bare(), 0), resident_kb(Bare(), threads)
    for tool in recorders(tools):
        alone = resident_kb(tool, 0) - bare_alone
        yield Row("Resident memory added to the program", " KB", 1024), tool.name, alone
        crowd = resident_kb(tool, threads) - bare_crowd
        yield Row("And for each idle thread", " KB", 64), tool.name, (crowd - alone) / threads


EXPERIMENTS: list[Experiment] = [
    rate, intrusion, timer, deep, cost, memory, accuracy, kernel, switches, short, resident]
