"""vsmcore evaluate"""

import dataclasses
import os
import typing
from collections.abc import Sequence
from typing import Any

import click

import vsmcore
from vsmcore._errors import MissingFileError
from vsmcore._loading import from_stored
from vsmcore._storage import Stored
from vsmcore.cli import joint, output
from vsmcore.cli.options import device_option, json_option, options_of, pick, placed
from vsmcore.datasets.files import obtainable, standard_set
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.evaluation.evaluate import EvaluationOptions, own_task, tasks_for
from vsmcore.evaluation.joint import JointModel, evaluate_joint
from vsmcore.lm.ngram.arpa import is_arpa
from vsmcore.text import labelled
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors import formats
from vsmcore.vectors.formats import ReadOptions


@click.command()
@click.argument("model")
@click.argument("tests", nargs=-1)
@options_of(EvaluationOptions)
@click.option("--sections", is_flag=True, help="Show each section of a test too.")
@click.option("--parses", metavar="FILE", help="CoNLL-U, to find typical fillers of verbs in.")
@joint.languages_option
@options_of(LabelledOptions, without=["format"])
@options_of(ReadOptions, without=["encoding", "format"])
@click.option(
    "--format",
    type=click.Choice([*typing.get_args(formats.Format), *typing.get_args(labelled.Format)]),
    help="Of the vectors' file, or of a classifier's tests. Default: what the contents show.",
)
@device_option
@json_option
def evaluate(
    model: str,
    tests: Sequence[str],
    sections: bool,
    parses: str | None,
    languages: list[str] | None,
    device: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Score MODEL on TESTS: files, or names of standard sets.

    With no TESTS, every standard set that suits MODEL is run. A classifier's files count as one
    test, and so do a joint model's, which are as for its training.
    """
    settings, held = pick(EvaluationOptions, options), _open(model, options, device)
    task = settings.task or own_task(held)
    if isinstance(held, JointModel):
        data = joint.tests_for(held, tests, task, languages)
        if task == "transfer":
            reading = pick(LabelledOptions, options).get_params()
            data = [(language, vsmcore.read_labelled(path, **reading)) for language, path in data]
        results, sections = [evaluate_joint(held, data, task, languages, options["encoding"])], True
    elif task == "classification" == own_task(held) and tests and not any(map(standard_set, tests)):
        data = vsmcore.read_labelled(tests, **pick(LabelledOptions, options).get_params())
        results = [evaluate_classifier(held, *data, ", ".join(map(os.path.basename, tests)))]
    elif tests := tests or obtainable((settings.task,) if settings.task else tasks_for(held)):
        given = {"encoding": options["encoding"], "parses": parses, **settings.get_params()}
        results = [vsmcore.evaluate(held, test, **given) for test in tests]
    else:
        raise MissingFileError("name a test file, or set VSMCORE_DATA to the standard sets' folder")
    if as_json:
        output.print_json([_record(result) for result in results])
    elif results[0].confusion:
        _print_classification(results[0], results[0].confusion)
    else:
        rows = [["test", "metric", "score", "95% interval", "coverage", "items", "score on all"]]
        for result in results:
            rows.append(_row(result))
            rows += [
                _row(part, "  ")
                for part in result.sections.values()
                if sections and part.name != result.name
            ]
        output.print_table(rows, left_columns=2)


def _open(path: str, options: dict[str, Any], device: str) -> Any:
    if is_arpa(path):
        return placed(vsmcore.NgramLM.load(path), device)
    is_own = options["format"] in typing.get_args(formats.Format)
    reading = ReadOptions(limit=options["limit"], errors=options["errors"])
    source = formats.open_file(
        path, reading.set_params(format=options["format"] if is_own else None)
    )
    if not isinstance(source, Stored):
        return vsmcore.Vectors._of(*source).to(device)
    if isinstance(held := from_stored(source), vsmcore.LanguageModel) or hasattr(held, "encode"):
        return placed(held, device)
    return vsmcore.Vectors._from_stored(source, reading.limit).to(device)


def _print_classification(result: vsmcore.Evaluation, confusion: list[list[int]]) -> None:
    click.echo(f"{result.name}: accuracy {result.overall_score:.3f} on {result.n_items:,} texts\n")
    rows = [["label", "texts", "F1", "predicted as:", *result.sections]]
    for part, counts in zip(result.sections.values(), confusion, strict=True):
        cells = [f"{count:,}" for count in counts]
        rows.append([part.name, f"{part.n_items:,}", output.score(part.score), "", *cells])
    output.print_table(rows)
    if n_strange := result.n_items - result.n_covered:
        output.note(f"{n_strange:,} texts have labels that the model lacks; see --relabel")


def _record(result: vsmcore.Evaluation) -> dict[str, object]:
    sections = {name: _record(part) for name, part in result.sections.items()}
    return dataclasses.asdict(result) | {"coverage": result.coverage, "sections": sections}


def _row(result: vsmcore.Evaluation, indent: str = "") -> list[str]:
    return [
        indent + result.name,
        result.metric,
        output.score(result.score),
        "..".join(map(output.score, result.interval)),
        f"{result.coverage:.1%}",
        f"{result.n_items:,}",
        output.score(result.overall_score),
    ]
