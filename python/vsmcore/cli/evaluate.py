"""vsmcore evaluate"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import click

import vsmcore
from vsmcore._errors import MissingFileError
from vsmcore.cli import output
from vsmcore.cli.options import device_option, json_option, options_of, pick
from vsmcore.datasets import benchmarks
from vsmcore.evaluation.evaluate import EvaluationOptions
from vsmcore.vectors.formats import ReadOptions


@click.command()
@click.argument("model")
@click.argument("tests", nargs=-1)
@options_of(EvaluationOptions)
@click.option("--sections", is_flag=True, help="Show each section of a test too.")
@options_of(ReadOptions, without=["encoding"])
@click.option("--encoding", default="utf-8", show_default=True, help="The test files' encoding.")
@device_option
@json_option
def evaluate(
    model: str,
    tests: Sequence[str],
    sections: bool,
    encoding: str,
    device: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Score MODEL on TESTS: files, or names of standard sets under VSMCORE_DATA.

    With no TESTS, every standard set that is there is run.
    """
    if not (tests := tests or benchmarks.available()):
        raise MissingFileError("name a test file, or set VSMCORE_DATA to the standard sets' folder")
    settings = pick(EvaluationOptions, options).get_params()
    vectors = vsmcore.Vectors.load(model, **pick(ReadOptions, options).get_params()).to(device)
    results = [vsmcore.evaluate(vectors, test, encoding=encoding, **settings) for test in tests]
    if as_json:
        output.print_json([_record(result) for result in results])
        return
    rows = [["test", "metric", "score", "coverage", "items", "score on all"]]
    for result in results:
        rows.append(_row(result))
        rows += [_row(part, "  ") for part in result.sections.values() if sections]
    output.print_table(rows, left_columns=2)


def _record(result: vsmcore.Evaluation) -> dict[str, object]:
    sections = {name: _record(part) for name, part in result.sections.items()}
    return dataclasses.asdict(result) | {"coverage": result.coverage, "sections": sections}


def _row(result: vsmcore.Evaluation, indent: str = "") -> list[str]:
    return [
        indent + result.name,
        result.metric,
        output.score(result.score),
        f"{result.coverage:.1%}",
        f"{result.n_items:,}",
        output.score(result.overall_score),
    ]
