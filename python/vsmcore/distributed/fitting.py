"""`fit`, for each model that can be spread."""

from collections.abc import Iterable
from typing import TypeVar

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.distributed import cooccurrence, ngrams, word2vec
from vsmcore.distributed.cluster import pool_for
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.shards import Paths, shards_of
from vsmcore.lm import NgramLM
from vsmcore.lm.ngram.vocabulary import Words
from vsmcore.text.file_options import FileOptions, Format
from vsmcore.text.settings import TokenizerLike, TokenizerSettings
from vsmcore.words import CountModel, Word2Vec

AnyModel = TypeVar("AnyModel", Word2Vec, CountModel, NgramLM)


def fit(
    model: AnyModel,
    paths: Paths,
    *,
    workers: int,
    address: str | None = None,
    tokenizer: TokenizerLike | None = None,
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
    worker's. Text is split as the model's settings say, unless `tokenizer` or its short forms are
    given here. The rest is as for the model's own `fit`.
    """
    if not isinstance(model, Word2Vec | CountModel | NgramLM):
        raise SettingError(
            f"a cluster fits Word2Vec, CountModel and NgramLM, not {type(model).__name__}"
        )
    name = type(model).__name__
    if vocabulary is not None and not isinstance(model, NgramLM):
        raise SettingError(f"{name} takes no vocabulary")
    if (callbacks or checkpoint or resume) and not isinstance(model, Word2Vec):
        raise SettingError(f"{name} has no epochs, so it takes no callbacks or checkpoint")
    given = {"tokenizer": tokenizer, "lowercase": lowercase, "split_punctuation": split_punctuation}
    stated = {name: value for name, value in given.items() if value}
    own_tokenizer = model._part(TokenizerSettings).set_params(**stated)._make_tokenizer()
    options = FileOptions().set_params(encoding=encoding, column=column, format=format)
    model._check_settings()
    if isinstance(model, Word2Vec):
        supervisor = Supervisor(model, callbacks, checkpoint, resume, progress, is_local=False)
    elif isinstance(model, NgramLM):
        model._check_fixed(vocabulary)
    files = shards_of(paths, options, workers)
    with pool_for(model, workers, address) as pool:
        reader = ShardReader(own_tokenizer, options, pool.threads)
        if isinstance(model, Word2Vec):
            return word2vec.fit(model, files, reader, supervisor, pool)
        if isinstance(model, NgramLM):
            return ngrams.fit(model, files, reader, vocabulary, pool, progress)
        counts = cooccurrence.count(model, files, reader, pool, progress)
    return model.fit(counts, progress=progress)
