"""The reference of the command line. It is the same under every version of click."""

import inspect
import textwrap
from collections.abc import Iterator

import click

from tools.reference.markdown import NOTICE, escaped, joined, link_to, table
from vsmcore.cli.app import app

INTRODUCTION = """\
`vsmcore COMMAND --help` shows the same. An option with no default here is either off or chosen
as its description says. [Command line](../command-line.md) explains config files, JSON and
errors."""

_METAVARS = {"integer": "N", "float": "X"}


def page() -> str:
    blocks = ["# Commands", NOTICE, INTRODUCTION, _contents("vsmcore", app)]
    first_with: dict[str, str] = {}
    for name, command in _commands_under("vsmcore", app):
        blocks.append(f"{'#' * len(name.split())} {name}")
        blocks.append(f"```text\n{name} {_usage(command)}".rstrip() + "\n```")
        blocks += _paragraphs(command.help or "")
        if isinstance(command, click.Group):
            blocks.append(_contents(name, command))
        elif rows := [_row(option) for option in _options(command)]:
            options = table(["Option", "Default", "Meaning"], rows)
            first = first_with.setdefault(options, name)
            blocks.append(options if first == name else f"It has the options of {link_to(first)}.")
    return joined(blocks)


def _children(name: str, group: click.Group) -> list[tuple[str, click.Command]]:
    found = [(f"{name} {child}", group.commands[child]) for child in sorted(group.commands)]
    return [(child, command) for child, command in found if not command.hidden]


def _commands_under(name: str, group: click.Group) -> Iterator[tuple[str, click.Command]]:
    for child, command in _children(name, group):
        yield child, command
        if isinstance(command, click.Group):
            yield from _commands_under(child, command)


def _contents(name: str, group: click.Group) -> str:
    rows = [
        [link_to(child), " ".join(next(_paragraphs(command.help or "")).split())]
        for child, command in _children(name, group)
    ]
    return table(["Command", "What it does"], rows)


def _paragraphs(help: str) -> Iterator[str]:
    for paragraph in inspect.cleandoc(help).split("\n\n"):
        if paragraph.startswith("\b"):  # Click's mark for lines that must stay as they are.
            yield f"```text\n{textwrap.dedent(paragraph[2:])}\n```"
        else:
            yield escaped(paragraph)


def _options(command: click.Command) -> list[click.Option]:
    return [one for one in command.params if isinstance(one, click.Option) and not one.hidden]


def _usage(command: click.Command) -> str:
    if isinstance(command, click.Group):
        return "COMMAND ..."
    pieces = ["[OPTIONS]"] if _options(command) else []
    for argument in command.params:
        if isinstance(argument, click.Argument):
            piece = str(argument.name).upper()
            if argument.nargs != 1:
                piece += "..."
            pieces.append(argument.metavar or (piece if argument.required else f"[{piece}]"))
    return " ".join(pieces)


def _row(option: click.Option) -> list[str]:
    names = ", ".join([*option.opts, *option.secondary_opts])
    notes = [escaped(" ".join((option.help or "").split()))]
    if isinstance(option.type, click.Choice):
        names += " NAME"
        notes.append("One of " + ", ".join(f"`{one}`" for one in option.type.choices) + ".")
    elif not option.is_flag:
        metavar = option.metavar or _METAVARS.get(option.type.name.split()[0], "TEXT")
        names += " " + metavar.replace("|", " or ")
    if option.required:
        notes.append("Required.")
    return [f"`{names}`", _default(option), " ".join(filter(None, notes))]


def _default(option: click.Option) -> str:
    default = option.to_info_dict()["default"]
    if default is None or callable(default) or default in ("", ()):
        return ""
    if option.secondary_opts:
        return f"`{option.opts[0] if default else option.secondary_opts[0]}`"
    return "" if option.is_flag else f"`{default}`"
