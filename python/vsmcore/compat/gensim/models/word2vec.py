"""gensim's Word2Vec, over vsmcore's, and its readers of corpora."""

import copy
import itertools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import words
from vsmcore._caching import cached_property
from vsmcore._files import PathLike
from vsmcore.compat.gensim.embeddings import trees
from vsmcore.compat.gensim.embeddings.errors import NoVocabularyError, UnsupportedError
from vsmcore.compat.gensim.embeddings.model_files import SavedModel
from vsmcore.compat.gensim.embeddings.scoring import TreeScorer
from vsmcore.compat.gensim.embeddings.sentences import (
    MAX_WORDS_IN_BATCH,
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    corpus_of_tokens,
)
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors, pseudorandom_weak_vector
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.text.keys import Key

__all__ = ["BrownCorpus", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

FAST_VERSION = 0  # Programs check that it is not -1, which means that training is in Python.
REAL = np.float32


class Word2Vec(SavedModel):
    """Its attributes and arrays are gensim's, and may be changed between calls of `train`."""

    wv: KeyedVectors

    _saved_as = _saved_without_name = "Word2Vec"

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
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
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        self.vector_size = int(vector_size)
        self.window = int(window)
        self.shrink_windows = bool(shrink_windows)
        self.alpha = float(alpha)
        self.min_alpha = float(min_alpha)
        self.epochs = epochs
        self.min_count = min_count
        self.max_vocab_size = max_vocab_size
        self.max_final_vocab = max_final_vocab
        self.sorted_vocab = sorted_vocab
        self.null_word = null_word
        self.sample = sample
        self.sg = int(sg)
        self.cbow_mean = int(cbow_mean)
        self.hs = int(hs)
        self.negative = int(negative)
        self.ns_exponent = ns_exponent
        self.seed = seed
        self.hashfxn = hashfxn
        self.workers = workers
        self.batch_words = batch_words
        self.compute_loss = compute_loss
        self.comment = comment
        self.lifecycle_events: list[dict[str, object]] = []
        self._start_empty()
        self._unfitted_model()  # A setting that is out of range is an error before any work.
        if sentences is not None or corpus_file is not None:
            corpus = self._read(sentences, corpus_file)
            self._build_vocab(corpus, trim_rule=trim_rule)
            self._train_on(corpus, list(callbacks or ()))
        elif callbacks or trim_rule:
            message = "with no corpus here, give callbacks to train, and trim_rule to build_vocab"
            warnings.warn(message, stacklevel=2)
        self.add_lifecycle_event("created", params=Word2Vec.__repr__(self))

    @cached_property
    def random(self) -> np.random.RandomState:
        """For a program's own use. Training and inference depend only on `seed`."""
        return np.random.RandomState(None if self.seed is None else self.seed % 2**32)

    def _start_empty(self) -> None:
        super()._start_empty()
        self.layer1_size = self.vector_size * self._n_concatenated
        if not hasattr(self, "wv"):
            self.wv = KeyedVectors(max(self.vector_size, 0))

    @property
    def _n_concatenated(self) -> int:
        return 1

    def _start_with_defaults(self) -> None:
        Word2Vec.__init__(self)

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
        **kwargs: object,
    ) -> tuple[int, int]:
        """Returns about how many words were trained on, and how many were read."""
        changes: dict[str, object] = {
            "epochs": epochs,
            "alpha": start_alpha,
            "min_alpha": end_alpha,
            "compute_loss": compute_loss,
        }
        totals = total_examples, total_words
        return self._train(corpus_iterable, corpus_file, totals, changes, callbacks)

    def get_latest_training_loss(self) -> float:
        """The sum over the finished epochs of the latest `train`, if it had `compute_loss`."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The likeliest words amid these, with their probabilities. None if none is known."""
        if not self.negative or not hasattr(self, "syn1neg"):
            raise NoVocabularyError("predicting words needs a model trained with negative above 0")
        self._require_no_concatenation()
        known = [word for word in context_words_list if self.wv.has_index_for(word)]
        if not known:
            return None
        vectors = self.wv[known]
        logits = self.syn1neg @ (vectors.mean(axis=0) if self.cbow_mean else vectors.sum(axis=0))
        probabilities = np.exp(logits - logits.max())
        probabilities /= probabilities.sum()
        best = np.argsort(-probabilities, kind="stable")[: max(topn, 0)].tolist()
        return [(self.wv.index_to_key[row], float(probabilities[row])) for row in best]

    def score(
        self,
        sentences: Iterable[Any],
        total_sentences: int = 1000000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> NDArray[np.float32]:
        """The log probability of each of the first `total_sentences`, without unknown words."""
        if not self.hs:
            raise NoVocabularyError("scoring needs a model trained with hs=1")
        self._require_weights()
        self._require_no_concatenation()
        corpus = corpus_of_tokens(itertools.islice(sentences, int(total_sentences)))
        ids = self.wv._rows_of_keys(corpus.vocabulary.keys).astype(np.int32)[corpus.ids]
        scorer = TreeScorer(
            inputs=self.wv.vectors,
            nodes=trees.reversed_nodes(self.syn1),
            paths=self._paths(),
            window=self.window,
            is_skipgram=bool(self.sg),
            takes_mean=bool(self.cbow_mean),
        )
        return scorer.scores(corpus._text.with_ids(ids).where(ids >= 0))

    def _require_no_concatenation(self) -> None:
        if self.layer1_size != self.vector_size:
            raise UnsupportedError("with dm_concat, words cannot be predicted from words alone")

    def init_sims(self, replace: bool = False) -> None:
        """Needed only with `replace`, which scales the vectors to length 1 for good."""
        self.wv.init_sims(replace)

    def seeded_vector(self, seed_string: str, vector_size: int) -> NDArray[np.float32]:
        return pseudorandom_weak_vector(vector_size, seed_string, self.hashfxn)

    def to_model(self) -> words.Word2Vec:
        """A copy with vsmcore's own interface."""
        return copy.deepcopy(self._exported_model())  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}"
        return f"{type(self).__name__}<{sizes}>"
