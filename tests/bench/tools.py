"""The profilers under comparison, behind one interface."""

import abc
import collections
import ctypes.util
import dataclasses
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from typing import Any

from table import Measurements

FREQUENCY = 997
NOBODY = 65534

Stacks = collections.Counter[tuple[str, ...]]  # the weight of each, root first


@dataclasses.dataclass
class Folders:
    source: str = os.path.abspath(os.path.join(__file__, "../../.."))
    build: str = os.path.join(source, "build")


FOLDERS = Folders()


class Failure(Exception):
    """A tool or a workload did not do its job."""


@dataclasses.dataclass
class Finished:
    out: str
    err: str
    cpu: float  # with the children that it waited for
    seconds: float
    ended: float
    peak_mb: float  # its own, and only if asked for


def own_peak_mb(pid: int) -> float:
    with open(f"/proc/{pid}/status", encoding="utf-8") as status:
        found = re.search(r"VmHWM:\s*(\d+)", status.read())
    return int(found[1]) / 1024 if found else 0


def execute(command: list[str], ordinary_user: bool = False, watch_memory: bool = False,
            may_fail: bool = False, watch: Callable[[int], None] | None = None) -> Finished:
    """Runs a command in the working folder. `watch` is called with its pid again and again while it runs."""
    user = NOBODY if ordinary_user and os.geteuid() == 0 else None
    with open("stdout", "w+", errors="replace") as out, open("stderr", "w+", errors="replace") as err:
        began = time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                   user=user, group=user, extra_groups=[] if user else None)
        peak_mb = 0.0
        # wait4's peak would include the children's.
        while (watch_memory or watch) and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak_mb = max(peak_mb, own_peak_mb(process.pid))
            if watch:
                watch(process.pid)
            time.sleep(0.002)
        _, status, usage = os.wait4(process.pid, 0)
        ended = time.monotonic()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        done = Finished(out.read(), err.read(), usage.ru_utime + usage.ru_stime, ended - began, ended, peak_mb)
    if process.returncode != 0 and not may_fail:
        raise Failure(f"{' '.join(command)} exited with {process.returncode}: {done.err.strip()[-300:]}")
    return done


@dataclasses.dataclass
class Run:
    tool: Finished
    program_seconds: float
    program_ended: float
    program_cpu: float

    @property
    def out(self) -> str:
        return self.tool.out

    @property
    def tool_cpu(self) -> float:
        return self.tool.cpu - self.program_cpu


class Bare:
    """No profiler. The others put words before the stopwatch (outer) or after it (inner)."""

    name = "bare"
    file = "recording"
    ordinary_user = True

    def outer(self) -> list[str]:
        return []

    def inner(self) -> list[str]:
        return []

    def run(self, command: list[str], watch_memory: bool = False, watch: Callable[[int], None] | None = None) -> Run:
        for name in os.listdir():
            if name.startswith(self.file) or name == "times":
                os.remove(name)
        self.executable = shutil.which(command[0]) or command[0]
        words = [*self.outer(), "./stopwatch", "times", *self.inner(), *command]
        self.last = execute(words, self.ordinary_user, watch_memory, watch=watch)
        with open("times", encoding="ascii") as times:
            began, ended, cpu = map(float, times.read().split())
        return Run(self.last, ended - began, ended, cpu)

    def file_kb(self) -> float:
        return sum(os.path.getsize(name) for name in os.listdir() if name.startswith(self.file)) / 1000


class EmptyHandler(Bare):
    name = "empty handler"

    def inner(self) -> list[str]:
        return ["env", "LD_PRELOAD=./libempty_handler.so"]


class Profiler(Bare, abc.ABC):
    """Each method is about the last run."""

    @abc.abstractmethod
    def report(self, watch_memory: bool = False) -> Finished:
        """Makes the tool's usual report, with names."""

    @abc.abstractmethod
    def stacks(self) -> Stacks:
        """In the tool's own unit of weight."""

    @abc.abstractmethod
    def samples(self) -> int:
        """Those that were recorded."""

    @abc.abstractmethod
    def lost_samples(self) -> int | None:
        """None if the tool does not count them."""


Experiment = Callable[[list[Profiler]], Measurements]


def parse_folded(text: str) -> Stacks:
    stacks = Stacks()
    for line in text.splitlines():
        frames, _, weight = line.rpartition(" ")
        stacks[tuple(re.sub(r"<[0-9a-f]+>$", "", frame) for frame in frames.split(";"))] += int(weight)
    return stacks


class Prof(Profiler):
    name = "prof"

    def __init__(self, *options: str) -> None:
        self.options = options

    def outer(self) -> list[str]:
        return ["bin/prof", "record", "-q", "-o", self.file, *self.options, "--"]

    def report(self, watch_memory: bool = False) -> Finished:
        return execute(["bin/prof", "report", self.file], watch_memory=watch_memory)

    def info(self, file: str | None = None) -> dict[str, Any]:
        return dict(json.loads(execute(["bin/prof", "info", file or self.file, "--json"]).out))

    def stacks(self) -> Stacks:
        return parse_folded(execute(["bin/prof", "export", self.file, "--format", "folded"]).out)

    def samples(self) -> int:
        return int(self.info()["samples"])

    def lost_samples(self) -> int | None:
        return int(self.info()["lost_samples"])


class Perf(Profiler):
    ordinary_user = False

    def __init__(self, name: str, stack_bytes: int) -> None:
        self.name = name
        self.stack_bytes = stack_bytes

    def outer(self) -> list[str]:
        # Without --no-bpf-event, perf idles for up to a second at exit.
        return ["perf", "record", "-o", self.file, "-e", "task-clock", "-F", str(FREQUENCY), "--no-bpf-event",
                "--no-buildid-cache", "--call-graph", f"dwarf,{self.stack_bytes}", "--"]

    def report(self, watch_memory: bool = False) -> Finished:
        return execute(["perf", "report", "-i", self.file, "--stdio", "--no-inline"], watch_memory=watch_memory)

    def stacks(self) -> Stacks:
        text = execute(["perf", "script", "-i", self.file, "--no-inline", "-F", "ip,sym"]).out
        return collections.Counter(
            tuple(line.split()[-1] for line in reversed(sample.strip().splitlines()))
            for sample in text.split("\n\n") if sample.strip())

    def count(self, event: str) -> int:
        found = re.search(rf"\b{event} events:\s*(\d+)", execute(["perf", "report", "-i", self.file, "--stats"]).out)
        return int(found[1]) if found else 0

    def samples(self) -> int:
        return self.count("SAMPLE")

    def lost_samples(self) -> int | None:
        text = execute(["perf", "script", "-i", self.file, "-G", "-F", "tid", "--show-lost-events"]).out
        return sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", text)))


class Samply(Perf):
    """samply cannot record where perf_event_paranoid is above 1, so it imports what perf recorded."""

    def __init__(self) -> None:
        super().__init__("samply import", 32000)

    def report(self, watch_memory: bool = False) -> Finished:
        return execute(["samply", "import", "--save-only", "--unstable-presymbolicate", "-o", "imported.json.gz",
                        self.file], watch_memory=watch_memory)


class Gperftools(Profiler):
    name = "gperftools"
    library = ctypes.util.find_library("profiler")

    def inner(self) -> list[str]:
        return ["env", f"LD_PRELOAD={self.library}", f"CPUPROFILE={self.file}", f"CPUPROFILE_FREQUENCY={FREQUENCY}"]

    def pprof(self, form: str, watch_memory: bool = False) -> Finished:
        # Each process writes a file of its own. Of g++'s, the compiler proper's is the one that counts.
        file = max((name for name in os.listdir() if name.startswith(self.file)), key=os.path.getsize)
        program = self.executable
        if os.path.basename(program) == "g++":
            program = execute(["g++", "-print-prog-name=cc1plus"]).out.strip()
        return execute(["google-pprof", form, program, file], watch_memory=watch_memory)

    def report(self, watch_memory: bool = False) -> Finished:
        return self.pprof("--text", watch_memory)

    def stacks(self) -> Stacks:
        return parse_folded(self.pprof("--collapsed").out)

    def samples(self) -> int:
        return sum(map(int, re.findall(r"interrupts/evictions/bytes = (\d+)", self.last.err)))

    def lost_samples(self) -> int | None:
        return None


def installed_peers() -> list[Profiler]:
    peers: list[Profiler] = []
    if shutil.which("perf"):
        peers += [Perf("perf 8 KB", 8192), Perf("perf 64 KB", 65528)]
    if Gperftools.library and shutil.which("google-pprof"):
        peers.append(Gperftools())
    if shutil.which("perf") and shutil.which("samply"):
        peers.append(Samply())
    return peers
