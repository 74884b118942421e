"""vsmcore run"""

import os
import re
import signal
import subprocess
import sys

import click

from vsmcore._errors import SettingError
from vsmcore.compat.installing import pass_on

_TAKE_A_VALUE = ("W", "X")


class _PythonCommand(click.Command):
    """Every argument is Python's or the script's, but for a first one that asks for help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        wants_help = bool(args) and args[0] in ctx.help_option_names
        return super().parse_args(ctx, args[:1] if wants_help else ["--", *args])


@click.command(cls=_PythonCommand)
@click.argument("script")
@click.argument("arguments", nargs=-1)
def run(script: str, arguments: tuple[str, ...]) -> None:
    """Run a Python program with vsmcore as its gensim, fasttext and kenlm.

    This stands for `python`, so SCRIPT may also be `-m MODULE` or `-c CODE`, and Python's own
    options may come before it.
    """
    _check_python_options([script, *arguments])
    environment = dict(os.environ)
    pass_on(environment)
    command = [sys.executable, script, *arguments]
    if sys.platform == "win32":  # There exec returns at once, and splits arguments at spaces.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the script too.
        sys.exit(subprocess.call(command, env=environment))
    # A new Python in this process gives the script its usual argv, path, signals and tracebacks.
    os.execve(sys.executable, command, environment)


def _check_python_options(arguments: list[str]) -> None:
    """With some, the program would silently get the original packages."""
    remaining = iter(arguments)
    for argument in remaining:
        option = re.fullmatch(r"(?s)-(?!-|\Z)([^cmWX]*)([cmWX]?)(.*)", argument)
        if option is None:
            return
        flags, last, value = option.groups()
        if found := re.search("[EIS]", flags):
            raise SettingError(
                f"with -{found[0]}, Python ignores the hook that replaces the packages; "
                "leave it out, or call vsmcore.compat.install() in the program"
            )
        if last and last not in _TAKE_A_VALUE:
            return
        if last and not value:
            next(remaining, None)
