"""What encode, nearest, score, generate and evaluate do with a joint model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._protocols import (
    ConditionalModel,
    Encoder,
    ImageModel,
    MultilingualModel,
    PairScorer,
    RetrievalMeasure,
)
from vsmcore.cli.model_files import class_in
from vsmcore.cli.options import refuse_for, split_at_commas
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tables import Text
from vsmcore.vectors.vectors import Neighbours

languages_option = click.option(
    "--languages",
    metavar="A,B",
    callback=split_at_commas,
    help="A bilingual model's languages, in order. In a table, these also name the columns.",
)
given_option = click.option(
    "--given",
    metavar="FILE",
    help="The source sentences of a conditional model, or the images of an image-text model.",
)


def holds_joint_model(path: str) -> bool:
    return issubclass(class_in(path), PairScorer)


def by_language(arguments: Sequence[str], may_be_table: bool) -> Any:
    """Corpora from LANG=FILE, or else a table's path."""
    if may_be_table and len(arguments) == 1:
        return arguments[0]
    corpora: list[dict[str, Path]] = []
    for language, _, path in (argument.partition("=") for argument in arguments):
        if not path:
            raise SettingError(
                f"expected LANG=FILE, or a table and --languages, not {quoted(language)}"
            )
        if not corpora or language in corpora[-1]:
            corpora.append({})
        corpora[-1][language] = Path(path)
    return corpora


def two_files(paths: Sequence[str], described: str) -> tuple[str, str]:
    if len(paths) != 2:
        raise SettingError(f"name two files: {described}")
    return paths[0], paths[1]


def tests_for(
    model: PairScorer, tests: Sequence[str], task: str | None, languages: list[str] | None
) -> object:
    """The data that `vsmcore.evaluate` takes for these arguments."""
    if not isinstance(model, MultilingualModel):
        return two_files(tests, "sources and targets, or images and captions")
    if task == "transfer":
        return [pair for corpus in by_language(tests, False) for pair in corpus.items()]
    return by_language(tests, bool(languages) or task == "dictionary")


def generated(
    model: PairScorer, prompt: Sequence[str], given: str | None, options: FileOptions, **search: Any
) -> list[str]:
    """Without `given`, the prompt is the source, or it names the pictures."""
    is_typed = bool(prompt) and not given
    if isinstance(model, ConditionalModel):
        source = [" ".join(prompt)] if is_typed else Path(_required(given))
        written = model.generate(source, **search, **options.get_params())
    elif isinstance(model, ImageModel):
        refuse_for("images", format=options.format, column=options.column)
        images = list(map(Path, prompt)) if is_typed else _required(given)
        written = model.caption(images, **search, encoding=options.encoding)
    else:
        raise SettingError(f"a {model._kind} model writes no text; train a conditional-lm")
    return [written] if isinstance(written, str) else list(map(as_line, written))


def as_line(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(map(str, text))


def nearest_words_or_images(
    model: Encoder,
    queries: Sequence[str],
    k: int,
    given: str | None,
    languages: list[str] | None,
    measure: RetrievalMeasure,
    encoding: str,
) -> list[Neighbours]:
    if isinstance(model, MultilingualModel):
        source, target = _two_languages(model, languages)
        return model.translate(queries, source, target, k, measure=measure)
    if isinstance(model, ImageModel):
        return model.find_images(queries, _required(given), k, encoding=encoding)
    raise SettingError("this model needs --texts FILE")


def nearest_texts(
    model: Encoder,
    queries: Sequence[str],
    texts: list[Text],
    k: int,
    given: str | None,
    languages: list[str] | None,
    measure: RetrievalMeasure,
    encoding: str,
) -> list[list[tuple[int, float]]]:
    """For each query, positions in `texts` with their scores."""
    from vsmcore.joint import retrieval

    if isinstance(model, MultilingualModel):
        source, target = _two_languages(model, languages)
        return model.retrieve(queries, texts, source, target, k, measure=measure)
    if isinstance(model, ImageModel):
        vectors = _image_vectors(model, queries, given, encoding)
    else:
        vectors = model.encode(list(queries))
    return retrieval.nearest(vectors, model.encode(texts), k)


def _two_languages(model: MultilingualModel, languages: list[str] | None) -> tuple[str, str]:
    if not languages or len(languages) != 2:
        raise SettingError(f"give --languages FROM,TO, of {', '.join(model.languages)}")
    return languages[0], languages[1]


def _image_vectors(
    model: ImageModel, queries: Sequence[str], given: str | None, encoding: str
) -> NDArray[np.float32]:
    """The queries are names among the images that are `given`, or else paths of pictures."""
    if not given:
        return model._named_images(list(map(Path, queries)), encoding)[1]
    names, vectors = model._named_images(given, encoding)
    rows = {str(name): row for row, name in enumerate(names)}
    for query in queries:
        if query not in rows:
            raise DataError(f"{given} has no image named {quoted(query)}")
    return vectors[[rows[query] for query in queries]]


def _required(path: str | None) -> str:
    if not path:
        raise SettingError("this model needs --given FILE")
    return path
