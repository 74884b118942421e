"""Word2vec (Mikolov et al. 2013)."""

import time
import warnings
from collections.abc import Iterable

from vsmcore import _storage
from vsmcore._errors import DataError, DeviceError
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
from vsmcore.backend.word2vec_job import Rules, Word2VecKernel
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.training_data import TrainingData, as_corpus
from vsmcore.vectors import Vectors
from vsmcore.words.learned import KIND, Learned
from vsmcore.words.rules import first_weights, make_rules
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.training import Run, train_epoch

MIN_COUNT_FOR_TEXT = 5


class Word2Vec(Word2VecSettings, Model):
    """Word vectors by skip-gram or CBOW. With one CPU thread, a seed fixes every bit."""

    _kind = KIND
    _learned: Learned | None = None

    def fit(
        self,
        data: TrainingData,
        *,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "Word2Vec":
        """Trains from scratch on a `Corpus`, a file, or any iterable of sentences.

        Each callback is called as `callback(model, epoch)` after every epoch, and may raise
        StopIteration to end training. `checkpoint` is written after every epoch, every ten
        minutes and on Ctrl-C. With `resume`, training goes on from that file if it exists.
        """
        device = choose_device(self.device, self.threads)
        supervision = Supervision(callbacks, checkpoint, resume, progress)
        resumed = self._resumed_from(supervision.checkpoint_to_resume())
        corpus = self._corpus_of(data, progress)
        rules = make_rules(self, corpus.vocabulary.counts, corpus.n_tokens)
        learned, kernel = self._start(corpus, rules, device, resumed)

        previous, self._learned = self._learned, learned
        try:
            self._train(kernel, corpus, rules, supervision)
            learned.settle()
        except KeyboardInterrupt:
            learned.settle()
            if checkpoint is not None:
                learned.save(checkpoint)
            raise
        except BaseException:
            self._learned = previous
            raise
        return self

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
        self._learned = Learned.from_stored(stored, self.get_params())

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

    def _resumed_from(self, checkpoint: PathLike | None) -> Learned | None:
        if checkpoint is None:
            return None
        learned = Word2Vec.load(checkpoint)._fitted()
        self._require_settings_of(checkpoint, learned.settings)
        return learned

    def _start(
        self, corpus: Corpus, rules: Rules, device: Device, resumed: Learned | None
    ) -> tuple[Learned, Word2VecKernel]:
        fingerprint = corpus._fingerprint()
        if resumed is None:
            run, weights = Run(fingerprint), first_weights(self, len(corpus.vocabulary), self.seed)
        elif resumed.run.corpus_fingerprint == fingerprint:
            run, weights = resumed.run, resumed.padded_weights()
        else:
            raise DataError("the checkpoint was trained on other text; resume with the same data")
        try:
            kernel = device.word2vec(rules, weights, corpus.n_tokens)
        except DeviceError as error:
            if self.device != "auto" or device.name == "cpu":
                raise
            warnings.warn(f"training on the CPU: {error}", stacklevel=3)
            kernel = choose_device("cpu", self.threads).word2vec(rules, weights, corpus.n_tokens)
        return Learned(self.get_params(), corpus.vocabulary, run, kernel.weights), kernel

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
                if checkpoint:
                    learned.save(checkpoint)
                bar.clear()
                try:
                    supervision.call(self, run.history[-1])
                except StopIteration:
                    return
