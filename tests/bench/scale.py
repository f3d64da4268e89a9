"""Experiments on prof alone. Each runs one round."""

import math
import os
import re

from comparisons import COMPILER, SQLITE
from table import Measurements, Row
from tools import FOLDERS, FREQUENCY, Bare, Experiment, Failure, Prof, Profiler, execute


def without_loss(what: str, command: list[str], counted: str, expected: int) -> Measurements:
    prof = Prof()
    run = prof.run(command, watch_memory=True)
    info = prof.info()
    yield Row(f"{what}: samples lost", "", 0, worst=True), "prof", info["lost_samples"]
    yield Row(f"{what}: {counted} recorded", "", at_least=expected, worst=True), "prof", info[counted]
    yield Row(f"{what}: sampled CPU against true", "%"), "prof", 100 * info["sampled_cpu_seconds"] / run.program_cpu
    yield Row(f"{what}: collector's peak memory", " MB"), "prof", run.tool.peak_mb


def threads(_: list[Profiler]) -> Measurements:
    """5,000 threads at once"""
    yield from without_loss("5,000 threads", ["./idle_threads", "5000", "0", "500000"], "threads", 5000)


def processes(_: list[Profiler]) -> Measurements:
    """a parallel build of 5,000 processes"""
    with open("Makefile", "w", encoding="ascii") as makefile:
        makefile.write(f"all: {' '.join(f'step{i}' for i in range(5000))}\nstep%:\n\t@./short_process\n")
    yield from without_loss("5,000 processes", ["make", "-r", "-j8"], "processes", 5000)


def duration(_: list[Profiler]) -> Measurements:
    """memory and report time at ten times the duration, at ten times the usual rate"""
    prof = Prof("-F", "9973")
    peaks, reports = [], []
    for seconds in "1", "10":
        peaks.append(prof.run(["./periodic_loop", "7000", seconds], watch_memory=True).tool.peak_mb)
        reports.append(prof.report().cpu)
    yield Row("Ten times the duration: collector's memory", "x", 1.1), "prof", peaks[1] / peaks[0]
    yield Row("Ten times the duration: report's CPU", "x", 10), "prof", reports[1] / reports[0]


def long_report(_: list[Profiler]) -> Measurements:
    """reading 41 million samples: 64 threads for 11 minutes, with the stacks of sqlite or of g++"""
    for name, command in ("sqlite", SQLITE), ("g++", COMPILER):
        file = f"long-{name}.prof"
        if not os.path.exists(file):
            prof = Prof("-F", "9973")
            prof.run(command)
            execute(["./long_recording", prof.file, file, "64", "643"])
        for words in (["report"], ["report", "--last", "5m", "--thread", "worker-1*", "--hide-idle"],
                      ["report", "--group-by", "thread"], ["export", "-o", "long.folded"], ["export", "-o", "long.pb.gz"]):
            done = execute(["bin/prof", *words, file], watch_memory=True)
            what = f"41 million samples of {name}, `{' '.join(words)}`"
            yield Row(f"{what}: time", " s", 4), "prof", done.seconds
            yield Row(f"{what}: CPU", " s"), "prof", done.cpu
            yield Row(f"{what}: memory", " MB", 300), "prof", done.peak_mb


def build_large_binary() -> None:
    """Links 100 copies of a unit that has over 2 MB of debug information and computes in a constructor."""
    members = " ".join(f"long m{i};" for i in range(50))
    with open("unit.c", "w", encoding="ascii") as unit:
        unit.writelines(f"struct s{i} {{ {members} }};\n" for i in range(4500))
        unit.write("static inline void step(volatile long* sum, long i) { *sum += i; }\n"
                   "__attribute__((constructor)) static void work(void) {\n"
                   "  volatile long sum = 0;\n  for (long i = 0; i < 20000000; i++) step(&sum, i);\n}\n"
                   "__attribute__((weak)) int main(void) { return 0; }\n")
    execute(["gcc", "-O2", "-g", "-fno-eliminate-unused-debug-types", "-c", "unit.c"])
    execute(["gcc", "-o", "large_binary", *["unit.o"] * 100])


def debug_info(_: list[Profiler]) -> Measurements:
    """a binary with over 200 MB of debug information"""
    if not os.path.exists("large_binary"):
        build_large_binary()
    sections = execute(["size", "-A", "large_binary"]).out
    megabytes = sum(map(int, re.findall(r"^\.debug\S*\s+(\d+)", sections, re.MULTILINE))) / 1e6
    prof = Prof()
    run = prof.run(["./large_binary"])
    yield Row("Large binary: debug information", " MB", at_least=200), "prof", megabytes
    yield Row("Large binary: samples lost", "", 0, worst=True), "prof", prof.lost_samples()
    yield Row("Large binary: exit to a finished file", " ms"), "prof", 1000 * (run.tool.ended - run.program_ended)


def throughput(_: list[Profiler]) -> Measurements:
    """the samples of deep, changing stacks that the collector can take"""
    prof = Prof()
    prof.run(["./changing_stacks", "200", "2000", "10000"])
    info = prof.info()
    yield Row("Changing stacks: collector's CPU for a sample", " µs", 20), "prof", 1e6 * info["collector_cpu_seconds"] / info["samples"]
    one, two = (float(execute(["./bench_drain", "./changing_stacks", str(count)]).out) for count in (1, 2))
    yield Row("Changing stacks: samples a second on one thread", at_least=50_000), "prof", one
    yield Row("Changing stacks: busy cores that one thread serves"), "prof", one / FREQUENCY
    yield Row("Changing stacks: samples a second on two threads"), "prof", two


def idle(_: list[Profiler]) -> Measurements:
    """--wall with 1,000 idle threads"""
    seconds = 10
    command = ["./idle_threads", "1000", str(seconds)]
    bare_cpu = float(Bare().run(command).out.split()[1])
    run = Prof("--wall").run(command)
    added_ms = 1000 * (float(run.out.split()[1]) - bare_cpu) / seconds
    yield Row("1,000 idle threads with `--wall`: collector's share of a core", "%", 5), "prof", 100 * run.tool_cpu / run.program_seconds
    yield Row("1,000 idle threads with `--wall`: CPU added to the program, a second", " ms", 0.1), "prof", added_ms


def labels(_: list[Profiler]) -> Measurements:
    """setting a label through prof.h"""
    yield Row("Setting a label", " ns", 20), "prof", float(Prof().run(["./label_cost"]).out)
    yield Row("Setting a label without the preload", " ns", 2), "prof", float(Bare().run(["./label_cost"]).out)


def unwinding(_: list[Profiler]) -> Measurements:
    """the unwinder beside libdwfl's and libunwind's, on one stack"""
    figures = dict(map(str.split, execute([f"{FOLDERS.build}/tests/unwinding/bench_unwind"]).out.splitlines()))
    for key, title in (("prof_ns_per_frame", "Unwinding a frame"),
                       ("prof_ns_per_frame_with_10_changed", "The same when only the innermost 10 have changed"),
                       ("libdwfl_ns_per_frame", "The same stack through libdwfl"),
                       ("libunwind_ns_per_frame", "The same stack through libunwind")):
        if key in figures:
            yield Row(title, " ns", 25 if key == "prof_ns_per_frame" else math.inf), "prof", float(figures[key])


def page(_: list[Profiler]) -> Measurements:
    """the HTML page of a million samples, in Chromium"""
    # It exits with 1 after a missed target, which the table shows.
    text = execute(["node", f"{FOLDERS.source}/tests/page/bench.js", FOLDERS.build], may_fail=True).out
    rows = re.findall(r"^  (\S.*?) +(\d+) ms +\d+ ms(?:  target (\d+))?", text, re.MULTILINE)
    if not rows:
        raise Failure("the page's benchmark did not run; `scripts/build --tests` installs what it needs")
    for name, ms, target in rows:
        yield Row(f"Page of a million samples: {name}", " ms", float(target or "inf")), "prof", float(ms)


EXPERIMENTS: list[Experiment] = [
    threads, processes, duration, long_report, debug_info, throughput, idle, labels, unwinding, page]
