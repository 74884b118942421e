"""vsmcore generate"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from vsmcore.cli import joint, output
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_language_model,
    open_model,
    options_of,
    pick,
    with_config,
)
from vsmcore.lm import LanguageModel
from vsmcore.lm.generation import GenerationSettings


@click.command()
@click.argument("model")
@click.argument("prompt", nargs=-1)
@click.option("-n", "count", type=click.IntRange(1), default=1, help="How many sentences.")
@options_of(GenerationSettings)
@joint.given_option
@model_device_option
@json_option
def generate(
    model: str,
    prompt: Sequence[str],
    count: int,
    given: str | None,
    device: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Write a sentence that starts with PROMPT, or one for each source or image that is --given."""
    sentences: Iterable[str]
    if joint.holds_joint_model(model):
        typed = with_config(None, options)
        search = {name: typed.pop(name) for name in ("beams", "max_tokens") if name in typed}
        joint.refuse_for("a joint model, which searches", n=count > 1, **dict.fromkeys(typed, True))
        sentences = joint.generated(open_model(model, object, "", device), prompt, given, **search)
    else:
        joint.refuse_for("a language model", given=given)
        sentences = _continuations(
            pick(GenerationSettings, options),
            open_language_model(model, device),
            " ".join(prompt),
            count,
        )
    if as_json:
        output.print_json(list(sentences))
    for sentence in () if as_json else sentences:
        click.echo(sentence)


def _continuations(
    settings: GenerationSettings, lm: LanguageModel, prompt: str, count: int
) -> Iterator[str]:
    options = settings.get_params()
    for number in range(count):
        options["seed"] = None if settings.seed is None else settings.seed + number
        sentence = lm.generate(prompt, **options)
        yield sentence if isinstance(sentence, str) else " ".join(map(str, sentence))
