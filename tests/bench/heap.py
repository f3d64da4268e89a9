"""What a heap profile costs and how true it is, beside heaptrack and jemalloc's own profiler. Each runs one round."""

import ctypes.util
import functools
import glob
import os
import re
import shutil
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from comparisons import SQLITE
from table import Measurements, Row
from tools import Bare, Experiment, Failure, Prof, Profiler, execute

PAIRS = 7
ACCURACY_RUNS = 5
CHURN_ROUNDS = 400
ALLOCATORS = {"glibc": "", "jemalloc": "jemalloc", "tcmalloc": "tcmalloc_minimal", "mimalloc": "mimalloc"}
PEERS: set[str] = set()

row = functools.partial(Row, table="heap")


def add_installed_peers() -> None:
    PEERS.update(["jemalloc", *(["heaptrack"] if shutil.which("heaptrack") else [])])


def preloading(allocator: str, *settings: str) -> list[str]:
    """The words that put a command on an allocator, behind any library of prof's."""
    if not ALLOCATORS[allocator]:
        return []
    library = ctypes.util.find_library(ALLOCATORS[allocator])
    if not library:
        raise Failure(f"{allocator} is not installed")
    return ["env", *settings, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {library}" exec "$@"', "sh"]


def churn(rounds: int, threads: int = 1) -> list[str]:
    return ["./allocation_churn", str(rounds // threads), str(threads)]


class Heaptrack(Bare):
    """It follows only the process that it starts, so the stopwatch goes outside."""

    def inner(self) -> list[str]:
        return ["heaptrack", "-o", self.file]

    def totals(self) -> dict[str, float]:
        text = execute(["heaptrack_print", "--disable-builtin-suppressions", *glob.glob(f"{self.file}.*")]).out
        titles = {"peak": "peak heap memory consumption", "leaked": "total memory leaked"}
        return {metric: float(number) * 1000 ** "BKMG".index(unit) for metric, title in titles.items()
                for number, unit in re.findall(rf"^{title}: ([\d.]+)([BKMG])", text, re.MULTILINE)}


class Estimate(NamedTuple):
    value: float
    error: float

    def errors_from(self, truth: float, least_error: float = 1) -> float:
        return abs(self.value - truth) / max(self.error, least_error)


def estimates(program: str, functions: list[str]) -> dict[tuple[str, str], Estimate]:
    """Of prof's last run, by function and metric."""
    lines = execute(["./heap_figures", Prof.file, os.path.basename(program), *functions]).out.splitlines()
    return {(function, metric): Estimate(float(value), float(error))
            for function, metric, value, error in map(str.split, lines)}


def churn_figures(prof: Prof, allocator: str, rounds: int, threads: int) -> Iterator[tuple[Estimate, float]]:
    """Each function's allocated, peak and leaked bytes, with the truth."""
    lines = prof.run([*preloading(allocator), *churn(rounds, threads)]).out.splitlines()[1:]
    truth = {fields[0]: fields[2:] for fields in map(str.split, lines)}
    found = estimates("allocation_churn", list(truth))
    for function, figures in truth.items():
        for metric, figure in zip(("allocated", "peak", "leaked"), figures):
            yield found[function, metric], float(figure)


def heap_cost(_: list[Profiler]) -> Measurements:
    """CPU time with --heap against bare, for allocation_churn and sqlite"""
    for name, command, target in ("allocation_churn", churn(CHURN_ROUNDS), 1.25), ("sqlite", SQLITE, 1.08):
        for allocator in "glibc", "jemalloc":
            placed = [*preloading(allocator), *command]
            contenders: dict[str, tuple[Bare, list[str]]] = {"bare": (Bare(), placed), "prof": (Prof("--heap"), placed)}
            if allocator == "jemalloc" and "jemalloc" in PEERS:
                settings = "MALLOC_CONF=abort_conf:true,prof:true,prof_final:true,prof_prefix:recording"
                contenders["jemalloc"] = Bare(), [*preloading(allocator, settings), *command]
            order = list(contenders.items())
            passes = [{label: tool.run(words) for label, (tool, words) in order[::-1 if index % 2 else 1]}
                      for index in range(PAIRS)]

            title = f"{name} on {allocator}"
            own = row(f"{title}: the program's CPU time against bare", "x", target)
            whole = row(f"{title}: the same with the profiler's processes", "x", target)
            for label in list(contenders)[1:]:
                yield own, label, statistics.median(runs[label].program_cpu / runs["bare"].program_cpu for runs in passes)
                yield whole, label, statistics.median(runs[label].tool.cpu / runs["bare"].tool.cpu for runs in passes)
            if allocator == "glibc" and "heaptrack" in PEERS:  # once, as it is slow
                bare = statistics.median(runs["bare"].tool.cpu for runs in passes)
                yield whole, "heaptrack", Heaptrack().run(command).tool.cpu / bare


def heap_live(_: list[Profiler]) -> Measurements:
    """the collector's memory with 10 GB live"""
    # An interval that is asked for does not grow to save time, so this has the most samples.
    run = Prof("--heap", "--heap-interval", "512KiB").run(["./large_heap"], watch_memory=True)
    yield row("10 GB live: collector's peak memory", " MB", 100, worst=True), "prof", run.tool.peak_mb
    peak = estimates("large_heap", ["*"])["*", "peak"]
    yield row("10 GB live: peak against true", "%", 104, 96), "prof", 100 * peak.value / float(run.out)


def heap_errors(_: list[Profiler]) -> Measurements:
    """allocation_churn's figures against the truth, on each allocator"""
    for allocator in ALLOCATORS:
        for threads in 1, 8:
            figures = [figure for _ in range(ACCURACY_RUNS)
                       for figure in churn_figures(Prof("--heap"), allocator, CHURN_ROUNDS, threads)]
            # A right 0 would flatter the share.
            within = [estimate.errors_from(truth) <= 4 for estimate, truth in figures if estimate.value or truth]
            title = f"{allocator}, {threads} thread{'s' * (threads > 1)}: figures within 4 standard errors"
            yield row(title, "%", at_least=99), "prof", 100 * statistics.mean(within)

    figures = [figure for allocator in ALLOCATORS for threads in (1, 8)
               for figure in churn_figures(Prof("--heap", "--heap-interval", "1"), allocator, threads, threads)]
    exact = [estimate.value == truth for estimate, truth in figures if truth and not estimate.error]
    exact += [False for estimate, truth in figures if estimate.value and not truth]
    sampled = [estimate.errors_from(truth) for estimate, truth in figures if estimate.error]
    yield row("Interval 1: figures stated as exact"), "prof", len(exact)
    yield row("Interval 1: those that are wrong", "", 0, worst=True), "prof", exact.count(False)
    yield row("Interval 1: figures with an error, since a ring filled"), "prof", len(sampled)
    yield row("Interval 1: the furthest of those, in standard errors", "", 4), "prof", max(sampled, default=None)


def heap_peer(_: list[Profiler]) -> Measurements:
    """the peak and the leaks of sqlite and g++ against heaptrack's"""
    if "heaptrack" not in PEERS:
        return
    execute(["g++", "-E", "heavy_templates.cpp", "-o", "heavy_templates.ii"])
    compiler = execute(["g++", "-print-prog-name=cc1plus"]).out.strip()
    compilation = [compiler, "-fpreprocessed", "-quiet", "-O2", "heavy_templates.ii", "-o", "/dev/null"]
    for name, command in ("sqlite", SQLITE), ("cc1plus", compilation):
        heaptrack = Heaptrack()
        heaptrack.run(command)
        totals = heaptrack.totals()
        for label, prof, interval in (("default", Prof("--heap"), 512 << 10),
                                      ("4 KiB", Prof("--heap", "--heap-interval", "4KiB"), 4 << 10)):
            prof.run(command)
            found = estimates(command[0], ["*"])
            for metric in "peak", "leaked":
                title, estimate = f"{name}, {label} interval: {metric}", found["*", metric]
                yield row(title, " kB"), "prof", estimate.value / 1000
                yield row(title, " kB"), "heaptrack", totals[metric] / 1000
                # A figure without samples states no error, and one sample's is about the interval.
                yield (row(f"{title}, standard errors apart", "", 4), "prof",
                       estimate.errors_from(totals[metric], interval))


EXPERIMENTS: list[Experiment] = [heap_cost, heap_live, heap_errors, heap_peer]
