"""vsmcore predict"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import click

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import Classifier
from vsmcore.backend.parallel import slices_of
from vsmcore.cli import kept_columns, output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_model,
    texts_options,
    threads_option,
)
from vsmcore.text import Tree
from vsmcore.text.labelled import LabelledOptions, read_records
from vsmcore.text.sources import Records
from vsmcore.text.top_labels import TopLabels

_PROBABILITIES_PER_BATCH = 1 << 18


class _Request(NamedTuple):
    """What is printed for each text. Without `top`, CSV and JSON have every probability."""

    top: int | None
    threshold: float
    keep: Sequence[str]
    has_lists: bool  # Whether a text gets every label that reaches the threshold.

    @property
    def label_heading(self) -> str:
        return "labels" if self.has_lists else "label"

    def found_in(self, classifier: Classifier, texts: Any) -> TopLabels:
        k = len(classifier._classes()) if self.has_lists else self.top or 1
        return classifier._top(texts, k, self.threshold, {})

    def top_labels(self, classifier: Classifier, texts: Any) -> list[list[tuple[Any, float]]]:
        found = self.found_in(classifier, texts)
        labels = found.labels_among(classifier._classes().labels)
        probabilities = found.probabilities.astype(float).round(6).tolist()
        return found.split(list(zip(labels, probabilities, strict=True)))


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option("--top", type=click.IntRange(1), metavar="K", help="Print the K likeliest labels.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), help="Omit labels whose probability is below this."
)
@click.option("--probability", is_flag=True, help="Print each label's probability after it.")
@click.option("--csv", "as_csv", is_flag=True, help="Print each text and all its probabilities.")
@click.option("--tree", is_flag=True, help="Print a recursive model's prediction at every node.")
@kept_columns.keep_option
@texts_options
@threads_option
@model_device_option
@cluster_options
@json_option
def predict(
    model: str,
    texts: Sequence[str],
    top: int | None,
    threshold: float | None,
    probability: bool,
    as_csv: bool,
    tree: bool,
    keep: Sequence[str],
    threads: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a label for each line, row or tree of TEXTS, or of standard input.

    A multi-label model prints every label whose probability reaches --threshold, or 0.5.
    """
    if [probability, as_csv, tree, as_json].count(True) > 1:
        raise SettingError("give only one of --probability, --csv, --tree and --json")
    if tree and (top or threshold is not None):
        raise SettingError("--tree prints one label a node, so --top and --threshold do not apply")
    cluster = Cluster.taken_from(reading)
    classifier = open_model(model, Classifier, "a classifier", device, threads)
    if tree and not hasattr(classifier, "predict_tree"):
        raise SettingError(f"--tree needs a recursive model, and {model} is not one")
    names = classifier._classes().names
    has_lists = top is None and classifier._is_multilabel()
    if threshold is None:
        threshold = classifier._usual_threshold() if has_lists else 0.0
    elif not has_lists:
        top = top or 1
    request = _Request(top and min(top, len(names)), threshold, keep, has_lists)
    n_printed = request.top or (len(names) if as_csv or as_json else 1)
    work: Callable[[Any, Records], str]
    if tree:
        work = _as_trees
    elif as_csv:
        work = partial(_as_csv, request)
    elif as_json:
        work = partial(_as_json, request)
    else:
        work = partial(_as_labels, probability, request)
    read = partial(_read, LabelledOptions(**reading), set(names), keep, n_printed)
    blocks = cluster.answers(classifier, work, read, texts)
    first = list(itertools.islice(blocks, 1))  # Errors come before the header.
    if as_csv:
        click.echo(_csv_header(request, names).encode(), nl=False)
    for block in itertools.chain(first, blocks):
        click.echo(block.encode() if as_csv or as_json else block, nl=False)


def _read(
    options: LabelledOptions, classes: set[str], keep: Sequence[str], n_printed: int, path: PathLike
) -> Iterator[Records]:
    """In batches whose output is small, however many labels are printed for each text."""
    size = max(_PROBABILITIES_PER_BATCH // n_printed, 1)
    for texts, kept in read_records(path, options, classes, keep):
        for part in slices_of(len(texts), size):
            yield Records(texts[part], kept[part])


def _as_labels(
    with_probability: bool, request: _Request, classifier: Classifier, records: Records
) -> str:
    found = request.found_in(classifier, records.texts)
    names = classifier._classes().names
    numbers = found.numbers.ids.tolist()
    shown = {number: " ".join(names[number].splitlines()) for number in set(numbers)}
    answers = list(map(shown.__getitem__, numbers))
    if with_probability:
        answers = list(map("{}\t{:.4f}".format, answers, found.probabilities.tolist()))
    if (found.numbers.lengths != 1).any():
        answers = list(map("\t".join, found.split(answers)))
    return kept_columns.as_lines(answers, records.kept)


def _as_trees(classifier: Any, records: Records) -> str:
    answers = (str(classifier.predict_tree(text)) for text in records.texts)
    return kept_columns.as_lines(answers, records.kept)


def _as_json(request: _Request, classifier: Classifier, records: Records) -> str:
    answers: list[dict[str, object]] = []
    if request.top:
        for own in request.top_labels(classifier, records.texts):
            named = {str(label): probability for label, probability in own}
            answers.append({"label": own[0][0] if own else None, "probabilities": named})
    else:
        names = classifier._classes().names
        for label, probabilities in _all_probabilities(request, classifier, records.texts):
            named = dict(zip(names, probabilities, strict=True))
            answers.append({request.label_heading: label, "probabilities": named})
    return kept_columns.as_json_lines(answers, request.keep, records.kept)


def _csv_header(request: _Request, names: list[str]) -> str:
    if request.top:
        ranks = range(1, request.top + 1)
        own = ["text", *(f"{name}_{rank}" for rank in ranks for name in ("label", "probability"))]
    else:
        own = ["text", request.label_heading, *(f"p({name})" for name in names)]
    kept = [f"kept_{name}" if name in own else name for name in request.keep]
    return output.csv_text([[*kept, *own]])


def _as_csv(request: _Request, classifier: Classifier, records: Records) -> str:
    if request.top:
        found = request.top_labels(classifier, records.texts)
        answers = [[*itertools.chain(*own), *["", ""] * (request.top - len(own))] for own in found]
    else:
        answers = [
            [",".join(map(str, label)) if request.has_lists else label, *own]
            for label, own in _all_probabilities(request, classifier, records.texts)
        ]
    kept = records.kept or [[] for _ in answers]
    return output.csv_text(
        [*map(kept_columns.as_cell, values), _plain(text), *answer]
        for values, text, answer in zip(kept, records.texts, answers, strict=True)
    )


def _all_probabilities(
    request: _Request, classifier: Classifier, texts: Any
) -> list[tuple[Any, list[float]]]:
    """Each text's label or list of labels, and the probability of every class."""
    probabilities = classifier.predict_proba(texts)
    labels = classifier._classes().labels
    k = len(labels) if request.has_lists else 1
    found = TopLabels.of_probabilities(probabilities, k, request.threshold)
    best = found.labels_among(labels)
    if request.has_lists:
        best = found.split(best)
    return list(zip(best, probabilities.round(6).tolist(), strict=True))


def _plain(text: str | Tree | list[object]) -> str:
    if isinstance(text, str):
        return text
    return " ".join(map(str, text.words if isinstance(text, Tree) else text))
