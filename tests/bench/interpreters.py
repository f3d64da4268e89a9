"""What Python and Ruby frames cost, and whether they are right, beside py-spy, austin and rbspy. Runs one round.

A shared machine's speed drifts by more than the cost. So a bare and a profiled copy of the program take turns of
some 10 ms on one CPU, and each pair of turns gives a ratio of elapsed times, which also counts a profiler's pauses.
"""

import contextlib
import dataclasses
import errno
import functools
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

from table import Measurements, Row
from tools import FREQUENCY, Experiment, Failure, Prof, Profiler, execute

PAIRS = 20
# Where its memory happens to lie makes one process of an interpreter a few percent faster than another.
PROCESSES = 9
INTERPRETERS = {"Python": ["/usr/bin/python3", "take_turns.py"], "Ruby": ["/usr/bin/ruby", "take_turns.rb"]}
SHAPES = {"distinct": [f"level_{level}" for level in range(20, -1, -1)], "recursive": ["nest"] * 21}
OWN_NAME = re.compile(r"\b(level_\d+|nest|work|(?:path|leaf)_[ab])\b")


@dataclasses.dataclass
class Tool:
    name: str
    languages: list[str]
    words: list[str]  # before the program's command; the tool writes folded stacks to "recording"
    counts_samples: bool = True  # or else each line is one sample, and its number is a time

    def stacks(self) -> Iterator[tuple[list[str], float]]:
        """The workload's own functions in each stack, and its samples."""
        if self.words[0] == "bin/prof":
            info = Prof().info()
            text = execute(["bin/prof", "export", "recording", "--format", "folded"]).out
            samples_per_unit = info["samples"] / info["sampled_cpu_seconds"] / 1e6
        else:
            with open("recording", encoding="utf-8", errors="replace") as file:
                text, samples_per_unit = file.read(), 1
        for frames, weight in re.findall(r"^([^#].*) (\d+)$", text, re.MULTILINE):
            yield OWN_NAME.findall(frames), int(weight) * samples_per_unit if self.counts_samples else 1


TOOLS = [Tool("prof", list(INTERPRETERS), Prof().outer()),
         Tool("`--no-interpreters`", list(INTERPRETERS), Prof("--no-interpreters").outer())]


def add_installed_peers() -> None:
    py_spy = ["py-spy", "record", "-r", str(FREQUENCY), "-f", "raw", "-o", "recording"]
    rbspy = ["rbspy", "record", "-r", str(FREQUENCY), "--silent", "--no-drop-root", "--format", "collapsed",
             "--file", "recording", "--raw-file", "recording.raw"]
    peers = [Tool("py-spy", ["Python"], [*py_spy, "--"]),
             Tool("py-spy `--nonblocking`", ["Python"], [*py_spy, "--nonblocking", "--"]),
             Tool("austin", ["Python"], ["austin", "-i", str(10**6 // FREQUENCY), "-o", "recording"], False),
             Tool("rbspy", ["Ruby"], [*rbspy, "--"]),
             Tool("rbspy `--nonblocking`", ["Ruby"], [*rbspy, "--nonblocking", "--"])]
    TOOLS.extend(peer for peer in peers if shutil.which(peer.words[0]))


def open_once_read(fifo: str, reader: subprocess.Popen[bytes]) -> int:
    """A plain open would wait for ever for a program that has failed to start."""
    while reader.poll() is None:
        try:
            return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
        time.sleep(0.01)
    raise Failure(f"{reader.args!r} exited with {reader.returncode}")


@contextlib.contextmanager
def player(name: str, command: list[str]) -> Iterator[Callable[[], float]]:
    """Starts the workload, and gives a function that has it take a turn and returns the turn's seconds."""
    fifos = [f"{name}.turns", f"{name}.answers"]
    for fifo in fifos:
        if not os.path.exists(fifo):
            os.mkfifo(fifo)
    with (subprocess.Popen([*command, *fifos], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL) as process,
          open(open_once_read(fifos[0], process), "wb", buffering=0) as turns, open(fifos[1], "rb") as answers):
        # The profiler is free to use the other CPUs.
        os.sched_setaffinity(int(answers.readline()), {max(os.sched_getaffinity(0))})

        def take_turn() -> float:
            turns.write(b"\n")
            if not (answer := answers.readline()):
                raise Failure(f"{' '.join(command)} ended early")
            return float(answer)

        yield take_turn


def play(tool: Tool, command: list[str]) -> tuple[float, float]:
    """Returns the median ratio, and the seconds that the profiled copy worked."""
    with contextlib.suppress(FileNotFoundError):
        os.remove("recording")
    with player("bare", command) as bare, player("profiled", [*tool.words, *command]) as profiled:
        pairs = [(bare(), profiled()) for _ in range(PAIRS)]
    return statistics.median(after / before for before, after in pairs), sum(after for _, after in pairs)


def play_patiently(tool: Tool, command: list[str]) -> tuple[float, float]:
    """A peer now and then fails to attach, so it gets three tries."""
    for _ in range(0 if tool.words[0] == "bin/prof" else 2):
        with contextlib.suppress(Failure, BrokenPipeError):
            return play(tool, command)
    return play(tool, command)


def interpreters(_: list[Profiler]) -> Measurements:
    """the cost and the truth of 25 Python or Ruby frames"""
    row = functools.partial(Row, table="interpreters")
    for language, command in INTERPRETERS.items():
        for shape, callers in SHAPES.items():
            possible = [[*callers, "work", f"path_{side}", f"leaf_{side}"] for side in "ab"]
            for tool in (tool for tool in TOOLS if language in tool.languages):
                ratios, seconds, samples, impossible = [], 0.0, 0.0, 0.0
                for _index in range(PROCESSES):
                    ratio, worked = play_patiently(tool, [*command, shape])
                    ratios.append(ratio)
                    seconds += worked
                    for names, count in tool.stacks():
                        samples += count if names else 0
                        impossible += 0 if any(names == stack[:len(names)] for stack in possible) else count
                title = f"{language}, 25 {shape} frames"
                yield row(f"{title}: slowdown", "%", 6), tool.name, 100 * (statistics.median(ratios) - 1)
                if "--no-interpreters" in tool.words:
                    continue
                if not samples:
                    raise Failure(f"{tool.name} found none of the functions of {command[1]}")
                yield row(f"{title}: samples a second", at_least=0.9 * FREQUENCY), tool.name, samples / seconds
                yield row(f"{title}: impossible stacks", "%", 0, worst=True), tool.name, 100 * impossible / samples


EXPERIMENTS: list[Experiment] = [interpreters]
