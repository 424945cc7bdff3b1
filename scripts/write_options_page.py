"""Prints docs/options.md from the library's table of options."""

from ctypes import POINTER, Structure, c_char_p, c_size_t
from itertools import count, takewhile

from fdiv._library import declare

HEAD = """\
# Options

An option has one name in C, in Python and on the command line, where `_` may be `-`. An option that
does not apply to a job is an error. [command-line.md](command-line.md) has the command line's own.
`scripts/write_options_page.py` makes this page from `src/options/options.def`.

| option | takes | default | applies to | meaning |
| --- | --- | --- | --- | --- |
"""


class Option(Structure):
    _fields_ = [(field, c_char_p) for field in ("name", "values", "fallback", "uses", "help")]


def row(option: Option) -> str:
    takes = (option.values or b"true|false").replace(b"|", b", ")
    uses = (option.uses or b"all").replace(b" ", b", ")
    cells = [b"`%s`" % option.name, takes, option.fallback or b"", uses, option.help]
    return f"| {b' | '.join(cells).decode()} |\n"


if __name__ == "__main__":
    options = takewhile(bool, map(declare("option_at", POINTER(Option), c_size_t), count()))
    print(HEAD + "".join(row(option.contents) for option in options), end="")
