"""vsmcore evaluate"""

import dataclasses
import os
import statistics
import typing
from collections.abc import Sequence
from typing import Any

import click

import vsmcore
from vsmcore import Evaluation, LinearClassifier, Vectors
from vsmcore._errors import DataError, MissingFileError
from vsmcore._loading import from_stored, has_foreign_ngrams, is_static_model, placed
from vsmcore._protocols import Classifier, Encoder, PairScorer
from vsmcore._storage import Stored
from vsmcore.cli import joint, output
from vsmcore.cli.options import all_of, columns_option, device_option, json_option, options_of, pick
from vsmcore.datasets.files import obtainable, standard_set
from vsmcore.evaluation.confusion import SparseConfusion, mistakes_in
from vsmcore.evaluation.joint import evaluate_joint
from vsmcore.evaluation.result import HEADINGS, ItemizedEvaluation, shown
from vsmcore.evaluation.tasks import EvaluationOptions, Task, default_task, run_test, tasks_for
from vsmcore.lm import LanguageModel
from vsmcore.text import labelled
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors import fasttext, formats
from vsmcore.vectors.formats import ReadOptions

_VECTOR_FORMATS = typing.get_args(formats.Format)
_MOST_LABELS_IN_MATRIX = 50
_ROWS_IN_SUMMARY = 10
_LABEL_HEADINGS = ["label", "texts", "precision", "recall", "F1"]

test_options = all_of(
    options_of(EvaluationOptions),
    click.option(
        "--parses",
        metavar="FILE",
        help="A parsed corpus in CoNLL-U, for tests of selectional preference.",
    ),
    joint.languages_option,
    columns_option,
    options_of(LabelledOptions, without=["format"]),
    options_of(ReadOptions, without=["encoding", "format"]),
    click.option(
        "--vectors-encoding",
        default="utf-8",
        show_default=True,
        help="The encoding of the keys in a file of vectors. --encoding applies to the test files.",
    ),
    click.option(
        "--format",
        type=click.Choice([*_VECTOR_FORMATS, *typing.get_args(labelled.Format)]),
        help="The format of the file of vectors, or of the test files. Default: detected.",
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

    With no TESTS, it runs every standard set that suits MODEL. For a classifier, all the files
    together are one test. For a joint model, give the files in the same form as for training.
    """
    opened = open_for_tests(model, tests, options)
    results = run_tests(opened, tests, options)
    if as_json:
        output.print_json([_record(result) for result in results])
    elif results[0].task == "classification":
        _print_classification(results[0], sections)
    else:
        _print_scores(results, sections or isinstance(opened, PairScorer))


def standard_tests_for(model: object, task: Task | None) -> list[str]:
    if not (tests := obtainable((task,) if task else tasks_for(model))):
        raise MissingFileError("name a test file, or set VSMCORE_DATA to the standard sets' folder")
    return tests


def run_tests(
    model: object, tests: Sequence[str], options: dict[str, Any]
) -> list[ItemizedEvaluation]:
    settings = pick(EvaluationOptions, options)
    text_format = None if options["format"] in _VECTOR_FORMATS else options["format"]
    reading = pick(LabelledOptions, options | {"format": text_format})
    task = settings.task or default_task(model)
    if isinstance(model, PairScorer):
        data = joint.tests_for(model, tests, task, options["languages"])
        return [evaluate_joint(model, data, task, options["languages"], reading)]
    is_classification = task == "classification" and isinstance(model, Classifier)
    if is_classification and tests and not any(map(standard_set, tests)):
        result = run_test(model, list(tests), **settings.get_params(), **reading.get_params())
        return [dataclasses.replace(result, name=", ".join(map(os.path.basename, tests)))]
    inputs = {name: options[name] for name in ("parses", "columns")}
    return [
        run_test(model, test, **inputs, **settings.get_params(), **reading.get_params())
        for test in tests or standard_tests_for(model, settings.task)
    ]


def open_for_tests(path: str, tests: Sequence[str], options: dict[str, Any]) -> object:
    """A model that has tests of its own, or else the word vectors in the file.

    One of fastText's classifiers gives its word vectors to standard sets and to other tasks.
    """
    device = options["device"]
    if is_static_model(path) or has_foreign_ngrams(path):
        return placed(vsmcore.load(path), device)
    reading = ReadOptions(
        limit=options["limit"],
        format=options["format"] if options["format"] in _VECTOR_FORMATS else None,
        encoding=options["vectors_encoding"],
        errors=options["errors"],
    )
    has_files = not all(map(standard_set, tests))
    has_labels = options["task"] == "classification" or (has_files and not options["task"])
    try:
        open_file = formats.open_file_or_classifier if has_labels else formats.open_file
        source = open_file(path, reading)
    except DataError as error:
        raise DataError(str(error).replace("--encoding", "--vectors-encoding")) from None
    if isinstance(source, fasttext.FastTextFile):
        return placed(LinearClassifier._from_fasttext(source, path), device)
    if not isinstance(source, Stored):
        return Vectors._of(*source).to(device)
    model = from_stored(source)
    if isinstance(model, Encoder | Classifier | LanguageModel):
        return placed(model, device)
    return Vectors._from_stored(source, reading.limit).to(device)


def _print_scores(results: Sequence[Evaluation], with_sections: bool) -> None:
    rows = [HEADINGS]
    for result in results:
        rows.append(result._cells())
        if with_sections:
            parts = [part for part in result.sections.values() if part.name != result.name]
            rows += [["  " + part.name, *part._cells()[1:]] for part in parts]
    output.print_table(rows, left_columns=2)


def _print_classification(result: Evaluation, every_class: bool) -> None:
    click.echo(f"{result.name}: {_headline(result)}\n")
    if len(result.sections) > _MOST_LABELS_IN_MATRIX:
        _print_summary(result, every_class)
    elif result.confusion:
        _print_matrix(result)
    else:
        output.print_table([_LABEL_HEADINGS, *map(_label_cells, result.sections.values())])
    if n_unseen := result.n_items - result.n_covered:
        has = "labels that the model lacks" if result.confusion else "none of the model's labels"
        output.note(f"{n_unseen:,} texts have {has}; see --relabel")
        if result.metric == "accuracy" and result.n_covered:
            output.note(f"they count as wrong; on the others, the accuracy is {result.score:.3f}")


def _headline(result: Evaluation) -> str:
    if result.metric == "accuracy":
        return f"accuracy {result.overall_score:.3f} on {result.n_items:,} texts"
    _, _, precision, recall, score = _label_cells(result)
    at_k = "".join(result.metric.partition("@")[1:])
    f1 = "" if at_k else f", F1 {score}"
    return f"precision{at_k} {precision}, recall{at_k} {recall}{f1} on {result.n_covered:,} texts"


def _label_cells(part: Evaluation) -> list[str]:
    shares = (part.precision, part.recall, part.score)
    return [part.name, f"{part.n_items:,}", *(shown(share or 0.0) for share in shares)]


def _print_matrix(result: Evaluation) -> None:
    rows = [[*_LABEL_HEADINGS, "predicted as:", *result.sections]]
    for part, counts in zip(result.sections.values(), result.confusion or [], strict=True):
        cells = [f"{count:,}" for count in counts]
        rows.append([*_label_cells(part), "", *cells])
    output.print_table(rows)


def _print_summary(result: Evaluation, every_class: bool) -> None:
    classes = [part for part in result.sections.values() if part.n_items]
    mean_f1 = statistics.fmean(part.score for part in classes)
    click.echo(f"{len(classes):,} labels have texts, and their mean F1 is {mean_f1:.3f}.")
    if not every_class:
        click.echo("These have the most texts; --sections lists them all.")
        classes = sorted(classes, key=lambda part: -part.n_items)[:_ROWS_IN_SUMMARY]
    click.echo()
    output.print_table([_LABEL_HEADINGS, *map(_label_cells, classes)])
    names = list(result.sections)
    if mistakes := mistakes_in(result.confusion or [])[:_ROWS_IN_SUMMARY]:
        rows = [[names[label], names[predicted], f"{n:,}"] for label, predicted, n in mistakes]
        click.echo("\nThe commonest mistakes:\n")
        output.print_table([["label", "predicted as", "texts"], *rows], left_columns=2)


def _record(result: Evaluation) -> dict[str, object]:
    record = result._fields()
    record["sections"] = {name: _record(part) for name, part in result.sections.items()}
    record["coverage"] = result.coverage
    if isinstance(result.confusion, SparseConfusion):
        record["confusion"] = None
    return record
