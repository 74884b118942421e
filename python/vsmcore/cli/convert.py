"""vsmcore convert"""

import os
import typing
from typing import Any

import click

from vsmcore import Vectors, _files
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.options import json_option, options_of
from vsmcore.vectors.formats import Format, ReadOptions, format_for


@click.command()
@click.argument("source")
@click.argument("target")
@click.option(
    "--to",
    type=click.Choice(typing.get_args(Format)),
    help="The format to write. Default: what TARGET's suffix names.",
)
@options_of(ReadOptions)
@json_option
def convert(source: str, target: str, to: Format | None, as_json: bool, **reading: Any) -> None:
    """Write the vectors of SOURCE as TARGET: .vsm, .vec, .txt or .bin, compressed or not."""
    if target == _files.STANDARD_INPUT:
        raise SettingError("to write to standard output, name /dev/stdout and give --to")
    to = format_for(target, to)
    _files.check_writable(target)
    if os.path.isfile(source) and os.path.isfile(target) and os.path.samefile(source, target):
        raise SettingError(f"{target} is the source; name another target")
    vectors = Vectors.load(source, **reading)
    vectors.save(target, format=to)
    if as_json:
        output.print_json(
            {"output": target, "format": to, "n_keys": len(vectors), "dim": vectors.dim}
        )
    else:
        output.note(f"{target}: {len(vectors):,} keys, dimension {vectors.dim}")
