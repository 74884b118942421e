"""vsmcore compare"""

import os
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import _files, _tables
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.evaluate import open_for_tests, run_tests, test_options, tests_for
from vsmcore.cli.options import json_option
from vsmcore.datasets.files import standard_set
from vsmcore.evaluation.comparison import compared

_LEGEND = (
    "Scores are on the items that every model covers. Differences are from the first model, and "
    "* marks one whose paired interval leaves out 0."
)


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option(
    "-t",
    "--test",
    "tests",
    multiple=True,
    metavar="TEST",
    help="As for evaluate. Default: every standard set that suits the first model.",
)
@click.option("--html", "page", metavar="FILE", help="Write a web page too.")
@test_options
@json_option
def compare(
    models: Sequence[str], tests: Sequence[str], page: str | None, as_json: bool, **options: Any
) -> None:
    """Score MODELS side by side, on the items that all of them cover."""
    if len(set(models)) < max(len(models), 2):
        raise SettingError("name two or more different models")
    test_files = [test for test in tests if not standard_set(test) and os.path.exists(test)]
    _files.check_outputs([page], [*models, *test_files, options["parses"]])
    held = {path: open_for_tests(path, options) for path in models}
    tests = tests or tests_for(held[models[0]], options["task"])
    by_test = zip(*(run_tests(model, tests, options) for model in held.values()), strict=True)
    comparisons = [compared(dict(zip(models, results, strict=True))) for results in by_test]
    if page:
        tables = (comparison._repr_html_() for comparison in comparisons)
        with _files.write_whole(page) as stream:
            stream.write(
                _tables.as_page("Models compared", _LEGEND, tables).encode(errors="replace")
            )
    if as_json:
        output.print_json(comparisons)
    else:
        click.echo("\n\n".join(map(str, comparisons)))
        output.note(f"\n{_LEGEND}")
