"""The part of gensim's models that trains, through one of vsmcore's.

A model's whole state is gensim's attributes, which a program may change at will. vsmcore's model
is made from them whenever it is needed, with its words in order of frequency.
"""

import copy
import time
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage, words
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Epoch
from vsmcore._ragged import Ragged
from vsmcore._signals import INTERRUPTS
from vsmcore._supervisor import Supervisor
from vsmcore.backend.word2vec_job import Weights
from vsmcore.compat.gensim.embeddings import trees
from vsmcore.compat.gensim.embeddings.building import VocabularyBuilder, as_share
from vsmcore.compat.gensim.embeddings.errors import NoVocabularyError
from vsmcore.compat.gensim.embeddings.table import Floats
from vsmcore.text import Corpus, Tokenizer, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.vectors.subwords import Hashing
from vsmcore.words.fitted import FittedWord2Vec, Word2VecState, padded
from vsmcore.words.start import InputRows
from vsmcore.words.training import NothingKeptError

Rows = NDArray[np.int64] | slice  # Of `wv`, for each word of vsmcore's model.


class TrainableModel(VocabularyBuilder):
    alpha: float
    min_alpha: float
    window: int
    shrink_windows: bool
    sg: int
    cbow_mean: int
    epochs: int
    workers: int
    compute_loss: bool

    def _start_empty(self) -> None:
        super()._start_empty()
        self.train_count = 0
        self.total_train_time = 0.0
        self.running_training_loss = 0.0
        self.min_alpha_yet_reached = self.alpha
        self._run = Word2VecState("")  # The latest.

    def __setstate__(self, state: dict[str, Any]) -> None:
        """After `install()`, a program's own `pickle.load` may bring the real gensim's state."""
        own = {"_run": Word2VecState(""), "_applied_sample": state.get("sample")}
        vars(self).update(own | state)

    def _train(
        self,
        corpus_iterable: Iterable[Any] | None,
        corpus_file: PathLike | None,
        totals: tuple[int | None, int | None],
        changes: dict[str, object],
        callbacks: Iterable[Any],
    ) -> tuple[int, int]:
        """`totals` are the sentences and words that the caller states. `changes` are attributes."""
        self._require_weights()
        corpus = self._read(corpus_iterable, corpus_file)
        stated = totals[0] or totals[1]
        actual = len(corpus) if totals[0] else corpus.n_tokens
        if stated not in (None, actual):
            message = f"the learning rate decays over the true total, {actual:,}, not {stated:,}"
            warnings.warn(message, stacklevel=3)
        changes = {name: value for name, value in changes.items() if value is not None}
        changed = copy.copy(self)
        vars(changed).update(changes)
        changed._unfitted_model()  # A value that is refused is not kept.
        vars(self).update(changes)
        return self._train_on(corpus, list(callbacks or ()))

    def _train_on(self, corpus: Corpus, callbacks: list[Any]) -> tuple[int, int]:
        def tell(*events: str) -> None:
            for event in events:
                for callback in callbacks:
                    getattr(callback, event)(self)

        def after_epoch(_: object, epoch: Epoch) -> None:
            self._take_results(model)
            tell("on_epoch_end")
            if epoch.number < model.epochs:
                tell("on_epoch_begin")

        self._require_weights()
        self.running_training_loss = 0.0
        started = time.perf_counter()
        message = f"training model on {len(self.wv)} vocabulary and {self.layer1_size} features"
        self.add_lifecycle_event("train", msg=message)
        tell("on_train_begin", "on_epoch_begin")
        model = self._fitted_model()
        supervisor = Supervisor(model, [after_epoch] if callbacks else [], progress=False)
        n_kept = self._n_kept(corpus)
        try:
            if not n_kept:
                raise NothingKeptError
            self._run_epochs(model, supervisor, corpus)
        except NothingKeptError as error:  # gensim takes any text, however small.
            warnings.warn(str(error), stacklevel=4)
        except INTERRUPTS:
            self._take_results(model)
            raise
        else:
            self._take_results(model)
        self.train_count += 1
        seconds = time.perf_counter() - started
        self.total_train_time += seconds
        self.min_alpha_yet_reached = self.min_alpha
        n_trained = round(n_kept * model.epochs)
        n_read = corpus.n_tokens * model.epochs
        message = (
            f"training on {n_read} raw words ({n_trained} effective words) took {seconds:.1f}s"
        )
        self.add_lifecycle_event("train", msg=message)
        tell("on_train_end")
        return n_trained, n_read

    def _run_epochs(self, model: Any, supervisor: Supervisor, text: Corpus) -> None:
        rows = self._rows_of(model.vocabulary)
        is_frozen = self._locked_words()
        if is_frozen is not None:
            is_frozen = is_frozen[rows]
        corpus, counts = text._in_vocabulary(model.vocabulary)
        tables = padded(model._fitted.weights())
        state = Word2VecState(corpus._fingerprint(), number=self._run.number + 1)
        input_rows = replace(
            model._fitted.input_rows,
            keep_probabilities=self._keep_probabilities()[rows],
            noise_counts=model.vocabulary.counts,
        )
        fitted = replace(model._fitted, input_rows=input_rows, state=state, source=lambda: tables)
        model._fitted = fitted
        model._train(supervisor, fitted, corpus, counts, is_frozen=is_frozen, **self._tags_of(text))

    def _tags_of(self, text: Corpus) -> dict[str, Ragged]:
        """What else the model's `_train` takes."""
        return {}

    def _locked_words(self) -> NDArray[np.bool_] | None:
        locks = np.asarray(self.wv.vectors_lockf)
        if locks.shape not in [(1,), (len(self.wv),)] or not np.isin(locks, (0, 1)).all():
            raise SettingError("wv.vectors_lockf takes a 0 or a 1, for all words or for each")
        return None if locks.all() else np.broadcast_to(locks == 0, len(self.wv)).copy()

    def _n_kept(self, corpus: Corpus) -> float:
        """About how many of its tokens an epoch trains on."""
        seen = corpus.vocabulary
        rows = self.wv._rows_of_keys(seen.keys)
        return float(self._keep_probabilities()[rows[rows >= 0]] @ seen.counts[rows >= 0])

    def _require_weights(self) -> None:
        names = ["syn1"] if self.hs else []
        if self.negative > 0:
            names.append("syn1neg")
        if not len(self.wv) or not all(hasattr(self, name) for name in names):
            raise NoVocabularyError("you must first build vocabulary before training the model")
        shapes = {name: (np.shape(getattr(self, name)), self.layer1_size) for name in names}
        shapes["wv.vectors"] = np.shape(self.wv.vectors), self.vector_size
        for name, (shape, dim) in shapes.items():
            if shape != (len(self.wv), dim):
                raise DataError(
                    f"{name} has the shape {shape}, not {len(self.wv), dim}; "
                    "add words with build_vocab(update=True)"
                )

    # From the attributes to vsmcore's model.

    def _settings(self) -> dict[str, Any]:
        if self.negative < 0 or not (self.hs or self.negative):
            raise SettingError("there is no loss to train: give hs=1, or negative above 0, or both")
        loss = "hs" if self.hs else "ns"
        if self.hs and self.negative:
            loss = "hs+ns"
        n_tokens = int(self._counts().sum()) if len(self.wv) else 0
        return {
            "dim": self.vector_size,
            "window": self.window,
            "full_windows": not self.shrink_windows,
            "loss": loss,
            "negatives": max(self.negative, 1),
            "noise_exponent": self.ns_exponent,
            "sample": as_share(self.sample or 0, n_tokens),
            "learning_rate": self.alpha,
            "final_learning_rate": self.min_alpha,
            "epochs": self.epochs,
            "seed": np.random.default_rng().integers(2**63) if self.seed is None else self.seed,
            "threads": self.workers,
            "device": "cpu" if self.workers == 1 else "auto",
        }

    def _unfitted_model(self) -> Any:
        """Raises `SettingError` for an attribute that is out of range."""
        settings = self._settings()
        settings["architecture"] = "skipgram" if self.sg else "cbow"
        if not self.sg and not self.cbow_mean:
            settings["combine"] = "sum"
        return words.Word2Vec(**settings)

    def _fitted_model(self) -> Any:
        """It may share its arrays with this model."""
        self._require_weights()
        model = self._unfitted_model()
        order = self._frequency_order()
        keys = Keys.of([self.wv.index_to_key[row] for row in order.tolist()], Tokenizer())
        input_rows = InputRows.of(Vocabulary(keys, self._counts()[order]), self._hashing)
        rows = self._rows_of(input_rows.vocabulary)
        if self.hs and not trees.are_same(paths := self._paths(), self._huffman_paths()):
            input_rows = replace(input_rows, tree=paths.take(order))
        weights = Weights(self._input_table(input_rows, rows), self._output_table(rows))
        model._fitted = self._as_fitted(model.get_params(), input_rows, weights)
        return model

    @property
    def _hashing(self) -> Hashing | None:
        return None

    def _as_fitted(
        self, settings: dict[str, Any], input_rows: InputRows, weights: Weights
    ) -> FittedWord2Vec:
        return FittedWord2Vec(settings, input_rows, self._run, weights)

    def _exported_model(self) -> Any:
        """For a file or for the user, where `_fitted_model` may leave out what only they need."""
        return self._fitted_model()

    def _rows_of(self, vocabulary: Vocabulary) -> Rows:
        if vocabulary.keys == self.wv.index_to_key:
            return slice(None)
        if len(vocabulary) != len(self.wv) or set(vocabulary.keys) != self.wv.key_to_index.keys():
            raise DataError("the keys of wv no longer agree with those of the model")
        return self.wv._rows_of_keys(vocabulary.keys)

    def _input_table(self, input_rows: InputRows, rows: Rows) -> Floats:
        return verified(self.wv.vectors)[rows]

    def _output_table(self, rows: Rows) -> Floats:
        tables = [verified(self.syn1neg)[rows]] if self.negative else []
        if self.hs:
            tables.append(trees.reversed_nodes(verified(self.syn1)))
        return tables[0] if len(tables) == 1 else np.hstack(tables)

    def _paths(self) -> Ragged:
        """In the order of `wv`."""
        if not {"code", "point"} <= self.wv.expandos.keys():
            return self._huffman_paths()
        self.wv.allocate_vecattrs()
        return trees.paths_in(self.wv.expandos)

    # And back.

    def _take_results(self, model: Any) -> None:
        run = model._fitted.state
        if self.compute_loss:  # Added an epoch at a time, since callbacks reset it.
            counted = self._run.total_loss if self._run.number == run.number else 0.0
            self.running_training_loss += run.total_loss - counted
        self._run = replace(run, history=list(run.history))
        fitted = model._fitted
        weights = fitted.weights()
        rows = self._rows_of(fitted.vocabulary)
        self._take_inputs(weights.input, fitted.input_rows, rows)
        self._take_outputs(weights.output, model.loss, rows)

    def _take_outputs(self, table: Floats, loss: str, rows: Rows, is_mapped: bool = False) -> None:
        if "ns" in loss:
            self.syn1neg = scattered(table[:, : self.layer1_size], rows, is_mapped)
        if "hs" in loss:
            self.syn1 = trees.reversed_nodes(verified(table[:, -self.layer1_size :]))

    def _take_inputs(self, table: Floats, input_rows: InputRows, rows: Rows) -> None:
        self.wv.vectors = scattered(table, rows)


def verified(table: NDArray[Any]) -> Floats:
    """It may be mapped from a file, of which only a sample has been read."""
    _storage.verify_array(table)
    return np.asarray(table, np.float32)


def scattered(table: Floats, rows: Rows, is_mapped: bool = False) -> Floats:
    """A matrix that has row i of `table` at `rows[i]`. It is a copy, unless it can stay mapped."""
    if is_mapped and isinstance(rows, slice):
        return table
    matrix = np.empty(table.shape, np.float32)
    matrix[rows] = verified(table)
    return matrix
