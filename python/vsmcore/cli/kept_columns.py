"""--keep: columns of the input that are printed with each answer."""

import re
from collections.abc import Iterable, Sequence

import click

from vsmcore.cli import output
from vsmcore.cli.options import split_each_at_commas

_BREAKS = re.compile(r"[\t\r\n]")

keep_option = click.option(
    "--keep",
    metavar="A,B",
    multiple=True,
    callback=split_each_at_commas,
    help="Copy these columns of a table to the output, by name or number. --json keeps every value "
    "exactly. Other output replaces tabs and newlines, or guards a spreadsheet from formulas.",
)


def as_lines(answers: Iterable[str], kept: list[list[object]]) -> str:
    """A line for each answer. Its kept values come first, and tabs separate them."""
    if not kept:
        return "\n".join([*answers, ""])
    pairs = zip(kept, answers, strict=True)
    return "".join(f"{as_fields(values)}\t{answer}\n" for values, answer in pairs)


def as_json_lines(
    answers: Iterable[dict[str, object]], keep: Sequence[str], kept: list[list[object]]
) -> str:
    """Kept values are under a key of their own, since a column may be named `label` or `score`."""
    if kept:
        pairs = zip(kept, answers, strict=True)
        answers = ({"kept": by_name(keep, values)} | answer for values, answer in pairs)
    return "".join(output.json_text(answer) + "\n" for answer in answers)


def by_name(keep: Sequence[str], values: list[object]) -> dict[str, object]:
    return dict(zip(keep, values, strict=True))


def as_fields(values: list[object]) -> str:
    return "\t".join(map(as_field, values))


def as_field(value: object) -> str:
    return _BREAKS.sub(" ", str(as_cell(value)))


def as_cell(value: object) -> object:
    """A null is empty, and a list or an object is written in JSON."""
    if value is None:
        return ""
    return output.json_text(value) if isinstance(value, list | dict | bool) else value
