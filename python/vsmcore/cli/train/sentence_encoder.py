"""vsmcore train sentence-encoder"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import SentenceEncoder
from vsmcore.cli.train.job import (
    Job,
    checkpoint_options,
    training_options,
    validation_option,
    vectors_option,
)
from vsmcore.text.reading import Files


@click.command("sentence-encoder")
@training_options(SentenceEncoder, targets="A .vsm file.")
@click.option(
    "--columns", metavar="A,B[,SCORE]", help="DATA is a table of pairs, with these columns."
)
@validation_option
@vectors_option
@checkpoint_options
def sentence_encoder(
    data: Sequence[str],
    columns: str | None,
    validation: str | None,
    vectors: str | None,
    **options: Any,
) -> None:
    """Train sentence vectors on DATA: a text on each line, or a table of pairs."""
    job = Job(SentenceEncoder, [*data, validation, vectors], options)
    names = None if columns is None else [name.strip() for name in columns.split(",")]
    job.fit(
        "the pairs",
        Files(data),
        columns=names,
        validation=validation,
        vectors=vectors,
        **job.file_options,
    )
    job.report("from pairs" if names else "from plain text")
