"""Runs clang-tidy over every source file named, in batches.

usage: tidy.py ROOT BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes to library headers, so the C++ files of one CMake target are checked as
one unit, and so are all the collector's libraries, each of which has its own namespace.
A file that CMake has no compile command for (a program that a test builds itself) is checked
with plain flags, and a header that no checked file includes is checked alone. A file for the other CPU is
checked against the cross compiler's C and C++ headers.
"""
import collections
import concurrent.futures
import json
import os
import platform

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

# Earlier versions also run every check over the system's headers, which takes twice as long.
CLANG_TIDY = "clang-tidy-22"
# The compiler has already judged warnings; clang's differ from gcc's, as do the options that it knows.
EXTRA_FLAGS = ["-w", "-Qunused-arguments"]
KEPT_FLAG = re.compile(r"-(D|U|I|std=|isystem|include|m32|pthread|ffreestanding|fno-exceptions)")
INCLUDE = re.compile(r'^\s*#\s*include "(.+)"', re.MULTILINE)


def portable_flags(command: str) -> list[str]:
    # CMake names a precompiled header through -Xclang, and only the compiler that made it can read it.
    words = shlex.split(re.sub(r" -Xclang \S+", "", command))
    return [word for before, word in zip(words, words[1:])
            if KEPT_FLAG.match(word) or before in ("-isystem", "-include")]


def batch_of(root: Path, target: str, source: Path) -> str:
    if source.is_relative_to(root / "collector") and not source.name.endswith("main.cpp"):
        return "collector"
    return "fuzzers" if target.endswith("_fuzzer") else target


def compile_commands(root: Path, build: Path) -> dict[Path, tuple[str, list[str]]]:
    """Maps each source to the name of its batch and its flags."""
    commands: dict[Path, tuple[str, list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        target = re.findall(r" -o \S*CMakeFiles/([^/]+)\.dir/", entry["command"])[0]
        sources = INCLUDE.findall(file.read_text()) if file.parent.name == "Unity" else [file]
        for source in sources:
            path = Path(source).resolve()
            commands.setdefault(path, (batch_of(root, target, path), portable_flags(entry["command"])))
    return commands


def target_flags(file: Path) -> list[str]:
    cpu = re.search(r"[/_](x86_64|aarch64)[/.]", f"/{file.parent.name}/{file.name}")
    return [f"--target={cpu[1]}-linux-gnu"] if cpu and cpu[1] != platform.machine() else []


def plain_flags(root: Path, file: Path) -> list[str]:
    is_cpp = file.suffix == ".cpp" or file.suffix == ".h" and re.search(r"\bnamespace\b", file.read_text())
    return [f"-I{root}", "-D_GNU_SOURCE", *target_flags(file),
            *(["-xc++", "-std=c++20"] if is_cpp else ["-xc"])]


def included_by(root: Path, files: list[Path]) -> set[Path]:
    seen: set[Path] = set()
    pending = list(files)
    while pending:
        file = pending.pop()
        for name in INCLUDE.findall(file.read_text(errors="replace")):
            for header in ((file.parent / name).resolve(), root / name):
                if header.is_file() and header not in seen:
                    seen.add(header)
                    pending.append(header)
    return seen


def write_batch(path: Path, files: list[Path]) -> Path:
    # Every fuzzer defines the same entry point.
    path.write_text("".join(f'#define LLVMFuzzerTestOneInput fuzz_{number}\n#include "{file}"\n'
                            "#undef LLVMFuzzerTestOneInput\n" for number, file in enumerate(files)))
    return path


def plan(root: Path, build: Path, files: list[Path], scratch: Path) -> list[tuple[Path, list[str]]]:
    """Returns a (file, flags) pair for each run of clang-tidy, the largest first."""
    commands = compile_commands(root, build)
    sources = [file for file in files if file.suffix != ".h"]
    covered = included_by(root, sources)
    batches = collections.defaultdict(list)
    alone = [(file, plain_flags(root, file)) for file in files if file.suffix == ".h" and file not in covered]
    for file in sources:
        if file not in commands:
            alone.append((file, plain_flags(root, file)))
        elif file.suffix == ".cpp":
            batches[commands[file][0]].append(file)
        else:
            alone.append((file, commands[file][1]))
    runs = []
    for name, members in sorted(batches.items(), key=lambda batch: -len(batch[1])):
        distinct = dict.fromkeys(tuple(commands[file][1]) for file in members)
        flags = [flag for of_target in distinct for flag in of_target]
        runs.append((write_batch(scratch / f"{name}.cpp", members), flags))
    return runs + alone


def tidy(root: Path, file: Path, flags: list[str]) -> bool:
    command = [CLANG_TIDY, "--quiet", f"--config-file={root}/.clang-tidy", str(file), "--", *flags, *EXTRA_FLAGS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        print(output, flush=True)
    if os.environ.get("PROF_LINT_TIMES"):
        print(f"{usage.ru_utime + usage.ru_stime:6.1f} s of CPU  {file.name}", flush=True)
    return status == 0


def main() -> int:
    root, build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        runs = plan(root, build, files, Path(scratch))
        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return 0 if all(list(pool.map(lambda run: tidy(root, *run), runs))) else 1


if __name__ == "__main__":
    sys.exit(main())
