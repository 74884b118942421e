"""What a user knows about each word: its class, its tag or its morphemes."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.lm.lexicon import END, UNKNOWN, Lexicon
from vsmcore.text.delimited import Fields, read_word_list
from vsmcore.text.tokenizer import Tokenizer

Labels = PathLike | Mapping[Any, Any]
Segmentation = dict[str, list[str]]

_WORD_HEADINGS = {"word", "words", "token", "form", "item"}
_LABEL_HEADING = re.compile(r"class|cluster|tag|pos|label|categ|morph|segment")
_MORFESSOR_COMMENT = "# Output from Morfessor"


def _read_labels(source: Labels, what: str, encoding: str) -> dict[Any, str]:
    """From a mapping, or rows of `word label`, or the `bits word count` of Brown clustering."""
    if isinstance(source, Mapping):
        return {word: str(label) for word, label in source.items()}
    rows = _rows(source, what, encoding)
    is_brown = all(len(row) == 3 and row[2].isdigit() and not row[0].strip("01") for _, row in rows)
    labels: dict[Any, str] = {}
    for place, row in rows:
        if len(row) != 2 and not is_brown:
            raise DataError(f"{place}: expected a word and its label, not {len(row)} fields")
        word, label = (row[1], row[0]) if is_brown else row
        if labels.setdefault(word, label) != label:
            raise DataError(f"{place}: {quoted(word)} has another label already; keep only one")
    return labels


def label_ids(
    source: Labels, lexicon: Lexicon, what: str, encoding: str = "utf-8"
) -> NDArray[np.int32]:
    """A number for each id. Unlisted words share one, and the end and `<unk>` have their own."""
    found: dict[int, Any] = {lexicon.end: (END,), lexicon.unknown: (UNKNOWN,)}
    for key, label in _read_labels(source, what, encoding).items():
        word = lexicon.id_of(key)
        if word not in found or (word < lexicon.end and key == lexicon.key_of(word)):
            found[word] = label
    if len(found) == 2:
        raise DataError(f"the {what} name no word of the vocabulary; each row starts with its word")
    numbers: dict[Any, int] = {}
    ids = [numbers.setdefault(found.get(word), len(numbers)) for word in range(len(lexicon))]
    return np.array(ids, np.int32)


def read_segmentation(source: Labels, encoding: str = "utf-8") -> Segmentation:
    """From a mapping, rows of a word and its morphemes, or what Morfessor writes.

    A word's first row counts.
    """
    if isinstance(source, Mapping):
        return {str(word): _morphemes(parts) for word, parts in source.items()}
    segmentation: Segmentation = {}
    is_morfessor = False
    for place, row in _rows(source, "morphemes", encoding):
        if " ".join(row).startswith(_MORFESSOR_COMMENT):
            is_morfessor = True
        elif len(row) < 2:
            raise DataError(f"{place}: expected a word and then its morphemes")
        elif is_morfessor:
            parts = " ".join(row[1:]).split(" + ")
            segmentation.setdefault("".join(parts), parts)
        else:
            parts = [field for field in row[2:] if not field.isdigit()]  # Not a count or a code.
            segmentation.setdefault(row[0], _morphemes(" ".join([row[1], *parts])))
    return segmentation


def _morphemes(parts: Any) -> list[str]:
    parts = Tokenizer().tokenize(parts) if isinstance(parts, str) else parts
    if not (isinstance(parts, Sequence) and all(isinstance(part, str) for part in parts)):
        raise SettingError(f"a word's morphemes must be a list of strings, not {parts!r:.60}")
    bare = (part.removeprefix("@@").removesuffix("@@") for part in parts if part != "+")
    return [part for part in bare if part]


def _rows(path: object, what: str, encoding: str) -> list[Fields]:
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"{what} must be a path or a mapping, not {type(path).__name__}")
    return read_word_list(path, encoding, _columns_under)


def _columns_under(names: list[str]) -> list[int]:
    """That of the words, and then those of their labels."""
    words = [column for column, name in enumerate(names) if name in _WORD_HEADINGS]
    labels = [column for column, name in enumerate(names) if _LABEL_HEADING.match(name)]
    return [words[0], *labels] if words and labels else []
