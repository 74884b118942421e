"""vsmcore train recursive"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import RecursiveNet
from vsmcore.cli.train.generic import train_classifier
from vsmcore.cli.train.job import (
    Job,
    checkpoint_options,
    training_options,
    validation_option,
    vectors_option,
)
from vsmcore.text.file_options import TABLE_FORMATS, format_by_suffix
from vsmcore.text.labelled import LabelledOptions, read_texts


@click.command()
@training_options(RecursiveNet, LabelledOptions)
@checkpoint_options
@validation_option
@vectors_option
@click.option(
    "--unlabelled", metavar="FILE", help="Extra texts without labels, to train the autoencoder on."
)
@click.option("--pretrained", metavar="FILE", help="A recursive model to start from.")
def recursive(
    data: Sequence[str], validation: str | None, unlabelled: str | None, **options: Any
) -> None:
    """Train a recursive classifier or autoencoder on the trees or texts in DATA."""
    extras = {name: options.pop(name) for name in ("vectors", "pretrained")}
    inputs = [*data, validation, unlabelled, *extras.values()]
    job = Job(RecursiveNet, inputs, options, LabelledOptions)
    if unlabelled:
        column = job.reading.column if format_by_suffix(unlabelled) in TABLE_FORMATS else None
        reading = LabelledOptions(column=column, encoding=job.reading.encoding)
        extras["unlabelled"] = read_texts(unlabelled, reading)
    if job.model.reconstruction < 1:
        train_classifier(job, data, validation=validation, **extras)
        return
    texts = read_texts(data, job.reading)
    held_out = read_texts(validation, job.reading) if validation else None
    job.fit(f"{len(texts):,} texts", texts, validation=held_out, **extras)
    job.report("no labels", n_texts=len(texts))
