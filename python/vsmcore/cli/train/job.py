"""What the commands that train a model do alike."""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any, cast

import click

from vsmcore import Corpus, _files
from vsmcore._decoding import check_encoding
from vsmcore._errors import SettingError
from vsmcore._loading import placed
from vsmcore._model import Estimator, Model
from vsmcore._protocols import Classifier
from vsmcore._settings import Settings, setting, with_default
from vsmcore._signals import INTERRUPTS
from vsmcore._supervisor import Reporter
from vsmcore.cli import output
from vsmcore.cli.cluster import Cluster
from vsmcore.cli.options import (
    Command,
    all_of,
    config_option,
    json_option,
    options_of,
    pick,
    quiet_option,
    with_config,
)
from vsmcore.text.file_options import FileOptions
from vsmcore.text.normalization import NormalForm
from vsmcore.text.reading import Files, as_corpus
from vsmcore.text.settings import PhraseSettings
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.formats import format_for

vectors_option = click.option("--vectors", metavar="FILE", help="Word vectors to start from.")
validation_option = click.option(
    "--validation", metavar="FILE", help="Held-out data, to stop early and keep the best epoch."
)
checkpoint_options = all_of(
    click.option(
        "--checkpoint",
        metavar="FILE",
        help="Save a checkpoint here after each epoch, and when training is interrupted.",
    ),
    click.option("--resume", is_flag=True, help="Resume from the checkpoint, if it exists."),
)


class NormalizeOption(Settings):
    """In Python, this is an argument of `Tokenizer`."""

    normalize: NormalForm | None = setting(None, "Put text in this Unicode normal form first.")


class PhraseOptions(FileOptions):
    phrases: int = setting(
        0,
        "Join frequent word pairs into phrases such as new_york, in this many passes.",
        at_least=0,
        at_most=10,
    )
    phrase_threshold: float = with_default(
        PhraseSettings, "threshold", 0.5, "Join pairs whose normalised PMI is above this."
    )


def training_options(
    model: type[Estimator[Any]],
    reading: type[Settings] = FileOptions,
    targets: str = "A .vsm file holds the whole model; .vec, .txt and .bin hold its vectors.",
) -> Callable[[Command], Command]:
    target_flags = ["-o"] if "output" in model._declared else ["-o", "--output"]
    return all_of(
        click.argument("data", nargs=-1, required=True),
        click.option(*target_flags, "target", required=True, metavar="FILE", help=targets),
        options_of(model),
        options_of(NormalizeOption),
        options_of(reading),
        config_option,
        quiet_option,
        json_option,
    )


class Job:
    """Settings and paths are checked before any data is read. `inputs` are never written over."""

    def __init__(
        self,
        kind: type[Estimator[Any]],
        inputs: Sequence[str | None],
        options: dict[str, Any],
        reading: type[Settings] = FileOptions,
        also_written: str | None = None,
        update: str | None = None,
        model_suffixes: Sequence[str] = (),
        more_settings: type[Settings] = Settings,
    ) -> None:
        """An output with one of `model_suffixes` holds the whole model, as a .vsm file does."""
        self._started = time.perf_counter()
        self._facts: dict[str, object] = {}
        self.target: str = options.pop("target")
        self._checkpoint = options.pop("checkpoint", None)
        self._resume = options.pop("resume", False)
        self._quiet = options.pop("quiet")
        self._as_json = options.pop("as_json")
        self._is_update = update is not None
        self.progress = False if self._quiet else None
        self.cluster = Cluster.taken_from(options)
        if self._resume and not self._checkpoint:
            raise SettingError("--resume needs --checkpoint")

        config = options.pop("config")
        values = with_config(config, options, kind, NormalizeOption, reading, more_settings)
        self.reading: Any = pick(reading, values)
        self.more_settings: Any = pick(more_settings, values)
        self.model = cast(Any, kind() if update is None else placed(kind.load(update), "auto"))
        names = [*kind._declared, *kind._old_names]
        self.model.set_params(**{name: values[name] for name in names if name in values})
        if normalize := values.get("normalize"):
            self.model.tokenizer = self.model._make_tokenizer(normalize)
        self.model._check_settings()
        check_encoding(values.get("encoding", "utf-8"))

        may_be_vectors = (
            hasattr(kind, "vectors") and _files.suffix_of(self.target) not in model_suffixes
        )
        self.format = format_for(self.target, None) if may_be_vectors else "vsm"
        self.saves_model = self.format == "vsm"
        self._check_paths([*inputs, config], also_written, update)

    def _check_paths(
        self, inputs: list[str | None], also_written: str | None, update: str | None
    ) -> None:
        if self.saves_model:
            self.model._check_target(self.target)
        elif isinstance(self.model, Classifier):
            message = (
                f"{self.target} will hold only the word vectors, not the classifier, as .vsm does"
            )
            warnings.warn(message, stacklevel=2)
        # The finished model may take the place of its checkpoint, or of the model that it updates.
        checkpoint = self._checkpoint
        if (
            checkpoint
            and self.saves_model
            and os.path.realpath(checkpoint) == os.path.realpath(self.target)
        ):
            checkpoint = None
        _files.check_outputs([self.target, checkpoint, also_written], inputs)
        _files.check_outputs(
            [self._checkpoint, None if self.saves_model else self.target], [update]
        )

    @property
    def file_options(self) -> dict[str, Any]:
        return self.reading._part(FileOptions).get_params()  # type: ignore[no-any-return]

    def read(self, paths: Sequence[str], tokenizer: Tokenizer | None = None) -> Corpus:
        """Files of text, or a saved corpus."""
        corpus = as_corpus(
            Files(paths),
            tokenizer or self.model._make_tokenizer(),
            self.reading._part(FileOptions),
            threads=getattr(self.model, "threads", None),
            progress=self.progress,
        )._require_tokens()
        self._facts.setdefault("n_tokens", corpus.n_tokens)
        if isinstance(self.reading, PhraseOptions) and self.reading.phrases:
            threshold = self.reading.phrase_threshold
            corpus = corpus.with_phrases(threshold=threshold, passes=self.reading.phrases)
            self.note(f"found {len(corpus.phrases):,} phrases")
        return corpus

    def note(self, message: str) -> None:
        if not self._quiet:
            output.note(message)

    def fit(self, amount: str, *data: Any, **extras: Any) -> None:
        self.train(amount, *data, **extras)
        self.save()

    def train(self, amount: str, *data: Any, **extras: Any) -> None:
        """`amount` says what has been read."""
        train = self.model.update if self._is_update else self.model.fit
        try:
            train(*data, **self._supervision(f"read {amount}"), **extras)
        except INTERRUPTS:
            if self._checkpoint and _files.exists(self._checkpoint):
                self.note(f"stopped; --resume goes on from {self._checkpoint}")
            raise

    def fit_on_cluster(self, paths: Sequence[str], **extras: Any) -> None:
        from vsmcore import distributed

        if getattr(self.reading, "phrases", 0):
            raise SettingError("--phrases does not apply to --workers")
        extras |= self.file_options | self.cluster._asdict() | self._supervision("read the text")
        distributed.fit(self.model, paths, **extras)

    def _supervision(self, done_so_far: str) -> dict[str, Any]:
        if not isinstance(self.model, Model):
            return {"progress": self.progress}

        resumes = self._resume and _files.exists(self._checkpoint)

        def note_start(device: str) -> None:
            verb = "resuming" if resumes else "training"
            output.note(f"{done_so_far}; {verb} on {device}")

        return {
            "callbacks": [] if self._quiet else [Reporter(note_start, output.note_epoch)],
            "checkpoint": self._checkpoint,
            "resume": self._resume,
            "progress": self.progress,
        }

    def save(self) -> None:
        (self.model if self.saves_model else self.model.vectors).save(self.target)

    def report(self, detail: str, **facts: object) -> None:
        seconds = time.perf_counter() - self._started
        n_words = facts.get("n_words") or self.model._summary()["n_words"]
        if not self._as_json:
            click.echo(f"{self.target}: {n_words:,} words, {detail}, in {seconds:.1f} s")
            return
        facts |= {
            "n_words": n_words,
            "seconds": seconds,
            "settings": output.settings_of(self.model),
        }
        if isinstance(self.model, Model):
            facts["history"] = self.model.history
        output.print_json({"output": self.target, **self._facts, **facts})

    def validation_accuracy(self) -> float | None:
        """Of the epoch that was kept."""
        if not isinstance(self.model, Model):
            return None
        best = min(self.model.history, key=lambda epoch: epoch.validation_loss or 0)
        return best.validation_accuracy
