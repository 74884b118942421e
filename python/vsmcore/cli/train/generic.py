"""The training command that a model gets from its protocol."""

import inspect
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import read_labelled
from vsmcore._model import Estimator, Model
from vsmcore._protocols import Classifier
from vsmcore.cli.options import all_of
from vsmcore.cli.train.job import (
    Job,
    checkpoint_options,
    training_options,
    validation_option,
    vectors_option,
)
from vsmcore.text.file_options import FileOptions
from vsmcore.text.labelled import LabelledOptions

_FILE_OPTIONS = {"validation": validation_option, "vectors": vectors_option}


def command_for(kind: type[Estimator[Any]]) -> click.Command:
    """A classifier is trained on labelled files, and any other model on text."""
    is_classifier = issubclass(kind, Classifier)
    reading = LabelledOptions if is_classifier else FileOptions
    arguments = inspect.signature(kind.fit).parameters  # type: ignore[attr-defined]
    names = [name for name in _FILE_OPTIONS if name in arguments]

    def train(data: Sequence[str], **options: Any) -> None:
        files = {name: path for name in names if (path := options.pop(name))}
        job = Job(kind, [*data, *files.values()], options, reading)
        (train_classifier if is_classifier else _train_on_text)(job, data, **files)

    decorators = [training_options(kind, reading), *(_FILE_OPTIONS[name] for name in names)]
    if issubclass(kind, Model):
        decorators.append(checkpoint_options)
    holds = "labelled texts" if is_classifier else "a sentence on each line"
    summary = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0]
    return click.command(help=f"{summary}\n\nDATA has {holds}.")(all_of(*decorators)(train))


def train_classifier(job: Job, data: Sequence[str], **extras: Any) -> None:
    reading = job.reading.get_params()
    texts, labels = read_labelled(data, **reading)
    if extras.get("validation"):
        extras["validation"] = read_labelled(extras["validation"], **reading)
    job.fit(f"{len(texts):,} texts", texts, labels, **extras)
    report_classifier(job, len(texts), job.validation_accuracy())


def report_classifier(job: Job, n_texts: int, accuracy: float | None) -> None:
    classes = job.model.classes_.tolist()
    detail = f"{len(classes):,} classes"
    if accuracy is not None:
        detail += f", validation accuracy {accuracy:.3f}"
    job.report(detail, n_texts=n_texts, classes=classes, validation_accuracy=accuracy)


def _train_on_text(job: Job, data: Sequence[str], **extras: Any) -> None:
    corpus = job.read(data)
    if "validation" in extras:
        extras["validation"] = job.read([extras["validation"]], corpus._tokenizer)
    job.fit(f"{corpus.n_tokens:,} tokens", corpus, **extras)
    job.report(f"from {corpus.n_tokens:,} tokens")
