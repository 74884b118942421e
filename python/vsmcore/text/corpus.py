"""A corpus: text as one flat array of ids."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore import _files, _storage
from vsmcore._cpu import renumber
from vsmcore._decoding import check_encoding
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend import allowed_cores
from vsmcore.backend.parallel import runs_of, slices_of
from vsmcore.text import sources
from vsmcore.text.encoding import (
    Encoded,
    encode_integers,
    encode_sentences,
    encode_text,
    with_phrases_of,
)
from vsmcore.text.file_options import FileOptions, Format
from vsmcore.text.phrases import collocations
from vsmcore.text.settings import CountSettings, PhraseSettings, TokenizerLike, TokenizerSettings
from vsmcore.text.spool import Spool
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import PHRASE_DELIMITER, Tokenizer
from vsmcore.text.vocabulary import Vocabulary

_FINGERPRINT_SAMPLES = 1000
_BLOCK = 1 << 17


def fingerprint_of(*corpora: "Corpus | None") -> str:
    return " ".join(corpus._fingerprint() for corpus in corpora if corpus)


class Corpus:
    """Sentences of tokens, read once and then used by any model.

    Every token keeps its position. Words that `min_count` or `max_vocabulary` leave out of the
    vocabulary have ids from `len(vocabulary)` up. A large corpus lives in a temporary file.
    """

    _kind = "corpus"

    def __init__(
        self,
        text: Ragged,
        all_words: Vocabulary,
        vocabulary: Vocabulary | None = None,
        name: str = "the data",
    ) -> None:
        """Private: use `from_text`, `from_tokens`, `from_ids`, `from_graph` or `load`."""
        text.ids.flags.writeable = False
        text.offsets.flags.writeable = False
        self._text = text
        self._all_words = all_words
        self._chosen_words = vocabulary  # None leaves the choice to the model that reads it.
        self._name = name

    @classmethod
    def from_text(
        cls,
        source: PathLike | Iterable[PathLike],
        *,
        min_count: int = 1,
        max_vocabulary: int | None = None,
        tokenizer: TokenizerLike | None = None,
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
        splitting = TokenizerSettings(
            tokenizer=tokenizer, lowercase=lowercase, split_punctuation=split_punctuation
        )
        options = FileOptions().set_params(encoding=encoding, column=column, format=format)
        corpus = cls._of_files(
            source, splitting._make_tokenizer(), options, counting.threads, progress
        )
        return corpus._with_limits(counting.min_count, counting.max_vocabulary)

    @classmethod
    def _of_files(
        cls,
        source: PathLike | Iterable[PathLike],
        tokenizer: Tokenizer,
        options: FileOptions,
        threads: int | None,
        progress: bool | None,
    ) -> "Corpus":
        check_encoding(options.encoding)
        paths = sources.find_files(source)
        with Progress("reading", sources.total_bytes(paths), "B", progress) as bar:
            if any(sources.may_hold_lists(path, options) for path in paths):
                rows = (sources.read_sentences(path, options, bar.advance) for path in paths)
                encoded = encode_sentences(itertools.chain.from_iterable(rows), tokenizer, threads)
            else:
                files = (sources.read_text(path, options, bar.advance) for path in paths)
                encoded = encode_text(itertools.chain.from_iterable(files), tokenizer, threads)
        return cls(*encoded, name=_files.display_name(paths[0]) if len(paths) == 1 else "the text")

    @classmethod
    def from_tokens(
        cls,
        sentences: Iterable[str | Iterable[str] | Iterable[int]],
        *,
        min_count: int = 1,
        max_vocabulary: int | None = None,
        tokenizer: TokenizerLike | None = None,
        lowercase: bool = False,
        split_punctuation: bool = False,
    ) -> "Corpus":
        """Reads any iterable once. A sentence is a list of tokens, or a string to be split."""
        counting = CountSettings(min_count=min_count, max_vocabulary=max_vocabulary)
        splitting = TokenizerSettings(
            tokenizer=tokenizer, lowercase=lowercase, split_punctuation=split_punctuation
        )
        corpus = cls(*encode_sentences(sentences, splitting._make_tokenizer(), None))
        return corpus._with_limits(counting.min_count, counting.max_vocabulary)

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
        corpus = cls(*encode_integers(ids, offsets))
        return corpus._with_limits(counting.min_count, counting.max_vocabulary)

    @classmethod
    def from_graph(
        cls,
        edges: Any,
        walks: int = 10,
        length: int = 80,
        p: float = 1.0,
        q: float = 1.0,
        *,
        directed: bool | None = None,
        weighted: bool | None = None,
        columns: Sequence[str | int] | None = None,
        format: Format | None = None,
        encoding: str = "utf-8",
        seed: int = 1,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> "Corpus":
        """Random walks of `length` nodes, `walks` from each node: DeepWalk's, or node2vec's.

        `edges` is pairs of nodes or triples with a weight, an array or a data frame of those, a
        SciPy sparse matrix, a NetworkX graph, or a file. In a table, `columns` names the source,
        the target and any weight. Edges go both ways unless `directed`, or unless a matrix or a
        NetworkX graph says otherwise. Weights are used unless `weighted` is false.

        A step's weight is divided by `p` if it goes back to the previous node, and by `q` if it
        goes to any other that is not that node's neighbour. The graph and `seed` fix the walks.
        """
        from vsmcore.text.graphs.settings import WalkSettings
        from vsmcore.text.graphs.walks import as_edges, encode_walks

        settings = WalkSettings(
            walks=walks,
            length=length,
            p=p,
            q=q,
            directed=directed,
            weighted=weighted,
            seed=seed,
            threads=threads,
        ).set_params(columns=columns)
        options = FileOptions(encoding=encoding, format=format)
        graph = as_edges(edges, settings, options, progress)
        return cls._of_walks(encode_walks(graph, settings, progress))

    @classmethod
    def _of_walks(cls, walks: Encoded) -> "Corpus":
        """The vocabulary counts as chosen, so that a model's usual `min_count` drops no node."""
        return cls(walks.text, walks.words, walks.words, "the walks")

    def with_phrases(
        self, *, threshold: float = 0.5, min_count: int = 5, passes: int = 1
    ) -> "Corpus":
        """A copy in which words that belong together are one token, such as `new_york`.

        A pair is joined if it occurs `min_count` times, and its normalised PMI is above
        `threshold`. A model trained on the copy joins the same pairs in any text that it reads.
        Rare words are left out by the `min_count` of `from_text` or of the model, not by this one.
        """
        settings = PhraseSettings(threshold=threshold, min_count=min_count, passes=passes)
        if self._all_words._keys.are_integers:
            raise SettingError("phrases are made of words, but these keys are integers")
        encoded = self._encoded
        for _ in range(settings.passes):
            pairs = collocations(*encoded, settings.threshold, settings.min_count, allowed_cores())
            before = encoded.words._keys.tokenizer
            tokenizer = before._with_phrases((*before._phrases, pairs))
            encoded = with_phrases_of(tokenizer, encoded, done=len(before._phrases))
        return self._replaced(encoded)

    @property
    def phrases(self) -> list[str]:
        """What `with_phrases` found: pass by pass, the strongest first."""
        passes = self._all_words.tokenizer._phrases
        return [PHRASE_DELIMITER.join(pair) for pairs in passes for pair in pairs]

    @property
    def vocabulary(self) -> Vocabulary:
        return self._all_words if self._chosen_words is None else self._chosen_words

    @property
    def n_tokens(self) -> int:
        """All the tokens read, rare ones included."""
        return len(self._text.ids)

    @property
    def ids(self) -> NDArray[np.int32]:
        """The id of every token."""
        return self._text.ids

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Sentence i is `ids[offsets[i]:offsets[i + 1]]`."""
        return self._text.offsets

    def __len__(self) -> int:
        """The number of sentences, blank ones included."""
        return len(self._text)

    def __iter__(self) -> Iterator[list[Any]]:
        """The tokens of each sentence."""
        words = self._all_words.keys
        for start, end in itertools.pairwise(self._text.offsets):
            ids = checked_ids(self._text.ids[start:end], len(words))
            yield [words[word] for word in ids.tolist()]

    def __repr__(self) -> str:
        sizes = f"{len(self):,} sentences, {self.n_tokens:,} tokens, {len(self.vocabulary):,} words"
        return f"<Corpus of {sizes}>"

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, which `load` maps into memory without reading it."""
        records = {
            "tokenizer": self._tokenizer,
            "vocabulary_size": len(self.vocabulary),
        }
        arrays: _storage.Arrays = {
            "ids": self._text.ids,
            "offsets": self._text.offsets,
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
        text = Ragged(
            stored.mapped_array("ids", np.int32, None), stored.array("offsets", np.int64, None)
        )
        size = stored.record("vocabulary_size", int)
        if not (text.is_valid() and 0 < size <= len(words)):
            raise stored.damaged("its sentences or its vocabulary are out of range")
        if words.counts.sum() != len(text.ids):
            raise stored.damaged("its counts do not add up to its tokens")
        return cls(text, words, words._head(size), stored.name)

    def _fingerprint(self) -> str:
        """Tells corpora apart without reading all of a large one."""
        samples = (
            array[:: len(array) // _FINGERPRINT_SAMPLES + 1]
            for array in (self._text.ids, self._text.offsets)
        )
        arrays = [*self.vocabulary._arrays().values(), *samples]
        return _storage.fingerprint_of(arrays, b"%d %d" % (self.n_tokens, len(self)))

    def _summary(self) -> dict[str, object]:
        return {
            "n_words": len(self.vocabulary),
            "n_tokens": self.n_tokens,
            "n_sentences": len(self),
        }

    @property
    def _tokenizer(self) -> Tokenizer:
        return self._all_words.tokenizer

    @property
    def _encoded(self) -> Encoded:
        return Encoded(self._text, self._all_words)

    def _blocks(self) -> Iterator[Ragged]:
        """Whole sentences, a few at a time, with ids that are known to be in range."""
        for run in runs_of(self.offsets, _BLOCK):
            block = self._text[run]
            checked_ids(block.ids, len(self._all_words))
            yield block

    def _require_tokens(self) -> "Corpus":
        if len(self._all_words) == 0:
            raise DataError(f"{self._name} is empty: it holds no tokens")
        return self

    def _with_limits(
        self, min_count: int | None, max_vocabulary: int | None, usual_min_count: int = 1
    ) -> "Corpus":
        """The same tokens with another vocabulary.

        Without `min_count`, a vocabulary that the user chose stays, and otherwise the usual holds.
        """
        self._require_tokens()
        if min_count is None and self._chosen_words is not None:
            words = self._chosen_words._trimmed(1, max_vocabulary)
        else:
            words = self._all_words._trimmed(min_count or usual_min_count, max_vocabulary)
        return Corpus(self._text, self._all_words, words, self._name)

    def _replaced(self, encoded: Encoded) -> "Corpus":
        """With other tokens. Words are left out below the same count as here."""
        words = encoded.words
        if self._chosen_words is None or not len(words):
            return Corpus(*encoded, name=self._name)
        if len(self._chosen_words) < len(self._all_words):
            words = words._trimmed(min(self._chosen_words.counts[-1], words.counts[0]), None)
        return Corpus(*encoded, words, self._name)

    def _in_vocabulary(self, vocabulary: Vocabulary) -> tuple["Corpus", NDArray[np.int64]]:
        """For kernels, with one id for all other words. Also how often each word occurs here."""
        rows = map(vocabulary._keys.find, self._all_words.keys)
        new_ids = np.array([len(vocabulary) if row is None else row for row in rows], np.int32)
        with Spool(np.int32) as spool:
            for part in slices_of(self.n_tokens, _BLOCK):
                block = checked_ids(self.ids[part], len(new_ids)).copy()
                renumber(block, new_ids)
                spool.append(block)
            corpus = Corpus(self._text.with_ids(spool.array()), vocabulary, vocabulary)
        counts = np.bincount(new_ids, self._all_words.counts, len(vocabulary) + 1)
        return corpus, counts[:-1].astype(np.int64)
