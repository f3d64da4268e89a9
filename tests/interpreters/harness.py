"""Records programs on the interpreter in TESTED_INTERPRETER, with the prof in TESTED_PROF.

TESTED_INTERPRETER may list several with colons, for the first that exists. TESTED_LENGTH multiplies the length
of the short recordings.
"""
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from oracle import Oracle
from pprof import Stack, read_stacks

PROGRAMS = Path(__file__).resolve().parent / "programs"
WORKLOADS = PROGRAMS.parents[1] / "workloads"
PROF = os.environ["TESTED_PROF"]
FREQUENCY = 10_000
SHORT_SECONDS = 0.2 * float(os.environ.get("TESTED_LENGTH", "1"))
PATIENCE_SECONDS = 120

Word = str | Path | float
T = TypeVar("T")


def run(*command: Word, status: int = 0) -> subprocess.CompletedProcess[str]:
    words = list(map(str, command))
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == status, f"{' '.join(words)} exits with {done.returncode}:\n{done.stderr[-3000:]}"
    return done


@dataclass
class Interpreter:
    path: str
    extension: str  # of its programs
    version: tuple[int, ...]
    library: str
    include_folders: list[str]
    static_link_words: list[str]  # empty if it has no static library
    has_lock: bool
    has_jit: bool
    home: str
    script_folders: list[str]


def find_interpreter() -> Interpreter:
    wanted = os.environ["TESTED_INTERPRETER"]
    path = next((found for name in wanted.split(":") if (found := shutil.which(name))), "")
    if not path:
        print(f"SKIPPED: {wanted} is not installed; scripts/test installs it")
        sys.exit(77)
    extension = "rb" if "ruby" in os.path.basename(path) else "py"
    facts = json.loads(run(path, PROGRAMS / f"describe.{extension}").stdout)
    return Interpreter(path, extension, tuple(facts.pop("version")), **facts)


os.environ |= {"LC_ALL": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1", "RUBYOPT": "--disable-gems"}
INTERPRETER = find_interpreter()
PYTHON = INTERPRETER.extension == "py"
TOP = "<module>" if PYTHON else "<main>"
TWO_PATHS = [f"{TOP};nest;nest;path_a;leaf_a", f"{TOP};nest;nest;path_b;leaf_b"]


def only_if(applies: bool) -> Callable[[T], T | None]:
    """Removes a test of something that this interpreter does not have."""
    return lambda test: test if applies else None


def program_named(name: str) -> Path:
    return (WORKLOADS if name == "two_paths" else PROGRAMS) / f"{name}.{INTERPRETER.extension}"


def line_of(program: Path, text: str) -> int:
    [number] = [number for number, line in enumerate(program.read_text().splitlines(), 1) if text in line]
    return number


def samples_in(stacks: Iterable[Stack]) -> int:
    return sum(stack.samples for stack in stacks)


def seconds_in(stacks: Iterable[Stack]) -> float:
    return sum(stack.seconds for stack in stacks)


def listing(stacks: Iterable[Stack]) -> str:
    return "".join(f"\n  {str(stack)[-2500:]}" for stack in sorted(stacks, key=lambda stack: -stack.samples)[:5])


def calls(stack: Stack, chain: str) -> bool:
    """Whether the stack has the names of a chain such as "main;leaf", in that order."""
    names = iter(stack.names)
    return all(name in names for name in chain.split(";"))


def lacks_frames(stack: Stack) -> bool:
    """An interpreter has none while it starts and ends, and in threads that run no script."""
    may_be_in_script = {"_PyEval_EvalFrameDefault", "rb_vm_exec", "[unnamed JIT code]", "[truncated]"} & {*stack.names}
    return stack.marked or not stack.interpreted and bool(may_be_in_script)


def lengths(seconds: float = SHORT_SECONDS) -> Iterator[float]:
    """For a loop that ends when it has seen enough: a busy machine or a slow clock gives fewer samples."""
    yield from (seconds * 2**doublings for doublings in range(5))


@dataclass
class Profile:
    path: Path
    output: str = ""

    def stacks(self, *options: Word) -> list[Stack]:
        exported = self.path.parent / "exported.pb.gz"
        run(PROF, "export", self.path, "-o", exported, *options)
        return read_stacks(exported)

    def info(self) -> Any:
        return json.loads(run(PROF, "info", self.path, "--json").stdout)

    def report(self, *options: Word) -> str:
        return run(PROF, "report", self.path, *options).stdout


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="prof-interpreters-"))).resolve()

    def record(self, *command: Word, options: Sequence[Word] = (), name: str = "run.prof") -> Profile:
        path = self.folder / name
        return Profile(path, run(PROF, "record", "-q", "-F", FREQUENCY, "-o", path, *options, "--", *command).stdout)

    @contextlib.contextmanager
    def recording(self, *command: Word, options: Sequence[Word]) -> Iterator[int]:
        """For a program that prints its pid, which this gives, and ends when its input does."""
        words = list(map(str, [PROF, "record", "-q", *options, "--", *command]))
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
            assert recorder.stdout
            yield int(recorder.stdout.readline())
        self.assertEqual(recorder.returncode, 0)

    def await_dump(self, pid: int, patterns: Sequence[str]) -> str:
        deadline = time.monotonic() + PATIENCE_SECONDS / 4
        while True:
            dump = run(PROF, "dump", pid).stdout
            if all(re.search(pattern, dump) for pattern in patterns):
                return dump
            self.assertLess(time.monotonic(), deadline, f"{patterns} are not all in:\n{dump}")
            time.sleep(0.1)

    def compile(self, source: str, output: str, *options: Word) -> Path:
        includes = [f"-I{folder}" for folder in INTERPRETER.include_folders]
        run("cc", "-O1", *includes, PROGRAMS / source, "-o", self.folder / output, *options)
        return self.folder / output

    def trace(self, program: Path, *arguments: Word) -> tuple[Oracle, str]:
        """Runs one round of a program without prof. Also returns what it prints, which no length changes."""
        trace = self.folder / "trace"
        trace.write_text("")
        tracer = [*([] if PYTHON else ["-r"]), str(program_named("trace"))]
        output = run("env", f"TRACE={trace}", INTERPRETER.path, *tracer, program, 0, *arguments).stdout
        self.assertTrue(output)
        return Oracle(str(program), trace.read_text()), output

    def assert_possible(self, oracle: Oracle, stacks: list[Stack], lines: bool = True) -> None:
        impossible = [stack for stack in stacks if not oracle.allows(stack, lines)]
        self.assertFalse(bool(impossible), f"{samples_in(impossible)} of {samples_in(stacks)} samples are impossible:"
                                           + listing(impossible))

    def check(self, program: Path, chains: Sequence[str], *arguments: Word, command: Sequence[Word] = (),
              lines: bool = True, length: float = 1) -> list[Stack]:
        """Requires that a program prints what it does without prof, has no impossible stack, has each chain of
        calls, and has its frames in nearly all samples. `command` replaces the interpreter."""
        oracle, output = self.trace(program, *arguments)
        for seconds in lengths(length * SHORT_SECONDS):
            profile = self.record(*(command or [INTERPRETER.path]), program, seconds, *arguments)
            self.assertEqual(profile.output, output)
            stacks = profile.stacks()
            self.assert_possible(oracle, stacks, lines)
            whole = [stack for stack in stacks if stack.interpreted and not stack.marked]
            missing = [chain for chain in chains if not any(calls(stack, chain) for stack in whole)]
            lacking = samples_in(filter(lacks_frames, stacks))
            if not missing and lacking <= samples_in(whole) / 10 and samples_in(whole) >= samples_in(stacks) / 2:
                return stacks
        self.assertEqual(missing, [], listing(stacks))
        self.fail(f"only {samples_in(whole)} of {samples_in(stacks)} samples have their frames, and not:"
                  + listing(stack for stack in stacks if stack.marked or not stack.interpreted))

    def has_task_clock(self) -> bool:
        """The timer alone is held to the kernel's tick."""
        return "perf" in self.record(INTERPRETER.path, program_named("two_paths"), 0.03).info()["clock"]

    def require_ptrace(self) -> None:
        yama = Path("/proc/sys/kernel/yama/ptrace_scope")
        if yama.exists() and int(yama.read_text()) > (1 if os.geteuid() else 2):
            self.skipTest("[machine] ptrace is forbidden")
