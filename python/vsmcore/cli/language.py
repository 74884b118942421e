"""vsmcore score, vsmcore generate"""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import click

import vsmcore
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_model,
    options_of,
    pick,
    read_corpus,
)
from vsmcore.lm import LanguageModel
from vsmcore.lm.generation import GenerationSettings
from vsmcore.text import sources
from vsmcore.text.settings import TextSettings
from vsmcore.text.training_data import is_saved_corpus


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--per-token", is_flag=True, help="A number for each token and the line's end.")
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of all the text.")
@options_of(TextSettings, without=("lowercase", "split_punctuation"))
@model_device_option
@json_option
def score(
    model: str,
    text: Sequence[str],
    per_token: bool,
    perplexity: bool,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the natural-log probability of each line of TEXT, or of standard input."""
    if per_token and perplexity:
        raise SettingError("--perplexity prints one number, so --per-token does not apply")
    lm = _open(model, device)
    tokenizer = dataclasses.asdict(lm.vocabulary._keys.tokenizer)
    settings, paths = TextSettings(**reading, **tokenizer), text or ["-"]
    if perplexity:
        is_saved = len(paths) == 1 and is_saved_corpus(paths[0])
        _print_perplexity(
            lm.perplexity(paths[0] if is_saved else read_corpus(paths, settings)), as_json
        )
        return
    for lines in _batches_of_lines(paths, settings):
        results = lm.score(lines, per_token=True)
        click.echo("\n".join(_line_for(scores.tolist(), per_token, as_json) for scores in results))


@click.command()
@click.argument("model")
@click.argument("prompt", nargs=-1)
@click.option("-n", "count", type=click.IntRange(1), default=1, help="How many sentences.")
@options_of(GenerationSettings)
@model_device_option
@json_option
def generate(
    model: str, prompt: Sequence[str], count: int, device: str, as_json: bool, **options: Any
) -> None:
    """Write a sentence that starts with PROMPT."""
    settings, lm = pick(GenerationSettings, options), _open(model, device)
    sentences = []
    for number in range(count):
        options["seed"] = None if settings.seed is None else settings.seed + number
        sentence = lm.generate(" ".join(prompt), **options)
        sentences.append(sentence if isinstance(sentence, str) else " ".join(map(str, sentence)))
        if not as_json:
            click.echo(sentences[-1])
    if as_json:
        output.print_json(sentences)


def _open(path: str, device: str) -> LanguageModel:
    return open_model(path, LanguageModel, "a language model", device)  # type: ignore[no-any-return]


def _batches_of_lines(paths: Sequence[str], text: TextSettings) -> Iterator[list[str]]:
    for path in sources.find_files(paths):
        for block in sources.read_lines(path, text.encoding, text.column):
            yield block.removesuffix("\n").split("\n")


def _line_for(scores: list[float], per_token: bool, as_json: bool) -> str:
    if as_json:
        record = {"score": math.fsum(scores), "n_tokens": len(scores)}
        return output.json_text(record | {"tokens": scores} if per_token else record)
    return " ".join(f"{value:.6f}" for value in (scores if per_token else [math.fsum(scores)]))


def _print_perplexity(result: vsmcore.Perplexity, as_json: bool) -> None:
    if as_json:
        output.print_json({"perplexity": float(result), **vars(result)})
    else:
        unknown = f"{result.unknown_rate:.2%} unknown"
        click.echo(f"perplexity {result:.2f} on {result.n_tokens:,} tokens, {unknown}")
