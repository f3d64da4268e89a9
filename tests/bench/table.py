"""Collects measurements, and prints their medians as a Markdown table."""

import collections
import dataclasses
import math
import statistics
from collections.abc import Iterator


@dataclasses.dataclass(frozen=True)
class Row:
    title: str
    unit: str = ""
    at_most: float = math.inf
    at_least: float = -math.inf
    worst: bool = False  # the target must hold in every round, not only for the median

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


def cell(values: list[float], unit: str) -> str:
    if not values:
        return ""
    spread = f" ({number(min(values))} to {number(max(values))})" if min(values) != max(values) else ""
    return number(statistics.median(values)) + unit + spread


class Table:
    def __init__(self, tool_names: list[str]) -> None:
        self.tool_names = tool_names
        self.values: dict[Row, dict[str, list[float]]] = collections.defaultdict(
            lambda: collections.defaultdict(list))

    def add(self, row: Row, tool_name: str, value: float | None) -> None:
        if value is not None:
            self.values[row][tool_name].append(value)

    def missed(self) -> list[Row]:
        return [row for row, by_tool in self.values.items() if by_tool["prof"] and not row.met_by(by_tool["prof"])]

    def markdown(self) -> str:
        names = [name for name in self.tool_names if any(by_tool[name] for by_tool in self.values.values())]
        lines = [["What", "Target", *names], ["---"] * (len(names) + 2)]
        missed = self.missed()
        for row, by_tool in self.values.items():
            target = row.target() + (" **missed**" if row in missed else "")
            lines.append([row.title, target, *(cell(by_tool[name], row.unit) for name in names)])
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)
