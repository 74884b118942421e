"""vsmcore score, with a model of pairs."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vsmcore._errors import SettingError
from vsmcore._protocols import ConditionalModel, ImageModel, MultilingualModel, PairScorer
from vsmcore.cli import joint, kept_columns
from vsmcore.cli.cluster import Cluster
from vsmcore.cli.options import refuse_for
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tables import Table


def perplexity_of_pairs(
    model: PairScorer, paths: Sequence[str], given: str | None, options: FileOptions
) -> Any:
    if not isinstance(model, ConditionalModel):
        raise SettingError("--perplexity does not apply to a model that gives cosines")
    pair = joint.two_files([given, *paths] if given else paths, "--given sources, and targets")
    return model.perplexity(*pair, **options.get_params())


def printed_scores(
    model: PairScorer,
    paths: Sequence[str],
    given: str | None,
    languages: list[str] | None,
    options: FileOptions,
    keep: Sequence[str],
    cluster: Cluster,
    as_json: bool,
) -> Iterator[str]:
    """The output, a line at a time."""
    kept: list[list[object]] = []
    if isinstance(model, MultilingualModel):
        refuse_for("a bilingual model", given=given)
    if isinstance(model, MultilingualModel) and languages and len(paths) <= 1:
        refuse_for("a table of pairs", workers=cluster, column=options.column)
        sides, kept = _read_table(paths[0] if paths else "-", languages, options, keep)
        scores = model._score_sides(sides).tolist()
    else:
        refuse_for("pairs from two files", keep=keep)
        scores = _scores_of_files(model, _files_of(model, paths, given), options, cluster)
    for number, score in enumerate(scores):
        own = kept[number : number + 1]
        if as_json:
            yield kept_columns.as_json_lines([{"score": score}], keep, own)
        else:
            yield kept_columns.as_lines([f"{score:.6f}"], own)


def _read_table(
    path: str, languages: list[str], options: FileOptions, keep: Sequence[str]
) -> tuple[dict[str, Any], list[list[object]]]:
    table = Table(path, options)
    rows = list(table.rows([*languages, *keep]))
    sides = {
        language: [table.text_of(row.values[column], row.place, language) for row in rows]
        for column, language in enumerate(languages)
    }
    return sides, [row.values[len(languages) :] for row in rows] if keep else []


def _files_of(model: PairScorer, paths: Sequence[str], given: str | None) -> dict[Any, Path]:
    if isinstance(model, MultilingualModel):
        if not paths:
            raise SettingError("name a file for each language, as in en=FILE de=FILE")
        return dict(joint.by_language(paths, False)[0])
    if len(paths) > 1:
        raise SettingError("name one file of targets or captions")
    if not given:
        raise SettingError("this model needs --given FILE")
    return {"sources": Path(given), "targets": Path(paths[0] if paths else "/dev/stdin")}


def _scores_of_files(
    model: PairScorer, files: dict[Any, Path], options: FileOptions, cluster: Cluster
) -> Iterable[float]:
    if isinstance(model, ImageModel):
        refuse_for("captions", format=options.format, column=options.column)
    reading = {name: value for name, value in options.get_params().items() if value}
    if cluster.workers is None:
        return list(model._score_sides(files, **reading).tolist())
    from vsmcore import distributed

    pairs: Any = files if isinstance(model, MultilingualModel) else tuple(files.values())
    return distributed.score(
        model, pairs, workers=cluster.workers, address=cluster.address, **reading
    )
