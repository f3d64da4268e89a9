"""Interpreters inside other programs, without symbols, of an unknown version, and with the feature turned off."""
import re
import shutil
import struct
import sys
from pathlib import Path

from harness import (INTERPRETER, PYTHON, SHORT_SECONDS, TWO_PATHS, Case, Profile, Word, calls, listing, only_if,
                     program_named, run)

HOSTED = [f"run_script;{chain}" for chain in TWO_PATHS]


def patch(library: Path, symbol: str, data: bytes, offset: int = 0) -> None:
    found = re.search(rf"^(\w+) \w {symbol}\b", run("nm", "-D", "--defined-only", library).stdout, re.MULTILINE)
    assert found, f"{library} does not export {symbol}"
    address = int(found[1], 16) + offset
    segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", library).stdout)
    [place] = [int(in_file, 16) + address - int(start, 16) for in_file, start, size in segments
               if 0 <= address - int(start, 16) < int(size, 16)]
    with library.open("r+b") as file:
        file.seek(place)
        file.write(data)


class Embedding(Case):
    def host(self, *options: Word) -> list[Word]:
        host = self.compile("host.c", "host", *([] if PYTHON else ["-DRUBY"]), *options)
        # A copy of the library finds neither the libraries nor the scripts that lie beside the original.
        return ["env", f"PYTHONHOME={INTERPRETER.home}", f"RUBYLIB={':'.join(INTERPRETER.script_folders)}",
                f"LD_LIBRARY_PATH={Path(INTERPRETER.library).parent}", host]

    def host_that_loads(self, library: Word) -> list[Word]:
        return self.host(f'-DLIBRARY="{library}"', "-ldl")

    def copy_of_library(self) -> Path:
        return Path(shutil.copy(INTERPRETER.library, self.folder / "libscripting.so"))

    def test_linked(self) -> None:
        host = self.host(INTERPRETER.library, f"-Wl,-rpath-link,{Path(INTERPRETER.library).parent}")
        self.check(program_named("two_paths"), HOSTED, command=host)

    def test_loaded_later_stripped_and_under_another_name(self) -> None:
        library = self.copy_of_library()
        run("strip", library)
        self.check(program_named("two_paths"), HOSTED, command=self.host_that_loads(library))

    @only_if(bool(INTERPRETER.static_link_words))
    def test_linked_statically_with_nothing_exported(self) -> None:
        self.check(program_named("two_paths"), HOSTED, command=self.host("-no-pie", *INTERPRETER.static_link_words))

    def assert_only_native(self, profile: Profile, root: str) -> None:
        stacks = profile.stacks()
        self.assertEqual(profile.output.strip("[]{}\n"), "4940000")
        self.assertTrue(any(calls(stack, f"{root};{'PyEval_EvalCode' if PYTHON else 'ruby_run_node'}")
                            or calls(stack, f"{root};_PyEval_EvalFrameDefault") for stack in stacks), listing(stacks))
        interpreted = [stack for stack in stacks if stack.interpreted]
        self.assertFalse(bool(interpreted), listing(interpreted))

    # Py_Version came with 3.11.
    @only_if(not PYTHON or INTERPRETER.version >= (3, 11))
    def test_an_unknown_version_gets_native_stacks_and_one_line(self) -> None:
        library = self.copy_of_library()
        if PYTHON:
            number = (0x036300F0).to_bytes(8, sys.byteorder)
            patch(library, "Py_Version", number)
            if INTERPRETER.version >= (3, 13):
                patch(library, "_PyRuntime", number, len("xdebugpy"))
        else:
            patch(library, "ruby_version", b"9.9.0")
            patch(library, "ruby_api_version", struct.pack("3i", 9, 9, 0))
            # Ruby checks the version in the header of its built-in bytecode.
            headers = (struct.pack("4s2i", b"YARB", *version) for version in (INTERPRETER.version, (9, 9)))
            library.write_bytes(library.read_bytes().replace(next(headers), next(headers)))
        # Two processes, for the one line.
        profile = self.record("sh", "-c", '"$@" >/dev/null && "$@"', "sh", *self.host_that_loads(library),
                              program_named("two_paths"), SHORT_SECONDS / 2)
        self.assert_only_native(profile, "run_script")
        warnings = profile.info()["warnings"]
        self.assertEqual(len([line for line in warnings if ("3.99" if PYTHON else "9.9") in line]), 1, warnings)

    def test_the_option_turns_it_off(self) -> None:
        command: list[Word] = [INTERPRETER.path, program_named("two_paths"), SHORT_SECONDS / 2]
        self.assert_only_native(self.record(*command, options=["--no-interpreters"]), "_start")
