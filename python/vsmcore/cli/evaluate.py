"""vsmcore evaluate"""

import dataclasses
import os
import typing
from collections.abc import Sequence
from typing import Any

import click

import vsmcore
from vsmcore._errors import MissingFileError
from vsmcore._loading import from_stored, placed
from vsmcore._storage import Stored
from vsmcore.cli import joint, output
from vsmcore.cli.options import all_of, device_option, json_option, options_of, pick
from vsmcore.datasets.files import obtainable, standard_set
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.evaluation.joint import JointModel, evaluate_joint
from vsmcore.evaluation.result import HEADINGS, Tried, shown
from vsmcore.evaluation.tasks import EvaluationOptions, own_task, run_test, tasks_for
from vsmcore.lm.ngram.arpa import is_arpa
from vsmcore.text import labelled
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors import formats
from vsmcore.vectors.formats import ReadOptions

test_options = all_of(
    options_of(EvaluationOptions),
    click.option("--parses", metavar="FILE", help="CoNLL-U, to find typical fillers of verbs in."),
    joint.languages_option,
    options_of(LabelledOptions, without=["format"]),
    options_of(ReadOptions, without=["encoding", "format"]),
    click.option(
        "--format",
        type=click.Choice([*typing.get_args(formats.Format), *typing.get_args(labelled.Format)]),
        help="Of the vectors' file, or of a classifier's tests. Default: what the contents show.",
    ),
    device_option,
)


@click.command()
@click.argument("model")
@click.argument("tests", nargs=-1)
@click.option("--sections", is_flag=True, help="Show each section of a test too.")
@test_options
@json_option
def evaluate(
    model: str, tests: Sequence[str], sections: bool, as_json: bool, **options: Any
) -> None:
    """Score MODEL on TESTS: files, or names of standard sets.

    With no TESTS, every standard set that suits MODEL is run. A classifier's files count as one
    test, and so do a joint model's, which are as for its training.
    """
    held = open_for_tests(model, options)
    results = [result._plain() for result in run_tests(held, tests, options)]
    if as_json:
        output.print_json([_record(result) for result in results])
    elif results[0].confusion:
        _print_classification(results[0], results[0].confusion)
    else:
        rows = [HEADINGS]
        for result in results:
            parts = result.sections.values() if sections or isinstance(held, JointModel) else ()
            own = (part._cells() for part in parts if part.name != result.name)
            rows += [result._cells(), *(["  " + name, *rest] for name, *rest in own)]
        output.print_table(rows, left_columns=2)


def tests_for(model: Any, task: Any) -> list[str]:
    if not (tests := obtainable((task,) if task else tasks_for(model))):
        raise MissingFileError("name a test file, or set VSMCORE_DATA to the standard sets' folder")
    return tests


def run_tests(model: Any, tests: Sequence[str], options: dict[str, Any]) -> list[Tried]:
    settings, languages = pick(EvaluationOptions, options), options["languages"]
    task = settings.task or own_task(model)

    def read(paths: Any) -> Any:
        return vsmcore.read_labelled(paths, **pick(LabelledOptions, options).get_params())

    if isinstance(model, JointModel):
        data = joint.tests_for(model, tests, task, languages)
        if task == "transfer":
            data = [(language, read(path)) for language, path in data]
        return [evaluate_joint(model, data, task, languages, options["encoding"])]
    if task == "classification" == own_task(model) and tests and not any(map(standard_set, tests)):
        texts, labels = read(tests)
        return [evaluate_classifier(model, texts, labels, ", ".join(map(os.path.basename, tests)))]
    given = {"encoding": options["encoding"], "parses": options["parses"], **settings.get_params()}
    return [run_test(model, test, **given) for test in tests or tests_for(model, settings.task)]


def open_for_tests(path: str, options: dict[str, Any]) -> Any:
    device = options["device"]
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
        rows.append([part.name, f"{part.n_items:,}", shown(part.score), "", *cells])
    output.print_table(rows)
    if n_strange := result.n_items - result.n_covered:
        output.note(f"{n_strange:,} texts have labels that the model lacks; see --relabel")


def _record(result: vsmcore.Evaluation) -> dict[str, object]:
    sections = {name: _record(part) for name, part in result.sections.items()}
    return dataclasses.asdict(result) | {"coverage": result.coverage, "sections": sections}
