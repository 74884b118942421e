"""gensim's FastText: word2vec with character n-grams, and fastText's own files."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._decoding import check_encoding
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.compat.gensim.embeddings import facebook_files, streams
from vsmcore.compat.gensim.embeddings.errors import UnsupportedError
from vsmcore.compat.gensim.embeddings.saving import refuse_load_on_instance
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.compat.gensim.embeddings.table import Floats
from vsmcore.compat.gensim.embeddings.training import Rows, scattered, verified
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.fasttext_inner import (
    MAX_WORDS_IN_BATCH,
    compute_ngrams,
    compute_ngrams_bytes,
    ft_hash_bytes,
)
from vsmcore.compat.gensim.models.fasttext_vectors import FastTextKeyedVectors
from vsmcore.compat.gensim.models.word2vec import Word2Vec
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.vectors.fasttext.layout import Arguments, Dictionary, FastTextFile
from vsmcore.vectors.keyed_matrix import first_row_not_finite
from vsmcore.vectors.subwords import Hashing
from vsmcore.words.start import InputRows

__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "compute_ngrams",
    "compute_ngrams_bytes",
    "ft_hash_bytes",
    "ft_ngram_hashes",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]


class FastText(Word2Vec):
    """Word2Vec in which each word is the mean of its own row and its character n-grams'."""

    wv: FastTextKeyedVectors

    _saved_as = "FastText"

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2000000,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Iterable[CallbackAny2Vec] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        if word_ngrams != 1:
            raise UnsupportedError("word_ngrams can only be 1, as in gensim")
        refuse_load_on_instance(self)
        self.word_ngrams = word_ngrams
        self.callbacks = callbacks
        n_buckets = bucket if max_n >= max(min_n, 1) else 0
        self.wv = FastTextKeyedVectors(max(int(vector_size), 0), min_n, max_n, n_buckets)
        super().__init__(
            sentences,
            corpus_file,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            trim_rule=trim_rule,
            sorted_vocab=sorted_vocab,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
        )

    def _start_with_defaults(self) -> None:
        FastText.__init__(self)

    @classmethod
    def load_fasttext_format(cls, model_file: PathOrFile, encoding: str = "utf8") -> "FastText":
        """An older name of `load_facebook_model`."""
        return load_facebook_model(model_file, encoding)

    def _forget_weights(self) -> None:
        super()._forget_weights()
        self.wv.vectors_vocab = self.wv.vectors_ngrams = self.wv.vectors

    def _memory_of_parts(self, n_words: int) -> dict[str, int]:
        parts = super()._memory_of_parts(n_words)
        parts["syn0_vocab"] = parts.pop("vectors")
        if self.wv.bucket:
            n_ngrams = len(self.wv._buckets_of(self.wv.index_to_key).ids)
            parts["syn0_ngrams"] = 4 * self.wv.bucket * self.vector_size
            parts["buckets_word"] = 64 + 100 * len(self.wv) + 4 * n_ngrams
        return parts

    @property
    def _hashing(self) -> Hashing | None:
        return self.wv._hashing

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        if hashing := self.wv._hashing:
            settings["subwords"] = hashing.shortest, hashing.longest
            settings["buckets"] = hashing.n_buckets
        return settings

    def _locked_words(self) -> None:
        if np.any(self.wv.vectors_vocab_lockf != 1) or np.any(self.wv.vectors_ngrams_lockf != 1):
            raise SettingError("words share their n-grams, so no row of FastText can be locked")

    def _input_table(self, input_rows: InputRows, rows: Rows) -> Floats:
        """Training needs only the buckets that some word has."""
        wv = self.wv
        if wv.vectors_vocab.shape != wv.vectors.shape or (wv._hashing and not wv._subwords):
            raise DataError("wv lacks some rows; add words with build_vocab(update=True)")
        ngrams = verified(wv.vectors_ngrams)[input_rows.buckets]
        return np.concatenate([verified(wv.vectors_vocab)[rows], ngrams])

    def _take_inputs(self, table: Floats, input_rows: InputRows, rows: Rows) -> None:
        wv = self.wv
        wv.vectors_vocab = scattered(table[: len(wv)], rows)
        wv.vectors_ngrams = np.require(wv.vectors_ngrams, np.float32, ["WRITEABLE"])
        wv.vectors_ngrams[input_rows.buckets] = table[len(wv) :]
        wv.adjust_vectors()

    def _contents(self) -> tuple[str, _storage.Contents]:
        """vsmcore's model would lose the buckets that only unseen words have."""
        return self._contents_as_vectors()


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """The bucket of each of the word's n-grams."""
    return [ft_hash_bytes(ngram) % num_buckets for ngram in compute_ngrams_bytes(word, minn, maxn)]


def load_facebook_vectors(path: PathOrFile, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """The vectors of one of fastText's unsupervised .bin files."""
    return _vectors_in(facebook_files.read(path, with_output=False), encoding, path)


def load_facebook_model(path: PathOrFile, encoding: str = "utf-8") -> FastText:
    """The same with the output vectors too, so that it can be trained further."""
    file = facebook_files.read(path, with_output=True)
    arguments = file.arguments
    model = FastText(
        vector_size=arguments.dim,
        window=arguments.window,
        epochs=arguments.epochs,
        negative=arguments.negatives,
        hs=int(arguments.loss == "hs"),
        sg=int(arguments.model == "skipgram"),
        min_count=arguments.min_count,
        sample=arguments.sample,
    )
    model.wv = _vectors_in(file, encoding, path)
    model.corpus_total_words = file.dictionary.n_tokens
    model._take_words([], np.zeros(0, np.int64), update=True)
    model.update_weights()
    setattr(model, "syn1" if model.hs else "syn1neg", np.array(file.output))
    return model


def _vectors_in(file: FastTextFile, encoding: str, path: PathOrFile) -> FastTextKeyedVectors:
    check_encoding(encoding)
    arguments = file.arguments
    wv = FastTextKeyedVectors(
        arguments.dim, arguments.shortest, arguments.longest, arguments.n_buckets
    )
    wv._set_keys(facebook_files.decoded(file.dictionary.words, encoding))
    wv.expandos["count"] = file.dictionary.word_counts.copy()
    table = np.require(file.input, np.float32, ["ALIGNED", "WRITEABLE"])
    if first_row_not_finite(table) is not None:
        raise DataError(f"{streams.name_of(path)} is damaged: it holds NaN or infinity")
    wv.vectors_vocab = table[: len(wv)]
    wv.vectors_ngrams = table[len(wv) :]
    with np.errstate(over="ignore"):
        wv.adjust_vectors()
    return wv


def save_facebook_model(
    model: FastText,
    path: PathOrFile,
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Writes a .bin file that fastText opens."""
    check_encoding(encoding)
    model._require_weights()
    wv = model.wv
    arguments = Arguments(
        dim=model.vector_size,
        window=model.window,
        epochs=model.epochs,
        min_count=int(model.min_count),
        negatives=model.negative,
        word_ngrams=word_ngrams,
        loss="hs" if model.hs else "ns",
        model="skipgram" if model.sg else "cbow",
        n_buckets=wv.bucket,
        shortest=wv.min_n,
        longest=wv.max_n if wv.bucket else 0,
        rate_update_interval=lr_update_rate,
        sample=model.sample,
    )
    counts = model._counts()
    dictionary = Dictionary(
        words=facebook_files.encoded(list(map(str, wv.index_to_key)), encoding),
        word_counts=counts,
        labels=[],
        label_counts=counts[:0],
        n_tokens=model.corpus_total_words or int(counts.sum()),
    )
    inputs = np.concatenate([wv.vectors_vocab, wv.vectors_ngrams])
    outputs = model.syn1 if model.hs else model.syn1neg
    facebook_files.write(path, FastTextFile(arguments, dictionary, inputs, outputs))
