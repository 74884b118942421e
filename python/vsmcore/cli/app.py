"""The command group, and how errors and warnings reach the user."""

import gc
import io
import os
import pkgutil
import sys
import warnings
from collections import UserDict
from collections.abc import Sequence
from typing import Any, NoReturn, cast

import click

import vsmcore
from vsmcore._system import system

_INTERRUPTED = 130  # What a shell reports for Ctrl-C.

# Each command's module under vsmcore.cli, and its name there.
_COMMANDS = {
    "analogy": "query:analogy",
    "build_binary": "kenlm_tools.build_binary:build_binary",
    "compare": "compare:compare",
    "convert": "convert:convert",
    "demo": "demo:demo",
    "duplicates": "duplicates:duplicates",
    "encode": "encode:encode",
    "evaluate": "evaluate:evaluate",
    "fasttext": "fasttext_tool:fasttext",
    "filter": "filter:filter_command",
    "generate": "generate:generate",
    "info": "info:info",
    "lmplz": "kenlm_tools.lmplz:lmplz",
    "mix": "mix:mix",
    "nearest": "query:nearest",
    "plot": "plot:plot",
    "predict": "predict:predict",
    "query": "kenlm_tools.query:query",
    "run": "run:run",
    "score": "score:score",
    "train": "train:train",
    "walk": "walk:walk",
    "word2vec": "word2vec_tool:word2vec",
}
_KENLM_TOOLS = ("lmplz", "build_binary", "query")


class _LazyCommands(UserDict[str, Any]):
    """Imports a command when it is used, so that none waits for the others' models."""

    def __getitem__(self, name: str) -> click.Command:
        place = f"vsmcore.cli.{self.data[name]}"
        return cast(click.Command, pkgutil.resolve_name(place))


@click.group(
    commands=_LazyCommands(_COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(vsmcore.__version__, prog_name="vsmcore")
def app() -> None:
    """Vector space models of meaning. Start with: vsmcore demo"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    system.set_up_standard_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A word may be outside the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    program = os.path.basename(sys.argv[0])
    if arguments is None and program in _KENLM_TOOLS:
        arguments = [program, *sys.argv[1:]]  # Through a link, for scripts that want a folder.
    if arguments is None or program in _KENLM_TOOLS:
        _import_command((arguments or sys.argv[1:] or [""])[0])
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: click.echo(f"warning: {message}", err=True)
        try:
            # Commands expand their own globs, and a word or a rule may hold * or $.
            status = app.main(
                arguments, "vsmcore", standalone_mode=False, windows_expand_args=False
            )
            sys.exit(status or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("interrupted", _INTERRUPTED)
        except MemoryError as error:
            _fail(f"out of memory; use a smaller --dim, --max-vocabulary or --limit ({error})", 1)
        except (vsmcore.Error, OSError) as error:
            if system.is_closed_pipe(error):  # As after `| head`, which needs no message.
                _exit(1)
            _fail(str(error), 1)


def _import_command(name: str) -> None:
    """Modules are never garbage, and searching them for it would slow the start and the exit."""
    gc.disable()
    app.commands.get(name)
    gc.freeze()
    gc.enable()


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"error: {' '.join(message.splitlines())}", err=True)
    _exit(status)


def _exit(status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
