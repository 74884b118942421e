"""Which tokens of a text an n-gram model knows."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.lm.lexicon import RESERVED, Lexicon
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.characters import SPACE
from vsmcore.text.keys import Keys

Words = PathLike | Iterable[str] | Iterable[int]


def fixed_lexicon(words: Words, corpus: Corpus, encoding: str) -> Lexicon:
    """Exactly these words, whether the text has them or not. A file has them between spaces."""
    seen = Lexicon(corpus._all_words)
    if isinstance(words, str | os.PathLike):
        words = Corpus.from_text(words, encoding=encoding).vocabulary
    if not isinstance(words, Iterable):
        raise SettingError(f"vocabulary must be a file or some words, not {type(words).__name__}")
    listed = [SPACE if word == " " else word for word in words if word not in RESERVED]
    if not listed:
        raise DataError("the vocabulary has no words")
    try:
        are_integers = seen.vocabulary._keys.are_integers
        keys: list[Any] = [
            int(word) if are_integers else seen.tokenizer._fold(str(word)) for word in listed
        ]
    except (TypeError, ValueError):
        raise DataError("the text's tokens are integers, so the vocabulary's must be") from None
    keys = list(dict.fromkeys(keys))
    counts = np.append(seen.vocabulary.counts, [0, 0])[list(map(seen.id_of, keys))]
    order = np.argsort(-counts, kind="stable")
    return Lexicon(Vocabulary(Keys.of([keys[row] for row in order], seen.tokenizer), counts[order]))
