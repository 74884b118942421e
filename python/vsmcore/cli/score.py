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
from vsmcore._ragged import Ragged
from vsmcore.cli import joint, kept_columns, output, score_pairs
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import (
    given_tokenizer,
    json_option,
    model_device_option,
    open_model,
    options_of,
    refuse_for,
    threads_option,
    tokenizer_options,
)
from vsmcore.lm import LanguageModel, Perplexity
from vsmcore.lm.language_model import perplexity_from
from vsmcore.text import sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import is_saved_corpus
from vsmcore.text.sources import Block, Records


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option(
    "--per-token",
    is_flag=True,
    help="Print the log probability of each token, and of the end of the sentence.",
)
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of all the text.")
@click.option(
    "--max-perplexity",
    type=click.FloatRange(0, min_open=True),
    help="Filter the text: print only the lines whose perplexity is at most this.",
)
@tokenizer_options
@kept_columns.keep_option
@options_of(FileOptions)
@joint.given_option
@joint.languages_option
@threads_option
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
    lowercase: bool,
    keep: Sequence[str],
    given: str | None,
    languages: list[str] | None,
    threads: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the natural-log probability of each line of TEXT, or of standard input.

    A joint model scores pairs. Give the sources or images with --given, or give two languages as
    en=FILE de=FILE.
    """
    cluster = Cluster.taken_from(reading)
    options = FileOptions(**reading)
    if perplexity:
        refuse_for("--perplexity, which prints one number", per_token=per_token, keep=keep)
    splitting = given_tokenizer(tokenizer, lowercase)
    held = open_model(
        model, LanguageModel | PairScorer, "a language model", device, threads, splitting
    )
    if isinstance(held, PairScorer):
        refuse_for("a joint model", per_token=per_token, max_perplexity=max_perplexity)
        if perplexity:
            refuse_for("the perplexity of pairs", workers=cluster)
            result = score_pairs.perplexity_of_pairs(held, text, given, options)
            _print_perplexity(result, True, as_json)
        else:
            pairs = text, given, languages, options
            _print(score_pairs.printed_scores(held, *pairs, keep, cluster, as_json), as_json)
        return
    refuse_for("a language model", given=given, languages=languages)
    if max_perplexity is not None and (per_token or perplexity or as_json or keep):
        raise SettingError("--max-perplexity prints the lines as they are, and no numbers")

    def answers(work: Callable[[Any, Any], Any], reader: Callable[..., Any]) -> Iterator[Any]:
        return cluster.answers(held, work, partial(reader, options=options), text, options)

    if perplexity and len(text) == 1 and is_saved_corpus(text[0]) and not cluster:
        _print_perplexity(held.perplexity(text[0]), held.is_normalized, as_json)
    elif perplexity and held._carries_state:
        refuse_for("the perplexity of a model that carries its state", workers=cluster)
        blocks = itertools.chain.from_iterable(answers(_ids_of_lines, sources.read_undecoded))
        _print_perplexity(held._perplexity_of(blocks), held.is_normalized, as_json)
    elif perplexity:
        sums = itertools.chain.from_iterable(answers(_sums_of_lines, sources.read_undecoded))
        _print_perplexity(perplexity_from(sums), held.is_normalized, as_json)
    elif max_perplexity is not None:
        _print_filtered(answers(partial(_filtered, max_perplexity), sources.read_whole_records))
    else:
        work = partial(_scores_as_text, per_token, as_json, keep)
        reader = partial(sources.read_records, keep=keep) if keep else sources.read_undecoded
        _print(answers(work, reader), as_json)


def _print(blocks: Iterable[str], as_json: bool) -> None:
    for block in blocks:
        click.echo(block.encode() if as_json else block, nl=False)


def _ids_of_lines(lm: LanguageModel, lines: Block | bytes) -> Iterable[Ragged]:
    return lm._lexicon.blocks_in(lines)


def _sums_of_lines(lm: LanguageModel, lines: Block | bytes) -> list[tuple[float, int, int]]:
    return list(map(lm._sums_of, lm._lexicon.blocks_in(lines)))


def _scores_as_text(
    per_token: bool,
    as_json: bool,
    keep: Sequence[str],
    lm: LanguageModel,
    batch: Records | Block | bytes,
) -> str:
    texts, kept = batch if isinstance(batch, Records) else (batch, [])
    sentences = Ragged.concatenate(lm._lexicon.blocks_in(texts))
    if as_json:
        objects = _objects_for(lm, sentences, per_token)
        return kept_columns.as_json_lines(objects, keep, kept)
    return kept_columns.as_lines(_lines_for(lm, sentences, per_token), kept)


def _objects_for(
    lm: LanguageModel, sentences: Ragged, per_token: bool
) -> Iterator[dict[str, object]]:
    if per_token:
        for scores in lm._token_scores_of([sentences]):
            total = float(scores.cumsum()[-1])
            yield {"score": total, "n_tokens": len(scores), "tokens": scores.tolist()}
    else:
        sizes = (sentences.lengths + 1).tolist()
        for total, size in zip(lm._totals_of([sentences]).tolist(), sizes, strict=True):
            yield {"score": total, "n_tokens": size}


def _lines_for(lm: LanguageModel, sentences: Ragged, per_token: bool) -> Iterator[str]:
    if not per_token:
        return (f"{total:.6f}" for total in lm._totals_of([sentences]).tolist())
    lines = lm._token_scores_of([sentences])
    return (" ".join(f"{score:.6f}" for score in scores.tolist()) for scores in lines)


class _Filtered(NamedTuple):
    lines: bytes  # Those that passed.
    n_words: int  # Of all the lines.
    n_unknown: int


def _filtered(max_perplexity: float, lm: LanguageModel, records: Records) -> _Filtered:
    lexicon = lm._lexicon
    sentences = Ragged.concatenate(lexicon.blocks_in(records.texts))
    passes = lm._totals_of([sentences]) >= -math.log(max_perplexity) * (sentences.lengths + 1)
    lines = "".join(f"{line}\n" for (line,) in itertools.compress(records.kept, passes))
    n_unknown = int(np.count_nonzero(sentences.ids == lexicon.unknown))
    return _Filtered(lines.encode(), len(sentences.ids), n_unknown)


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
