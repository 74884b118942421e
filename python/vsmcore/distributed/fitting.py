"""`fit`, for each model that can be spread."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._model import Callback, Supervision
from vsmcore.distributed import cooccurrence, ngrams, word2vec
from vsmcore.distributed.cluster import pool_for
from vsmcore.distributed.shards import Paths, shards_of
from vsmcore.lm import NgramLM
from vsmcore.lm.ngram.vocabulary import Words
from vsmcore.text.file_options import Format
from vsmcore.text.settings import TextSettings
from vsmcore.words import CountModel, Word2Vec

AnyModel = TypeVar("AnyModel", Word2Vec, CountModel, NgramLM)


def fit(
    model: AnyModel,
    paths: Paths,
    *,
    workers: int,
    address: str | None = None,
    lowercase: bool = False,
    split_punctuation: bool = False,
    format: Format | None = None,
    encoding: str = "utf-8",
    column: str | int | None = None,
    vocabulary: Words | None = None,
    callbacks: Iterable[Callback] = (),
    checkpoint: PathLike | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> AnyModel:
    """Fits a `Word2Vec`, a `CountModel` or an `NgramLM` to files that every node can read.

    Without `address`, Ray starts on this machine. The model's `threads` and `device` are each
    worker's. Text is read as by `Corpus.from_text`, and the rest is as for the model's own `fit`.
    """
    text = TextSettings(
        lowercase=lowercase,
        split_punctuation=split_punctuation,
        format=format,
        encoding=encoding,
        column=cast(str, column),
    )
    supervision = Supervision(callbacks, checkpoint, resume, progress)
    _check_plan(model, vocabulary, supervision)
    files = shards_of(paths, encoding, workers)
    with pool_for(model, workers, address) as pool:
        if isinstance(model, Word2Vec):
            return word2vec.fit(model, files, text, supervision, pool)
        if isinstance(model, NgramLM):
            return ngrams.fit(model, files, text, vocabulary, pool, progress)
        counts = cooccurrence.count(model, files, text, pool, progress)
    return model.fit(counts, progress=progress)


def _check_plan(model: Any, vocabulary: object, supervision: Supervision) -> None:
    name = type(model).__name__
    if not isinstance(model, Word2Vec | CountModel | NgramLM):
        raise SettingError(f"a cluster fits Word2Vec, CountModel and NgramLM, not {name}")
    if vocabulary is not None and not isinstance(model, NgramLM):
        raise SettingError(f"{name} takes no vocabulary")
    if supervision.is_watching and not isinstance(model, Word2Vec):
        raise SettingError(f"{name} has no epochs, so it takes no callbacks or checkpoint")
    model._check_plan(*[vocabulary] * isinstance(model, NgramLM))
