"""The views, on real recordings. tests/views and tests/gate have the details."""
import json
import re
import shlex

from harness import INTERPRETER, PROF, PYTHON, Case, lengths, line_of, program_named, run

EVALUATION_LOOP = "_PyEval_EvalFrameDefault" if PYTHON else "rb_vm_exec"
STAGES = program_named("stages")


class Views(Case):
    def test_a_report_shows_the_script_and_its_lines(self) -> None:
        program = program_named("line_split")
        for seconds in lengths():
            profile = self.record(INTERPRETER.path, program, seconds)
            if any("split" in stack.names for stack in profile.stacks()):
                break
        folded = profile.report("--tree", "--function", "split")
        self.assertRegex(folded, r"\bsplit\b")
        self.assertNotIn(EVALUATION_LOOP, folded)
        self.assertIn(EVALUATION_LOOP, profile.report("--tree", "--function", "split", "--interpreter-frames"))
        source = profile.report("--source", "split")
        text = program.read_text().splitlines()
        for line in (line_of(program, f"# the {which}") for which in ("first", "second", "third")):
            self.assertRegex(source, rf"\d%.*\b{line}\b.*{re.escape(text[line - 1].strip())}")

    def test_a_diff_blames_a_function_of_the_script(self) -> None:
        base, new = (self.record(INTERPRETER.path, STAGES, rounds, name=f"{rounds}.prof").path for rounds in (1, 6))
        result = json.loads(run(PROF, "diff", base, new, "--no-github", "--json", "-").stdout)
        self.assertEqual(result["changes"][0]["function"], "dedupe", result["changes"])


class Comparison(Case):
    def test_compare_blames_a_function_of_the_script(self) -> None:
        base, new = (shlex.join([INTERPRETER.path, str(STAGES), rounds]) for rounds in "14")
        result = json.loads(run(PROF, "compare", "--base", base, "--new", new, "--together", "--no-github",
                                "--json", "-", status=1).stdout)
        self.assertEqual((result["blame"][0]["function"], result["blame"][0]["file"]), ("dedupe", str(STAGES)))
