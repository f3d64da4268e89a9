"""Measures prof beside its peers, and prints Markdown tables. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import re
import shutil
import sys
import tempfile

import comparisons
import heap
import interpreters
import longevity
import on_demand
import scale
from table import Table
from tools import FOLDERS, NOBODY, Failure, Prof, Profiler, installed_peers

EXPERIMENTS = {run.__name__: run
               for module in (comparisons, scale, longevity, on_demand, interpreters, heap)
               for run in module.EXPERIMENTS}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:14}{run.__doc__}" for name, run in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, epilog="experiments:\n" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="all by default; heap stands for every heap_ one")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--no-peers", action="store_true", help="measure prof alone")
    parser.add_argument("--build", default=FOLDERS.build, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if "heap" in arguments.experiments:
        arguments.experiments.remove("heap")
        arguments.experiments += [run.__name__ for run in heap.EXPERIMENTS]
    for name in arguments.experiments:
        if name not in EXPERIMENTS:
            parser.error(f"no experiment is called {name}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def furnish(folder: str, build: str) -> str:
    """Copies the product and the workloads to where an ordinary user can reach them."""
    os.chmod(folder, 0o711)
    room = os.path.join(folder, "room")
    for name in "bin", "lib":
        shutil.copytree(os.path.join(build, name), os.path.join(room, name))
    for root in FOLDERS.source, build:
        for name in "tests/workloads", "tests/bench":
            for entry in os.scandir(os.path.join(root, name)):
                if entry.is_file():
                    shutil.copy(entry.path, room)
    if os.geteuid() == 0:
        shutil.chown(room, NOBODY, NOBODY)
    return room


def describe_machine(load_before: float) -> str:
    with open("/proc/cpuinfo", encoding="utf-8") as cpuinfo:
        model = re.search(r"model name\s*: (.*)", cpuinfo.read())
    return (f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, Linux {platform.release()}, "
            f"load average {load_before:.1f} before and {os.getloadavg()[0]:.1f} after. "
            "Medians, with the range over the rounds.")


def measure(arguments: argparse.Namespace, tools: list[Profiler], table: Table) -> bool:
    """Returns whether every experiment ran."""
    all_ran = True
    for name in arguments.experiments or EXPERIMENTS:
        experiment = EXPERIMENTS[name]
        for index in range(arguments.rounds):
            print(f"{name}: round {index + 1} of {arguments.rounds}", file=sys.stderr)
            first = index % len(tools)  # so that no tool always follows the same one
            try:
                for measurement in experiment(tools[first:] + tools[:first]):
                    table.add(*measurement)
            except (Failure, FileNotFoundError) as failure:
                print(f"{name} failed: {failure}", file=sys.stderr)
                all_ran = False
                break
    return all_ran


def main() -> int:
    arguments = parse_arguments()
    FOLDERS.build = os.path.abspath(arguments.build)
    tools = [Prof(), *([] if arguments.no_peers else installed_peers())]
    if not arguments.no_peers:
        interpreters.add_installed_peers()
        heap.add_installed_peers()
    table = Table([tool.name for tool in tools])
    load_before = os.getloadavg()[0]
    os.environ["DEBUGINFOD_URLS"] = ""  # perf would fetch debug files
    with tempfile.TemporaryDirectory(prefix="prof-bench-") as folder:
        os.chdir(furnish(folder, FOLDERS.build))
        all_ran = measure(arguments, tools, table)
    print(describe_machine(load_before), *table.sections(), sep="\n\n")
    return 2 if not all_ran else 1 if table.missed() else 0


if __name__ == "__main__":
    sys.exit(main())
