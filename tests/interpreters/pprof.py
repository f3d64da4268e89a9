"""Reads prof's pprof export, the one that has every frame with its line and its module."""
import gzip
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class Frame(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    first_line: int = 0
    module: str = ""

    @property
    def interpreted(self) -> bool:
        return self.module in ("[python]", "[ruby]")

    @property
    def unread(self) -> bool:
        return self.name == "[unread frames]"

    def __str__(self) -> str:
        return f"{self.name} ({os.path.basename(self.file)}:{self.line})" if self.interpreted else self.name


@dataclass
class Stack:
    frames: list[Frame]  # root first
    samples: int
    seconds: float

    @property
    def names(self) -> list[str]:
        return [frame.name for frame in self.frames]

    @property
    def interpreted(self) -> list[Frame]:
        """With the marks that stand for such frames."""
        return [frame for frame in self.frames if frame.interpreted or frame.unread]

    @property
    def marked(self) -> bool:
        return any(frame.unread for frame in self.frames)

    def __str__(self) -> str:
        return f"{self.samples} of {';'.join(map(str, self.frames))}"


def varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns the number, and where it ends."""
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        shift += 7
        at += 1
    return value | data[at] << shift, at + 1


def packed(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def fields(message: bytes) -> defaultdict[int, list[Any]]:
    found: defaultdict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        value, at = varint(message, at)
        if key & 7 == 2:
            found[key >> 3].append(message[at:at + value])
            at += value
        else:
            found[key >> 3].append(value)
    return found


def read_stacks(path: Path) -> list[Stack]:
    """The numbers are those of the fields in pprof's profile.proto."""
    profile = fields(gzip.decompress(path.read_bytes()))
    strings = [text.decode() for text in profile[6]]
    modules = {mapping[1][0]: strings[mapping[5][0]] for mapping in map(fields, profile[3])}
    functions = {function[1][0]: function for function in map(fields, profile[5])}
    locations: defaultdict[int, list[Frame]] = defaultdict(list)
    for location in map(fields, profile[4]):
        module = modules[location[2][0]] if location[2] else ""
        for line in map(fields, location[4]):
            function = functions[line[1][0]]
            locations[location[1][0]].append(
                Frame(strings[function[2][0]], strings[function[4][0]], line[2][0], function[5][0], module))
    stacks = []
    for sample in map(fields, profile[2]):
        samples, nanoseconds = packed(sample[2][0])
        frames = [frame for location_id in packed(sample[1][0]) for frame in locations[location_id]]
        stacks.append(Stack(frames[::-1], samples, nanoseconds / 1e9))
    return stacks
