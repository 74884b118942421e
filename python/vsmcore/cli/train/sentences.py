"""vsmcore train dcnn, vsmcore train recursive"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import DCNN, RecursiveNet, read_labelled
from vsmcore.cli.train.job import (
    Job,
    checkpoint_options,
    training_options,
    validation_option,
    vectors_option,
)
from vsmcore.text.columns import is_table
from vsmcore.text.labelled import LabelledOptions, read_texts


@click.command()
@training_options(DCNN, LabelledOptions)
@checkpoint_options
@validation_option
@vectors_option
def dcnn(data: Sequence[str], validation: str | None, vectors: str | None, **options: Any) -> None:
    """Train a convolutional classifier on the labelled texts in DATA."""
    job = Job(DCNN, [*data, validation, vectors], options, LabelledOptions)
    job.model._check_layers()
    _train_classifier(job, data, validation, vectors=vectors)


@click.command()
@training_options(RecursiveNet, LabelledOptions)
@checkpoint_options
@validation_option
@vectors_option
@click.option("--unlabelled", metavar="FILE", help="More texts, for the autoencoder alone.")
@click.option("--pretrained", metavar="FILE", help="A recursive model to start from.")
def recursive(
    data: Sequence[str], validation: str | None, unlabelled: str | None, **options: Any
) -> None:
    """Train a recursive classifier or autoencoder on the trees or texts in DATA."""
    extras = {name: options.pop(name) for name in ("vectors", "pretrained")}
    inputs = [*data, validation, unlabelled, *extras.values()]
    job = Job(RecursiveNet, inputs, options, LabelledOptions)
    job.model._check_trees()
    if unlabelled:
        column = job.reading.column if is_table(unlabelled) else None
        reading = LabelledOptions(column=column, encoding=job.reading.encoding)
        extras["unlabelled"] = read_texts(unlabelled, reading)
    if job.model.reconstruction < 1:
        _train_classifier(job, data, validation, **extras)
        return
    texts = read_texts(data, job.reading)
    held_out = read_texts(validation, job.reading) if validation else None
    job.fit(f"{len(texts):,} texts", texts, validation=held_out, **extras)
    job.report("no labels", n_texts=len(texts))


def _train_classifier(job: Job, data: Sequence[str], validation: str | None, **extras: Any) -> None:
    reading = job.reading.get_params()
    texts, labels = read_labelled(data, **reading)
    held_out = read_labelled(validation, **reading) if validation else None
    job.fit(f"{len(texts):,} texts", texts, labels, validation=held_out, **extras)
    classes, detail = job.model.classes_.tolist(), ""
    best = min(job.model.history, key=lambda epoch: epoch.validation_loss or 0)
    if best.validation_accuracy is not None:
        detail = f", validation accuracy {best.validation_accuracy:.3f}"
    job.report(f"{len(classes):,} classes{detail}", n_texts=len(texts), classes=classes)
