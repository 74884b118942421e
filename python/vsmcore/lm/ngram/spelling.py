"""A model's words as the native code reads and prints them."""

from collections.abc import Iterable

from vsmcore._cpu import WordIds
from vsmcore._errors import DataError
from vsmcore.lm.lexicon import END, START, UNKNOWN
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.word_index import word_ids_of


def with_markers(words: Iterable[str]) -> WordIds:
    """The ids of `words` in order, and then of </s>, <unk> and <s>."""
    keys = Keys.of([*words, END, UNKNOWN, START], Tokenizer())
    try:
        return word_ids_of(keys)
    except ValueError:
        raise DataError("the model's file is damaged: a word is there twice") from None
