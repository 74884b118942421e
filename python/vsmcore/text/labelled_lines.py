"""Lines that carry their own labels: fastText's, TREC's and bracketed trees."""

import functools
import re
import warnings
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from vsmcore._cpu import split_labels
from vsmcore._errors import DataError, quoted
from vsmcore.text.delimited import ASCII_SPACE
from vsmcore.text.lines import Lines
from vsmcore.text.tables import Text
from vsmcore.text.trees import Tree, parse_trees

LABEL_PREFIX = "__label__"

_TREC_LINE = re.compile(r"\s*(([A-Z]+):[a-z]+)(?:\s+|$)(.*)", re.ASCII | re.DOTALL)
_TREC_CLASSES = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
_TREE_START = re.compile(r"\s*\(\s*[^\s()]*(\s*\(|\s[^()]+\)\s*$|\s*$|\s[^()]+\(.*\)\s*$)")
_NESTED_TREE_START = re.compile(r"\s*\(\s*([^\s()]*)(\s*\(|\s*$|\s[^()]+\(.*\)\)\s*$)")


class Example(NamedTuple):
    place: str  # The file and the line, for messages.
    text: Text | Tree
    label: Any = None  # A list if there are several.

    @property
    def labels(self) -> list[Any]:
        return self.label if isinstance(self.label, list) else [self.label]


def apparent_format(head: list[str], prefix: str) -> str:
    """Of a file that is known to hold labels, from its first lines."""
    if head and _fasttext_label(prefix).search(head[0]):
        return "fasttext"
    if head and all(map(_TREC_LINE.match, head)):
        return "trec"
    return "trees" if head and _have_brackets(head) and _TREE_START.match(head[0]) else "lines"


def read_examples(lines: Lines, format: str, prefix: str) -> Iterator[Example]:
    """One for each line, blank ones included, or for each tree."""
    if format == "trees":
        for number, tree in parse_trees(lines, lines.name):
            yield Example(f"{lines.name}, line {number}", tree, tree.label)
        return
    for number, line in enumerate(lines, 1):
        place = f"{lines.name}, line {number}"
        text = line.strip(ASCII_SPACE)
        if text and format == "fasttext":
            labels, text = _split_fasttext_line(text, prefix)
            yield Example(place, text, labels if len(labels) > 1 else next(iter(labels), None))
        elif text and format in ("trec", "trec-fine"):
            if not (parts := _TREC_LINE.match(text)):
                raise DataError(f"{place}: expected a label such as LOC:city in {quoted(text)}")
            yield Example(place, parts[3], parts[1] if format == "trec-fine" else parts[2])
        else:
            yield Example(place, text)


def texts_of_format(lines: Lines, format: str, prefix: str) -> Iterator[list[Any]]:
    """Batches of the texts of `read_examples`."""
    if format == "lines":
        return map(_stripped, lines.as_arrived())
    if format == "fasttext":
        return (_split_fasttext_lines(batch, prefix)[1] for batch in lines.as_arrived())
    return lines.batches(example.text for example in read_examples(lines, format, prefix))


def texts_of_unknown_format(
    lines: Lines, classes: Container[str] | None, prefix: str
) -> Iterator[list[Any]]:
    """Batches of the lines as they are, unless one has a label that is among a model's `classes`.

    Training text has no classes yet. It loses fastText's labels and TREC's own six.
    """
    head = lines.head(wait_for_text=False)
    nested = next(filter(None, map(_NESTED_TREE_START.match, head)), None)
    if nested and _TREE_START.match(head[0]) and _have_brackets(head):
        if classes is None or nested[1] in classes:
            yield from texts_of_format(lines, "trees", prefix)
            return
        _warn_of_format(lines.name, "trees")
    has_warned = False
    n_above = 0
    for batch in lines.as_arrived():
        if (texts := _texts_if_no_doubt(batch, classes, prefix)) is None:
            texts = _stripped(batch)
            for index, text in enumerate(texts):
                if not (labelled := _labelled_line(text, prefix)):
                    continue
                if labelled.loses_labels(classes):
                    texts[index] = labelled.text
                elif labelled.is_unmistakable and not has_warned:
                    _warn_of_format(f"{lines.name}, line {n_above + index + 1}", labelled.format)
                    has_warned = True
        n_above += len(batch)
        yield texts


def _texts_if_no_doubt(
    lines: list[str], classes: Container[str] | None, prefix: str
) -> list[str] | None:
    """The quick way, for plain lines and for those whose fastText labels are all the model's."""
    first = prefix[0]  # One character is far quicker to search for.
    suspects = [line for line in lines if first in line or ":" in line]
    if any(map(_TREC_LINE.match, suspects)):
        return None
    if not any(prefix in line for line in suspects):
        return _stripped(lines)
    labels, texts = _split_fasttext_lines(lines, prefix)
    return texts if classes is None or all(label in classes for label in labels) else None


def _stripped(lines: list[str]) -> list[str]:
    return [line.strip(ASCII_SPACE) for line in lines]


def _split_fasttext_lines(lines: list[str], prefix: str) -> tuple[list[str], list[str]]:
    """Their distinct labels, and the text of each."""
    texts, labels, _, _ = split_labels("\n".join([*lines, ""]).encode(), prefix, True)
    names = [label.decode().removeprefix(prefix) for label in set(labels.split())]
    return names, texts.decode().split("\n")[:-1]


class _LabelledLine(NamedTuple):
    format: str
    labels: list[str]
    text: str
    is_unmistakable: bool  # Unlike `ERROR:disk full`.

    def loses_labels(self, classes: Container[str] | None) -> bool:
        if classes is None:
            return self.is_unmistakable
        return any(label in classes for label in self.labels)


def _labelled_line(line: str, prefix: str) -> _LabelledLine | None:
    if prefix in line:
        labels, text = _split_fasttext_line(line, prefix)
        if labels:
            return _LabelledLine("fasttext", labels, text, True)
    if parts := _TREC_LINE.match(line):
        return _LabelledLine("trec", [parts[1], parts[2]], parts[3], parts[2] in _TREC_CLASSES)
    return None


@functools.cache
def _fasttext_label(prefix: str) -> re.Pattern[str]:
    """The pattern starts with plain letters, which are searched for quickly."""
    letters = re.escape(prefix)
    return re.compile(rf"{letters}(?<!\S{letters})(\S*)\s*", re.ASCII)


def _split_fasttext_line(line: str, prefix: str) -> tuple[list[str], str]:
    """Its distinct labels, and its text."""
    parts = _fasttext_label(prefix).split(line)
    return list(dict.fromkeys(parts[1::2])), "".join(parts[::2]).strip(ASCII_SPACE)


def _have_brackets(lines: list[str]) -> bool:
    return all("(" in line or ")" in line for line in lines)


def _warn_of_format(place: str, format: str) -> None:
    warnings.warn(
        f"{place} looks like the format {format!r}, but its label is not one of the model's, so "
        f"it is read as plain text; say which it is with --format {format} or --format lines "
        "(format=)",
        stacklevel=2,
    )
