"""vsmcore train"""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

import click

from vsmcore import Corpus, NeuralLM, Word2Vec, _files
from vsmcore._errors import SettingError
from vsmcore._model import Model
from vsmcore.backend import choose_device
from vsmcore.cli import output
from vsmcore.cli.options import Command, json_option, options_of, pick, read_corpus, with_config
from vsmcore.lm.neural.model import min_count_for
from vsmcore.text.settings import TextSettings
from vsmcore.text.sources import find_files
from vsmcore.text.training_data import is_saved_corpus
from vsmcore.vectors.formats import format_for
from vsmcore.words.word2vec import MIN_COUNT_FOR_TEXT


@click.group()
def train() -> None:
    """Train a model."""


def _training_options(model: type[Model]) -> Callable[[Command], Command]:
    target_flags = ["-o"] if "output" in model._declared else ["-o", "--output"]
    decorators = [
        click.argument("data", nargs=-1, required=True),
        click.option(
            *target_flags,
            "target",
            required=True,
            metavar="FILE",
            help="A .vsm file holds the whole model; .vec, .txt and .bin hold its vectors.",
        ),
        options_of(model),
        options_of(TextSettings),
        click.option(
            "--config", metavar="FILE", help="A TOML file of settings. Options override it."
        ),
        click.option(
            "--checkpoint", metavar="FILE", help="Save here after each epoch and on Ctrl-C."
        ),
        click.option("--resume", is_flag=True, help="Go on from the checkpoint, if it exists."),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
        json_option,
    ]

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@train.command()
@_training_options(Word2Vec)
def word2vec(data: Sequence[str], **options: Any) -> None:
    """Train word vectors on DATA: files, folders, globs, a saved corpus, or - for a pipe."""
    job = _Job(Word2Vec, data, options)
    corpus = job.read(data, job.model.min_count or MIN_COUNT_FOR_TEXT)
    job.fit(corpus)
    if n_rare := corpus.n_tokens - int(job.model.vocabulary.counts.sum()):
        job.note(f"skipped {n_rare:,} tokens of words too rare for the vocabulary")
    job.report(corpus, f"dimension {job.model.dim}")


@train.command("neural-lm")
@_training_options(NeuralLM)
@click.option(
    "--validation", metavar="FILE", help="Held-out text, to stop early and keep the best."
)
@click.option("--vectors", metavar="FILE", help="Word vectors to start from.")
@click.option("--classes", metavar="FILE", help="Rows of a word and its class.")
@click.option("--tags", metavar="FILE", help="Rows of a word and its tag, for direct features.")
@click.option("--morphemes", metavar="FILE", help="Rows of a word and its parts, or 'morfessor'.")
def neural_lm(data: Sequence[str], validation: str | None, **options: Any) -> None:
    """Train a neural language model on DATA, which has a sentence on each line."""
    extras = {name: options.pop(name) for name in ("vectors", "classes", "tags", "morphemes")}
    files = [path for path in [validation, *extras.values()] if path and path != "morfessor"]
    job = _Job(NeuralLM, [*data, *files], options)
    job.model._check_plan(**extras)
    if job.model.architecture == "loglinear" and not job.saves_model:
        raise SettingError("a loglinear model has no word vectors; save it as .vsm")
    corpus = job.read(data)
    if not is_saved_corpus(data[0]):
        corpus = corpus._with_limits(job.model.min_count or min_count_for(corpus), None)
    job.fit(corpus, validation=job.read([validation]) if validation else None, **extras)
    best = min(epoch.validation_loss or math.inf for epoch in job.model.history)
    shown = f"validation perplexity {math.exp(best):.1f}" if validation else job.model.architecture
    job.report(corpus, shown)


class _Job:
    """What all models' commands do alike. Settings and paths are checked before text is read."""

    def __init__(self, kind: type[Model], inputs: Sequence[str], options: dict[str, Any]) -> None:
        self._started = time.perf_counter()
        own = ("target", "config", "checkpoint", "resume", "quiet", "as_json")
        self._target, config, self._checkpoint, self._resume, self._quiet, self._as_json = map(
            options.pop, own
        )
        values = with_config(config, options, kind, TextSettings)
        self.model: Any = pick(kind, values)
        self._text, self._progress = pick(TextSettings, values), False if self._quiet else None
        if self._resume and not self._checkpoint:
            raise SettingError("--resume needs --checkpoint")
        self._device = choose_device(self.model.device)
        self.saves_model = format_for(self._target, None) == "vsm"
        written = list(filter(None, [self._target, self._checkpoint]))
        for path in written:
            _files.check_writable(path)
            _refuse_to_replace(inputs, path)
        if not self.saves_model and len(set(map(os.path.realpath, written))) < len(written):
            raise SettingError(
                f"the vectors would replace the checkpoint {self._target}; name another file"
            )

    def read(self, paths: Sequence[str], min_count: int = 1) -> Corpus:
        reading = {
            "min_count": min_count,
            "threads": self.model.threads,
            "progress": self._progress,
        }
        return read_corpus(paths, self._text, **reading)

    def note(self, message: str) -> None:
        if not self._quiet:
            output.note(message)

    def fit(self, corpus: Corpus, **extras: Any) -> None:
        self.note(f"read {corpus.n_tokens:,} tokens; training on {self._device.name}")
        self.model.fit(
            corpus,
            callbacks=[] if self._quiet else [output.note_epoch],
            checkpoint=self._checkpoint,
            resume=self._resume,
            progress=self._progress,
            **extras,
        )
        (self.model if self.saves_model else self.model.vectors).save(self._target)

    def report(self, corpus: Corpus, detail: str) -> None:
        model, seconds = self.model, time.perf_counter() - self._started
        if self._as_json:
            sizes = {
                "n_tokens": corpus.n_tokens,
                "n_words": len(model.vocabulary),
                "seconds": seconds,
            }
            learned = {"settings": model.get_params(), "history": model.history}
            output.print_json({"output": self._target, **sizes, **learned})
        else:
            click.echo(
                f"{self._target}: {len(model.vocabulary):,} words, {detail}, in {seconds:.1f} s"
            )


def _refuse_to_replace(inputs: Sequence[str], target: str) -> None:
    if os.path.isfile(target):
        files = filter(os.path.isfile, find_files(inputs))
        if any(os.path.samefile(path, target) for path in files):
            raise SettingError(f"{target} is part of the training data; name another output")
