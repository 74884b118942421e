"""The words that a language model predicts: its vocabulary, the end of a sentence, and the rest."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.encoding import Encoded
from vsmcore.text.keys import Keys
from vsmcore.text.positions import Sentences
from vsmcore.text.tokenizer import Tokenizer

END, UNKNOWN = "</s>", "<unk>"
_RESERVED = ("<s>", END, UNKNOWN)


class Lexicon:
    """Ids are the vocabulary's, then `end`, then `unknown`.

    In text, `<unk>`, `<s>` and `</s>` are all the unknown word: only a line's end ends a sentence.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.end, self.unknown = len(vocabulary), len(vocabulary) + 1

    @classmethod
    def of(cls, corpus: Corpus) -> "Lexicon":
        words = corpus.vocabulary
        rows = [row for row, key in enumerate(words.keys) if key not in _RESERVED]
        if not rows:
            raise DataError("the text has no words but <s>, </s> and <unk>; lower min_count")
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

    def sentences_of(self, text: Corpus | Encoded) -> Sentences:
        ids, offsets, words = text._encoded() if isinstance(text, Corpus) else text
        model_ids = np.fromiter(map(self.id_of, words.keys), np.int32, len(words))
        return Sentences(ids, offsets, model_ids, self.end)

    def counts_in(self, corpus: Corpus, n_positions: int) -> NDArray[np.int64]:
        """Of every id, in the corpus that it was made from. The unknown word gets at least 1."""
        known = self.vocabulary.counts
        others = n_positions - corpus.n_tokens, max(corpus.n_tokens - int(known.sum()), 1)
        return np.concatenate([known, others])
