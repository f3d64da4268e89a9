"""Interpreted frames in waits, dumps, captures and rotated files."""
import re
import subprocess
import time

from harness import (FREQUENCY, INTERPRETER, PATIENCE_SECONDS, PROF, PYTHON, SHORT_SECONDS, TOP, Case, Profile, calls,
                     lengths, line_of, listing, program_named, run, samples_in, seconds_in)
from oracle import Oracle

LOCK_WAIT = f"[waiting: interpreter lock ({'GIL' if PYTHON else 'GVL'})]"
HUNG = program_named("hung")
WAITS = {"wait_for_lock": line_of(HUNG, "# for the lock"), "wait_for_input": line_of(HUNG, "# for input")}
DUMPED = [rf"\b{name} +\S*{re.escape(HUNG.name)}:{line}\n" for name, line in WAITS.items()]


class Waiting(Case):
    def setUp(self) -> None:
        super().setUp()
        self.require_ptrace()

    def test_a_dump_shows_the_lines_of_a_hung_job(self) -> None:
        for options in ["-o", str(self.folder / "run.prof")], ["--idle"]:
            with self.subTest(options[0]), self.recording(INTERPRETER.path, HUNG, options=options) as pid:
                self.await_dump(pid, DUMPED)

    def test_a_timeout_shows_them(self) -> None:
        for seconds in lengths(0.5):
            words = [PROF, "record", "-q", "-o", str(self.folder / "run.prof"), "--timeout", f"{seconds}s", "--",
                     INTERPRETER.path, str(HUNG)]
            with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                  text=True) as recorder:
                assert recorder.stderr
                dump = recorder.stderr.read()
            self.assertEqual(recorder.returncode, 124, dump)
            if all(re.search(pattern, dump) for pattern in DUMPED):
                return
        self.fail(dump)

    def test_wall_time_has_them(self) -> None:
        oracle, _ = self.trace(HUNG)
        profile = Profile(self.folder / "run.prof")
        for seconds in lengths(0.3):
            with self.recording(INTERPRETER.path, HUNG, options=["--wall", "-o", profile.path]) as pid:
                self.await_dump(pid, DUMPED)
                time.sleep(seconds)
            stacks = profile.stacks("--metric", "wall")
            self.assert_possible(oracle, stacks)
            # These waits are not for the interpreter's lock.
            waited = [seconds_in(stack for stack in stacks
                                 if stack.names[-1].startswith("[waiting") and stack.names[-1] != LOCK_WAIT
                                 and any((frame.name, frame.line) == wait for frame in stack.interpreted))
                      for wait in WAITS.items()]
            if min(waited) > 0.8 * seconds:
                return
        self.fail(f"{waited} of {seconds} s:" + listing(stacks))

    def test_waiting_for_the_lock_shows_as_that(self) -> None:
        for seconds in lengths(SHORT_SECONDS * (1 if PYTHON else 2)):  # Ruby's threads take turns of 0.1 s
            profile = self.record(INTERPRETER.path, program_named("contended"), seconds, options=["--wall"])
            stacks = [stack for stack in profile.stacks("--metric", "wall") if "compute" in stack.names]
            waits = [stack for stack in stacks if stack.names[-1].startswith("[waiting")]
            for_lock = seconds_in(stack for stack in waits if stack.names[-1] == LOCK_WAIT)
            if not INTERPRETER.has_lock:
                self.assertEqual(for_lock, 0)
            if stacks and (not INTERPRETER.has_lock or for_lock > max(seconds / 2, 0.9 * seconds_in(waits))):
                return
        self.fail(f"{for_lock} s of {seconds_in(waits)} s are for the lock:" + listing(waits))


class Segments(Case):
    """A name is sent once, and every later file needs it."""

    def setUp(self) -> None:
        super().setUp()
        self.service = program_named("service")
        self.oracle: Oracle = self.trace(self.service)[0]

    def has_names(self, profile: Profile) -> bool:
        stacks = profile.stacks()
        self.assert_possible(self.oracle, stacks)
        return 2 * samples_in(stack for stack in stacks if calls(stack, f"{TOP};serve;handle")) > samples_in(stacks)

    def await_names(self, pid: int, *options: str) -> None:
        profile = Profile(self.folder / "capture.prof")
        for seconds in lengths(0.15):
            run(PROF, "capture", pid, "-q", "-o", profile.path, *options, f"{seconds}s")
            if self.has_names(profile):
                return
            time.sleep(seconds)
        self.fail(listing(profile.stacks()))

    def test_rotated_files_and_the_recent_past(self) -> None:
        rotated = self.folder / "rotated"
        options = ["-F", str(FREQUENCY), "-o", f"{rotated}/", "--rotate", "100ms"]
        with self.recording(INTERPRETER.path, self.service, options=options) as pid:
            self.await_names(pid, "--for")
            earlier = len(list(rotated.glob("*.prof")))
            deadline = time.monotonic() + PATIENCE_SECONDS
            while len(list(rotated.glob("*.prof"))) < earlier + 5 and time.monotonic() < deadline:
                time.sleep(0.05)
            self.await_names(pid, "--last")
        later = map(Profile, sorted(rotated.glob("*.prof"))[earlier:])
        self.assertGreaterEqual(sum(map(self.has_names, later)), 2)

    def test_captures_of_an_idle_recording(self) -> None:
        with self.recording(INTERPRETER.path, self.service, options=["--idle"]) as pid:
            for _ in range(2):
                self.await_names(pid, "--for")
