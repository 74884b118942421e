"""vsmcore compare"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import _files, _tables
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.evaluate import open_for_tests, run_tests, standard_tests_for, test_options
from vsmcore.cli.options import json_option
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
    help="A test file, or the name of a standard set. May be repeated. Default: every standard "
    "set that suits the first model.",
)
@click.option("--html", "page", metavar="FILE", help="Also write the report as a web page.")
@test_options
@json_option
def compare(
    models: Sequence[str], tests: Sequence[str], page: str | None, as_json: bool, **options: Any
) -> None:
    """Compare MODELS on the test items whose words they all know."""
    if len(set(models)) < max(len(models), 2):
        raise SettingError("name two or more different models")
    _files.check_outputs([page], [*models, *_files_of(tests), options["parses"]])
    opened = {path: open_for_tests(path, tests, options) for path in models}
    tests = tests or standard_tests_for(opened[models[0]], options["task"])
    by_model = [run_tests(model, tests, options) for model in opened.values()]
    by_test = zip(*by_model, strict=True)
    comparisons = [compared(dict(zip(models, results, strict=True))) for results in by_test]
    if page:
        tables = (comparison._repr_html_() for comparison in comparisons)
        html = _tables.as_page("Models compared", _LEGEND, tables)
        with _files.write_whole(page) as stream:
            stream.write(html.encode(errors="replace"))
    if as_json:
        output.print_json(comparisons)
    else:
        click.echo("\n\n".join(map(str, comparisons)))
        output.note(f"\n{_LEGEND}")


def _files_of(tests: Sequence[str]) -> list[str]:
    """A test is a file, a folder, a glob, LANG=FILE, or a standard set's name."""
    names = [*tests, *(test.partition("=")[2] for test in tests)]
    return [name for name in names if name and _files.files_named_by(name)]
