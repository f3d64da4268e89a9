"""Collects measurements, and prints their medians as the Markdown tables of docs/performance.md."""

import collections
import dataclasses
import math
import statistics
from collections.abc import Callable, Iterator

# The first table: the figures that a user decides by.
HEADLINE_TOOLS = ["prof", "perf 8 KB", "gperftools"]
HEADLINE_TITLES = [
    "Samples per CPU second in sqlite, 997 asked",
    "Time taken from the thread, depth 30",
    "Time taken from the thread, depth 1000",
    "Time taken with `--clock timer`, depth 30",
    "500 short processes, time against bare",
    "Resident memory added to the program",
    "CPU to record, unwind and name, against sqlite's",
    "Peak memory to record and report, g++",
    "Exit to a named report, sqlite",
    "File for sqlite",
    "Misattributed time, loop of 1 ms",
    "Misattributed time, 200 threads",
]


@dataclasses.dataclass(frozen=True)
class Row:
    title: str
    unit: str = ""
    at_most: float = math.inf
    at_least: float = -math.inf
    worst: bool = False  # the target must hold in every round, not only for the median
    table: str = ""  # rows that have other tools than the rest go in a table of their own

    def target(self) -> str:
        low, high = self.at_least > -math.inf, self.at_most < math.inf
        if low and high:
            return f"{number(self.at_least)} to {number(self.at_most)}{self.unit}"
        if high:
            return f"≤ {number(self.at_most)}{self.unit}" if self.at_most else "0"
        return f"≥ {number(self.at_least)}{self.unit}" if low else ""

    def met_by(self, values: list[float]) -> bool:
        judged = values if self.worst else [statistics.median(values)]
        return all(self.at_least <= value <= self.at_most for value in judged)


# What an experiment yields in one round: a row, the name of a tool, and its value if it has one.
Measurements = Iterator[tuple[Row, str, float | None]]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3) + 0:.3g}"


def median_cell(values: list[float], unit: str) -> str:
    return number(statistics.median(values)) + unit if values else ""


def range_cell(values: list[float], unit: str) -> str:
    varies = len(set(values)) > 1
    return median_cell(values, unit) + (f" ({number(min(values))} to {number(max(values))})" if varies else "")


class Table:
    def __init__(self, tool_names: list[str]) -> None:
        self.tool_names = tool_names
        self.values: dict[Row, dict[str, list[float]]] = collections.defaultdict(
            lambda: collections.defaultdict(list))

    def add(self, row: Row, tool_name: str, value: float | None) -> None:
        if value is not None:
            self.values[row][tool_name].append(value)
            if tool_name not in self.tool_names:
                self.tool_names.append(tool_name)

    def missed(self) -> list[Row]:
        return [row for row, by_tool in self.values.items() if by_tool["prof"] and not row.met_by(by_tool["prof"])]

    def markdown(self, rows: list[Row], tool_names: list[str], cell: Callable[[list[float], str], str]) -> str:
        names = [name for name in tool_names if any(self.values[row][name] for row in rows)]
        lines = [["What", *names], ["---"] * (len(names) + 1)]
        lines += [[row.title, *(cell(self.values[row][name], row.unit) for name in names)] for row in rows]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)

    def sections(self) -> Iterator[str]:
        headlines = [row for title in HEADLINE_TITLES for row in self.values if row.title == title]
        if headlines:
            yield self.markdown(headlines, HEADLINE_TOOLS, median_cell)
        for table in sorted({row.table for row in self.values}):
            yield self.markdown([row for row in self.values if row.table == table], self.tool_names, range_cell)
        for row in self.missed():
            yield f"Missed: {row.title}: {range_cell(self.values[row]['prof'], row.unit)}, for a target of {row.target()}"
