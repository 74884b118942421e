"""vsmcore train word2vec"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Corpus, Vectors, Vocabulary, Word2Vec
from vsmcore._errors import SettingError
from vsmcore.cli.cluster import cluster_options
from vsmcore.cli.options import options_of, refuse_for
from vsmcore.cli.train.job import (
    Job,
    PhraseOptions,
    checkpoint_options,
    training_options,
    vectors_option,
)
from vsmcore.cli.walk import about_walks, bias_options, walks_of
from vsmcore.text.file_options import FileOptions
from vsmcore.text.graphs.settings import GraphSettings, WalkSettings
from vsmcore.text.keys import Key
from vsmcore.vectors.pretrained import as_pretrained


@click.command()
@training_options(Word2Vec, PhraseOptions)
@vectors_option
@click.option("--update", metavar="MODEL", help="Train this model further, and add new words.")
@click.option("--frozen", metavar="FILE", help="Words whose vectors are not updated.")
@click.option("--graph", is_flag=True, help="DATA lists a graph's edges. Train on random walks.")
@bias_options
@options_of(GraphSettings, without=("p", "q"))
@checkpoint_options
@cluster_options
def word2vec(
    data: Sequence[str],
    vectors: str | None,
    update: str | None,
    frozen: str | None,
    graph: bool,
    **options: Any,
) -> None:
    """Train word vectors on DATA: files, folders, globs, a saved corpus, or - for a pipe."""
    inputs = [*data, vectors, frozen]
    job = Job(Word2Vec, inputs, options, PhraseOptions, update=update, more_settings=GraphSettings)
    if graph:
        refuse_for("--graph", phrases=job.reading.phrases)
    elif given := list(vars(job.more_settings)):
        raise SettingError(f"--{given[0]} applies only with --graph")
    model = job.model
    if job.cluster:
        refuse_for("--workers", update=update, graph=graph)
        pretrained = as_pretrained(vectors, model.dim) if vectors else None
        keys = _keys_in(frozen, job.reading.encoding, pretrained)
        job.fit_on_cluster(data, vectors=pretrained, frozen=keys)
        job.save()
        job.report(f"dimension {model.dim}")
        return
    if update and (vectors or job.reading.phrases):
        raise SettingError("--update keeps the model's own vectors and phrases")
    if graph:
        corpus = _walks_for(job, data)
    else:
        corpus = job.read(data, model._own_tokenizer() if update else None)
    keys = _keys_in(frozen, job.reading.encoding, (model if update else corpus).vocabulary)
    extras = {"vectors": vectors} if vectors else {}
    amount = (
        f"the graph, and made {about_walks(corpus)}" if graph else f"{corpus.n_tokens:,} tokens"
    )
    job.fit(amount, corpus, frozen=keys, **extras)
    if not update and (n_rare := corpus.n_tokens - int(model.vocabulary.counts.sum())):
        job.note(f"skipped {n_rare:,} tokens of words too rare for the vocabulary")
    job.report(f"dimension {model.dim}", n_tokens=corpus.n_tokens)


def _walks_for(job: Job, paths: Sequence[str]) -> Corpus:
    """The model's seed and threads are those of the walks too."""
    settings = WalkSettings(
        **job.more_settings.get_params(), seed=job.model.seed, threads=job.model.threads
    )
    options = job.reading._part(FileOptions)
    return walks_of(paths, settings, options, job.progress, not job.saves_model)


def _keys_in(path: str | None, encoding: str, like: Vectors | Vocabulary | None) -> list[Key]:
    """The words of a file. Digits are integers if the keys of `like` are."""
    if not path:
        return []
    words = Corpus.from_text(path, encoding=encoding).vocabulary
    return [word if like is None else like._keys.as_typed(word) for word in words]
