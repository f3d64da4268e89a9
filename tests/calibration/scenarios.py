"""What scripts/calibrate tries, what it asks of --together, and its table."""
import statistics
from typing import Any, NamedTuple

from programs import PROGRAMS

Json = dict[str, Any]
METHODS = {"together": "`--together`", "turn": "in turn", "hyperfine": "hyperfine's mean"}


class Scenario(NamedTuple):
    description: str
    comparisons: int
    adds: float = 0  # the fraction of the base's time to add
    threshold: float = 0.02
    budget_seconds: int = 30
    program: str = ""  # or else all take turns
    culprit: str = ""  # or else the program's
    # Targets, as fractions of the comparisons.
    least_caught: float = 0
    most_caught: float = 1
    most_inconclusive: float = 1
    least_blamed: float = 0


SCENARIOS = {
    "equal": Scenario("equal builds", 100, most_caught=0.01, most_inconclusive=0.05),
    "more4": Scenario("4% more work", 100, adds=0.04, least_caught=0.95, least_blamed=0.9),
    "more1": Scenario("1% more work, threshold 0.3%, 60 s", 20, 0.01, 0.003, 60, least_caught=0.9),
    "equal-fine": Scenario("equal builds, threshold 0.3%, 60 s", 10, 0, 0.003, 60, most_caught=0),
    "cache": Scenario("C++, a table 16 times as large", 10, program="C++",
                      culprit="(anonymous namespace)::follow_links", least_caught=0.9),
    "resident": Scenario("8% more steps through a table that just fits the cache", 10, adds=0.08, program="table",
                         culprit="walk"),
    "relinked": Scenario("C++, another link order", 10, program="C++", most_caught=0, most_inconclusive=0.1),
}


def is_rightly_blamed(row: Json) -> bool:
    if row["verdict"] != "regression" or not row["blamed_path"]:
        return False
    if culprit := SCENARIOS[row["scenario"]].culprit:
        return culprit in row["blamed_path"]
    program = PROGRAMS[row["program"]]
    return bool(set(program.through) & set(row["blamed_path"])) or row["blamed_path"][-1] in program.ends_in


def count(rows: list[Json], verdict: str) -> int:
    return sum(row["verdict"] == verdict for row in rows)


def missed_targets(scenario: Scenario, rows: list[Json]) -> list[str]:
    caught = count(rows, "regression")
    checks = {
        "too few regressions": caught >= scenario.least_caught * len(rows),
        "too many false alarms": caught <= scenario.most_caught * len(rows),
        "too many inconclusive": count(rows, "inconclusive") <= scenario.most_inconclusive * len(rows),
        "too few rightly blamed": sum(map(is_rightly_blamed, rows)) >= scenario.least_blamed * len(rows),
    }
    return [f"{scenario.description}: {fault}" for fault, met in checks.items() if not met]


def blame_cell(rows: list[Json]) -> str:
    right = list(filter(is_rightly_blamed, rows))
    vague = sum(row["only_encloses"] for row in right)
    return f"{len(right)} ({vague} vaguely)" if vague else str(len(right))


def table_row(title: str, method: str, scenario: Scenario, rows: list[Json]) -> str:
    by_prof = method != "hyperfine"
    has_culprit = by_prof and (scenario.adds > 0 or scenario.least_caught > 0)
    cells = [title, METHODS[method], f"{len(rows)} ({sum(row['loaded'] for row in rows)})",
             count(rows, "regression"), blame_cell(rows) if has_culprit else "",
             count(rows, "inconclusive") if by_prof else "", count(rows, "pass"),
             f"{statistics.median(row['seconds'] for row in rows):.0f} s",
             f"{statistics.median(row['change'] for row in rows):+.1%}"]
    return "| " + " | ".join(map(str, cells)) + " |"


def report(rows: list[Json], by_program: bool) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    print("| New build | Method | Comparisons (loaded) | Regression | Rightly blamed | Inconclusive | Pass"
          " | Median time | Median change |")
    print("|:--|:--" + "|--:" * 7 + "|")
    missed = []
    for name, scenario in SCENARIOS.items():
        title = scenario.description
        for method in METHODS:
            own = [row for row in rows if row["scenario"] == name and row["method"] == method]
            if not own:
                continue
            print(table_row(title, method, scenario, own))
            title = ""
            for program in PROGRAMS if by_program and not scenario.program else ():
                if some := [row for row in own if row["program"] == program]:
                    print(table_row(f"- {program}", method, scenario, some))
            if method == "together":
                missed += missed_targets(scenario, own)
    return missed
