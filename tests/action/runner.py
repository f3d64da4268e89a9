"""Runs a composite action's steps as GitHub's runner does. It refuses any syntax that it does not know."""
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
ACTION = ROOT / "scripts/action"


def skip(reason: str) -> NoReturn:
    print(f"SKIPPED: {reason}")
    sys.exit(77)


try:
    import yaml
except ImportError:
    skip(f"needs python3-yaml for {sys.executable}")


def read_action(folder: Path = ACTION) -> Any:
    return yaml.safe_load((folder / "action.yml").read_text())


@dataclass
class Result:
    status: int = 0
    log: str = ""
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    artifacts: dict[str, list[Path]] = field(default_factory=dict)


def expand(text: str, context: dict[str, str]) -> str:
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: context[match[1]], text)


def should_run(condition: str, context: dict[str, str], failed: bool) -> bool:
    terms = condition.removeprefix("${{ ").removesuffix(" }}").split(" && ") if condition else []
    if "!cancelled()" in terms:
        terms.remove("!cancelled()")
    elif failed:
        return False
    return all(context[term.removesuffix(" != ''")] for term in terms)


def run_action(folder: Path, inputs: dict[str, str], environment: dict[str, str], pull_request_head: str) -> Result:
    action = read_action(folder)
    assert action["runs"]["using"] == "composite" and inputs.keys() <= action["inputs"].keys()
    context = {f"inputs.{name}": inputs.get(name, about.get("default", "")) for name, about in action["inputs"].items()}
    context["github.event.pull_request.head.sha"] = pull_request_head
    context |= dict.fromkeys(re.findall(r"steps\.\w+\.outputs\.\w+", str(action)), "")

    result = Result()
    for step in action["runs"]["steps"]:
        assert step.keys() <= {"name", "id", "if", "shell", "run", "env", "uses", "with"}
        if not should_run(step.get("if", ""), context, failed=result.status != 0):
            continue
        if "uses" in step:
            assert step["uses"].startswith("actions/upload-artifact@")
            paths = expand(step["with"]["path"], context).splitlines()
            result.artifacts[expand(step["with"]["name"], context)] = [Path(path) for path in paths]
            continue
        assert step["shell"] == "bash" and "${{" not in step["run"]
        with tempfile.NamedTemporaryFile("r") as outputs, tempfile.NamedTemporaryFile("r") as summary:
            process = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                env=environment | {name: expand(value, context) for name, value in step.get("env", {}).items()} | {
                    "GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": str(folder),
                    "GITHUB_OUTPUT": outputs.name, "GITHUB_STEP_SUMMARY": summary.name},
                cwd=environment["GITHUB_WORKSPACE"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, text=True)
            for line in outputs.read().splitlines():
                name, value = line.split("=", 1)
                context[f"steps.{step['id']}.outputs.{name}"] = value
            result.summary += summary.read()
        result.log += process.stdout
        result.status = result.status or process.returncode
    result.outputs = {name: expand(about["value"], context) for name, about in action["outputs"].items()}
    return result
