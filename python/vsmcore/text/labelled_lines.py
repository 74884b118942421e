"""Lines that carry their own labels: fastText's, TREC's and bracketed trees."""

import collections
import re
import warnings
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from vsmcore._errors import DataError, quoted
from vsmcore.text.delimited import ASCII_SPACE
from vsmcore.text.lines import Lines
from vsmcore.text.tables import Text
from vsmcore.text.trees import Tree, parse_trees

_FASTTEXT_LABEL = re.compile(r"(?:^|(?<=\s))__label__(\S*)\s*", re.ASCII)
_JOINED_LABEL = re.compile(r"[,;\s\u200b].")  # In a label, \s can only match a non-ASCII space.
_TREC_LINE = re.compile(r"\s*(([A-Z]+):[a-z]+)(?:\s+|$)(.*)", re.ASCII | re.DOTALL)
_TREC_CLASSES = ("ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM")
_TREE_START = re.compile(r"\s*\(\s*[^\s()]*(\s*\(|\s[^()]+\)\s*$|\s*$|\s[^()]+\(.*\)\s*$)")
_NESTED_TREE_START = re.compile(r"\s*\(\s*([^\s()]*)(\s*\(|\s*$|\s[^()]+\(.*\)\)\s*$)")


class Example(NamedTuple):
    place: str  # The file and the line, for messages.
    text: Text | Tree
    label: Any = None


def apparent_format(head: list[str]) -> str:
    """Of a file that is known to hold labels, from its first lines."""
    if head and _FASTTEXT_LABEL.search(head[0]):
        return "fasttext"
    if head and all(map(_TREC_LINE.match, head)):
        return "trec"
    return "trees" if head and _have_brackets(head) and _TREE_START.match(head[0]) else "lines"


def read_examples(lines: Lines, format: str) -> Iterator[Example]:
    """One for each line, blank ones included, or for each tree."""
    if format == "trees":
        for number, tree in parse_trees(lines, lines.name):
            yield Example(f"{lines.name}, line {number}", tree, tree.label)
        return
    for number, line in enumerate(lines, 1):
        place = f"{lines.name}, line {number}"
        text = line.strip(ASCII_SPACE)
        if text and format == "fasttext":
            labels = set(_FASTTEXT_LABEL.findall(text))
            if len(labels) > 1:
                raise DataError(f"{place} has {len(labels)} labels, but a text can have one")
            yield Example(place, _without_fasttext_labels(text), *labels)
        elif text and format in ("trec", "trec-fine"):
            if not (parts := _TREC_LINE.match(text)):
                raise DataError(f"{place}: expected a label such as LOC:city in {quoted(text)}")
            yield Example(place, parts[3], parts[1] if format == "trec-fine" else parts[2])
        else:
            yield Example(place, text)


def check_fasttext_labels(examples: list[Example]) -> None:
    """Only ASCII white space ends a label, so with anything else it takes in the first word."""
    joined = [example for example in examples if _JOINED_LABEL.search(example.label or "")]
    suspects = joined or [example for example in examples if not example.text]
    if not suspects:
        return
    place, _, label = suspects[0]
    message = f"{place}: the label {quoted(label)} runs into its text; put a plain space after it"
    counts = collections.Counter(example.label for example in suspects)
    are_mostly_unique = 2 * list(counts.values()).count(1) > len(counts)
    if are_mostly_unique and 2 * len(suspects) > len(examples):
        raise DataError(message)
    if joined:
        warnings.warn(message, stacklevel=2)


def texts_of_unknown_format(lines: Lines, classes: Container[str] | None) -> Iterator[Text | Tree]:
    """Each line as it is, unless it has a label that is among a model's `classes`.

    Training text has no classes yet. It loses fastText's labels and TREC's own six.
    """
    head = lines.head(wait_for_text=False)
    nested = next(filter(None, map(_NESTED_TREE_START.match, head)), None)
    if nested and _TREE_START.match(head[0]) and _have_brackets(head):
        if classes is None or nested[1] in classes:
            yield from (example.text for example in read_examples(lines, "trees"))
            return
        _warn_of_format(lines.name, "trees")
    has_warned = False
    for number, line in enumerate(lines, 1):
        text = line.strip(ASCII_SPACE)
        labelled = _labelled_line(text)
        if labelled is None:
            yield text
        elif classes is None:
            yield labelled.text if labelled.is_unmistakable else text
        elif any(label in classes for label in labelled.labels):
            yield labelled.text
        else:
            if labelled.is_unmistakable and not has_warned:
                _warn_of_format(f"{lines.name}, line {number}", labelled.format)
                has_warned = True
            yield text


class _LabelledLine(NamedTuple):
    format: str
    labels: list[str]
    text: str
    is_unmistakable: bool  # Unlike `ERROR:disk full`.


def _labelled_line(line: str) -> _LabelledLine | None:
    if "__label__" in line and (labels := _FASTTEXT_LABEL.findall(line)):
        return _LabelledLine("fasttext", labels, _without_fasttext_labels(line), True)
    if parts := _TREC_LINE.match(line):
        return _LabelledLine("trec", [parts[1], parts[2]], parts[3], parts[2] in _TREC_CLASSES)
    return None


def _without_fasttext_labels(line: str) -> str:
    return _FASTTEXT_LABEL.sub("", line).strip(ASCII_SPACE)


def _have_brackets(lines: list[str]) -> bool:
    return all("(" in line or ")" in line for line in lines)


def _warn_of_format(place: str, format: str) -> None:
    warnings.warn(
        f"{place} looks like the format {format!r}, but its label is not one of the model's, so "
        f"it is read as plain text; say which it is with --format {format} or --format lines "
        "(format=)",
        stacklevel=2,
    )
