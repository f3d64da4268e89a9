"""Interpreted frames on heap samples."""
from harness import INTERPRETER, PROF, TOP, Case, program_named, run

BLOCK_BYTES = 4_000_000


class Heap(Case):
    def test_a_block_has_the_frames_of_the_script(self) -> None:
        # A block of 60 intervals is always sampled, and stands for itself alone.
        profile = self.record(INTERPRETER.path, program_named("allocations"),
                              options=["--heap", "--heap-interval", "64KiB"])

        def blocks(metric: str, function: str) -> int:
            lines = run(PROF, "export", profile.path, "--format", "folded", "--metric", metric).stdout.splitlines()
            stacks = [line.rpartition(" ") for line in lines]
            return round(sum(int(weight) for frames, _, weight in stacks
                             if {TOP, "serve", function} <= {*frames.split(";")}) / BLOCK_BYTES)

        self.assertEqual([blocks("allocated", "keep"), blocks("allocated", "drop")], [20, 20])
        self.assertEqual([blocks("leaked", "keep"), blocks("leaked", "drop")], [20, 0])
