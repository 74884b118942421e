"""vsmcore train word2vec"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Word2Vec
from vsmcore.cli.train.job import Job, checkpoint_options, training_options
from vsmcore.words.word2vec import MIN_COUNT_FOR_TEXT


@click.command()
@training_options(Word2Vec)
@checkpoint_options
def word2vec(data: Sequence[str], **options: Any) -> None:
    """Train word vectors on DATA: files, folders, globs, a saved corpus, or - for a pipe."""
    job = Job(Word2Vec, data, options)
    corpus = job.read(data, job.model.min_count or MIN_COUNT_FOR_TEXT)
    job.fit(f"{corpus.n_tokens:,} tokens", corpus)
    if n_rare := corpus.n_tokens - int(job.model.vocabulary.counts.sum()):
        job.note(f"skipped {n_rare:,} tokens of words too rare for the vocabulary")
    job.report(f"dimension {job.model.dim}", n_tokens=corpus.n_tokens)
