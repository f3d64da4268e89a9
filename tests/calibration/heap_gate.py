"""What scripts/calibrate --heap tries, and its table."""
import json
import pathlib
import shlex
import statistics
import subprocess
import sys
import tempfile
from typing import NamedTuple

import programs
from programs import PROGRAMS
from scenarios import Json, count


class Case(NamedTuple):
    group: str
    metric: str
    base: str
    new: str
    culprit: str = ""  # which the blamed call path must hold
    repeats: int = 1
    options: tuple[str, ...] = ()


def varying_sqlite(rows: str) -> str:
    query = f"with recursive c(x) as (select 1 union all select x+1 from c where x<(select {rows})) "
    return shlex.join(["sqlite3", ":memory:", query + "select sum(length(hex(x))) from c"])


def cases_in(folder: pathlib.Path) -> list[Case]:
    def command(name: str, more: int = 0) -> str:
        return PROGRAMS[name].command(folder, PROGRAMS[name].base_amount + more)

    def grown(name: str, metric: str, more: int, culprit: str) -> Case:
        return Case("3% to 5% more", metric, command(name), command(name, more), culprit)

    stages = programs.build("../../gate/allocator_user.c", folder / "stages")
    padded = programs.build("search_engine.cpp", folder / "padded", "-DPADDING=2")
    varying = [varying_sqlite(rows) for rows in ("1000 + abs(random()) % 500", "1000 + 500 * (random() > 0)")]
    return [
        *(Case("equal builds", metric, command(name), command(name))
          for name in PROGRAMS for metric in ("allocated", "allocations", "peak", "leaked")),
        *(Case("equal builds, random work", "allocations", each, each, repeats=10, options=("--max-runs", "10"))
          for each in varying),
        grown("C++", "allocations", 1750, "(anonymous namespace)::rank"),
        grown("C++", "allocated", 205, "(anonymous namespace)::rank"),
        grown("sqlite", "allocations", 1250, "sqlite3VdbeExec"),
        grown("Python", "allocated", 18, "main.<locals>.<genexpr>"),
        grown("g++", "allocations", 250_000, "fold_binary_initializer_loc"),
        Case("3% to 5% more", "peak", command("C++"), padded, "(anonymous namespace)::follow_links"),
        Case("a first leak, of 2 kB", "leaked", f"{stages} 1000 1000000 0", f"{stages} 1000 1000000 30", "remember"),
    ]


def calibrate_heap(prof: str, rounds: int) -> None:
    groups: dict[str, list[Json]] = {}
    with tempfile.TemporaryDirectory(prefix="prof-calibrate-") as folder:
        for case in [case for case in cases_in(pathlib.Path(folder)) for _ in range(case.repeats)] * rounds:
            done = subprocess.run([prof, "compare", "--metric", case.metric, "--base", case.base, "--new", case.new,
                                   "--no-github", "--json", "-", *case.options], capture_output=True, text=True)
            if done.returncode > 1:
                sys.exit(f"calibrate: {case.new} failed:\n{done.stderr}")
            row = json.loads(done.stdout)
            path = row["blame"][0]["path"] if row["blame"] else []
            row["is_right"] = row["verdict"] == "regression" and case.culprit in path
            groups.setdefault(case.group, []).append(row)
            print(f"calibrate: {case.group}, {case.metric}, {case.new[:30]}: {row['verdict']} in {row['pairs']} pairs,",
                  f"{row['elapsed_seconds']:.0f} s, interval {row['heap_interval']}, {row['change']['estimate']}",
                  *path[-1:], row["is_right"], file=sys.stderr)
    print("| New build | Comparisons | Regression | Rightly blamed | Inconclusive | Pass | In 4 pairs | Median time |")
    print("|:--" + "|--:" * 7 + "|")
    for group, rows in groups.items():
        cells = [group, len(rows), count(rows, "regression"), sum(row["is_right"] for row in rows) or "",
                 count(rows, "inconclusive"), count(rows, "pass"), sum(row["pairs"] == 4 for row in rows),
                 f"{statistics.median(row['elapsed_seconds'] for row in rows):.0f} s"]
        print("| " + " | ".join(map(str, cells)) + " |")
