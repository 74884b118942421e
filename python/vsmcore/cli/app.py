"""The command group, and how errors and warnings reach the user."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

import vsmcore
from vsmcore.cli.compare import compare
from vsmcore.cli.convert import convert
from vsmcore.cli.demo import demo
from vsmcore.cli.encode import encode
from vsmcore.cli.evaluate import evaluate
from vsmcore.cli.fasttext_tool import fasttext
from vsmcore.cli.filter import filter_command
from vsmcore.cli.generate import generate
from vsmcore.cli.info import info
from vsmcore.cli.kenlm_tools import KENLM_TOOLS
from vsmcore.cli.mix import mix
from vsmcore.cli.plot import plot
from vsmcore.cli.predict import predict
from vsmcore.cli.query import analogy, nearest
from vsmcore.cli.score import score
from vsmcore.cli.train import train
from vsmcore.cli.word2vec_tool import word2vec

_INTERRUPTED = 130  # What a shell reports for Ctrl-C.


@click.group(
    commands=[
        demo,
        info,
        train,
        nearest,
        analogy,
        evaluate,
        score,
        generate,
        mix,
        predict,
        filter_command,
        encode,
        convert,
        compare,
        plot,
        fasttext,
        word2vec,
        *KENLM_TOOLS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(vsmcore.__version__, prog_name="vsmcore")
def app() -> None:
    """Vector space models of meaning. Start with: vsmcore demo"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A word may be outside the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    program = os.path.basename(sys.argv[0])
    if arguments is None and any(tool.name == program for tool in KENLM_TOOLS):
        arguments = [program, *sys.argv[1:]]  # Through a link, for scripts that want a folder.
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: click.echo(f"warning: {message}", err=True)
        try:
            sys.exit(app.main(arguments, "vsmcore", standalone_mode=False) or 0)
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
            _fail(str(error), 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
