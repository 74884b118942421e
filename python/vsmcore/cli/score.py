"""vsmcore score"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import click
import numpy as np

from vsmcore._errors import SettingError
from vsmcore._protocols import PairScorer
from vsmcore.cli import joint, kept_columns, output, score_pairs
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_model,
    options_of,
    tokenizer_option,
)
from vsmcore.lm import LanguageModel, Perplexity
from vsmcore.lm.language_model import Scored, perplexity_from, sums_of, totals_of
from vsmcore.text import sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import is_saved_corpus
from vsmcore.text.sources import Records


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--per-token", is_flag=True, help="A number for each token and the line's end.")
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of all the text.")
@click.option(
    "--max-perplexity",
    type=click.FloatRange(0, min_open=True),
    help="Print the lines themselves, and only those whose perplexity is at most this.",
)
@tokenizer_option
@kept_columns.keep_option
@options_of(FileOptions)
@joint.given_option
@joint.languages_option
@click.option("--threads", type=int, help="CPU threads. Default: all that are allowed.")
@model_device_option
@cluster_options
@json_option
def score(
    model: str,
    text: Sequence[str],
    per_token: bool,
    perplexity: bool,
    max_perplexity: float | None,
    tokenizer: str | None,
    keep: Sequence[str],
    given: str | None,
    languages: list[str] | None,
    threads: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the natural-log probability of each line of TEXT, or of standard input.

    A joint model scores pairs: TEXT with what is --given, or for two languages en=FILE de=FILE.
    """
    cluster = Cluster.taken_from(reading)
    options = FileOptions(**reading)
    if perplexity:
        joint.refuse_for("--perplexity, which prints one number", per_token=per_token, keep=keep)
    held = open_model(
        model, LanguageModel | PairScorer, "a language model", device, threads, tokenizer
    )
    if isinstance(held, PairScorer):
        joint.refuse_for("a joint model", per_token=per_token, max_perplexity=max_perplexity)
        if perplexity:
            joint.refuse_for("the perplexity of pairs", workers=cluster)
            result = score_pairs.perplexity_of_pairs(held, text, given, options)
            _print_perplexity(result, True, as_json)
        else:
            pairs = text, given, languages, options
            _print(score_pairs.printed_scores(held, *pairs, keep, cluster, as_json), as_json)
        return
    joint.refuse_for("a language model", given=given, languages=languages)
    if max_perplexity is not None and (per_token or perplexity or as_json or keep):
        raise SettingError("--max-perplexity prints the lines as they are, and no numbers")

    def answers(work: Callable[[Any, Records], Any], reader: Callable[..., Any]) -> Iterator[Any]:
        return cluster.answers(held, work, partial(reader, options=options), text, options)

    if perplexity and len(text) == 1 and is_saved_corpus(text[0]) and not cluster:
        _print_perplexity(held.perplexity(text[0]), held.is_normalized, as_json)
    elif perplexity:
        sums = itertools.chain.from_iterable(answers(_sums_of_lines, sources.read_records))
        _print_perplexity(perplexity_from(sums), held.is_normalized, as_json)
    elif max_perplexity is not None:
        _print_filtered(answers(partial(_filtered, max_perplexity), sources.read_whole_records))
    else:
        work = partial(_scores_as_text, per_token, as_json, keep)
        _print(answers(work, partial(sources.read_records, keep=keep)), as_json)


def _print(blocks: Iterable[str], as_json: bool) -> None:
    for block in blocks:
        click.echo(block.encode() if as_json else block, nl=False)


def _sums_of_lines(lm: LanguageModel, records: Records) -> list[tuple[float, int, int]]:
    blocks = lm._scored_lines(records.texts, keep_blank=False)
    return [sums_of(block, _unknown_id(lm)) for block in blocks]


def _unknown_id(lm: LanguageModel) -> int:
    with lm._predictor() as predictor:
        return predictor.lexicon.unknown


def _scores_as_text(
    per_token: bool, as_json: bool, keep: Sequence[str], lm: LanguageModel, records: Records
) -> str:
    blocks = lm._scored_lines(records.texts, keep_blank=True)
    if as_json:
        objects = (one for block in blocks for one in _objects_for(block, per_token))
        return kept_columns.as_json_lines(objects, keep, records.kept)
    lines = (line for block in blocks for line in _lines_for(block, per_token))
    return kept_columns.as_lines(lines, records.kept)


def _totals(block: Scored) -> Iterator[tuple[float, int]]:
    """The score of each line, and its tokens with its end."""
    stream, scores = block
    sizes = np.diff(stream.sentence_starts(), append=len(scores))
    return zip(totals_of(block).tolist(), sizes.tolist(), strict=True)


def _objects_for(block: Scored, per_token: bool) -> Iterator[dict[str, object]]:
    scores = iter(block[1].tolist() if per_token else ())
    for total, size in _totals(block):
        tokens = {"tokens": list(itertools.islice(scores, size))} if per_token else {}
        yield {"score": total, "n_tokens": size, **tokens}


def _lines_for(block: Scored, per_token: bool) -> Iterator[str]:
    scores = iter(block[1].tolist() if per_token else ())
    for total, size in _totals(block):
        if per_token:
            yield " ".join(f"{value:.6f}" for value in itertools.islice(scores, size))
        else:
            yield f"{total:.6f}"


class _Filtered(NamedTuple):
    lines: bytes  # Those that passed.
    n_words: int  # Of all the lines.
    n_unknown: int


def _filtered(max_perplexity: float, lm: LanguageModel, records: Records) -> _Filtered:
    blocks = lm._scored_lines(records.texts, keep_blank=True)
    totals = [pair for block in blocks for pair in _totals(block)]
    least_mean = -math.log(max_perplexity)
    pairs = zip(records.kept, totals, strict=True)
    lines = "".join(f"{line}\n" for (line,), (total, size) in pairs if total >= least_mean * size)
    n_unknown = sum(sums_of(block, _unknown_id(lm))[2] for block in blocks)
    return _Filtered(lines.encode(), sum(size - 1 for _, size in totals), n_unknown)


def _print_filtered(batches: Iterable[_Filtered]) -> None:
    n_words = 0
    n_unknown = 0
    for batch in batches:
        click.echo(batch.lines, nl=False)
        n_words += batch.n_words
        n_unknown += batch.n_unknown
    if 2 * n_unknown > n_words:
        warnings.warn(
            f"{n_unknown / n_words:.0%} of the words are unknown to the model, so the perplexities "
            "say little; check that the text is split and cased as its training text was",
            stacklevel=2,
        )


def _print_perplexity(result: Perplexity, is_normalized: bool, as_json: bool) -> None:
    if as_json:
        facts = {"perplexity": float(result), **vars(result), "is_normalized": is_normalized}
        output.print_json(facts)
    else:
        unknown = f"{result.unknown_rate:.2%} unknown"
        caveat = "" if is_normalized else "; this model is not exactly normalised"
        click.echo(f"perplexity {result:.2f} on {result.n_tokens:,} tokens, {unknown}{caveat}")
