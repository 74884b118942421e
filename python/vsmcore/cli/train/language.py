"""vsmcore train ngram, vsmcore train neural-lm"""

import math
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import NeuralLM, NgramLM
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.cluster import cluster_options
from vsmcore.cli.train.job import (
    Job,
    checkpoint_options,
    training_options,
    validation_option,
    vectors_option,
)
from vsmcore.lm.ngram.model import format_of
from vsmcore.text.file_options import Reading


@click.command()
@training_options(NgramLM, targets="A .vsm file, which opens at once, .arpa, or KenLM's .binary.")
@cluster_options
@click.option("--vocabulary", metavar="FILE", help="A file of the words to use as the vocabulary.")
def ngram(data: Sequence[str], vocabulary: str | None, **options: Any) -> None:
    """Estimate an n-gram language model from DATA, which has a sentence on each line."""
    job = Job(NgramLM, [*data, vocabulary], options)
    job.model._check_fixed(vocabulary)
    model: NgramLM = job.model
    if job.cluster:
        job.fit_on_cluster(data, vocabulary=vocabulary)
    else:
        space = model._workspace()
        reading: Reading = {"encoding": job.reading.encoding}
        estimated = model._estimated(job.read(data), vocabulary, job.progress, reading, space)
        if format_of(job.target) != "vsm" and model._stores_exactly:
            sizes = estimated.sizes()
            model._export(job.target, estimated, space)
            detail = output.about_sizes(sizes, estimated.is_normalized)
            job.report(detail, n_ngrams=sizes, n_words=len(estimated.lexicon.vocabulary))
            return
        model._store(estimated, space)
    job.save()
    job.report(output.about_ngrams(model), n_ngrams=model.n_ngrams)


@click.command("neural-lm")
@training_options(NeuralLM)
@checkpoint_options
@validation_option
@vectors_option
@click.option("--classes", metavar="FILE", help="A file with a word and its class on each line.")
@click.option(
    "--tags",
    metavar="FILE",
    help="A file with a word and its tag on each line, for the n-gram features of --direct-order.",
)
@click.option(
    "--morphemes",
    metavar="FILE",
    help="A file with a word and its morphemes on each line, or 'morfessor' to learn them.",
)
def neural_lm(data: Sequence[str], validation: str | None, **options: Any) -> None:
    """Train a neural language model on DATA, which has a sentence on each line."""
    extras = {name: options.pop(name) for name in ("vectors", "classes", "tags", "morphemes")}
    files = [path for path in extras.values() if path != "morfessor"]
    job = Job(NeuralLM, [*data, validation, *files], options)
    job.model._check_word_files(**extras)
    if job.model.architecture == "loglinear" and not job.saves_model:
        raise SettingError("a loglinear model has no word vectors; save it as .vsm")
    corpus = job.read(data)
    held_out = job.read([validation], corpus._tokenizer) if validation else None
    job.fit(
        f"{corpus.n_tokens:,} tokens",
        corpus,
        validation=held_out,
        encoding=job.reading.encoding,
        **extras,
    )
    best = min(epoch.validation_loss or math.inf for epoch in job.model.history)
    shown = f"validation perplexity {math.exp(best):.1f}" if validation else job.model.architecture
    job.report(shown)
