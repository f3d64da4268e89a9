"""The programs that scripts/calibrate compares. Each can be given any amount of extra work, on a known call path."""
import functools
import lzma
import pathlib
import random
import shlex
import string
import subprocess
from collections.abc import Callable
from typing import NamedTuple

WORKLOADS = pathlib.Path(__file__).resolve().parent / "workloads"


class Program(NamedTuple):
    command: Callable[[pathlib.Path, int], str]  # for a folder to build in, and an amount of work
    base_amount: int
    tenth: int  # about how much more adds a tenth to the time
    # Blame is right if its call path goes through one of `through`, or ends in one of `ends_in`.
    through: tuple[str, ...]
    ends_in: tuple[str, ...] = ()


def sqlite(_: pathlib.Path, rows: int) -> str:
    return shlex.join(["sqlite3", ":memory:", f".parameter set @rows {rows}", f".read {WORKLOADS}/extra_work.sql"])


def python(_: pathlib.Path, batches: int) -> str:
    return shlex.join(["/usr/bin/python3", f"{WORKLOADS}/job.py", str(batches)])


def compiler(_: pathlib.Path, steps: int) -> str:
    return shlex.join(["g++", "-O2", "-S", "-o", "/dev/null", f"-DSTEPS={steps}", f"{WORKLOADS}/compiled.cpp"])


@functools.cache
def made_up_text() -> bytes:
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5000)]
    return " ".join(chance.choices(words, k=200_000)).encode()


def xz(folder: pathlib.Path, checked_bytes: int) -> str:
    """Compresses a file on two threads, and then checks another."""
    text, checked = folder / "text", folder / f"{checked_bytes:07}.xz"
    text.write_bytes(made_up_text())
    checked.write_bytes(lzma.compress(made_up_text()[:checked_bytes], preset=2))
    compress = shlex.join(["xz", "-T2", "-2", "--block-size=128k", "-c", str(text)])
    return f"{compress} >/dev/null && {shlex.join(['xz', '-T1', '-t', str(checked)])}"


def build(source: str, program: pathlib.Path, *flags: str) -> str:
    if not program.exists():
        compiler_name = "gcc" if source.endswith(".c") else "g++"
        subprocess.run([compiler_name, "-O2", "-g", "-ffunction-sections", *flags, WORKLOADS / source, "-o", program],
                       check=True)
    return shlex.quote(str(program))


def search_engine(folder: pathlib.Path, rankings: int) -> str:
    return build("search_engine.cpp", folder / f"{rankings:07}", f"-DRANKINGS={rankings}")


def cache_hungry(folder: pathlib.Path) -> str:
    """The same instructions as the base, on a table of 1.3 MB in place of 80 KB."""
    return build("search_engine.cpp", folder / "padding", "-DPADDING=15")


def relinked(folder: pathlib.Path) -> str:
    return build("search_engine.cpp", folder / "ordered", "-Wl,--sort-section=name")


def table_walk(folder: pathlib.Path, adds: float) -> str:
    return f"{build('table_walk.c', folder / 'table_walk')} {round(15_000 * (1 + adds))}"


PROGRAMS = {
    # Debian's library names neither SQL function. The interpreter that calls them is the nearest that has a name.
    "sqlite": Program(sqlite, 1000, 10_000, ("sqlite3_randomness",), ("sqlite3VdbeExec",)),
    "Python": Program(python, 50, 250, ("main.<locals>.<genexpr>",)),
    "g++": Program(compiler, 1000, 13_000, ("store_init_value", "cp_finish_decl", "maybe_constant_init")),
    "xz -T2": Program(xz, 50_000, 800_000, ("lzma_code",)),
    "C++": Program(search_engine, 1000, 1100, ("(anonymous namespace)::rank",)),
}
