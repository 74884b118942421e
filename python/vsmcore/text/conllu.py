"""CoNLL-U, the format of Universal Dependencies."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.text.lines import Lines

_COLUMNS_NEEDED = 8


class Token(NamedTuple):
    word: str
    lemma: str
    head: int  # From 1 within the sentence. 0 is the root, or a token that is not parsed.
    relation: str


def read_sentences(
    path: PathLike, encoding: str, on_read: Callable[[int], object] | None = None
) -> Iterator[list[Token]]:
    """Comments, ranges of several words and empty nodes are passed over."""
    lines = Lines(path, encoding, on_read=on_read)
    name = lines.name
    sentence: list[Token] = []
    for number, line in enumerate(itertools.chain(lines, [""]), 1):
        fields = (
            [field.strip(" \r\n") for field in line.split("\t")] if "\t" in line else line.split()
        )
        if sentence and (not line.strip() or fields[0] == "1"):
            if max(token.head for token in sentence) > len(sentence):
                raise DataError(f"{name}, before line {number}: a head is outside its sentence")
            yield sentence
            sentence = []
        if not line.strip() or line.startswith("#") or "-" in fields[0] or "." in fields[0]:
            continue
        is_whole = len(fields) >= _COLUMNS_NEEDED and (fields[6].isdecimal() or fields[6] == "_")
        if not (is_whole and fields[0] == str(len(sentence) + 1)):
            raise DataError(
                f"{name}, line {number}: expected CoNLL-U's columns for word {len(sentence) + 1} "
                f"in {quoted(line.strip())}"
            )
        word, lemma = (field.replace(" ", "_") or "_" for field in fields[1:3])
        head = int(fields[6].replace("_", "0"))
        sentence.append(Token(word, word if lemma == "_" else lemma, head, fields[7]))
