"""Counts verdicts on real programs whose true difference is known.

Every other comparison runs beside a competing load. Scenarios take turns, so Ctrl-C leaves a fair partial result.
"""
import argparse
import collections
import contextlib
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence

import programs
from heap_gate import calibrate_heap
from load import competing_load
from programs import PROGRAMS
from scenarios import METHODS, SCENARIOS, Json, Scenario, report


def run(command: Sequence[str], statuses: Sequence[int] = (0,)) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in statuses:
        sys.exit(f"calibrate: {shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def compare(options: argparse.Namespace, commands: tuple[str, str], extra: Sequence[str]) -> Json:
    result: Json = json.loads(run([options.prof, "compare", "--base", commands[0], "--new", commands[1], "--clock",
                                   "timer", "--no-github", "--json", "-", *extra, *options.compare_options], (0, 1)))
    return result


def judge_by_prof(options: argparse.Namespace, commands: tuple[str, str], scenario: Scenario, together: bool) -> Json:
    result = compare(options, commands, ["--threshold", f"{scenario.threshold:%}", "--budget",
                                         str(scenario.budget_seconds), *(["--together"] if together else [])])
    return {"verdict": result["verdict"], "change": result["total_change"]["estimate"], "pairs": result["pairs"],
            "interval": result["total_change"], "sharing_cost": result["sharing_cost"],
            "blamed_path": result["blame"][0]["path"] if result["blame"] else [],
            "only_encloses": any(culprit["only_encloses"] for culprit in result["blame"])}


def judge_by_hyperfine(commands: tuple[str, str], scenario: Scenario) -> Json:
    """Gives it as many runs as fit the budget, and fails a mean elapsed time that is over the threshold."""
    start = time.monotonic()
    for command in commands:
        run(["/bin/sh", "-c", command])
    runs = max(2, int(scenario.budget_seconds / (time.monotonic() - start)) - 1)
    with tempfile.NamedTemporaryFile("r") as file:
        run(["hyperfine", "--runs", str(runs), "--style", "none", "--export-json", file.name, *commands])
        base, new = (result["mean"] for result in json.load(file)["results"])
    change = new / base - 1
    return {"verdict": "regression" if change > scenario.threshold else "pass", "change": change, "pairs": runs,
            "blamed_path": []}


class Log:
    """The comparisons so far, and how much more work doubles each program's time."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.path = paths[0] if paths else None
        self.entries: list[Json] = [json.loads(line) for path in paths if os.path.exists(path)
                                    for line in pathlib.Path(path).read_text().splitlines()]

    def add(self, entry: Json) -> None:
        self.entries.append(entry)
        if self.path:
            with open(self.path, "a") as file:
                print(json.dumps(entry), file=file)

    def comparisons(self) -> list[Json]:
        return [entry for entry in self.entries if "scenario" in entry]


def amount_to_double(options: argparse.Namespace, folder: pathlib.Path, name: str, log: Log) -> float:
    """Measured at a slowdown of a tenth, to within a twentieth of that."""
    if not any(entry["program"] == name and "doubles_at" in entry for entry in log.entries):
        program = PROGRAMS[name]
        base, new = (program.command(folder, program.base_amount + more) for more in (0, program.tenth))
        result = compare(options, (base, new), ["--together", "--precision", "0.5%", "--threshold", "100%"])
        log.add({"program": name, "doubles_at": program.tenth / result["total_change"]["estimate"]})
    return next(float(e["doubles_at"]) for e in log.entries if e["program"] == name and "doubles_at" in e)


def commands_for(options: argparse.Namespace, folder: pathlib.Path, name: str, scenario: str,
                 log: Log) -> tuple[str, str]:
    adds = SCENARIOS[scenario].adds
    if scenario == "resident":
        return programs.table_walk(folder, 0), programs.table_walk(folder, adds)
    program = PROGRAMS[name]
    base = program.command(folder, program.base_amount)
    if scenario == "cache":
        return base, programs.cache_hungry(folder)
    if scenario == "relinked":
        return base, programs.relinked(folder)
    more = round(adds * amount_to_double(options, folder, name, log)) if adds else 0
    return base, program.command(folder, program.base_amount + more)


def run_scenarios(options: argparse.Namespace, log: Log) -> None:
    turns = sorted((i / count, name, method, i)
                   for name, count in options.counts.items() for method in options.methods for i in range(count))
    done = collections.Counter((row["scenario"], row["method"]) for row in log.comparisons())
    with tempfile.TemporaryDirectory(prefix="prof-calibrate-") as folder:
        for number, (_, name, method, i) in enumerate(turns, 1):
            if i < done[name, method]:
                continue
            scenario = SCENARIOS[name]
            # The programs are odd in number, so each gets both kinds of turn.
            program = scenario.program or list(PROGRAMS)[i % len(PROGRAMS)]
            loaded = i % 2 == 1
            commands = commands_for(options, pathlib.Path(folder), program, name, log)
            start = time.monotonic()
            with competing_load(len(os.sched_getaffinity(0)) if loaded else 0):
                result = (judge_by_hyperfine(commands, scenario) if method == "hyperfine"
                          else judge_by_prof(options, commands, scenario, method == "together"))
            log.add({"scenario": name, "method": method, "program": program, "loaded": loaded,
                     "seconds": time.monotonic() - start, **result})
            print(f"calibrate: {number}/{len(turns)} {name}, {method}, {program}: {result['verdict']}",
                  file=sys.stderr)


def parse_counts(text: str) -> dict[str, int]:
    counts = {}
    for entry in text.split(","):
        name, _, count = entry.partition("=")
        if name not in SCENARIOS or not count.isdigit():
            raise argparse.ArgumentTypeError(f"'{entry}' is not NAME=COUNT with one of: {', '.join(SCENARIOS)}")
        counts[name] = int(count)
    return counts


def parse_methods(text: str) -> list[str]:
    if not set(text.split(",")) <= set(METHODS):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of: {', '.join(METHODS)}")
    return text.split(",")


def parse_options() -> argparse.Namespace:
    counts = ",".join(f"{name}={scenario.comparisons}" for name, scenario in SCENARIOS.items())
    parser = argparse.ArgumentParser(prog="scripts/calibrate", description=__doc__)
    parser.add_argument("--prof", required=True, help="the program to calibrate (default: the one in the build)")
    parser.add_argument("--methods", type=parse_methods, default=list(METHODS), help=f"default: {','.join(METHODS)}")
    parser.add_argument("--counts", type=parse_counts, default=counts, help=f"for each method; default: {counts}")
    parser.add_argument("--cpu", type=int, help="keep everything, the load included, on this CPU")
    parser.add_argument("--log", help="keep a JSON line for each comparison here, and resume from those there")
    parser.add_argument("--report", nargs="+", metavar="LOG", help="run nothing, and print the table for logs")
    parser.add_argument("--by-program", action="store_true", help="add a row for each program")
    parser.add_argument("--heap", type=int, metavar="ROUNDS", help="calibrate the heap's metrics instead")
    parser.add_argument("compare_options", nargs="*", help="after --: more options for prof compare")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.heap:
        calibrate_heap(options.prof, options.heap)
        return 0
    log = Log(options.report or ([options.log] if options.log else []))
    if not options.report:
        if options.cpu is not None:
            os.sched_setaffinity(0, {options.cpu})
        with contextlib.suppress(KeyboardInterrupt):
            run_scenarios(options, log)
    if not log.comparisons():
        sys.exit("calibrate: there is no comparison to report")
    missed = report(log.comparisons(), options.by_program)
    for line in missed:
        print(f"calibrate: missed: {line}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
