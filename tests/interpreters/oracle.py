"""Decides whether a program can have a stack, by what the interpreter's own tracing saw in another run of it.

programs/trace.py and trace.rb write lines of tab-separated words, in which a frame is NAME, FILE and LINE:

    stack FRAME...    the stack at a call, root first
    line FRAME        a line at which the function can be the innermost

A library's frames are left out on both sides, since its paths differ from run to run.
"""
import functools
import os
import re
from collections.abc import Iterable

from pprof import Frame, Stack

is_file = functools.cache(os.path.isfile)


def spell(frames: Iterable[Frame], lines: bool) -> str:
    """A text in which a stack begins with the text of its callers. The innermost frame has no line there."""
    words = [f"{frame.name}\t{frame.file}\n{frame.line if lines else ''}\n" for frame in frames]
    return "".join(words).removesuffix("\n").rpartition("\n")[0] + "\n"


class Oracle:
    def __init__(self, program: str, trace: str) -> None:
        self.program = program
        self.lines: set[tuple[str, str, int]] = set()
        self.stacks: set[tuple[Frame, ...]] = set()
        for kind, *words in (line.split("\t") for line in trace.splitlines()):
            frames = [Frame(name, file, int(line)) for name, file, line in zip(words[::3], words[1::3], words[2::3])]
            if kind == "line":
                self.lines.add(frames[0][:3])
            else:
                self.stacks.add(tuple(self.without_libraries(frames)))
        self.texts = {lines: {spell(stack, lines) for stack in self.stacks} for lines in (False, True)}

    def without_libraries(self, frames: list[Frame]) -> list[Frame]:
        kept = []
        in_library = False
        for frame in frames:
            # Code from eval belongs to its caller.
            if not frame.file.startswith(("<string>", "(eval")) and not frame.unread:
                in_library = frame.file != self.program and (
                    frame.file.startswith(("<frozen ", "<internal:")) or is_file(frame.file))
            if frame.unread or not in_library:
                kept.append(frame)
        return kept

    def own_frames(self, stack: Stack) -> list[Frame]:
        return self.without_libraries(stack.interpreted)

    def allows(self, stack: Stack, lines: bool = True) -> bool:
        """A mark stands for any frames, and those around it must still be right."""
        frames = self.own_frames(stack)
        known = [frame for frame in frames if not frame.unread]
        if not known:
            return True
        if lines and known[-1][:3] not in self.lines:
            return False
        if len(known) == len(frames):
            text = spell(frames, lines)
            return text in self.texts[lines] or any(traced.startswith(text) for traced in self.texts[lines])
        runs: list[list[Frame]] = [[]]
        for frame in frames:
            if frame.unread:
                runs.append([])
            else:
                runs[-1].append(frame)
        pattern = re.compile("(?:.*\n)*".join(re.escape(spell(run, lines)) if run else "" for run in runs))
        return any(pattern.match(traced) for traced in self.texts[lines])
