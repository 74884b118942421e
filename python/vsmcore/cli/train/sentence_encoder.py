"""vsmcore train sentence-encoder"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import SentenceEncoder
from vsmcore.cli.options import columns_option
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
@columns_option
@validation_option
@vectors_option
@checkpoint_options
def sentence_encoder(
    data: Sequence[str],
    columns: list[str] | None,
    validation: str | None,
    vectors: str | None,
    **options: Any,
) -> None:
    """Train sentence vectors on DATA: a text on each line, or with --columns a table of pairs."""
    job = Job(SentenceEncoder, [*data, validation, vectors], options)
    job.fit(
        "the pairs",
        Files(data),
        columns=columns,
        validation=validation,
        vectors=vectors,
        **job.file_options,
    )
    job.report("from pairs" if columns else "from plain text")
