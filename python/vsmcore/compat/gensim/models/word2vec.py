"""gensim's Word2Vec, over vsmcore's."""

import copy
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from vsmcore import _storage, words
from vsmcore._errors import DataError, NotFittedError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Epoch
from vsmcore._supervisor import Supervisor
from vsmcore.compat.gensim.arguments import require_defaults
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.sentences import LineSentence, corpus_of
from vsmcore.text import Corpus
from vsmcore.text.keys import Key
from vsmcore.vectors import formats
from vsmcore.words.spec import keep_probabilities
from vsmcore.words.start import grown
from vsmcore.words.training import NothingKeptError

__all__ = ["LineSentence", "Word2Vec"]

# gensim's attributes that are settings of vsmcore's under another name.
_SETTINGS = {
    "vector_size": "dim",
    "alpha": "learning_rate",
    "min_alpha": "final_learning_rate",
    "window": "window",
    "seed": "seed",
    "workers": "threads",
    "ns_exponent": "noise_exponent",
    "epochs": "epochs",
}
_SAVED = [*_SETTINGS, "min_count", "sample", "sg", "hs", "negative", "max_final_vocab"]
_SAVED += ["shrink_windows", "compute_loss", "comment", "corpus_count", "corpus_total_words"]


class _NoVocabularyError(NotFittedError, RuntimeError):
    """gensim's callers catch RuntimeError."""


class Word2Vec:
    """Attributes, `wv.vectors` and `wv.vectors_lockf` may be changed between calls of `train`."""

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        require_defaults(
            max_vocab_size=(max_vocab_size, None),
            cbow_mean=(cbow_mean, 1),
            hashfxn=(hashfxn, hash),
            null_word=(null_word, 0),
            trim_rule=(trim_rule, None),
            sorted_vocab=(sorted_vocab, 1),
            batch_words=(batch_words, 10000),
        )
        self.vector_size = vector_size
        self.window = window
        self.shrink_windows = shrink_windows
        self.alpha = alpha
        self.min_alpha = min_alpha
        self.epochs = epochs
        self.min_count = min_count
        self.max_final_vocab = max_final_vocab
        self.sample = sample
        self.sg = sg
        self.hs = hs
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.seed = seed
        self.workers = workers
        self.compute_loss = compute_loss
        self.comment = comment
        self.corpus_count = self.corpus_total_words = 0
        self.wv = KeyedVectors(vector_size)
        self._model = words.Word2Vec(**self._settings())
        if sentences is not None or corpus_file is not None:
            corpus = corpus_of(sentences, corpus_file)
            self._build_vocab(corpus, update=False)
            self._train(corpus, {}, list(callbacks))
        elif callbacks:
            raise SettingError("with no sentences here, give callbacks to train")

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: None = None,
    ) -> None:
        require_defaults(
            progress_per=(progress_per, 10000),
            keep_raw_vocab=(keep_raw_vocab, False),
            trim_rule=(trim_rule, None),
        )
        self._build_vocab(corpus_of(corpus_iterable, corpus_file), update)

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Returns about how many words were trained on, and how many were read."""
        require_defaults(
            word_count=(word_count, 0),
            queue_factor=(queue_factor, 2),
            report_delay=(report_delay, 1.0),
        )
        self._built()
        corpus = corpus_of(corpus_iterable, corpus_file)
        stated = total_examples or total_words
        actual = len(corpus) if total_examples else corpus.n_tokens
        if stated not in (None, actual):
            message = f"the learning rate decays over the true total, {actual:,}, not {stated:,}"
            warnings.warn(message, stacklevel=2)
        self.compute_loss = compute_loss
        if epochs is not None:
            self.epochs = epochs
        rates = {"learning_rate": start_alpha, "final_learning_rate": end_alpha}
        given = {name: rate for name, rate in rates.items() if rate is not None}
        return self._train(corpus, given, list(callbacks))

    def get_latest_training_loss(self) -> float:
        """The sum over the finished epochs of the latest `train`, if it had `compute_loss`."""
        return self._model._total_loss if self.compute_loss else 0.0

    def to_model(self) -> words.Word2Vec:
        """The same model with vsmcore's own interface."""
        return copy.copy(self._with_changes())

    def save(self, fname_or_handle: PathLike) -> None:
        """Writes a .vsm file, whatever its name."""
        model = self._with_changes()
        records, arrays = model._contents()
        records["gensim"] = {name: np.asarray(getattr(self, name)).item() for name in _SAVED}
        _storage.write(fname_or_handle, model._kind, records, arrays)

    @classmethod
    def load(cls, fname: PathLike) -> "Word2Vec":
        stored = formats.open_file(fname, formats.ReadOptions())
        if not isinstance(stored, _storage.Stored) or "gensim" not in stored.metadata:
            raise DataError(f"{fname} was not saved by this class; open it with vsmcore.load")
        model = cls()
        attributes = stored.record("gensim", dict[str, Any])
        vars(model).update({name: attributes[name] for name in _SAVED if name in attributes})
        model._model = words.Word2Vec._from_stored(stored)
        model._show()
        return model

    def __repr__(self) -> str:
        return f"Word2Vec<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def _settings(self) -> dict[str, Any]:
        if bool(self.hs) == (self.negative > 0):
            raise SettingError(
                "train with one loss: either hs=1 and negative=0, or hs=0 and negative above 0"
            )
        sample = self.sample
        if sample >= 1 and self._total() > 0:  # gensim then reads it as a count, not as a share.
            sample = sample * (3 + 5**0.5) / 2 / self._total()
        return {ours: getattr(self, theirs) for theirs, ours in _SETTINGS.items()} | {
            "architecture": "skipgram" if self.sg else "cbow",
            "loss": "hs" if self.hs else "ns",
            "negatives": max(self.negative, 1),
            "sample": min(sample, 1),
            "full_windows": not self.shrink_windows,
            "device": "cpu" if self.workers == 1 else "auto",
        }

    def _total(self) -> int:
        return int(self._built().vocabulary.counts.sum()) if self.corpus_total_words else 0

    def _built(self) -> words.Word2Vec:
        if not self._model.__sklearn_is_fitted__():
            raise _NoVocabularyError("you must first build vocabulary before training the model")
        return self._model

    def _with_changes(self) -> words.Word2Vec:
        """The model, with whatever has been done to `wv.vectors`."""
        model = self._built()
        if self.wv.index_to_key != model.vocabulary.keys:
            raise DataError("wv's keys have been changed; add words with build_vocab(update=True)")
        model._input_table = self.wv.vectors.astype(np.float32)
        return model

    def _show(self) -> None:
        """Gives `wv` the model's present vectors."""
        vocabulary = self._model.vocabulary
        self.wv.vector_size = self.vector_size
        self.wv._hold(vocabulary.keys, self._model._input_table.copy(), vocabulary.counts)

    def _build_vocab(self, corpus: Corpus, update: bool) -> None:
        self._model.set_params(**self._settings())
        counts = corpus.vocabulary.counts
        most = self.max_final_vocab or len(counts)
        # Words that tie at the limit all go, as in gensim.
        least = max(self.min_count, int(counts[most]) + 1 if most < len(counts) else 1)
        if update:
            vocabulary = grown(self._with_changes().vocabulary, corpus, least, None)
        else:
            vocabulary = corpus.vocabulary._trimmed(least, None)
        self._model._build_vocabulary(vocabulary, keep_learned=update)
        self.corpus_count = len(corpus)
        self.corpus_total_words = corpus.n_tokens
        self._show()

    def _train(
        self, corpus: Corpus, rates: dict[str, float], callbacks: list[CallbackAny2Vec]
    ) -> tuple[int, int]:
        def tell(*events: str) -> None:
            for event in events:
                for callback in callbacks:
                    getattr(callback, event)(self)

        def after_epoch(_: object, epoch: Epoch) -> None:
            self._show()
            tell("on_epoch_end")
            if epoch.number < model.epochs:
                tell("on_epoch_begin")

        tell("on_train_begin", "on_epoch_begin")
        model = self._with_changes().set_params(**self._settings() | rates)
        supervisor = Supervisor(model, [after_epoch] if callbacks else [], progress=False)
        try:
            model._continue(supervisor, corpus, model.vocabulary, self._frozen())
        except NothingKeptError as error:  # gensim takes any text, however small.
            warnings.warn(str(error), stacklevel=3)
        finally:
            self._show()
        tell("on_train_end")
        return self._n_kept(corpus) * model.epochs, corpus.n_tokens * model.epochs

    def _n_kept(self, corpus: Corpus) -> int:
        seen = corpus.vocabulary
        counts = seen.counts[[key in self.wv.key_to_index for key in seen.keys]]
        return int(keep_probabilities(counts, self._model.sample) @ counts)

    def _frozen(self) -> list[Key]:
        locks = np.asarray(self.wv.vectors_lockf)
        if locks.shape not in [(1,), (len(self.wv),)] or not np.isin(locks, (0, 1)).all():
            raise SettingError("wv.vectors_lockf takes a 0 or a 1, for all words or for each")
        is_locked = np.broadcast_to(locks == 0, len(self.wv))
        return [self.wv.index_to_key[row] for row in np.flatnonzero(is_locked)]
