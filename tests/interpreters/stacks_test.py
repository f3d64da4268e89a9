"""The interpreted frames of CPU samples: that they are there, in order, with the right names and lines."""
import shutil
import subprocess
from pathlib import Path

from harness import (FREQUENCY, INTERPRETER, PYTHON, SHORT_SECONDS, TOP, TWO_PATHS, Case, Profile, calls, lacks_frames,
                     lengths, line_of, listing, only_if, program_named, samples_in, seconds_in)
from pprof import Frame, Stack

FINDS_NUMPY = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('numpy'))"


def qualified(scope: str, name: str) -> str:
    return f"{scope}.{name}" if PYTHON and INTERPRETER.version >= (3, 11) else name


class TwoPaths(Case):
    def test_no_stack_of_100000_is_impossible(self) -> None:
        program = program_named("two_paths")
        oracle, output = self.trace(program)
        wanted, seconds = (100_000, 100_000 / FREQUENCY * 1.03) if self.has_task_clock() else (400, 5)
        in_script: list[Stack] = []
        for _ in range(20):
            profile = self.record(INTERPRETER.path, program, seconds)
            self.assertEqual(profile.output, output)
            stacks = profile.stacks()
            self.assert_possible(oracle, stacks)
            in_script += [stack for stack in stacks if oracle.own_frames(stack) or lacks_frames(stack)]
            if samples_in(in_script) >= wanted:
                break
            # Where a sample takes over 5 µs, the handler lowers the rate.
            rate = max(samples_in(stacks) / seconds, wanted / 50)
            seconds = 0.5 + (wanted - samples_in(in_script)) / rate
        lacking = [stack for stack in in_script if lacks_frames(stack)]
        total = samples_in(in_script)
        print(f"{total:,} samples, none impossible, {1 - samples_in(lacking) / total:.3%} with their frames")
        self.assertGreaterEqual(total, wanted)
        self.assertLessEqual(samples_in(lacking), total / 100, listing(lacking))
        for chain in TWO_PATHS:
            self.assertGreater(samples_in(stack for stack in in_script if calls(stack, chain)), total / 5)
        counted = [count for cause, count in profile.info()["counters"].items() if "unread frames" in cause]
        self.assertEqual(bool(counted), any(stack.marked for stack in stacks))


class Constructs(Case):
    def test_the_oracle_refuses_wrong_stacks(self) -> None:
        program = program_named("two_paths")
        oracle, _ = self.trace(program)
        module = "[python]" if PYTHON else "[ruby]"
        right = [frame._replace(module=module)
                 for frame in max((stack for stack in oracle.stacks if stack and stack[-1].name == "leaf_a"), key=len)]
        mark = Frame("[unread frames]")
        other_leaf = right[-1]._replace(name="leaf_b", line=line_of(program, "def leaf_b"))
        for frames in right, right[:5], [mark, *right[3:]], [*right[:3], mark], [*right[:3], mark, *right[-2:]]:
            self.assertTrue(oracle.allows(Stack(frames, 1, 0)), frames)
        for frames in (right[1:], right[:5] + right[6:], right[:5] + right[4:], [*right[:-1], other_leaf],
                       [*right[:-1], right[-1]._replace(line=other_leaf.line)], [mark, right[-2], other_leaf],
                       [right[0], right[1]._replace(line=right[1].line + 1), *right[2:]]):
            self.assertFalse(oracle.allows(Stack(frames, 1, 0)), frames)

    def test_constructs(self) -> None:
        in_python = [
            "main;outer_generator;inner_generator;spin", "resume_here;endless;spin", "resume_there;endless;spin",
            *(f"main;{qualified('Parser', name)};spin" for name in ("__init__", "feed", "size")),
            *(f"enclosing;{qualified('enclosing.<locals>', name)};spin" for name in ("closure", "<genexpr>")),
            f"main;{qualified('main.<locals>', '<lambda>')};spin", "catching;raising;spin", "main;<module>;spin",
            "main;from_exec;spin"]
        in_ruby = [
            "nested_blocks;yielding;block in nested_blocks;block (2 levels) in nested_blocks;spin", "main;feed;spin",
            "main;build;spin", "main;method_missing;spin", "main;block in <class:Parser>;spin",
            "main;block in main;spin", "throwing;block (2 levels) in throwing;spin", "in_first_fiber;spin",
            "in_second_fiber;spin", "in_new_fiber;spin", "in_enumerator;spin", "main;from_eval;spin",
            "main;main;spin" if INTERPRETER.version < (3, 4) else "main;<compiled>;spin"]
        self.check(program_named("constructs"), in_python if PYTHON else in_ruby, 250)

    def test_constructs_that_do_little_but_push_and_pop_frames(self) -> None:
        self.check(program_named("constructs"), ["main;spin"], 0)

    @only_if(PYTHON)
    def test_asyncio(self) -> None:
        self.check(program_named("coroutines"), ["task_a;step_a;spin", "task_b;step_b;spin"])

    def test_threads(self) -> None:
        chains = ["first;spin", "second;spin", "unlocked;deflate"] if PYTHON else ["first_job;spin", "second_job;spin"]
        self.check(program_named("threads"), [*chains, "brief;spin"])

    @only_if(not PYTHON and INTERPRETER.version >= (3, 3))
    def test_threads_that_share_native_threads(self) -> None:
        self.check(program_named("threads"), ["first_job;spin", "second_job;spin", "brief;spin"],
                   command=["env", "RUBY_MN_THREADS=1", INTERPRETER.path])

    def test_forks(self) -> None:
        self.check(program_named("forks"), [f"{TOP};work;made_at_first", f"{TOP};in_child;work;made_by_child",
                                            f"{TOP};in_parent;work;made_by_adult"])

    def test_names_and_paths_beyond_ascii(self) -> None:
        folder = self.folder / "données 目录 🐍" / ("long" * 40)
        folder.mkdir(parents=True)
        self.check(Path(shutil.copy(program_named("names"), folder)), ["größe;計算;𠮷田;long_" + "x" * 200])

    def test_outer_frames_that_change_under_the_same_native_stack(self) -> None:
        self.check(program_named("same_native_stack"),
                   ["outer_a;leaf_a", "outer_b;leaf_b", "outer_by_line;leaf_a", "outer_by_line;leaf_b"])

    def stacks_at_depth(self, depth: int) -> list[Stack]:
        for seconds in lengths(SHORT_SECONDS / 2):
            stacks = self.record(INTERPRETER.path, program_named("recursion"), seconds, depth).stacks()
            at_bottom = [stack for stack in stacks if "bottom" in stack.names]
            if seconds_in(at_bottom) > seconds_in(stacks) / 2:
                return at_bottom
        self.fail("the innermost frame is missing:" + listing(stacks))

    def test_deep_recursion_is_whole_or_marked(self) -> None:
        for depth in 100, 5000:
            stacks = self.stacks_at_depth(depth)
            for stack in stacks:
                names = ";".join(frame.name for frame in stack.interpreted if not frame.file.startswith("<internal:"))
                if stack.marked:
                    self.assertRegex(names, rf"^({TOP};)?(descend;|\[unread frames\];)+bottom(;\[unread frames\])?$")
                else:
                    self.assertEqual(names, f"{TOP};{'descend;' * depth}bottom")
            self.assertTrue(depth > 100 or not all(stack.marked for stack in stacks))

    def test_callbacks_from_an_extension_are_in_true_order(self) -> None:
        self.compile(f"extension_{INTERPRETER.extension}.c", "extension.so", "-shared", "-fPIC")
        # There is little work in each function, so that many samples fall between two of them.
        order = f"{TOP} main native_outer first_callback helper native_inner second_callback innermost".split()
        chains = [";".join(order), "main;native_outer;native_work", "helper;native_inner;native_work"]
        program = program_named("callbacks")
        stacks = self.check(program, chains, self.folder, 3)
        misplaced = []
        for stack in stacks:
            names = [frame.name for frame in stack.frames
                     if frame.file == str(program) or frame.name in ("native_outer", "native_inner")]
            ends_in_c = "native_work" not in stack.names or names[-1].startswith("native_")
            if not stack.marked and (names != order[:len(names)] or not ends_in_c):
                misplaced.append(stack)
        self.assertFalse(bool(misplaced), f"{samples_in(misplaced)} of {samples_in(stacks)}:" + listing(misplaced))


class Churn(Case):
    def test_a_reused_address_gives_no_old_name(self) -> None:
        for seconds in lengths(2 * SHORT_SECONDS):
            profile = self.record(INTERPRETER.path, program_named("made_and_dropped"), seconds)
            self.assertEqual(profile.output, f"{sum(range(6000))}\n")
            numbers, wrong, unnamed, named = set(), [], 0, 0
            for stack in profile.stacks():
                frames = stack.interpreted
                if stack.marked:
                    unnamed += stack.samples
                elif frames and frames[-1].name.startswith("made_"):
                    named += stack.samples
                    bits = [str(int(frame.name == "one")) for frame in frames if frame.name in ("zero", "one")]
                    number = int("1" + "".join(reversed(bits)), 2)
                    numbers.add(number)
                    name, file, gap = (number if number // 64 % 3 == kind else 0 for kind in range(3))
                    # A frame that has just begun is at its first line.
                    right = [(f"made_{name:07}", f"<made {file:07}>", line) for line in (1, 2 + gap % 64)]
                    if frames[-1][:3] not in right:
                        wrong.append(stack)
                        print(f"number {number} is {frames[-1]}")
            self.assertFalse(bool(wrong), f"{samples_in(wrong)} of {named} samples are wrong:" + listing(wrong))
            if len(numbers) >= 200 and unnamed < named / 10:
                return
        self.fail(f"only {len(numbers)} functions were named, in {named} samples; {unnamed} have unread frames")

    @only_if(not PYTHON)
    def test_class_bodies_and_compaction(self) -> None:
        self.check(program_named("class_bodies"), [
            "<class:Made>;through_block;block (2 levels) in <class:Made>", "<class:Made>;by_def;spin",
            "<class:Made>;on_class;spin", "<class:Made>;block (3 levels) in <class:Made>;spin"], length=3)


class Shares(Case):
    """The programs measure the truth with their thread's CPU clock."""

    def setUp(self) -> None:
        super().setUp()
        if not self.has_task_clock():
            self.skipTest("[machine] perf events are forbidden")

    def record_enough(self, program: Path, function: str, *prefix: str) -> tuple[Profile, list[Stack]]:
        """Returns the stacks in the function: so many that chance moves a share by well under a point."""
        for seconds in lengths(3 * SHORT_SECONDS):
            profile = self.record(*prefix, INTERPRETER.path, program, seconds)
            stacks = [stack for stack in profile.stacks() if function in stack.names]
            truth = sum(map(float, profile.output.split()))
            if samples_in(stacks) >= 3000 and seconds_in(stacks) > 0.9 * truth:
                break
        self.assertGreater(seconds_in(stacks), 0.9 * truth)
        return profile, stacks

    def assert_shares(self, found: list[float], profile: Profile) -> None:
        """`found` is in percent, for the first of the times that the program printed."""
        truth = list(map(float, profile.output.split()))
        for percent, seconds in zip(found, truth):
            print(f"{percent:.1f}% for a true {100 * seconds / sum(truth):.1f}%")
            self.assertAlmostEqual(percent, 100 * seconds / sum(truth), delta=3)

    def test_a_split_among_lines(self) -> None:
        program = program_named("line_split")
        profile, stacks = self.record_enough(program, "split")
        lines = [line_of(program, f"# the {which}") for which in ("first", "second", "third")]
        frames = [Frame("split", str(program), line, line_of(program, "def split")) for line in lines]
        self.assert_shares([100 * seconds_in(stack for stack in stacks if stack.interpreted[-1][:4] == frame[:4])
                            / seconds_in(stacks) for frame in frames], profile)

    @only_if(PYTHON)
    def test_a_share_in_numpy(self) -> None:
        if subprocess.run([INTERPRETER.path, "-c", FINDS_NUMPY], check=False).returncode:
            self.skipTest(f"{INTERPRETER.path} has no numpy")
        profile, stacks = self.record_enough(program_named("numpy_share"), "mixed", "env", "OPENBLAS_NUM_THREADS=1")
        in_numpy = [stack for stack in stacks
                    if any("/numpy/" in frame.module for frame in stack.frames[stack.names.index("mixed"):])]
        self.assert_shares([100 * seconds_in(in_numpy) / seconds_in(stacks)], profile)


class GeneratedCode(Case):
    @only_if(PYTHON and INTERPRETER.version >= (3, 12))
    def test_no_function_is_there_twice_with_trampolines(self) -> None:
        # sh gives the interpreter its pid, for which CPython leaves a map.
        command = ["sh", "-c", f'echo /tmp/perf-$$.map >>{self.folder}/maps; exec "$@"', "sh", INTERPRETER.path]
        try:
            stacks = self.check(program_named("two_paths"), TWO_PATHS, command=[*command, "-X", "perf"])
        finally:
            for path in (self.folder / "maps").read_text().split():
                Path(path).unlink(missing_ok=True)
        twice = [stack for stack in stacks if stack.interpreted and not stack.marked
                 and any(name.startswith("py::") for name in stack.names)]
        self.assertFalse(bool(twice), listing(twice))

    @only_if(INTERPRETER.has_jit)
    def test_a_jit_leaves_the_names_right(self) -> None:
        command = ["env", "PYTHON_JIT=1", INTERPRETER.path] if PYTHON else [INTERPRETER.path, "--yjit"]
        self.check(program_named("two_paths"), TWO_PATHS, command=command, lines=False)
        self.check(program_named("constructs"), ["main;spin"], 10, command=command, lines=False)

    @only_if(not PYTHON and INTERPRETER.has_jit)
    def test_yjit_with_class_bodies_and_compaction(self) -> None:
        command = [INTERPRETER.path, "--yjit"]
        self.check(program_named("class_bodies"), ["<class:Made>;spin"], command=command, lines=False)
