"""vsmcore mix"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_language_model,
    options_of,
)
from vsmcore.lm import MixtureLM
from vsmcore.lm.ngram.model import format_of
from vsmcore.text.file_options import FileOptions


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    metavar="FILE",
    help="A .vsm file holds all the models; .arpa merges n-gram models.",
)
@click.option("--validation", metavar="FILE", help="Held-out text to fit the weights on.")
@click.option(
    "--weight",
    "weights",
    type=float,
    multiple=True,
    help="A model's weight. Repeat it for each model. Default: equal weights.",
)
@options_of(FileOptions)
@model_device_option
@json_option
def mix(
    models: Sequence[str],
    target: str,
    validation: str | None,
    weights: Sequence[float],
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Write a weighted average of language MODELS."""
    if validation and weights:
        raise SettingError("--validation fits the weights, so --weight does not apply")
    format_of(target)  # Refuses a suffix that a mixture cannot be saved under.
    _files.check_outputs([target], [*models, validation])
    mixture = MixtureLM([open_language_model(path, device) for path in models], weights or None)
    if validation:
        mixture.fit(validation, **reading)
    mixture.save(target)
    if as_json:
        output.print_json({"output": target, "weights": mixture.weights})
    else:
        pairs = zip(models, mixture.weights, strict=True)
        output.print_table([[path, f"{weight:.4f}"] for path, weight in pairs])
