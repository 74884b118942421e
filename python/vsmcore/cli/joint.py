"""What encode, nearest, score, generate and evaluate do with a joint model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from vsmcore import BilingualModel, ConditionalLM, ImageTextModel, _files, _storage
from vsmcore._errors import DataError, SettingError, quoted
from vsmcore.joint import retrieval
from vsmcore.text import sources
from vsmcore.text.file_options import FileOptions

languages_option = click.option(
    "--languages",
    metavar="A,B",
    callback=lambda context, option, value: value and [name.strip() for name in value.split(",")],
    help="A bilingual model's languages, in order. In a table, the columns of those names.",
)
given_option = click.option("--given", metavar="FILE", help="A joint model's sources, or images.")


def holds_joint_model(path: str) -> bool:
    kinds = [kind._kind for kind in (BilingualModel, ConditionalLM, ImageTextModel)]
    return _storage.is_stored(_files.head_of(path)) and _storage.read(path).kind in kinds


def refuse_for(kind: str, **options: object) -> None:
    for name in (name for name, value in options.items() if value):
        raise SettingError(f"--{name.replace('_', '-')} does not apply to {kind}")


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
    model: Any, tests: Sequence[str], task: str | None, languages: list[str] | None
) -> Any:
    if not isinstance(model, BilingualModel):
        return two_files(tests, "sources and targets, or images and captions")
    corpora = by_language(tests, bool(languages) or task == "dictionary")
    return (
        [pair for corpus in corpora for pair in corpus.items()] if task == "transfer" else corpora
    )


def generated(model: Any, prompt: Sequence[str], given: str | None, **search: Any) -> list[str]:
    """A conditional model's source may be typed, as the prompt."""
    if isinstance(model, BilingualModel):
        raise SettingError("a bilingual model writes no text; train a conditional-lm")
    if isinstance(model, ConditionalLM):
        found = model.generate(
            [" ".join(prompt)] if prompt and not given else Path(_required(given)), **search
        )
    else:
        found = model.caption(
            list(map(Path, prompt)) if prompt and not given else _required(given), **search
        )
    return (
        [found]
        if isinstance(found, str)
        else [one if isinstance(one, str) else " ".join(map(str, one)) for one in found]
    )


def neighbours(
    model: Any,
    queries: Sequence[str],
    k: int,
    given: str | None,
    texts: str | None,
    languages: list[str] | None,
    measure: Any,
) -> list[Any]:
    """Of words or sentences in another language, of a text among images, or of an image."""
    lines = (
        "".join(sources.read_lines(texts, FileOptions())).removesuffix("\n").split("\n")
        if texts
        else []
    )
    if isinstance(model, BilingualModel):
        if not languages or len(languages) != 2:
            raise SettingError(f"give --languages FROM,TO, of {', '.join(model.languages)}")
        source, target = languages
        if not texts:
            return model.translate(queries, source, target, k, measure=measure)
        found = model.retrieve(queries, lines, source, target, k, measure=measure)
    elif not isinstance(model, ImageTextModel):
        found = retrieval.nearest(
            model.encode(queries), model.encode(lines or _required(None, "--texts")), k
        )
    elif not texts:
        return model.find_images(queries, _required(given), k)
    else:
        names, vectors = model._named_images(given or list(map(Path, queries)))
        rows = {str(name): row for row, name in enumerate(names)}
        if given and (unknown := [query for query in queries if query not in rows]):
            raise DataError(f"{given} has no image named {quoted(unknown[0])}")
        found = retrieval.nearest(
            vectors[[rows[query] for query in queries]] if given else vectors,
            np.atleast_2d(model.encode(lines)),
            k,
        )
    return [[(lines[row].strip(), score) for row, score in own] for own in found]


def _required(path: str | None, option: str = "--given") -> str:
    if not path:
        raise SettingError(f"this model needs {option} FILE")
    return path
