"""vsmcore train"""

import os
import time
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Corpus, Word2Vec, _files
from vsmcore._errors import SettingError
from vsmcore.backend import choose_device
from vsmcore.cli import output
from vsmcore.cli.options import json_option, options_of, pick, with_config
from vsmcore.text.settings import TextSettings
from vsmcore.text.sources import find_files
from vsmcore.text.training_data import is_saved_corpus
from vsmcore.vectors.formats import format_for
from vsmcore.words.word2vec import MIN_COUNT_FOR_TEXT


@click.group()
def train() -> None:
    """Train a model."""


@train.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    metavar="FILE",
    help="A .vsm file holds the whole model; .vec, .txt and .bin hold its vectors.",
)
@options_of(Word2Vec)
@options_of(TextSettings)
@click.option("--config", metavar="FILE", help="A TOML file of settings. Options override it.")
@click.option("--checkpoint", metavar="FILE", help="Save here after each epoch and on Ctrl-C.")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint, if it exists.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
@json_option
def word2vec(
    data: Sequence[str],
    target: str,
    config: str | None,
    checkpoint: str | None,
    resume: bool,
    quiet: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Train word vectors on DATA: files, folders, globs, a saved corpus, or - for a pipe."""
    started = time.perf_counter()
    values = with_config(config, options, Word2Vec, TextSettings)
    model, text = pick(Word2Vec, values), pick(TextSettings, values)
    if resume and not checkpoint:
        raise SettingError("--resume needs --checkpoint")
    device = choose_device(model.device)
    saves_model = format_for(target, None) == "vsm"
    for path in filter(None, [target, checkpoint]):
        _files.check_writable(path)
        _refuse_to_replace(data, path)
    if checkpoint and not saves_model and os.path.realpath(checkpoint) == os.path.realpath(target):
        raise SettingError(f"the vectors would replace the checkpoint {target}; name another file")

    progress = False if quiet else None
    corpus = _read_corpus(data, model, text, progress)
    if not quiet:
        output.note(f"read {corpus.n_tokens:,} tokens; training on {device.name}")
    callbacks = [] if quiet else [output.note_epoch]
    model.fit(corpus, callbacks=callbacks, checkpoint=checkpoint, resume=resume, progress=progress)
    (model if saves_model else model.vectors).save(target)
    if not quiet and (n_rare := corpus.n_tokens - int(model.vocabulary.counts.sum())):
        output.note(f"skipped {n_rare:,} tokens of words too rare for the vocabulary")

    seconds, n_words = time.perf_counter() - started, len(model.vocabulary)
    if as_json:
        sizes = {"n_tokens": corpus.n_tokens, "n_words": n_words, "seconds": seconds}
        output.print_json(
            {"output": target, **sizes, "settings": model.get_params(), "history": model.history}
        )
    else:
        click.echo(f"{target}: {n_words:,} words, dimension {model.dim}, in {seconds:.1f} s")


def _read_corpus(
    data: Sequence[str], model: Word2Vec, text: TextSettings, progress: bool | None
) -> Corpus:
    if len(data) == 1 and is_saved_corpus(data[0]):
        if text.get_params() != TextSettings().get_params():
            raise SettingError(f"{data[0]} is tokenised already, so options for text cannot apply")
        return Corpus.load(data[0])
    return Corpus.from_text(
        data,
        min_count=model.min_count or MIN_COUNT_FOR_TEXT,
        threads=model.threads,
        progress=progress,
        **text.get_params(),
    )


def _refuse_to_replace(data: Sequence[str], target: str) -> None:
    if os.path.isfile(target):
        inputs = filter(os.path.isfile, find_files(data))
        if any(os.path.samefile(path, target) for path in inputs):
            raise SettingError(f"{target} is part of the training data; name another output")
