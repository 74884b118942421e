"""What all composition models do alike: reading phrases, finding words, and files."""

import abc
import collections
import dataclasses
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Estimator
from vsmcore._protocols import Encoder, is_one_text
from vsmcore._settings import setting
from vsmcore.backend.memory import require_memory
from vsmcore.backend.parallel import slices_of
from vsmcore.text import Tree
from vsmcore.text.encoding import refuse_data_frame
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.keys import Key, is_missing
from vsmcore.text.labels import listed_texts
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import unit_rows
from vsmcore.vectors.pretrained import as_pretrained

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Floats = NDArray[np.float32]
Phrase = tuple[Key, ...]
PhraseParts = Mapping[Any, Sequence[Any]]

_BLOCK_FLOATS = 1 << 22
_AT_PUNCTUATION = Tokenizer("punctuation")


class ObservedPhrases(NamedTuple):
    phrases: list[Phrase]
    targets: Any  # The observed vector of each, or None.


@dataclasses.dataclass
class Space:
    """The words that a model was fitted with."""

    vectors: Vectors
    normalize: bool
    tokenizer: Tokenizer | None = None

    def key_of(self, word: Key) -> Key | None:
        """The word's key as written, or else in lower case. None if it has neither."""
        row = self.vectors._keys.find(word)
        if row is None and isinstance(word, str):
            row = self.vectors._keys.find(word.lower())
        return None if row is None else self.vectors.keys[row]

    def phrase_of(self, text: Any) -> Phrase:
        """With no tokeniser, a word that is unknown as written loses its punctuation."""
        if is_missing(text):
            return ()
        if not isinstance(text, str):
            return tuple(text.words if isinstance(text, Tree) else text)
        if self.tokenizer:
            return tuple(self.tokenizer.tokenize(text))
        words = []
        for token in Tokenizer().tokenize(text):
            pieces = [token] if self.key_of(token) else _AT_PUNCTUATION.tokenize(token)
            words += [
                piece for piece in pieces if self.key_of(piece) or any(map(str.isalnum, piece))
            ]
        return tuple(words)

    def rows(self, words: Iterable[Key]) -> NDArray[np.float32]:
        keys = [word if (key := self.key_of(word)) is None else key for word in words]
        return self.scaled(self.vectors._host_rows(self.vectors._rows_of(keys)))

    def scaled(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        return unit_rows(rows) if self.normalize else rows

    def columns(self, phrases: Sequence[Phrase]) -> list[NDArray[np.float32]]:
        """The vectors of the first words, those of the second, and so on."""
        return [self.rows(words) for words in zip(*phrases, strict=True)]


@dataclasses.dataclass
class FittedPhraseModel:
    settings: dict[str, Any]
    space: Space
    learned: _storage.Arrays


class PhraseModel(Estimator[FittedPhraseModel]):
    normalize: bool = setting(
        False, "Scale word vectors and observed phrase vectors to unit length."
    )

    @property
    def vectors(self) -> Vectors:
        """The words' vectors."""
        return self._require_fitted().space.vectors

    def _contents(self) -> _storage.Contents:
        """The word vectors are in its file."""
        fitted = self._require_fitted()
        vectors = fitted.space.vectors
        records = {"settings": fitted.settings, "tokenizer": vectors._keys.tokenizer}
        if fitted.space.tokenizer:
            records["own_tokenizer"] = fitted.space.tokenizer
        return records, vectors._arrays() | _storage.under("learned.", fitted.learned)

    def _restore(self, stored: _storage.Stored) -> FittedPhraseModel:
        space = Space(Vectors._from_stored(stored), self.normalize)
        if "own_tokenizer" in stored.metadata:
            space.tokenizer = stored.record("own_tokenizer", Tokenizer)
        learned = stored.part("learned.")
        self._check_learned(learned, space.vectors.dim)
        return FittedPhraseModel(self.get_params(), space, learned.arrays)

    def _summary(self) -> dict[str, object]:
        return {"n_words": len(self.vectors), "dim": self.vectors.dim}

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        """Checks that a file has the arrays that the model needs, in the right shapes."""

    def _knows(self, space: Space, phrase: Phrase) -> bool:
        """Whether a phrase can be learned from."""
        return len(phrase) == 2 and None not in map(space.key_of, phrase)

    def _examples(self, space: Space, observed: Any, parts: PhraseParts | None) -> ObservedPhrases:
        """A key's words are given by `parts`, or are separated by spaces or else underscores."""
        if isinstance(observed, Vectors | str) or not isinstance(observed, Iterable):
            observed = as_pretrained(observed, None)
        keys = list(parts if parts is not None else observed)
        phrases = [tuple(parts[key]) if parts is not None else _words_in(key) for key in keys]
        has_vectors = isinstance(observed, Vectors)
        usable = [
            number
            for number, phrase in enumerate(phrases)
            if self._knows(space, phrase) and (not has_vectors or keys[number] in observed)
        ]
        if not usable:
            raise DataError("no phrase has the right number of words and vectors for them all")
        if n_left := len(keys) - len(usable):
            first = keys[min(set(range(len(keys))) - set(usable))]
            message = f"{n_left:,} phrases are left out for their length or an unknown word"
            warnings.warn(f"{message}, such as {first!r}", stacklevel=3)
        rows = observed._rows_of([keys[n] for n in usable]) if has_vectors else None
        targets = None if rows is None else space.scaled(observed._host_rows(rows))
        return ObservedPhrases([phrases[number] for number in usable], targets)


class Composition(TokenizerSettings, PhraseModel, Encoder):
    def fit(
        self, words: Vectors | PathLike, phrases: Any = None, *, parts: PhraseParts | None = None
    ) -> "Self":
        """Fits the model to the vectors of `words` and of observed `phrases`.

        `phrases` is `Vectors` with keys such as "red car". If a key cannot be split at spaces or
        underscores, `parts` gives its words, as in `{"redo": ("re-", "do")}`. Only the keys in
        `parts` are then used.
        """
        space = Space(as_pretrained(words, None), self.normalize)
        space.tokenizer = self._tokenizer_for(space.vectors)
        examples = None if phrases is None else self._examples(space, phrases, parts)
        self._fitted = FittedPhraseModel(self.get_params(), space, self._learn(space, examples))
        return self

    def encode(self, phrases: Any, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """A vector for a string, or a matrix for a Path's lines, strings or tuples of words."""
        warn_if_file_was_meant(phrases, reading)
        if isinstance(phrases, os.PathLike):
            phrases = listed_texts(phrases, reading)
        elif reading:
            FileOptions().set_params(**reading)  # A misspelt keyword is an error.
        if is_one_text(phrases):
            return self.encode([phrases])[0]  # type: ignore[no-any-return]
        refuse_data_frame(phrases)
        fitted = self._require_fitted()
        space = fitted.space
        learned = fitted.learned
        listed = [self._usable_part(space, space.phrase_of(text)) for text in phrases]
        size = self._size(space, learned)
        require_memory(
            4 * size * len(listed), f"{len(listed):,} vectors of {size:,}", "encode fewer"
        )
        vectors = np.zeros((len(listed), size), np.float32)
        for length, rows in indices_by(listed, len).items():
            if length == 0:
                continue
            for part in slices_of(len(rows), 1 + _BLOCK_FLOATS // size // length):
                batch = [listed[row] for row in rows[part]]
                vectors[rows[part]] = self._compose(space, learned, batch)
        return vectors

    @abc.abstractmethod
    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays: ...

    @abc.abstractmethod
    def _compose(self, space: Space, learned: _storage.Arrays, phrases: list[Phrase]) -> Floats:
        """A vector for each of the phrases, which all have the same length."""

    def _tokenizer_for(self, vectors: Vectors) -> Tokenizer | None:
        """That of the settings, or else that of the vectors if it is not a simple one."""
        stated = self._make_tokenizer()
        if self.tokenizer or stated != Tokenizer():
            return stated
        inherited = vectors._keys.tokenizer
        return None if inherited.mode in ("whitespace", "punctuation") else inherited

    def _size(self, space: Space, learned: _storage.Arrays) -> int:
        return space.vectors.dim

    def _usable_part(self, space: Space, phrase: Phrase) -> Phrase:
        return phrase

    def _covers(self, text: Any) -> bool:
        """Whether every word of a text would count."""
        space = self._require_fitted().space
        return None not in map(space.key_of, space.phrase_of(text))


def observed_targets(examples: ObservedPhrases | None, dim: int | None = None) -> ObservedPhrases:
    if examples is None or examples.targets is None:
        raise SettingError("this model learns from the Vectors of phrases; see phrase_vectors")
    if dim not in (None, examples.targets.shape[1]):
        raise DataError(f"the phrases have dimension {examples.targets.shape[1]}, and words {dim}")
    return examples


def indices_by(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[int]]:
    """The indices of the items, grouped by `key`."""
    groups = collections.defaultdict(list)
    for index, item in enumerate(items):
        groups[key(item)].append(index)
    return groups


def _words_in(key: Any) -> Phrase:
    if not isinstance(key, str):
        return tuple(key) if isinstance(key, Iterable) else (key,)
    words = Tokenizer().tokenize(key)
    return tuple(words if len(words) > 1 else key.split("_"))
