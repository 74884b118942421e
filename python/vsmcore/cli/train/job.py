"""What the commands that train a model do alike."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any

import click

from vsmcore import BilingualModel, Corpus, _files
from vsmcore._errors import SettingError
from vsmcore._loading import placed
from vsmcore._model import Estimator
from vsmcore._settings import Settings, setting, with_default
from vsmcore.backend import choose_device
from vsmcore.cli import output
from vsmcore.cli.cluster import Cluster
from vsmcore.cli.options import (
    Command,
    all_of,
    json_option,
    options_of,
    pick,
    read_corpus,
    refuse_to_replace,
    with_config,
)
from vsmcore.text.settings import PhraseSettings, TextSettings
from vsmcore.vectors.formats import format_for

vectors_option = click.option("--vectors", metavar="FILE", help="Word vectors to start from.")
validation_option = click.option(
    "--validation", metavar="FILE", help="Held-out data, to stop early and keep the best epoch."
)


class WordReading(TextSettings):
    phrases: int = setting(
        0, "Passes that join words which belong together, as in new_york.", at_least=0, at_most=10
    )
    phrase_threshold: float = with_default(
        PhraseSettings, "threshold", 0.5, "The normalised PMI that a phrase must pass."
    )


def training_options(
    model: type[Estimator],
    reading: type[Settings] = TextSettings,
    targets: str = "A .vsm file holds the whole model; .vec, .txt and .bin hold its vectors.",
) -> Callable[[Command], Command]:
    target_flags = ["-o"] if "output" in model._declared else ["-o", "--output"]
    return all_of(
        click.argument("data", nargs=-1, required=True),
        click.option(
            *target_flags,
            "target",
            required=True,
            metavar="FILE",
            help=targets,
        ),
        options_of(model),
        options_of(reading),
        click.option(
            "--config", metavar="FILE", help="A TOML file of settings. Options override it."
        ),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
        json_option,
    )


checkpoint_options = all_of(
    click.option("--checkpoint", metavar="FILE", help="Save here after each epoch and on Ctrl-C."),
    click.option("--resume", is_flag=True, help="Go on from the checkpoint, if it exists."),
)


class Job:
    """Settings and paths are checked before any data is read. `inputs` are never written over."""

    def __init__(
        self,
        kind: type[Estimator],
        inputs: Sequence[str | None],
        options: dict[str, Any],
        reading: type[Settings] = TextSettings,
        also_written: str | None = None,
        fitted: str | None = None,
    ) -> None:
        self._started, self._facts = time.perf_counter(), dict[str, object]()
        own = ("target", "config", "checkpoint", "resume", "quiet", "as_json")
        self.target, config, self._checkpoint, self._resume, self._quiet, self._as_json = (
            options.pop(name, None) for name in own
        )
        self.cluster = Cluster.taken_from(options)
        values = with_config(config, options, kind, reading)
        self._is_fitted = fitted is not None
        self.model: Any = kind() if fitted is None else placed(kind.load(fitted), "auto")
        self.model.set_params(**{name: values[name] for name in kind._declared if name in values})
        self.reading: Any = pick(reading, values)
        self.progress = False if self._quiet else None
        if self._resume and not self._checkpoint:
            raise SettingError("--resume needs --checkpoint")
        self._device = choose_device(
            "cpu" if self.cluster else getattr(self.model, "device", "cpu")
        )
        self.format = format_for(self.target, None) if hasattr(kind, "vectors") else "vsm"
        self.saves_model = self.format == "vsm"
        written = list(filter(None, [self.target, self._checkpoint, also_written]))
        for path in written:
            _files.check_writable(path)
            refuse_to_replace(list(filter(None, inputs)), path)
        is_twice = len(set(map(os.path.realpath, written))) < len(written)
        if is_twice and (also_written or not self.saves_model):
            other = "other output" if also_written else "checkpoint"
            raise SettingError(f"the vectors would replace the {other} {self.target}; name another")

    def read(self, paths: Sequence[str], min_count: int = 1) -> Corpus:
        given = {"min_count": min_count, "threads": self.model.threads, "progress": self.progress}
        corpus = read_corpus(paths, self.reading._part(TextSettings), **given)
        self._facts = self._facts or {"n_tokens": corpus.n_tokens}
        if not isinstance(self.reading, WordReading) or not self.reading.phrases:
            return corpus
        corpus = corpus.with_phrases(
            threshold=self.reading.phrase_threshold, passes=self.reading.phrases
        )
        self.note(f"found {len(corpus.phrases):,} phrases")
        return corpus

    def note(self, message: str) -> None:
        if not self._quiet:
            output.note(message)

    def fit(self, amount: str, *data: Any, **extras: Any) -> None:
        """Trains epoch by epoch, and saves."""
        self.note(f"read {amount}; training on {self._device.name}")
        (self.model.update if self._is_fitted else self.model.fit)(
            *data,
            callbacks=[] if self._quiet else [output.note_epoch],
            checkpoint=self._checkpoint,
            resume=self._resume,
            progress=self.progress,
            **extras,
        )
        self.save()

    def fit_on_cluster(self, paths: Sequence[str], **extras: Any) -> None:
        from vsmcore import distributed

        if getattr(self.reading, "phrases", 0):
            raise SettingError("--phrases does not apply to --workers")
        if hasattr(self.model, "history"):
            extras |= {"checkpoint": self._checkpoint, "resume": self._resume}
            extras |= {} if self._quiet else {"callbacks": [output.note_epoch]}
        extras |= self.reading._part(TextSettings).get_params() | self.cluster._asdict()
        distributed.fit(self.model, paths, progress=self.progress, **extras)

    def save(self) -> None:
        (self.model if self.saves_model else self.model.vectors).save(self.target)

    def report(self, detail: str, **facts: object) -> None:
        model, seconds = self.model, time.perf_counter() - self._started
        is_bilingual = isinstance(model, BilingualModel)
        n_words = (
            sum(len(model.word_vectors(one)) for one in model.languages)
            if is_bilingual
            else len(model.vocabulary)
        )
        if self._as_json:
            facts |= {"n_words": n_words, "seconds": seconds, "settings": model.get_params()}
            history = {"history": model.history} if hasattr(model, "history") else {}
            output.print_json({"output": self.target, **self._facts, **facts, **history})
        else:
            click.echo(f"{self.target}: {n_words:,} words, {detail}, in {seconds:.1f} s")
