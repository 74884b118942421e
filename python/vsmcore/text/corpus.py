"""A corpus: text as one flat array of ids."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore import _files, _storage
from vsmcore._cpu import renumber
from vsmcore._decoding import check_encoding
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._progress import Progress
from vsmcore.backend import allowed_cores
from vsmcore.backend.parallel import slices_of
from vsmcore.text import sources
from vsmcore.text.encoding import (
    Encoded,
    are_offsets,
    encode_integers,
    encode_sentences,
    encode_text,
    with_phrases_of,
)
from vsmcore.text.file_options import Format
from vsmcore.text.phrases import collocations
from vsmcore.text.settings import CountSettings, PhraseSettings, TextSettings
from vsmcore.text.spool import Spool
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import PHRASE_DELIMITER, Tokenizer
from vsmcore.text.vocabulary import Vocabulary

_FINGERPRINT_SAMPLES = 1000
_BLOCK = 1 << 18


class Corpus:
    """Sentences of tokens, read once and then used by any model.

    Every token keeps its place. Words that `min_count` or `max_vocabulary` leave out of the
    vocabulary have ids from `len(vocabulary)` up. A large corpus lives in a temporary file.
    """

    _kind = "corpus"

    def __init__(self, encoded: Encoded, vocabulary: Vocabulary) -> None:
        """Private: use `from_text`, `from_tokens`, `from_ids` or `load`."""
        self._ids, self._offsets, self._all_words = encoded
        self._ids.flags.writeable = self._offsets.flags.writeable = False
        self._vocabulary = vocabulary

    @classmethod
    def from_text(
        cls,
        source: PathLike | Iterable[PathLike],
        *,
        min_count: int = 1,
        max_vocabulary: int | None = None,
        lowercase: bool = False,
        split_punctuation: bool = False,
        format: Format | None = None,
        encoding: str = "utf-8",
        column: str | int | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> "Corpus":
        """Reads a path, paths, a folder, a glob or "-", with one sentence on each line or row."""
        counting = CountSettings(
            min_count=min_count, max_vocabulary=max_vocabulary, threads=threads
        )
        text = TextSettings(
            lowercase=lowercase,
            split_punctuation=split_punctuation,
            format=format,
            encoding=encoding,
            column=cast(str, column),
        )
        encoded, name = encode_files(source, text, counting.threads, progress)
        return cls._counted(encoded, counting, name)

    @classmethod
    def from_tokens(
        cls,
        sentences: Iterable[str | Iterable[str] | Iterable[int]],
        *,
        min_count: int = 1,
        max_vocabulary: int | None = None,
        lowercase: bool = False,
        split_punctuation: bool = False,
    ) -> "Corpus":
        """Reads any iterable once. A sentence is a list of tokens, or a string to be split."""
        counting = CountSettings(min_count=min_count, max_vocabulary=max_vocabulary)
        text = TextSettings(lowercase=lowercase, split_punctuation=split_punctuation)
        return cls._counted(encode_iterable(sentences, text.tokenizer), counting)

    @classmethod
    def from_ids(
        cls,
        ids: ArrayLike,
        offsets: ArrayLike | None = None,
        *,
        min_count: int = 1,
        max_vocabulary: int | None = None,
    ) -> "Corpus":
        """Sequence i is `ids[offsets[i]:offsets[i + 1]]`, or row i. The integers are the keys."""
        counting = CountSettings(min_count=min_count, max_vocabulary=max_vocabulary)
        return cls._counted(encode_integers(ids, offsets), counting)

    @classmethod
    def _counted(
        cls, encoded: Encoded, counting: CountSettings, name: str = "the data"
    ) -> "Corpus":
        if len(encoded.ids) == 0:
            raise DataError(f"{name} is empty: it holds no tokens")
        return cls(encoded, encoded.words._trimmed(counting.min_count, counting.max_vocabulary))

    def with_phrases(
        self, *, threshold: float = 0.5, min_count: int = 5, passes: int = 1
    ) -> "Corpus":
        """A copy in which words that belong together are one token, such as `new_york`.

        A pair is joined if it occurs `min_count` times, and its normalised PMI is above
        `threshold`. A model trained on the copy joins the same pairs in any text that it reads.
        """
        rules = PhraseSettings(threshold=threshold, min_count=min_count, passes=passes)
        if self._all_words._keys.are_integers:
            raise SettingError("phrases are made of words, but these keys are integers")
        encoded, threads = self._encoded(), allowed_cores()
        for _ in range(rules.passes):
            pairs = collocations(*encoded, rules.threshold, rules.min_count, threads)
            before = encoded.words._keys.tokenizer
            tokenizer = before._with_phrases((*before._phrases, pairs))
            encoded = with_phrases_of(tokenizer, encoded, threads, len(before._phrases))
        return self._limited_alike(encoded)

    @property
    def phrases(self) -> list[str]:
        """What `with_phrases` found: pass by pass, the strongest first."""
        passes = self._all_words._keys.tokenizer._phrases
        return [PHRASE_DELIMITER.join(pair) for pairs in passes for pair in pairs]

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    @property
    def n_tokens(self) -> int:
        """All the tokens read, rare ones included."""
        return len(self._ids)

    @property
    def ids(self) -> NDArray[np.int32]:
        """The id of every token."""
        return self._ids

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Sentence i is `ids[offsets[i]:offsets[i + 1]]`."""
        return self._offsets

    def __len__(self) -> int:
        """The number of sentences, blank ones included."""
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[list[Any]]:
        """The tokens of each sentence."""
        words = self._all_words.keys
        for start, end in itertools.pairwise(self._offsets):
            yield [words[word] for word in checked_ids(self._ids[start:end], len(words)).tolist()]

    def __repr__(self) -> str:
        sizes = f"{len(self):,} sentences, {self.n_tokens:,} tokens, {len(self.vocabulary):,} words"
        return f"<Corpus of {sizes}>"

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, which `load` maps into memory without reading it."""
        records = {
            "tokenizer": self._all_words._keys.tokenizer,
            "vocabulary_size": len(self.vocabulary),
        }
        arrays: _storage.Arrays = {
            "ids": self._ids,
            "offsets": self._offsets,
            **self._all_words._arrays(),
        }
        _storage.write(path, self._kind, records, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Corpus":
        return cls._from_stored(_storage.read(path))

    @classmethod
    def _from_stored(cls, stored: _storage.Stored) -> "Corpus":
        stored.require_kind(cls._kind)
        words = Vocabulary._from_stored(stored)
        ids, offsets = stored.array("ids", np.int32, None), stored.array("offsets", np.int64, None)
        size = stored.record("vocabulary_size", int)
        if not (are_offsets(offsets, len(ids)) and 0 < size <= len(words)):
            raise stored.damaged("its sentences or its vocabulary are out of range")
        if words.counts.sum() != len(ids):
            raise stored.damaged("its counts do not add up to its tokens")
        return cls(Encoded(ids, offsets, words), words._head(size))

    def _fingerprint(self) -> str:
        """Tells corpora apart without reading all of a large one."""
        samples = (
            one[:: len(one) // _FINGERPRINT_SAMPLES + 1] for one in (self._ids, self._offsets)
        )
        arrays = [*self.vocabulary._arrays().values(), *samples]
        return _storage.fingerprint_of(arrays, b"%d %d" % (self.n_tokens, len(self)))

    def _with_limits(self, min_count: int | None, max_vocabulary: int | None) -> "Corpus":
        """The same tokens with another vocabulary. Without `min_count`, words only leave it."""
        words = self.vocabulary if min_count is None else self._all_words
        return Corpus(self._encoded(), words._trimmed(min_count or 1, max_vocabulary))

    def _limited_alike(self, encoded: Encoded) -> "Corpus":
        """If this corpus leaves words out, the other does too, below the same count."""
        is_whole = len(self.vocabulary) == len(self._all_words)
        least = min(int(self.vocabulary.counts[-1]), int(encoded.words.counts[0]))
        return Corpus(encoded, encoded.words._trimmed(1 if is_whole else least, None))

    def _with_phrases_of(self, tokenizer: Tokenizer) -> "Corpus":
        """It stays as it is if it has phrases of its own."""
        keys = self._all_words._keys
        if not tokenizer._phrases or keys.tokenizer._phrases or keys.are_integers:
            return self
        return self._limited_alike(with_phrases_of(tokenizer, self._encoded(), allowed_cores()))

    def _in_ids_of(self, vocabulary: Vocabulary) -> tuple["Corpus", NDArray[np.int64]]:
        """For kernels, with one id for all other words. Also how often each word occurs here."""
        found = map(vocabulary._keys.find, self._all_words.keys)
        new_ids = np.array([len(vocabulary) if row is None else row for row in found], np.int32)
        with Spool(np.int32) as spool:
            for part in slices_of(self.n_tokens, _BLOCK):
                renumber(block := checked_ids(self._ids[part], len(new_ids)).copy(), new_ids)
                spool.append(block)
            corpus = Corpus(Encoded(spool.array(), self._offsets, vocabulary), vocabulary)
        counts = np.bincount(new_ids, self._all_words.counts, len(vocabulary) + 1)
        return corpus, counts[:-1].astype(np.int64)

    def _encoded(self) -> Encoded:
        return Encoded(self._ids, self._offsets, self._all_words)


def encode_files(
    source: PathLike | Iterable[PathLike],
    text: TextSettings,
    threads: int | None,
    progress: bool | None,
) -> tuple[Encoded, str]:
    """The ids, and a name for the text in messages."""
    check_encoding(text.encoding)
    paths = sources.find_files(source)
    with Progress("reading", sources.total_bytes(paths), "B", progress) as bar:
        files = (sources.read_text(path, text, bar.advance) for path in paths)
        blocks = itertools.chain.from_iterable(files)
        encoded = encode_text(blocks, text.tokenizer, threads or allowed_cores())
    return encoded, _files.display_name(paths[0]) if len(paths) == 1 else "the text"


def encode_iterable(sentences: Iterable[Any], tokenizer: Tokenizer) -> Encoded:
    if isinstance(sentences, str | bytes | Mapping) or not isinstance(sentences, Iterable):
        raise SettingError(
            f"expected an iterable of sentences, not {type(sentences).__name__}; "
            "Corpus.from_text reads files"
        )
    if hasattr(sentences, "columns"):  # Iterating over a data frame gives its column names.
        raise SettingError("expected one column of a data frame, such as frame['text']")
    return encode_sentences(sentences, tokenizer, allowed_cores())
