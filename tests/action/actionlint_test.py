"""Checks the action and its example with actionlint, and that actionlint would find a mistake in either."""
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from runner import ACTION, ROOT, read_action, skip

ACTIONLINT = shutil.which("actionlint", path=ROOT / "tests/actionlint/bin") or shutil.which("actionlint") or ""
EXAMPLE = (ACTION / "example.yml").read_text()


def as_workflow(action: Any) -> str:
    """actionlint does not look into a composite action's steps, so this makes them a workflow's."""
    return json.dumps({
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"],
                            "outputs": {name: about["value"] for name, about in action["outputs"].items()}}},
    }, indent=2)


def complaints(workflow: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        # These two folders mark a project, without which actionlint does not read local actions.
        project = Path(name)
        (project / ".git").mkdir()
        (project / ".github/workflows").mkdir(parents=True)
        shutil.copytree(ACTION, project / "action")
        workflow = workflow.replace("OWNER/prof/scripts/action@REF", "./action")
        (project / ".github/workflows/test.yml").write_text(workflow)
        process = subprocess.run([ACTIONLINT, "-no-color"], cwd=project, capture_output=True, text=True)
    return f"status {process.returncode}\n{process.stdout}{process.stderr}" if process.returncode else ""


class Actionlint(unittest.TestCase):
    def test_the_example(self) -> None:
        self.assertIn(f"```yaml\n{EXAMPLE}```", (ROOT / "docs/ci.md").read_text())
        self.assertEqual(complaints(EXAMPLE), "")
        self.assertIn('input "biuld" is not defined', complaints(EXAMPLE.replace("build:", "biuld:")))

    def test_the_steps(self) -> None:
        workflow = as_workflow(read_action())
        self.assertEqual(complaints(workflow), "")
        self.assertIn('"bugdet" is not defined', complaints(workflow.replace("inputs.budget", "inputs.bugdet")))


if __name__ == "__main__":
    if not ACTIONLINT:
        skip("needs actionlint: put it in PATH, or install micromamba and run scripts/test")
    unittest.main()
