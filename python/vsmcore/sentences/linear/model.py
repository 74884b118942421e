"""LinearClassifier."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Epoch, Model, history_summary
from vsmcore._protocols import Classifier, Encoder, Probabilities, is_one_text
from vsmcore._settings import checked_as, checked_count, setting
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.backend.cores import useful_threads
from vsmcore.sentences.linear import compression, fasttext_files
from vsmcore.sentences.linear.descent import Descent
from vsmcore.sentences.linear.examples import BucketCounts, Examples, split_at_nul
from vsmcore.sentences.linear.fitted import FittedLinear, LinearState
from vsmcore.sentences.linear.rate_search import USUAL_RATES, best_trial
from vsmcore.sentences.linear.rows import Tables, stored_rows
from vsmcore.sentences.linear.scoring import TextBatch, scoring_errors
from vsmcore.sentences.linear.settings import LinearSettings, epochs_for
from vsmcore.sentences.linear.start import start_for
from vsmcore.sentences.linear.training import LinearTraining
from vsmcore.sentences.linear.validation import HeldOutTexts
from vsmcore.text import Vocabulary
from vsmcore.text.file_options import Reading, warn_if_file_was_meant
from vsmcore.text.labelled_corpus import LabelledCorpus, labelled_corpus
from vsmcore.text.labels import NO_CLASS, Classes, listed_texts
from vsmcore.text.reading import TextData
from vsmcore.text.top_labels import TopLabels
from vsmcore.vectors import Vectors, fasttext
from vsmcore.vectors.pretrained import as_pretrained

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_FASTTEXT_SUFFIXES = (".bin", ".ftz")


class LinearClassifier(LinearSettings, Model[FittedLinear], Classifier, Encoder):
    """Classifies texts by the mean of their words' and n-grams' vectors, as fastText does."""

    _kind = "linear"
    _learns_from_texts_and_labels = True

    device: str = setting(
        "auto",
        "Where to run: auto or cpu. This model always uses the CPU.",
        pattern=("auto|cpu", "auto or cpu, since this model needs no GPU"),
    )

    def fit(
        self,
        texts: TextData,
        labels: Iterable[Any] | None = None,
        *,
        validation: TextData | tuple[TextData, Iterable[Any]] | None = None,
        vectors: Vectors | PathLike | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: Any,
    ) -> "LinearClassifier":
        """Trains from scratch on texts and their labels, or on a labelled file of any size.

        `validation` is a file or `(texts, labels)`, which is scored after each epoch. The other
        arguments are as for `DCNN.fit`.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        tokenizer = self._make_tokenizer()
        data = labelled_corpus(texts, labels, tokenizer, reading, self.threads, progress=progress)
        held_out = None
        if validation is not None:
            is_pair = isinstance(validation, tuple) and len(validation) == 2
            given: tuple[Any, Any] = validation if is_pair else (validation, None)  # type: ignore[assignment]
            held_out = labelled_corpus(
                *given, data.corpus._tokenizer, reading, self.threads, classes=data.classes
            )
        return self._fit_corpus(supervisor, data, pretrained, held_out)

    def _fit_corpus(
        self,
        supervisor: Supervisor,
        data: LabelledCorpus,
        pretrained: Vectors | None = None,
        held_out: LabelledCorpus | None = None,
    ) -> "Self":
        if supervisor.checkpoint:
            data.classes.require_savable()
        data = split_at_nul(data)
        fitted, tables, ngrams = start_for(data, self, pretrained, self.seed)
        if supervisor.resumed:
            _resume(fitted, tables, self._restore(supervisor.resumed))
        examples = Examples.of(data, ngrams, fitted, self, self.threads)
        del ngrams
        validation = HeldOutTexts(held_out, fitted, self.threads) if held_out else None
        arguments = fitted.model.arguments
        # With a number for each label, the rows alone can give any scores.
        keeps_output = pretrained is None and len(fitted.classes) <= arguments.dim
        descent = Descent.of(examples, tables, self, self.seed, keeps_output)
        if self.optimizer == "preconditioned":
            fitted.log_row_counts = np.log1p(examples.rows.counts).astype(np.float16)
        if not supervisor.resumed:
            with_margin = keeps_output and arguments.loss == "softmax"
            trial = best_trial(descent, self, self.seed, with_margin)
            fitted.state.learning_rate = trial.learning_rate
            fitted.state.calibration = trial.calibration
        descent = replace(descent, calibration=fitted.state.calibration)
        rows_are_scores = descent.output_scale == 0 and arguments.loss != "hs"
        supervisor.run(
            LinearTraining(
                fitted, descent, arguments.epochs, self.seed, validation, rows_are_scores
            )
        )
        return self

    def encode(self, texts: Any, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """Returns each text's vector: the mean embedding from which its label is predicted."""
        warn_if_file_was_meant(texts, reading)
        fitted = self._require_fitted()
        dim = fitted.model.arguments.dim
        n_texts, batches = self._batches([texts] if is_one_text(texts) else texts, dim, reading)
        vectors = np.empty((n_texts, dim), np.float32)
        with scoring_errors():
            for rows, batch in batches:
                vectors[rows] = fitted.scorer.of_vectors.vectors(batch, self._threads_for(batch))
        return vectors[0] if is_one_text(texts) else vectors

    def quantize(
        self,
        texts: TextData | None = None,
        labels: Iterable[Any] | None = None,
        *,
        max_rows: int | None = None,
        part_size: int = 2,
        norms: bool = True,
        output: bool = False,
        progress: bool | None = None,
        **reading: Any,
    ) -> "LinearClassifier":
        """Compresses this model in place, by product quantisation.

        Every `part_size` dimensions are stored in one byte. `max_rows` first prunes the model to
        that many words and n-grams. If you pass the training data again, as for `fit`, the pruned
        model is retrained. `norms` stores each vector's norm separately, and `output` also
        quantises the output matrix.
        """
        fitted = self._require_fitted()
        if isinstance(fitted.model.input, fasttext.QuantizedMatrix):
            raise SettingError("this model is quantised already")
        if texts is None and reading:
            raise SettingError(
                f"quantize has no argument {next(iter(reading))!r} without texts to read; it takes "
                "max_rows, part_size, norms and output"
            )
        if texts is None and labels is not None:
            raise SettingError("to train again, give the texts as well as their labels")
        part_size = checked_count("part_size", part_size)
        norms = checked_as("norms", norms, bool)
        output = checked_as("output", output, bool)
        model = fitted.model
        if max_rows is not None:
            max_rows = checked_count("max_rows", max_rows)
            model = compression.pruned(model, max_rows, fitted.log_row_counts)
        if texts is not None:
            data = labelled_corpus(
                texts, labels, fitted.tokenizer, reading, self.threads, progress=progress
            )
            model = self._retrained(model, data, progress)
        model = compression.quantized(model, part_size, norms, output, self.seed, self.threads)
        self._fitted = replace(fitted, model=model, log_row_counts=None)
        return self

    def _retrained(
        self, model: fasttext.FastTextFile, data: LabelledCorpus, progress: bool | None
    ) -> fasttext.FastTextFile:
        model, tables = compression.trainable(model)
        fitted = self._require_fitted()
        rate = self.learning_rate or fitted.state.learning_rate or USUAL_RATES[self.optimizer]
        rate *= fitted.state.calibration or 1
        fitted = replace(fitted, model=model, state=LinearState(learning_rate=rate))
        if (fitted.classes.numbers_of(data.classes.labels) == NO_CLASS).all():
            raise DataError("the data has none of the model's labels")
        data = split_at_nul(data)
        ngrams = BucketCounts(data.corpus, model.arguments)
        examples = Examples.of(data, ngrams, fitted, self, self.threads)
        descent = Descent.of(examples, tables, self, self.seed, keeps_output=True)
        training = LinearTraining(fitted, descent, epochs_for(self, len(examples)), self.seed)
        Supervisor(self._changed(), progress=progress).run(training)
        return model

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that have vectors of their own, and `</s>`, which ends every text."""
        return self._require_fitted().vocabulary

    @property
    def vectors(self) -> Vectors:
        """The vector of each word of the vocabulary, with its character n-grams."""
        return self._require_fitted().word_vectors()

    @property
    def history(self) -> list[Epoch]:
        """The loss, the speed and any validation scores of each finished epoch."""
        return list(self._fitted.state.history) if self._fitted else []

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, or for fastText a .bin file or, after `quantize`, a .ftz file."""
        fitted = self._require_fitted()
        fitted.classes.require_savable()
        suffix = _files.suffix_of(path)
        if suffix not in _FASTTEXT_SUFFIXES:
            super().save(path)
            return
        if isinstance(table := stored_rows(fitted.model).table, np.ndarray):
            if suffix == ".ftz":
                raise SettingError(f"{path} would hold a quantised model; call quantize first")
            _storage.verify_array(table)
        fasttext_files.write(path, fitted)

    def _check_target(self, path: PathLike) -> None:
        if _files.suffix_of(path) not in _FASTTEXT_SUFFIXES:
            super()._check_target(path)

    @classmethod
    def load(cls, path: PathLike) -> "Self":
        """Opens a saved model, a checkpoint, or a supervised .bin or .ftz file of fastText's."""
        if _files.head_of(path).startswith(fasttext.MAGIC):
            return cls._from_fasttext(fasttext.read(path), _files.display_name(path))
        return super().load(path)

    @classmethod
    def _from_fasttext(cls, file: fasttext.FastTextFile, name: str = "the model") -> "Self":
        fitted = fasttext_files.fitted_of(file, name)
        try:
            model = cls(**fitted.settings)
        except SettingError as error:
            raise DataError(f"{name} is damaged: {error}") from None
        model._fitted = replace(fitted, settings=model.get_params())
        return model

    @property
    def _wanted_device(self) -> str:
        return "cpu"

    def _as_fasttext(self) -> fasttext.FastTextFile:
        return self._require_fitted().model

    def _contents(self) -> _storage.Contents:
        return self._require_fitted().contents()

    def _restore(self, stored: _storage.Stored) -> FittedLinear:
        return FittedLinear.from_stored(stored, self.get_params())

    def __getstate__(self) -> dict[str, Any]:
        """A pickle can hold labels that a file cannot."""
        return super().__getstate__() | {"classes": self._fitted and self._fitted.classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        classes = state.pop("classes")
        super().__setstate__(state)
        if self._fitted:
            self._fitted.classes = classes

    def _classes(self) -> Classes:
        return self._require_fitted().classes

    def _batches(
        self, texts: Any, results_per_text: int, reading: Mapping[str, Any]
    ) -> tuple[int, Iterator[TextBatch]]:
        fitted = self._require_fitted()
        listed = listed_texts(texts, reading, fitted.classes.by_name)
        return len(listed), fitted.scorer.batches(listed, results_per_text)

    def _threads_for(self, batch: list[Any]) -> int:
        """Counting the allowed cores takes longer than a short text does."""
        return useful_threads(self.threads) if len(batch) > 1 else 1

    def _probabilities(self, texts: Any, reading: Reading) -> tuple[int, Iterator[Probabilities]]:
        fitted = self._require_fitted()
        n_texts, batches = self._batches(texts, len(fitted.classes), reading)

        def probabilities() -> Iterator[Probabilities]:
            for rows, batch in batches:
                with scoring_errors():
                    found = fitted.scorer.of_labels.probabilities(batch, self._threads_for(batch))
                by_class = np.empty(found.shape)
                by_class[:, fitted.class_numbers] = found
                yield np.arange(rows.start, rows.stop), by_class

        return n_texts, probabilities()

    def _top(self, texts: Any, k: int, threshold: float, reading: Reading) -> TopLabels:
        fitted = self._require_fitted()
        parts = []
        with scoring_errors():
            for _, batch in self._batches(texts, k, reading)[1]:
                labels, probabilities = fitted.scorer.of_labels.top_of_each(
                    batch, k, threshold, self._threads_for(batch)
                )
                numbers = np.where(labels < 0, NO_CLASS, fitted.class_numbers[labels])
                parts.append(TopLabels.of_matrices(numbers, probabilities))
        return TopLabels.concatenate(parts)

    def _top_of_one(
        self, text: Any, k: int, threshold: float, reading: Reading
    ) -> list[tuple[int, float]]:
        if reading or type(text) is not str:
            return super()._top_of_one(text, k, threshold, reading)
        fitted = self._require_fitted()
        number_of = fitted.class_numbers.item
        return [(number_of(label), p) for label, p in fitted.scorer.top(text, k, threshold)]

    def _covers(self, text: Any) -> bool:
        fitted = self._require_fitted()
        tokens = fitted.tokenizer.tokenize(text) if isinstance(text, str) else text
        has_subwords = fitted.model.arguments.hashing is not None
        return has_subwords or all(str(token) in fitted.vocabulary for token in tokens)

    def _summary(self) -> dict[str, object]:
        fitted = self._require_fitted()
        n_words = len(fitted.model.dictionary.words)
        sizes: dict[str, object] = {
            "n_words": n_words,
            "n_buckets": stored_rows(fitted.model).table.shape[0] - n_words,
            "n_classes": len(fitted.classes),
            "dim": fitted.model.arguments.dim,
        }
        return sizes | (history_summary(self.history) if self.history else {})


def _resume(fitted: FittedLinear, tables: Tables, saved: FittedLinear) -> None:
    rows = stored_rows(saved.model).table
    dim = fitted.model.arguments.dim
    if fitted.state.data_fingerprint != saved.state.data_fingerprint:
        raise DataError("the checkpoint was trained on other text; resume with the same data")
    is_alike = rows.shape == (len(tables.input), dim) and len(saved.classes) == len(fitted.classes)
    if not (is_alike and isinstance(rows, np.ndarray)):
        raise DataError("the checkpoint is quantised, or began from other pretrained vectors")
    _storage.verify_array(rows)
    tables.input[:, :dim] = rows
    tables.output[:, :dim] = fasttext.rows_of(saved.model.output)
    fitted.state = saved.state
