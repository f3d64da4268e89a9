"""Runs the action's steps on local repositories. TESTED_PROF is the path of prof."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from runner import ACTION, ROOT, Result, run_action, skip

PROF = Path(os.environ["TESTED_PROF"]).resolve()
BUILD = "cc -O1 -g -include parse.h -include render.h bench.c -o bench"
# For tests that do not look at the verdict.
BRIEFLY = "--warmup 0 --max-runs 2"


class ActionTest(unittest.TestCase):
    """Pull requests start at `root`. Since then, somebody else has made render on main much slower."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.origin, self.library = self.folder / "origin", self.folder / "library"
        self.workspace, self.temp = self.folder / "work space", self.folder / "runner's temp"
        self.temp.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"], "HOME": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file", "GITHUB_WORKSPACE": str(self.workspace), "RUNNER_TEMP": str(self.temp)}
        (self.folder / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
            "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
        self.pull_request_head = ""

        self.git(self.folder, "init", "origin")
        self.root = self.commit(self.origin, {
            "src/bench.c": Path(__file__).with_name("bench.c").read_text(), "src/parse.h": "", "src/render.h": ""})
        self.git(self.origin, "tag", "-a", "-m", "First release", "v1")
        self.main = self.commit(self.origin, {"src/render.h": "#define RENDER 15\n", "version": "main\n"})

    def git(self, repository: Path, *arguments: str) -> str:
        process = subprocess.run(["git", *arguments], cwd=repository, env=self.environment, capture_output=True,
                                 text=True)
        self.assertEqual(process.returncode, 0, process.stderr)
        return process.stdout.strip()

    def commit(self, repository: Path, files: dict[str, str]) -> str:
        for name, text in files.items():
            (repository / name).parent.mkdir(exist_ok=True)
            (repository / name).write_text(text)
        self.git(repository, "add", ".")
        self.git(repository, "commit", "-m", "Change")
        return self.git(repository, "rev-parse", "HEAD")

    def open_pull_request(self, files: dict[str, str]) -> None:
        """Leaves the merge commit in refs/pull/1/merge. The pull request has two commits."""
        self.git(self.origin, "checkout", "--detach", self.root)
        self.commit(self.origin, files)
        self.pull_request_head = self.commit(self.origin, {"NEWS": "A change\n"})
        self.git(self.origin, "update-ref", "refs/pull/1/head", "HEAD")
        self.git(self.origin, "checkout", "--detach", "main")
        self.git(self.origin, "merge", "--no-ff", "-m", "Merge", self.pull_request_head)
        self.git(self.origin, "update-ref", "refs/pull/1/merge", "HEAD")
        merge = self.git(self.origin, "rev-parse", "HEAD")
        self.environment |= {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": merge}

    def check_out(self, ref: str, fetch: str = "--depth=1", path: str = ".") -> None:
        """Does what actions/checkout does."""
        shutil.rmtree(self.workspace, ignore_errors=True)
        clone = self.workspace / path
        self.git(self.folder, "init", str(clone))
        self.git(clone, "remote", "add", "origin", self.origin.as_uri())
        self.git(clone, "fetch", "--no-tags", *fetch.split(), "origin", ref)
        self.git(clone, "checkout", "--detach", "FETCH_HEAD")
        if not self.pull_request_head:
            self.environment |= {"GITHUB_EVENT_NAME": "push", "GITHUB_SHA": self.git(clone, "rev-parse", "HEAD")}

    def expect(self, status: int, action: Path = ACTION, **inputs: str) -> Result:
        inputs = {"prof": str(PROF), "run": "true", "options": BRIEFLY, "threshold": "1000%"} | inputs
        result = run_action(action, {name.replace("_", "-"): value for name, value in inputs.items()},
                            self.environment, self.pull_request_head)
        self.assertEqual(result.status, status, result.log)
        return result

    def expect_error(self, message: str, **inputs: str) -> Result:
        result = self.expect(2, ACTION, **inputs)
        self.assertRegex(result.log, f"(?m)^::error title=prof::.*{message}")
        self.assertEqual((result.outputs["verdict"], result.artifacts), ("", {}))
        return result

    def seen_by_sides(self, command: str, **inputs: str) -> list[str]:
        """What a build command prints for the base, and for the new commit."""
        result = self.expect(0, ACTION, build=f'{{ {command}; }} >"$GITHUB_WORKSPACE.seen"', **inputs)
        sides = Path(result.outputs["page"]).parent
        return [(sides / f"{side}.seen").read_text().strip() for side in ("old", "new")]


class Verdicts(ActionTest):
    def measure(self, status: int, **inputs: str) -> Result:
        return self.expect(status, ACTION, build=BUILD, run="./bench", threshold="100%", options="", **inputs)

    def test_a_slow_commit_on_main_is_not_blamed_on_the_pull_request(self) -> None:
        self.open_pull_request({"README": "Harmless\n"})
        self.check_out("refs/pull/1/merge")
        result = self.measure(0, working_directory="src")
        self.assertEqual((result.outputs["verdict"], result.outputs["base"]), ("pass", self.main))
        self.assertNotIn("::error", result.log)
        self.assertEqual(self.git(self.workspace, "status", "--porcelain", "--ignored"), "")

        # With the commit that pull_request.base.sha may still hold, it would be.
        result = self.measure(1, working_directory="src", base=self.root, together="false")
        self.assertIn("blame: render", result.summary)

    def test_a_slow_pull_request_fails_and_its_page_is_uploaded(self) -> None:
        self.open_pull_request({"src/parse.h": "#define PARSE 100\n"})
        self.check_out("refs/pull/1/merge", path="app")
        result = self.measure(1, working_directory="app/src")
        self.assertEqual(result.outputs["verdict"], "regression")
        self.assertGreater(float(result.outputs["change"]), 1)
        self.assertRegex(result.log, r"(?m)^::error file=src/bench\.c,line=\d+,.*parse went from")
        self.assertIn("blame: parse", result.summary)
        page, report = Path(result.outputs["page"]), Path(result.outputs["json"])
        self.assertEqual(result.artifacts, {"prof-compare": [page, report]})
        self.assertIn("<script", page.read_text())
        self.assertEqual(json.loads(report.read_text())["blame"][0]["function"], "parse")


class Sides(ActionTest):
    def test_a_push_is_compared_with_its_parent(self) -> None:
        self.check_out("main")
        self.assertEqual(self.seen_by_sides("git rev-parse HEAD; git status --porcelain"), [self.root, self.main])

    def test_the_paths_have_one_length(self) -> None:
        self.check_out("main")
        old, new = self.seen_by_sides("pwd")
        self.assertNotEqual(old, new)
        self.assertEqual(len(old), len(new))

    def test_the_base_may_be_named(self) -> None:
        self.open_pull_request({"README": "Harmless\n"})
        for name, commit in ("v1", self.root), ("origin/main", self.main):
            self.check_out("refs/pull/1/head")
            self.assertEqual(self.expect(0, base=name).outputs["base"], commit)
        self.expect_error("'absent', which is not a branch", base="absent")
        self.expect_error("Cannot fetch the base", base="1" * 40)

    def test_a_partial_clone_with_history_keeps_it(self) -> None:
        self.check_out("main", fetch="--filter=blob:none --tags")
        self.assertEqual(self.seen_by_sides("git describe --abbrev=0; git rev-list --count HEAD; cat src/render.h",
                                            base="0" * 40), ["v1\n1", "v1\n2\n#define RENDER 15"])

    def test_a_sparse_checkout_stays_sparse(self) -> None:
        self.commit(self.origin, {"docs/manual": "Long\n", "version": "next\n"})
        self.check_out("main", fetch="--filter=blob:none --depth=1")
        self.git(self.workspace, "sparse-checkout", "set", "src")
        self.assertEqual(self.seen_by_sides("echo * $(cat version)"), ["src version main", "src version next"])

    def test_a_commit_whose_parent_is_not_the_base_is_refused(self) -> None:
        self.check_out(self.root)
        self.expect_error("HEAD has no parent")
        self.open_pull_request({"README": "Harmless\n"})
        self.check_out("refs/pull/1/head")
        self.expect_error("HEAD is the pull request's last commit")
        self.environment |= {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": self.main}
        self.check_out("main")
        self.expect_error("HEAD is not the pull request's merge commit")

    def test_each_side_has_its_own_submodules(self) -> None:
        self.git(self.folder, "init", "library")
        self.commit(self.library, {"version": "1\n"})
        for path in "updated", "removed", "unwanted":
            self.git(self.origin, "submodule", "add", "../library", path)
        self.commit(self.origin, {})
        self.commit(self.library, {"version": "2\n"})
        self.git(self.origin / "updated", "pull")
        self.git(self.origin, "rm", "removed")
        self.commit(self.origin, {})
        self.check_out("main")
        self.git(self.workspace, "submodule", "update", "--init", "--depth=1", "updated")

        settings = {path: path.read_text() for path in self.workspace.glob(".git/**/config")}
        self.assertEqual(self.seen_by_sides("grep -H . */version; git submodule -q update --init updated"),
                         ["removed/version:1\nupdated/version:1", "updated/version:2"])
        self.assertEqual({path: path.read_text() for path in self.workspace.glob(".git/**/config")}, settings)
        self.assertEqual(self.git(self.workspace, "status", "--porcelain"), "")


class Inputs(ActionTest):
    def setUp(self) -> None:
        super().setUp()
        self.check_out("main")

    def test_the_prof_in_path_gets_the_inputs_as_they_are(self) -> None:
        spy = self.folder / "bin/prof"
        spy.parent.mkdir()
        spy.write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" >"$HOME/arguments"\nexec "{PROF}" "$@"\n')
        spy.chmod(0o755)
        self.environment["PATH"] = f"{spy.parent}:{os.environ['PATH']}"

        def arguments() -> str:
            return (self.folder / "arguments").read_text().replace("\0", "|")

        result = self.expect(0, prof="", run="# Two lines\ntest \"$PWD\" = \"$GITHUB_WORKSPACE\"", budget="9s",
                             metric="cpu", artifact_name="", options=f"{BRIEFLY}\n--junit '$(a b).xml'")
        self.assertIn("|--together|--threshold|1000%|--budget|9s|--metric|cpu|--warmup|0|", arguments())
        self.assertTrue((self.workspace / "$(a b).xml").exists())
        self.assertEqual(result.artifacts, {})

        self.expect_error("prof compare failed", prof="", run="false\ntrue", together="false", strict="True")
        self.assertIn("|--strict|", arguments())
        self.assertNotIn("--together", arguments())

    def test_without_a_prof_one_is_built_outside_the_checkout(self) -> None:
        # The real scripts, in a project whose build only copies the prof under test.
        source = self.folder / "source"
        shutil.copytree(ROOT / "scripts", source / "scripts")
        (source / "scripts/packages/build.txt").write_text("bash\n")
        (source / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(prof NONE)\n"
            f'add_custom_target(product COMMAND mkdir bin COMMAND ln -s "{PROF}" bin/prof)\n')
        self.environment["PATH"] = self.path_without_prof()
        result = self.expect(0, source / "scripts/action", prof="")
        self.assertIn(f"building prof in {self.temp}", result.log)
        self.assertTrue(Path(result.outputs["page"]).exists())
        self.assertEqual(sorted(os.listdir(source)), ["CMakeLists.txt", "scripts"])

    def test_prof_comes_from_a_tarball(self) -> None:
        package = self.folder / "prof-1.0-linux"
        (package / "bin").mkdir(parents=True)
        spy = package / "bin/prof"
        spy.write_text(f'#!/bin/sh\necho "$0 $1" >"$HOME/ran"\nexec "{PROF}" "$@"\n')
        spy.chmod(0o755)
        tarball = Path(shutil.make_archive(str(package), "gztar", self.folder, package.name))
        for source in str(tarball), tarball.as_uri():
            self.expect(0, prof="", tarball=source)
            self.assertRegex((self.folder / "ran").read_text(), f"^{self.temp}/.*/bin/prof compare")
            (self.folder / "ran").unlink()

        self.expect_error("not both", tarball=str(tarball))
        self.expect_error("'absent', which is not a file", prof="", tarball="absent")
        self.expect_error("Cannot download", prof="", tarball=(self.folder / "absent").as_uri())
        self.expect_error("not one that scripts/package made", prof="", tarball=str(spy))

    def path_without_prof(self) -> str:
        folders = os.environ["PATH"].split(":")
        for index, folder in enumerate(folders):
            if Path(folder, "prof").exists():
                links = self.folder / f"path{index}"
                links.mkdir()
                for name in set(os.listdir(folder)) - {"prof"}:
                    (links / name).symlink_to(Path(folder, name).absolute())
                folders[index] = str(links)
        return ":".join(folders)

    def test_mistakes_are_named(self) -> None:
        self.expect_error("'absent', which is not a program", prof="absent")
        self.expect_error("'absent' does not exist", working_directory="absent")
        self.expect_error("The build of the base failed", build="cat version | cat\ntrue")
        self.expect_error("The input run is empty", run="")
        self.expect_error("must be true or false", together="yes")
        self.expect_error("unmatched quote", options="--keep 'a")


if __name__ == "__main__":
    for tool in "cc", "curl", "git", "jq":
        if not shutil.which(tool):
            skip(f"needs {tool}")
    unittest.main()
