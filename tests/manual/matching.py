"""Whether a program printed what a page shows, on any processor and under any load.

White space, speeds and times are ignored, and `...` stands for any text or any lines. A number with
a decimal point may be off by 0.01 plus 1% of itself. A whole number may be off by 1%, but by 2 at
most. docs/index.md tells the reader so.
"""

import doctest
import functools
import re

_TIMING = re.compile(r"[\d,.]+( million)? words/s|\bin [\d,.]+ s$")
_NUMBER = r"(?<!\w)(?<!\d\.)-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?(?!\w)"


def matches(shown, printed):
    shown_lines = _lines(shown)
    printed_lines = _lines(printed)

    @functools.cache
    def match_from(shown_at, printed_at):
        if shown_at == len(shown_lines):
            return printed_at == len(printed_lines)
        if shown_lines[shown_at] == "...":
            ends = range(printed_at, len(printed_lines) + 1)
            return any(match_from(shown_at + 1, end) for end in ends)
        return (
            printed_at < len(printed_lines)
            and _line_matches(shown_lines[shown_at], printed_lines[printed_at])
            and match_from(shown_at + 1, printed_at + 1)
        )

    return match_from(0, 0)


def _lines(text):
    lines = (" ".join(line.split()) for line in text.splitlines())
    return [_TIMING.sub("(timing)", line) for line in lines if line]


def _line_matches(shown, printed):
    pieces = re.split(rf"(\.\.\.|{_NUMBER})", shown)
    pattern = re.escape(pieces[0])
    numbers = []
    for variable, literal in zip(pieces[1::2], pieces[2::2], strict=True):
        if variable == "...":
            pattern += ".*"
        else:
            pattern += f"({_NUMBER})"
            numbers.append(variable)
        pattern += re.escape(literal)
    found = re.fullmatch(pattern, printed)
    return bool(found) and all(map(_is_close, numbers, found.groups()))


def _is_close(shown, printed):
    expected = float(shown.replace(",", ""))
    share = abs(expected) / 100
    tolerance = 0.01 + share if "." in shown else min(share, 2)
    return abs(float(printed.replace(",", "")) - expected) <= tolerance


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return matches(want, got)
