"""vsmcore duplicates"""

from typing import Any

import click

from vsmcore import Vectors
from vsmcore.cli import kept_columns, output
from vsmcore.cli.options import device_option, json_option, options_of
from vsmcore.vectors.formats import ReadOptions


@click.command()
@click.argument("model")
@click.option(
    "--threshold",
    default=0.95,
    show_default=True,
    help="The minimum cosine for two keys to count as duplicates.",
)
@click.option("--exact", is_flag=True, help="Compare every pair, even if the file has an index.")
@options_of(ReadOptions)
@device_option
@json_option
def duplicates(
    model: str, threshold: float, exact: bool, device: str, as_json: bool, **reading: Any
) -> None:
    """List the groups of keys whose vectors are nearly the same.

    Each group is a line, with tabs between its keys.
    """
    groups = Vectors.load(model, **reading).to(device).near_duplicates(threshold, exact=exact)
    if as_json:
        output.print_json(groups)
        return
    for keys in groups:
        click.echo(kept_columns.as_fields(keys))
