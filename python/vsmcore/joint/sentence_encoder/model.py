"""SentenceEncoder."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import Encoder
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.backend import choose_device
from vsmcore.backend.cores import thread_count
from vsmcore.joint.sentence_encoder import exporting, folders, start
from vsmcore.joint.sentence_encoder.network import EncoderNetwork
from vsmcore.joint.sentence_encoder.pairs import (
    Columns,
    held_out_pairs,
    holds_pairs,
    pairs_in,
    texts_of_frame,
)
from vsmcore.joint.sentence_encoder.settings import EncoderSettings
from vsmcore.joint.sentence_encoder.task import PairTask
from vsmcore.joint.texts import as_queries
from vsmcore.nn.fitted import FittedNetwork, TrainerState
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Tokenizer
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.keys import Keys
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained
from vsmcore.words import Word2Vec

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_FEWEST_TOKENS_FOR_WORD2VEC = 1_000_000
_WORD2VEC_DIM = 128


class SentenceEncoder(EncoderSettings, NeuralModel[EncoderNetwork], Encoder):
    """Sentence vectors, as weighted sums of word and character n-gram embeddings.

    It learns from plain text, from matching pairs of texts, or from pairs with similarity scores.
    It also opens and fine-tunes the static models of model2vec and sentence-transformers.
    """

    _kind = "sentence-encoder"

    def fit(
        self,
        data: Any,
        scores: Iterable[float] | None = None,
        *,
        columns: Columns | None = None,
        validation: Any = None,
        vectors: Vectors | PathLike | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "SentenceEncoder":
        """Trains on plain text, given as for `Word2Vec.fit`, or on pairs of texts.

        `scores` has the similarity of each pair. Without scores, every pair is taken as a match. In
        a table or a data frame, `columns` names the two text columns, and optionally a score
        column. `validation` is held-out pairs, or `(pairs, scores)`. `vectors` are pretrained word
        vectors to start from.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        if self.pretrained and vectors is not None:
            raise SettingError("give a pretrained encoder or word vectors, not both")
        word_vectors = None if vectors is None else as_pretrained(vectors, None)
        data = list(data) if isinstance(data, Iterator) else data
        if columns is None:
            data, options = texts_of_frame(data, options)

        def new_network(texts: TextData, options: FileOptions) -> EncoderNetwork:
            tokenizer = self._make_tokenizer()
            corpus = as_corpus(texts, tokenizer, options, threads=self.threads, progress=progress)
            chosen = self._word_vectors_for(corpus._require_tokens(), word_vectors, progress)
            return start.network_for(corpus, chosen, self, self._new_parameters(), self.seed)

        if columns is None and not holds_pairs(data):
            self._check_plain_text(scores, validation)
            self._take(self._pretrained_network() or new_network(data, options))
            return self
        pairs = pairs_in(data, scores, columns, options)
        held_out = None if validation is None else held_out_pairs(validation, columns, options)
        self._train(
            supervisor,
            lambda _: (
                self._pretrained_network(self.lowercase)
                or new_network([*pairs.left, *pairs.right], FileOptions())
            ),
            lambda network: PairTask(network, pairs, held_out, self, self.seed),
        )
        return self

    def encode(self, texts: TextData, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """A vector for a string, or a matrix for many texts. A text with no known token gets zeros.

        Vectors have length 1, unless a pretrained model says otherwise.
        """
        warn_if_file_was_meant(texts, reading)
        options = FileOptions().set_params(**reading)
        queries, options = texts_of_frame(as_queries(texts), options)
        queries = queries.tolist() if hasattr(queries, "tolist") else queries
        with self._working() as network:
            vectors = network.encode(
                network.table.read(queries, options, thread_count(self.threads))
            )
        return vectors[0] if isinstance(texts, str) else vectors

    def fit_transform(
        self, texts: Any, labels: Iterable[Any] | None = None, **options: Any
    ) -> NDArray[np.float32]:
        """Encodes texts as a step of a scikit-learn `Pipeline`.

        It first fits on them, unless the encoder is pretrained or has been trained on pairs.
        """
        texts = list(texts) if isinstance(texts, Iterator) else texts
        if self._fitted is None and (network := self._pretrained_network()):
            self._take(network)
        elif not (self.pretrained or self.history):
            self.fit(texts, **options)
        return self._transform_fitted_on(texts, options)

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, or a folder that model2vec and sentence-transformers can open.

        `path` is taken as a folder if it is an existing one, or if it ends in a slash.
        """
        if not _files.is_folder(path):
            return super().save(path)
        with self._working() as network:
            return exporting.export(network, path)

    @classmethod
    def load(cls, path: PathLike) -> "Self":
        """Opens a .vsm file, a static model's folder, or one on Hugging Face by its name."""
        if not (_files.is_folder(path) or folders.is_hub_name(path)):
            return super().load(path)
        model = cls(pretrained=os.fspath(path))
        model._take(start.network_of(folders.read(path), model._new_parameters()))
        return model

    def _check_plain_text(self, scores: object, validation: object) -> None:
        if validation is not None:
            raise SettingError("validation needs pairs to train on; in a table, name their columns")
        if scores is not None:  # A scikit-learn pipeline passes its labels to every step.
            warnings.warn(
                "the texts are not pairs, so the second argument is not used; "
                "for two lists of texts, give zip(first, second)",
                stacklevel=3,
            )
        if self.pretrained:
            message = f"{self.pretrained} stays as it is, since it learns only from pairs"
            warnings.warn(message, stacklevel=3)

    def _word_vectors_for(
        self, corpus: Corpus, given: Vectors | None, progress: bool | None
    ) -> Vectors | None:
        """Those of a small text would do more harm than good."""
        if not self.vectors_weight:
            return None
        if given is not None or corpus.n_tokens < _FEWEST_TOKENS_FOR_WORD2VEC:
            return given
        model = Word2Vec(
            dim=min(self.dim or _WORD2VEC_DIM, _WORD2VEC_DIM),
            tokenizer=corpus._tokenizer,
            min_count=5,
            seed=self.seed,
            device=self._wanted_device,
            threads=self.threads,
        )
        return model.fit(corpus, progress=progress).vectors

    def _pretrained_network(self, lowercase: bool = False) -> EncoderNetwork | None:
        """A copy, since a file's arrays are read-only. Only pieces can be had in lower case."""
        if not self.pretrained:
            return None
        network = SentenceEncoder.load(self.pretrained)._network
        words = network.words
        if lowercase and words.tokenizer.mode == "huggingface":
            record = dataclasses.replace(words.tokenizer._to_record(), lowercase=True)
            words = Keys(words.arrays, Tokenizer._from_record(record))
        values = network.parameters.on_host()
        cpu = choose_device("cpu", self.threads)
        copies = Parameters(cpu, self.seed, lambda name, _: values[name].copy())
        return EncoderNetwork(words, network.ngrams, network.pooling, copies)

    def _new_parameters(self) -> Parameters:
        return Parameters(choose_device("cpu", self.threads), self.seed)

    def _take(self, network: EncoderNetwork) -> None:
        """For a network that is not trained in epochs."""
        self._fitted = FittedNetwork(self.get_params(), network, TrainerState(""))

    def _summary(self) -> dict[str, object]:
        network = self._network
        return {"n_words": len(network.words), "dim": network.pooling.dim} | super()._summary()

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> EncoderNetwork:
        return EncoderNetwork.inside(stored, parameters)
