"""vsmcore score"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import click
import numpy as np

from vsmcore._errors import SettingError
from vsmcore.cli import joint, output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_language_model,
    open_model,
    options_of,
)
from vsmcore.joint import ConditionalLM
from vsmcore.lm import LanguageModel, Perplexity
from vsmcore.lm.language_model import Scored, perplexity_from, sums_of, totals_of
from vsmcore.text import sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import is_saved_corpus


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
    if joint.holds_joint_model(model):
        unusable = {"per_token": per_token, "max_perplexity": max_perplexity, **reading}
        joint.refuse_for("a joint model", **unusable | {"encoding": reading["encoding"] != "utf-8"})
        held = open_model(model, object, "", device, threads)
        if perplexity:
            joint.refuse_for("the perplexity of pairs", workers=cluster)
            _print_perplexity(_perplexity_of_pairs(held, text, given), True, as_json)
        for value in () if perplexity else joint.pair_scores(held, text, given, languages, cluster):
            click.echo(output.json_text({"score": value}) if as_json else f"{value:.6f}")
        return
    joint.refuse_for("a language model", given=given, languages=languages)
    if per_token and perplexity:
        raise SettingError("--perplexity prints one number, so --per-token does not apply")
    if max_perplexity is not None and (per_token or perplexity or as_json):
        raise SettingError("--max-perplexity prints the lines as they are, and no numbers")
    lm, settings = open_language_model(model, device, threads), FileOptions(**reading)

    def answers(work: Any, reader: Any = sources.read_lines) -> Iterator[Any]:
        read = partial(reader, options=settings)
        return cluster.answers(lm, work, read, text, settings.encoding)

    if perplexity and len(text) == 1 and is_saved_corpus(text[0]) and not cluster:
        _print_perplexity(lm.perplexity(text[0]), lm.is_normalized, as_json)
    elif perplexity:
        sums = itertools.chain.from_iterable(answers(_sums_of_lines))
        _print_perplexity(perplexity_from(sums), lm.is_normalized, as_json)
    elif max_perplexity is not None:
        for kept in answers(partial(_likely_lines, max_perplexity), sources.read_whole_records):
            click.echo(kept, nl=False)
    else:
        for lines in answers(partial(_scores_as_text, per_token, as_json)):
            click.echo(lines, nl=False)


def _perplexity_of_pairs(model: Any, paths: Sequence[str], given: str | None) -> Perplexity:
    joint.refuse_for("a model that gives cosines", perplexity=not isinstance(model, ConditionalLM))
    pair = joint.two_files([*filter(None, [given]), *paths], "--given sources, and targets")
    return model.perplexity(*pair)  # type: ignore[no-any-return]


def _sums_of_lines(lm: LanguageModel, lines: str) -> list[tuple[float, int, int]]:
    unknown = len(lm.vocabulary) + 1
    return [sums_of(block, unknown) for block in lm._scored_lines(lines, keep_blank=False)]


def _scores_as_text(per_token: bool, as_json: bool, lm: LanguageModel, lines: str) -> str:
    blocks = lm._scored_lines(lines, keep_blank=True)
    return "".join("\n".join(_lines_for(block, per_token, as_json)) + "\n" for block in blocks)


def _likely_lines(most: float, lm: LanguageModel, batch: Any) -> bytes:
    (lines, records), least = batch, -math.log(most)
    totals = (pair for block in lm._scored_lines(lines, True) for pair in _totals(block))
    pairs = zip(records, totals, strict=True)
    return "".join(
        line + "\n" for (line,), (total, size) in pairs if total >= least * size
    ).encode()


def _totals(block: Scored) -> Iterator[tuple[float, int]]:
    """The score of each line, and its tokens with its end."""
    sizes = np.diff(block[0].sentence_starts(), append=len(block[1]))
    return zip(totals_of(block).tolist(), sizes.tolist(), strict=True)


def _lines_for(block: Scored, per_token: bool, as_json: bool) -> Iterator[str]:
    scores = iter(block[1].tolist() if per_token else ())
    for total, size in _totals(block):
        if as_json:
            tokens = {"tokens": list(itertools.islice(scores, size))} if per_token else {}
            yield output.json_text({"score": total, "n_tokens": size, **tokens})
        elif per_token:
            yield " ".join(f"{value:.6f}" for value in itertools.islice(scores, size))
        else:
            yield f"{total:.6f}"


def _print_perplexity(result: Perplexity, is_normalized: bool, as_json: bool) -> None:
    if as_json:
        facts = {"perplexity": float(result), **vars(result), "is_normalized": is_normalized}
        output.print_json(facts)
    else:
        unknown = f"{result.unknown_rate:.2%} unknown"
        caveat = "" if is_normalized else "; this model is not exactly normalised"
        click.echo(f"perplexity {result:.2f} on {result.n_tokens:,} tokens, {unknown}{caveat}")
