"""vsmcore train word2vec"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Corpus, Word2Vec
from vsmcore._errors import SettingError
from vsmcore.cli.cluster import cluster_options
from vsmcore.cli.joint import refuse_for
from vsmcore.cli.train.job import (
    Job,
    PhraseOptions,
    checkpoint_options,
    training_options,
    vectors_option,
)


@click.command()
@training_options(Word2Vec, PhraseOptions)
@vectors_option
@click.option("--update", metavar="MODEL", help="Train this model further, and add new words.")
@click.option("--frozen", metavar="FILE", help="Words whose vectors are not updated.")
@checkpoint_options
@cluster_options
def word2vec(
    data: Sequence[str], vectors: str | None, update: str | None, frozen: str | None, **options: Any
) -> None:
    """Train word vectors on DATA: files, folders, globs, a saved corpus, or - for a pipe."""
    job = Job(Word2Vec, [*data, vectors, frozen], options, PhraseOptions, update=update)
    model = job.model
    extras = {"vectors": vectors} if vectors else {}
    if job.cluster:
        refuse_for("--workers", vectors=vectors, update=update, frozen=frozen)
        job.fit_on_cluster(data)
        job.save()
        job.report(f"dimension {model.dim}")
        return
    if update and (vectors or job.reading.phrases):
        raise SettingError("--update keeps the model's own vectors and phrases")
    corpus = job.read(data, model._own_tokenizer() if update else None)
    frozen_keys = []
    if frozen:
        as_typed = (model if update else corpus).vocabulary._keys.as_typed
        listed = Corpus.from_text(frozen, encoding=job.reading.encoding).vocabulary
        frozen_keys = [as_typed(word) for word in listed]
    job.fit(f"{corpus.n_tokens:,} tokens", corpus, frozen=frozen_keys, **extras)
    if not update and (n_rare := corpus.n_tokens - int(model.vocabulary.counts.sum())):
        job.note(f"skipped {n_rare:,} tokens of words too rare for the vocabulary")
    job.report(f"dimension {model.dim}", n_tokens=corpus.n_tokens)
