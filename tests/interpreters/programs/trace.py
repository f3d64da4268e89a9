"""Runs a program, and appends what oracle.py reads to the file in TRACE.

usage: trace.py PROGRAM [ARGUMENT...]
"""
import dis
import os
import sys
import threading

output = os.open(os.environ["TRACE"], os.O_WRONLY | os.O_APPEND)
seen = set()
sys.argv.pop(0)
program = sys.argv[0]


def words_of(code, line):
    return getattr(code, "co_qualname", code.co_name), code.co_filename, line or 0


def write(*words):
    if words not in seen:
        seen.add(words)
        os.write(output, ("\t".join(map(str, words)) + "\n").encode())


def on_call(frame, event, argument):
    code = frame.f_code
    if code.co_filename not in (program, "<string>"):
        return
    if code not in seen:
        seen.add(code)
        lines = code.co_lines() if hasattr(code, "co_lines") else dis.findlinestarts(code)
        for line in code.co_firstlineno, *(entry[-1] for entry in lines):
            write("line", *words_of(code, line))
    words = ()
    while frame:
        words = words_of(frame.f_code, frame.f_lineno) + words
        frame = frame.f_back
    write("stack", *words)


with open(program, "rb") as source:
    main = compile(source.read(), program, "exec")
threading.settrace(on_call)
sys.settrace(on_call)
exec(main, {"__name__": "__main__"})
