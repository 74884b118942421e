"""gensim's simple filters of text. Its stop words and its stemmer are not here."""

from vsmcore.compat.gensim.parsing.preprocessing import (
    split_alphanum,
    strip_multiple_whitespaces,
    strip_non_alphanum,
    strip_numeric,
    strip_punctuation,
    strip_short,
    strip_tags,
)

__all__ = [
    "split_alphanum",
    "strip_multiple_whitespaces",
    "strip_non_alphanum",
    "strip_numeric",
    "strip_punctuation",
    "strip_short",
    "strip_tags",
]
