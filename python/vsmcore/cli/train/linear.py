"""vsmcore train linear"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import LinearClassifier, _files
from vsmcore._errors import SettingError
from vsmcore.cli.options import options_of
from vsmcore.cli.quantizing import QUANTIZED_SUFFIX, QuantizeOptions
from vsmcore.cli.train.generic import report_classifier
from vsmcore.cli.train.job import Job, checkpoint_options, training_options, vectors_option
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.labelled_corpus import labelled_corpus
from vsmcore.text.reading import Files
from vsmcore.vectors.pretrained import as_pretrained

_TARGETS = "A .vsm file, or for fastText too a .bin file or a quantised .ftz file."


@click.command()
@training_options(LinearClassifier, LabelledOptions, _TARGETS)
@checkpoint_options
@click.option("--validation", metavar="FILE", help="Held-out data, to score after each epoch.")
@vectors_option
@click.option(
    "--quantize",
    is_flag=True,
    help="Compress the model by quantisation. A .ftz output implies this.",
)
@options_of(QuantizeOptions)
def linear(
    data: Sequence[str], validation: str | None, vectors: str | None, quantize: bool, **options: Any
) -> None:
    """Train a text classifier on word and character n-grams, as fastText does.

    DATA is labelled texts of any size, in fastText's format or in a table. With --max-rows, the
    pruned model is retrained before it is quantised.
    """
    inputs = [*data, validation, vectors]
    job = Job(
        LinearClassifier,
        inputs,
        options,
        LabelledOptions,
        model_suffixes=(".bin", QUANTIZED_SUFFIX),
        more_settings=QuantizeOptions,
    )
    model: LinearClassifier = job.model
    quantizing: QuantizeOptions = job.more_settings
    quantize |= _files.suffix_of(job.target) == QUANTIZED_SUFFIX
    if not quantize and quantizing.get_params() != QuantizeOptions().get_params():
        raise SettingError("options for quantising need --quantize, or an output named .ftz")
    pretrained = as_pretrained(vectors, model.dim) if vectors else None

    reading = job.reading.get_params()
    tokenizer = model._make_tokenizer()
    texts = labelled_corpus(
        Files(data), None, tokenizer, reading, model.threads, progress=job.progress
    )
    n_texts = len(texts.corpus)
    job.train(f"{n_texts:,} texts", texts, validation=validation, vectors=pretrained, **reading)
    accuracy = model.history[-1].validation_accuracy
    if quantize:
        job.note("quantising")
        again = texts if quantizing.max_rows else None
        model.quantize(again, progress=job.progress, **quantizing.arguments())
    job.save()
    if quantize and validation:
        accuracy = model.score(validation, **reading)
    report_classifier(job, n_texts, accuracy)
