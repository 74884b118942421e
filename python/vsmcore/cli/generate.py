"""vsmcore generate"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from vsmcore._protocols import PairScorer
from vsmcore.cli import joint, output
from vsmcore.cli.options import (
    given_tokenizer,
    json_option,
    model_device_option,
    open_model,
    options_of,
    pick,
    refuse_for,
    tokenizer_options,
    with_config,
)
from vsmcore.lm import LanguageModel
from vsmcore.lm.generation import GenerationSettings
from vsmcore.text.file_options import FileOptions


@click.command()
@click.argument("model")
@click.argument("prompt", nargs=-1)
@click.option(
    "-n", "count", type=click.IntRange(1), default=1, help="Number of sentences to generate."
)
@options_of(GenerationSettings)
@tokenizer_options
@joint.given_option
@options_of(FileOptions)
@model_device_option
@json_option
def generate(
    model: str,
    prompt: Sequence[str],
    count: int,
    tokenizer: str | None,
    lowercase: bool,
    given: str | None,
    device: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Generate a sentence that starts with PROMPT.

    A conditional or image-text model generates one for each source or image in --given.
    """
    typed = with_config(None, options)
    reading = {name: typed.pop(name) for name in FileOptions._declared if name in typed}
    splitting = given_tokenizer(tokenizer, lowercase)
    sentences: Iterable[str]
    if joint.holds_joint_model(model):
        search = {name: typed.pop(name) for name in ("beams", "max_tokens") if name in typed}
        refuse_for("a joint model, which searches", n=count > 1, **dict.fromkeys(typed, True))
        scorer = open_model(model, PairScorer, "a joint model", device, tokenizer=splitting)
        sentences = joint.generated(scorer, prompt, given, FileOptions(**reading), **search)
    else:
        refuse_for("a language model", given=given, **reading)
        settings = pick(GenerationSettings, options)
        lm = open_model(model, LanguageModel, "a language model", device, tokenizer=splitting)
        sentences = _continuations(settings, lm, " ".join(prompt), count)
    if as_json:
        output.print_json(list(sentences))
    else:
        for sentence in sentences:
            click.echo(sentence)


def _continuations(
    settings: GenerationSettings, lm: LanguageModel, prompt: str, count: int
) -> Iterator[str]:
    options = settings.get_params()
    for number in range(count):
        options["seed"] = None if settings.seed is None else settings.seed + number
        yield joint.as_line(lm.generate(prompt, **options))
