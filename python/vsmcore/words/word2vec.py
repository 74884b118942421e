"""Word2vec (Mikolov et al. 2013)."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from vsmcore import _storage
from vsmcore._errors import DataError, DeviceError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import (
    CHECKPOINT_SECONDS,
    Callback,
    Epoch,
    Model,
    Supervision,
    refuse_vector_suffix,
)
from vsmcore._progress import Progress
from vsmcore.backend import Device, choose_device
from vsmcore.backend.word2vec_job import Rules, Weights, Word2VecKernel
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.keys import Key
from vsmcore.text.training_data import TrainingData, as_corpus, is_corpus
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained
from vsmcore.words.learned import KIND, Learned
from vsmcore.words.rules import for_whole_sequences, make_rules
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.start import (
    InputRows,
    frozen_words,
    grown,
    random_weights,
    take_learned,
    take_pretrained,
)
from vsmcore.words.training import NothingKeptError, Run, train_epoch

MIN_COUNT_FOR_TEXT = 5

_FIXED_ONCE_FITTED = ("loss", "dim", "subwords", "buckets")


class _Plan(NamedTuple):
    """What is settled before any text is read."""

    device: Device
    supervision: Supervision
    resumed: Learned | None


class Word2Vec(Word2VecSettings, Model):
    """Word vectors by skip-gram or CBOW.

    A seed fixes every bit on one CPU thread, or on any number if `deterministic`.
    """

    _kind = KIND
    _learned: Learned | None = None

    def fit(
        self,
        data: TrainingData,
        *,
        vectors: Vectors | PathLike | None = None,
        frozen: Iterable[Key] = (),
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "Word2Vec":
        """Trains afresh on a `Corpus`, a file, or any iterable of sentences.

        Words that `vectors` has start from there, and those in `frozen` stay there.
        Each callback is called as `callback(model, epoch)` after every epoch, and may raise
        StopIteration to end training. `checkpoint` is written after every epoch, every ten
        minutes and on Ctrl-C. With `resume`, training goes on from that file if it exists.
        """
        plan = self._plan(Supervision(callbacks, checkpoint, resume, progress))
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        corpus = self._corpus_of(data, progress)
        input_rows = InputRows.of(corpus.vocabulary, self._hashing)
        marks = frozen_words(frozen, input_rows, None if pretrained is None else pretrained._keys)

        def first_weights() -> Weights:
            weights = random_weights(self, input_rows, self.seed)
            if pretrained is not None:
                take_pretrained(weights, input_rows, pretrained)
            return weights

        rules = self._rules_for(corpus, corpus.vocabulary.counts, input_rows, marks)
        return self._run(plan, corpus, rules, input_rows, Run(corpus._fingerprint()), first_weights)

    def update(
        self,
        data: TrainingData,
        *,
        frozen: Iterable[Key] = (),
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "Word2Vec":
        """Trains a fitted model further, for `epochs` more, and adds the new text's words.

        The text is split as the model's own was. The other arguments are as for `fit`.
        """
        plan, old = self._plan(Supervision(callbacks, checkpoint, resume, progress)), self._fitted()
        text = as_corpus(
            data,
            min_count=None,
            min_count_for_text=1,
            tokenizer=old.vocabulary._keys.tokenizer,
            threads=self.threads,
            progress=progress,
        )
        least = self.min_count or (
            int(text.vocabulary.counts[-1]) if is_corpus(data) else MIN_COUNT_FOR_TEXT
        )
        return self._continue(
            plan, text, grown(old.vocabulary, text, least, self.max_vocabulary), frozen
        )

    @property
    def vectors(self) -> Vectors:
        """Each word's input vector, most frequent word first."""
        return self._fitted().vectors()

    @property
    def vocabulary(self) -> Vocabulary:
        return self._fitted().vocabulary

    @property
    def history(self) -> list[Epoch]:
        """The mean loss of a prediction, and the speed, in each finished epoch."""
        return list(self._learned.run.history) if self._learned else []

    def save(self, path: PathLike) -> None:
        """Writes the whole model as a .vsm file. `vectors.save` writes the other formats."""
        refuse_vector_suffix(path)
        self._fitted().save(path)

    def _restore(self, stored: _storage.Stored) -> None:
        self._learned = Learned.from_stored(stored, self)

    def _fitted(self) -> Learned:
        if self._learned is None:
            raise self._not_fitted()
        return self._learned

    def _corpus_of(self, data: TrainingData, progress: bool | None) -> Corpus:
        corpus = as_corpus(
            data,
            min_count=self.min_count,
            min_count_for_text=MIN_COUNT_FOR_TEXT,
            max_vocabulary=self.max_vocabulary,
            threads=self.threads,
            progress=progress,
        )
        if len(corpus.vocabulary) < 2:
            raise DataError(
                f"the vocabulary is the one word {corpus.vocabulary.keys[0]!r}, and word2vec needs "
                "two; lower min_count or add text"
            )
        return corpus

    def _check_plan(self) -> None:
        if self.deterministic and self.device.startswith("cuda"):
            raise SettingError("deterministic training runs on the CPU; leave out device")

    def _plan(self, supervision: Supervision) -> _Plan:
        self._check_plan()
        device = choose_device("cpu" if self.deterministic else self.device, self.threads)
        return _Plan(device, supervision, self._resumed(supervision))

    def _resumed(self, supervision: Supervision) -> Learned | None:
        if (checkpoint := supervision.checkpoint_to_resume()) is None:
            return None
        resumed = Word2Vec.load(checkpoint)._fitted()
        self._require_settings_of(checkpoint, resumed.settings)
        return resumed

    def _continue(
        self, plan: _Plan, text: Corpus, vocabulary: Vocabulary, frozen: Iterable[Key]
    ) -> "Word2Vec":
        """Trains what has been learned on `text`. `vocabulary` has all the model's words."""
        old, input_rows = self._fitted(), InputRows.of(vocabulary, self._hashing)
        for name in _FIXED_ONCE_FITTED:
            if getattr(self, name) != old.settings[name]:
                raise SettingError(
                    f"a fitted model keeps its {name}, which is {old.settings[name]!r}"
                )
        corpus, counts = text._in_ids_of(vocabulary)
        if not counts.any():
            raise DataError("the text has none of the model's words")
        marks = frozen_words(frozen, input_rows, old.vocabulary._keys)
        run = Run(corpus._fingerprint(), number=old.run.number + 1)
        rules = self._rules_for(corpus, counts, input_rows, marks)
        return self._run(
            plan, corpus, rules, input_rows, run, lambda: self._weights_in(input_rows, run)
        )

    def _weights_in(self, input_rows: InputRows, run: Run) -> Weights:
        """What has been learned, with random rows for what `input_rows` adds."""
        old, weights = self._fitted(), random_weights(self, input_rows, run.seed_from(self.seed))
        take_learned(weights, input_rows, old.weights(), old.input_rows, self.loss)
        return weights

    def _rules_for(self, corpus: Corpus, counts: Any, input_rows: InputRows, frozen: Any) -> Rules:
        rules = replace(make_rules(self, counts, corpus.n_tokens, input_rows), frozen=frozen)
        return for_whole_sequences(rules, corpus.offsets) if self.whole_sequence else rules

    def _run(
        self,
        plan: _Plan,
        corpus: Corpus,
        rules: Rules,
        input_rows: InputRows,
        run: Run,
        first_weights: Callable[[], Weights],
    ) -> "Word2Vec":
        if plan.resumed:
            plan.resumed.run.require_same_start(run)
            run, first_weights = plan.resumed.run, plan.resumed.padded_weights
        kernel = self._kernel_on(plan.device, rules, first_weights(), corpus.n_tokens)
        previous = self._learned
        learned = self._learned = Learned(self.get_params(), input_rows, run, kernel.weights)
        try:
            self._train(kernel, corpus, rules, plan.supervision)
            learned.settle()
        except KeyboardInterrupt:
            learned.settle()
            if plan.supervision.checkpoint is not None:
                learned.save(plan.supervision.checkpoint)
            raise
        except BaseException:
            self._learned = previous
            raise
        return self

    def _kernel_on(self, device: Device, *job: Any) -> Word2VecKernel:
        try:
            return device.word2vec(*job)
        except DeviceError as error:
            if self.device != "auto" or device.name == "cpu":
                raise
            warnings.warn(f"training on the CPU: {error}", stacklevel=4)
            return choose_device("cpu", self.threads).word2vec(*job)

    def _train(
        self,
        kernel: Word2VecKernel,
        corpus: Corpus,
        rules: Rules,
        supervision: Supervision,
    ) -> None:
        learned, epochs, seed = self._fitted(), self.epochs, self.seed
        run, checkpoint = learned.run, supervision.checkpoint
        with Progress(
            "training", epochs * corpus.n_tokens, " words", supervision.progress, run.tokens_done
        ) as bar:
            while len(run.history) < epochs:
                note = f"epoch {len(run.history) + 1}/{epochs}"
                saved_at = time.monotonic()
                for tokens in train_epoch(run, kernel, corpus, rules, seed):
                    bar.advance(tokens, f"{note}, loss {run.loss / max(run.predictions, 1):.3f}")
                    if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        learned.save(checkpoint)
                        saved_at = time.monotonic()
                if len(run.history) == epochs and not run.total_loss:
                    raise NothingKeptError
                if checkpoint:
                    learned.save(checkpoint)
                bar.clear()
                try:
                    supervision.call(self, run.history[-1])
                except StopIteration:
                    return
