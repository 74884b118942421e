"""`fit`, for each model that can be spread."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.distributed import cooccurrence, ngrams, word2vec
from vsmcore.distributed.cluster import WorkerPool, pool_for
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.shards import Paths, shards_of
from vsmcore.lm import NgramLM
from vsmcore.lm.ngram.vocabulary import Words
from vsmcore.text.file_options import FileOptions, Format
from vsmcore.text.keys import Key
from vsmcore.text.settings import TokenizerLike, TokenizerSettings
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors
from vsmcore.vectors.arguments import listed_keys
from vsmcore.vectors.pretrained import as_pretrained
from vsmcore.words import CountModel, Word2Vec

AnyModel = TypeVar("AnyModel", Word2Vec, CountModel, NgramLM)


class _FitArguments(NamedTuple):
    """The arguments of `fit`, apart from the model."""

    paths: Paths
    workers: int
    address: str | None
    tokenizer: Tokenizer
    options: FileOptions
    vocabulary: Words | None
    vectors: Vectors | PathLike | None
    frozen: list[Key]
    callbacks: Iterable[Callback]
    checkpoint: PathLike | None
    resume: bool
    progress: bool | None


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
    vectors: Vectors | PathLike | None = None,
    frozen: Iterable[Key] = (),
    callbacks: Iterable[Callback] = (),
    checkpoint: PathLike | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> AnyModel:
    """Fits a `Word2Vec`, a `CountModel` or an `NgramLM` to files that every node can read.

    Without `address` or the variable RAY_ADDRESS, Ray starts on this machine. The model's `threads`
    and `device` are each worker's. Text is split as the model's settings say, unless `tokenizer` or
    its short forms are given here. The rest is as for the model's own `fit`.
    """
    fitter = _FITTERS.get(getattr(model, "_kind", ""))
    if fitter is None:
        raise SettingError(
            f"a cluster fits Word2Vec, CountModel and NgramLM, not {type(model).__name__}"
        )
    given = {"tokenizer": tokenizer, "lowercase": lowercase, "split_punctuation": split_punctuation}
    overrides = {name: value for name, value in given.items() if value}
    request = _FitArguments(
        paths=paths,
        workers=workers,
        address=address,
        tokenizer=model._part(TokenizerSettings).set_params(**overrides)._make_tokenizer(),
        options=FileOptions().set_params(encoding=encoding, column=column, format=format),
        vocabulary=vocabulary,
        vectors=vectors,
        frozen=listed_keys(frozen),
        callbacks=callbacks,
        checkpoint=checkpoint,
        resume=resume,
        progress=progress,
    )
    model._check_settings()
    fitter(model, request)
    return model


def _fit_word2vec(model: Word2Vec, request: _FitArguments) -> None:
    _refuse_vocabulary(model, request)
    supervisor = Supervisor(
        model,
        request.callbacks,
        request.checkpoint,
        request.resume,
        request.progress,
        is_local=False,
    )
    pretrained = None if request.vectors is None else as_pretrained(request.vectors, model.dim)
    with _started(model, request) as (shards, reader, pool):
        word2vec.fit(model, shards, reader, supervisor, pool, pretrained, request.frozen)


def _fit_count_model(model: CountModel, request: _FitArguments) -> None:
    _refuse_vocabulary(model, request)
    _refuse_word2vec_options(model, request)
    with _started(model, request) as (shards, reader, pool):
        counts = cooccurrence.count(model, shards, reader, pool, request.progress)
    model.fit(counts, progress=request.progress)


def _fit_ngram_lm(model: NgramLM, request: _FitArguments) -> None:
    _refuse_word2vec_options(model, request)
    model._check_fixed(request.vocabulary)
    with _started(model, request) as (shards, reader, pool):
        ngrams.fit(model, shards, reader, request.vocabulary, pool, request.progress)


# By the model's kind, as in the registry.
_FITTERS: dict[str, Callable[[Any, _FitArguments], None]] = {
    "word2vec": _fit_word2vec,
    "count-model": _fit_count_model,
    "ngram-lm": _fit_ngram_lm,
}


@contextlib.contextmanager
def _started(
    model: AnyModel, request: _FitArguments
) -> Iterator[tuple[list[str], ShardReader, WorkerPool]]:
    """Finds the files, and only then starts the workers."""
    shards = shards_of(request.paths, request.options, request.workers)
    with pool_for(model, request.workers, request.address) as pool:
        yield shards, ShardReader(request.tokenizer, request.options, pool.threads), pool


def _refuse_vocabulary(model: object, request: _FitArguments) -> None:
    if request.vocabulary is not None:
        raise SettingError(f"{type(model).__name__} takes no vocabulary")


def _refuse_word2vec_options(model: object, request: _FitArguments) -> None:
    name = type(model).__name__
    if request.vectors is not None or request.frozen:
        raise SettingError(f"{name} starts from counts, so it takes no vectors or frozen words")
    if request.callbacks or request.checkpoint or request.resume:
        raise SettingError(f"{name} has no epochs, so it takes no callbacks or checkpoint")
