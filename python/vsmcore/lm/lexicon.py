"""The words that a language model predicts: its vocabulary, the end of a sentence, and the rest."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import WordIds
from vsmcore._errors import DataError, SettingError
from vsmcore.text import Corpus, Vocabulary, sources
from vsmcore.text.characters import SPACE, spelled
from vsmcore.text.encoding import Encoded, encode_sentences
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Keys
from vsmcore.text.streams import Sentences, TokenStream
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.training_data import as_encoded, is_corpus, looked_at

START, END, UNKNOWN = RESERVED = "<s>", "</s>", "<unk>"

_BLOCK_TOKENS = 1 << 17


class Lexicon:
    """Ids are the vocabulary's, then `end`, then `unknown`.

    In text, `<unk>`, `<s>` and `</s>` are all the unknown word: only a line's end ends a sentence.
    With `characters`, text is spelled out before it is looked up.
    """

    def __init__(self, vocabulary: Vocabulary, characters: bool = False) -> None:
        self.vocabulary, self.characters = vocabulary, characters
        self.end, self.unknown = len(vocabulary), len(vocabulary) + 1

    @classmethod
    def of(cls, corpus: Corpus) -> "Lexicon":
        words = corpus.vocabulary
        rows = [row for row, key in enumerate(words.keys) if key not in RESERVED]
        if not rows:
            raise DataError("the text has no words but <s>, </s> and <unk>; lower min_count")
        if len(rows) == len(words):
            return cls(words)
        keys = Keys.of([words.keys[row] for row in rows], words._keys.tokenizer)
        return cls(Vocabulary(keys, words.counts[rows]))

    def __len__(self) -> int:
        return len(self.vocabulary) + 2

    @property
    def tokenizer(self) -> Tokenizer:
        return self.vocabulary._keys.tokenizer

    def key_of(self, word: int) -> Any:
        return self.vocabulary.keys[word] if word < self.end else (END, UNKNOWN)[word - self.end]

    def id_of(self, key: Any) -> int:
        """An item is the same written as 7 or as "7", since files hold only the second."""
        keys = self.vocabulary._keys
        if not keys.are_integers:
            key = str(key)
        elif isinstance(key, str) and re.fullmatch(r"-?[0-9]{1,19}", key):
            key = int(key)
        return self.unknown if (row := keys.find(key)) is None else row

    def ids_of(self, words: Vocabulary) -> NDArray[np.int32]:
        if words._keys.are_integers or self.vocabulary._keys.are_integers:
            return np.fromiter(map(self.id_of, words.keys), np.int32, len(words))
        keys = map(str.lower, words.keys) if self.tokenizer.lowercase else words.keys
        found = map(self.vocabulary._keys.rows.get, keys, itertools.repeat(self.unknown))
        return np.fromiter(found, np.int32, len(words))

    def sentences_of(self, text: Corpus | Encoded) -> Sentences:
        encoded = text._encoded() if isinstance(text, Corpus) else text
        ids, offsets, words = spelled(encoded) if self.characters else encoded
        return Sentences(ids, offsets, self.ids_of(words), self.end)

    def streams_in(self, data: Any, keep_blank: bool) -> Iterator[TokenStream]:
        """Of files, a `Corpus` or sentences, a block at a time."""
        data, are_files = looked_at(data)
        if are_files and not is_corpus(data):
            paths = sources.find_files(data)
            blocks = (lines for path in paths for lines in sources.read_lines(path, FileOptions()))
            return self.streams_in_lines(blocks, keep_blank)
        text = self.sentences_of(as_encoded(data, self.tokenizer))
        return text.in_order(_BLOCK_TOKENS, keep_blank)

    def streams_in_lines(self, blocks: Iterable[str], keep_blank: bool) -> Iterator[TokenStream]:
        """Each block has whole lines, and gives its positions before the next is asked for."""
        tokenizer = self.tokenizer
        # A capital sigma's lower case depends on the punctuation after it.
        needs_tokens = (
            tokenizer.lowercase and tokenizer.mode == "punctuation"
        ) or tokenizer._phrases
        for block in blocks:
            if needs_tokens or self.characters or self.vocabulary._keys.are_integers:
                yield from self.streams_in(block.removesuffix("\n").split("\n"), keep_blank)
                continue
            lines = tokenizer._fold(block if block.endswith("\n") else block + "\n")
            tokens, positions = self._word_ids.positions_of(lines, tokenizer._splitter)
            if not keep_blank and not (is_kept := (positions > 0) | (tokens != self.end)).all():
                tokens, positions = tokens[is_kept], positions[is_kept]
            if len(tokens):
                yield TokenStream(tokens, positions, self.end)

    def prefix_of(self, context: Any) -> NDArray[np.int32]:
        """The ids of the start of one sentence."""
        try:
            text = self.sentences_of(encode_sentences([context], self.tokenizer, 1))
        except DataError as error:
            raise SettingError(f"expected the start of one sentence; {error}") from None
        ids = text.model_ids[text.ids]
        if self.characters and len(ids) and isinstance(context, str) and context[-1].isspace():
            return np.append(ids, np.int32(self.id_of(SPACE)))
        return ids

    def continued(self, prompt: Any, words: list[int]) -> Any:
        """The prompt and then the words: a string if the prompt and the keys are."""
        new = [self.key_of(word) for word in words]
        if self.characters:
            start = prompt if isinstance(prompt, str) else " ".join(prompt)
            text = start + "".join(" " if key == SPACE else key for key in new)
            return text if isinstance(prompt, str) else text.split()
        tokens: list[Any] = [
            *(self.tokenizer.tokenize(prompt) if isinstance(prompt, str) else prompt),
            *new,
        ]
        if self.vocabulary._keys.are_integers:
            return [int(t) if self.id_of(t) != self.unknown else t for t in tokens]
        return " ".join(tokens) if isinstance(prompt, str) else tokens

    @functools.cached_property
    def _word_ids(self) -> WordIds:
        try:
            return word_ids_of(self.vocabulary._keys)
        except ValueError:
            raise DataError("the model's file is damaged: a word is there twice") from None

    def counts_in(self, corpus: Corpus, n_positions: int) -> NDArray[np.int64]:
        """Of every id, in the corpus that it was made from. The unknown word gets at least 1."""
        known = self.vocabulary.counts
        others = n_positions - corpus.n_tokens, max(corpus.n_tokens - int(known.sum()), 1)
        return np.concatenate([known, others])


def word_ids_of(keys: Keys) -> WordIds:
    return WordIds(keys.arrays["keys.utf8"], keys.arrays["keys.ends"])
