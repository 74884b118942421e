"""A model's answers for large files, through Ray Data."""

import functools
import itertools
import logging
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import UnionType
from typing import Any, cast

import numpy as np
import ray
from numpy.typing import NDArray

from vsmcore._errors import DataError, Error, SettingError
from vsmcore._loading import load, placed
from vsmcore._protocols import (
    Classifier,
    ConditionalModel,
    Encoder,
    MultilingualModel,
    PairScorer,
    class_names_of,
)
from vsmcore.distributed.cluster import Ref, WorkerPool, pool_for
from vsmcore.distributed.shards import Paths, find_files, shards_of
from vsmcore.lm import LanguageModel
from vsmcore.text import file_options, labelled, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.labelled import LabelledOptions, read_batches
from vsmcore.text.tables import Text

_BLOCK_BYTES = 1 << 20  # What a worker is given at a time, or gives back.
_PAIRS_PER_BATCH = 4096


def score(
    model: Any,
    paths: Paths | Mapping[str, Paths] | tuple[Paths, Paths],
    *,
    workers: int,
    address: str | None = None,
    format: file_options.Format | None = None,
    encoding: str = "utf-8",
    column: str | int | None = None,
) -> Iterator[float]:
    """The score of each line, in order. `model` is a language model or its file.

    A bilingual model takes `{"en": paths, "de": paths}`, and a conditional one
    `(sources, targets)`.
    """
    model = _opened(model, "score", LanguageModel | MultilingualModel | ConditionalModel)
    options = FileOptions().set_params(format=format, encoding=encoding, column=column)
    if isinstance(model, LanguageModel):
        read = functools.partial(sources.read_blocks, options=options)
        shards = shards_of(cast(Paths, paths), options, workers)
        return _each(answers(model, _scores_of_lines, read, shards, workers, address))
    is_bilingual = isinstance(model, MultilingualModel)
    if not isinstance(paths, Mapping if is_bilingual else tuple) or len(paths) != 2:
        shape = "{'en': paths, 'de': paths}" if is_bilingual else "(sources, targets)"
        raise SettingError(f"this model scores pairs of files, given as {shape}")
    sides = paths if isinstance(paths, Mapping) else dict(enumerate(paths))
    files = {name: find_files(own) for name, own in sides.items()}
    read_pairs = functools.partial(_aligned_lines, options)
    return _each(answers(model, _scores_of_pairs, read_pairs, [files], workers, address))


def predict(
    model: Any,
    paths: Paths,
    *,
    workers: int,
    address: str | None = None,
    format: labelled.Format | None = None,
    encoding: str = "utf-8",
    column: str | int | None = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """What a classifier's `predict` gives for each line, row or tree, in order."""
    model = _opened(model, "predict", Classifier)
    read = _reader_of_texts(model, format=format, encoding=encoding, column=column)
    work = functools.partial(_labels_of, threshold)
    return _each(answers(model, work, read, find_files(paths), workers, address))


def encode(
    model: Any,
    paths: Paths,
    *,
    workers: int,
    address: str | None = None,
    format: labelled.Format | None = None,
    encoding: str = "utf-8",
    column: str | int | None = None,
    language: str | None = None,
) -> Iterator[NDArray[np.float32]]:
    """The vector of each line, row or tree, in order. A bilingual model needs `language`."""
    model = _opened(model, "encode", Encoder)
    read = _reader_of_texts(model, format=format, encoding=encoding, column=column)
    if isinstance(model, MultilingualModel) != (language is not None):
        raise SettingError("a bilingual model needs a language, and no other takes one")
    work = functools.partial(_vectors_of, language)
    return _each(answers(model, work, read, find_files(paths), workers, address))


def answers(
    model: Any,
    work: Callable[[Any, Any], Any],
    read: Callable[[Any], Iterable[Any]],
    shards: list[Any],
    workers: int,
    address: str | None,
) -> Iterator[Any]:
    """`work(model, batch)` for each batch that `read(shard)` gives, in order."""
    with pool_for(model, workers, address) as pool:
        # Readers reserve no CPU, since the workers may have them all.
        batches = _dataset_of(shards).flat_map(
            functools.partial(_batches, read),
            num_cpus=0,
            compute=ray.data.TaskPoolStrategy(min(workers, len(shards))),
        )
        results = batches.map(
            _Worker,
            fn_constructor_args=([ray.put(model)], work, pool),
            compute=ray.data.ActorPoolStrategy(size=workers),
            **pool.resources,
        )
        # A split is run by an actor, which keeps Ray Data's notices off this program's terminal.
        for row in results.streaming_split(1)[0].iter_rows():
            if isinstance(result := _unpacked(row), Error):
                raise result
            yield result


class _Worker:
    """An error takes its batch's place, so that it comes out in order and is not tried again."""

    def __init__(self, model: list[Ref], work: Callable[[Any, Any], Any], pool: WorkerPool) -> None:
        self._model = placed(ray.get(model[0]), pool.device, pool.threads)
        self._work = work

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            batch = _unpacked(row)
            return row if isinstance(batch, Error) else _packed(self._work(self._model, batch))
        except Error as error:
            return _packed(error)


def _dataset_of(shards: list[Any]) -> Any:
    import ray.data

    dataset = ray.data.from_items(list(map(_packed, shards)), override_num_blocks=len(shards))
    context = dataset.context
    context.execution_options.preserve_order = True
    context.target_max_block_size = context.target_min_block_size = _BLOCK_BYTES
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return dataset


def _batches(read: Callable[[Any], Iterable[Any]], row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    try:
        yield from map(_packed, read(_unpacked(row)))
    except Error as error:
        yield _packed(error)


def _packed(value: Any) -> dict[str, Any]:
    """As one cell of a table. It only travels between this job's own processes."""
    return {"value": pickle.dumps(value)}


def _unpacked(row: dict[str, Any]) -> Any:
    return pickle.loads(row["value"])


def _opened(model: Any, question: str, kind: type | UnionType) -> Any:
    model = placed(load(model), "auto") if isinstance(model, str | os.PathLike) else model
    if not isinstance(model, kind):
        raise SettingError(f"a {type(model).__name__} cannot {question} files")
    return model


def _each(batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        yield from batch


def _reader_of_texts(model: object, **reading: object) -> Callable[[Any], Iterable[Any]]:
    options = LabelledOptions().set_params(**reading)
    return functools.partial(read_batches, options=options, classes=class_names_of(model))


def _scores_of_lines(model: LanguageModel, lines: sources.Block) -> list[float]:
    return list(model._totals_of(model._lexicon.blocks_in(lines)).tolist())


def _scores_of_pairs(model: PairScorer, sides: dict[Any, list[Text]]) -> list[float]:
    return list(model._score_sides(sides).tolist())


def _labels_of(threshold: float | None, model: Classifier, texts: list[Any]) -> list[Any]:
    labels = model.predict(texts, threshold=threshold)
    return list(labels if model._is_multilabel() else labels.tolist())


def _vectors_of(language: str | None, model: Encoder, texts: list[Any]) -> NDArray[np.float32]:
    return model.encode(texts) if language is None else model.encode(texts, language)


def _aligned_lines(options: FileOptions, files: dict[Any, list[str]]) -> Iterator[dict[Any, Any]]:
    def lines_in(paths: list[str]) -> Iterator[Text]:
        for path in paths:
            yield from sources.read_sentences(path, options)

    pairs = itertools.zip_longest(*map(lines_in, files.values()))
    while batch := list(itertools.islice(pairs, _PAIRS_PER_BATCH)):
        if None in batch[-1]:
            shorter = list(files.values())[batch[-1].index(None)]
            raise DataError(f"{', '.join(shorter)} has fewer lines than its counterpart")
        yield dict(zip(files, map(list, zip(*batch, strict=True)), strict=True))
