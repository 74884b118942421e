"""vsmcore train doc2vec"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Doc2Vec
from vsmcore._errors import SettingError
from vsmcore.cli.train.job import Job, checkpoint_options, training_options, vectors_option
from vsmcore.text.reading import Files


@click.command()
@training_options(
    Doc2Vec, targets="A .vsm file holds the whole model; .vec, .txt and .bin hold its word vectors."
)
@click.option(
    "--tag-column",
    "tag_columns",
    multiple=True,
    metavar="COLUMN",
    help="A table's column of tags, such as ids. Repeat it for more. Default: numbers from 0.",
)
@vectors_option
@checkpoint_options
def doc2vec(
    data: Sequence[str],
    tag_columns: Sequence[str],
    vectors: str | None,
    **options: Any,
) -> None:
    """Train document vectors on DATA, which has a document on each line or row."""
    job = Job(Doc2Vec, [*data, vectors], options)
    model = job.model
    if not (job.saves_model or model._has_word_vectors):
        raise SettingError(f"there will be no word vectors for {job.target}; name a .vsm file")
    job.fit(
        "the documents",
        Files(data),
        tag_columns=tag_columns or None,
        vectors=vectors,
        **job.file_options,
    )
    n_tags = len(model.document_vectors)
    job.report(f"{n_tags:,} tags, dimension {model.dim}", n_tags=n_tags)
