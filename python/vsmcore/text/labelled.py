"""Files of labelled texts, in the forms that people have them."""

import collections
import itertools
import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines, whole_lines
from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore._settings import Settings, by_name, setting
from vsmcore.text import columns
from vsmcore.text.file_options import COLUMN
from vsmcore.text.sources import find_files
from vsmcore.text.trees import Tree, parse_trees

Format = Literal["table", "fasttext", "trec", "trec-fine", "trees", "lines"]

_BATCH_TEXTS = 4096
_SPACE = " \t\r\n\v\f"
_FASTTEXT_LABEL = re.compile(r"(?:^|(?<=\s))__label__(\S*)\s*", re.ASCII)
_TREC_LINE = re.compile(r"\s*(([A-Z]+):[a-z]+)(?:\s+|$)(.*)", re.ASCII | re.DOTALL)
_TREE_START = re.compile(r"\s*\(\s*[^\s()]*(\s*\(|\s[^()]+\)\s*$|\s*$|\s[^()]+\(.*\)\s*$)")
_MARK = re.compile(r"([\W_]+)")


def _new_names(value: Any) -> dict[str, str]:
    return {old: "" if new is None else str(new) for old, new in by_name(value).items()}


class LabelledOptions(Settings):
    format: Format | None = setting(None, "The files' form. Default: what they look like.")
    column: str | None = setting(
        None, "A table's column of text, by name or number. Default: text.", reader=COLUMN
    )
    label_column: str | None = setting(
        None, "A table's column of labels, by name or number. Default: label.", reader=COLUMN
    )
    header: bool | None = setting(None, "Whether numbered columns have a row of names above them.")
    relabel: dict[str, str] | None = setting(
        None,
        "New names for labels, as in 0=bad,2=,4=good. An empty name leaves those texts out.",
        reader=(_new_names, "a mapping of labels, such as 0=bad,2=,4=good"),
    )
    encoding: str = setting("utf-8", "The files' text encoding.")


class Example(NamedTuple):
    place: str
    text: str | Tree
    label: Any = None


def read_labelled(
    source: PathLike | Iterable[PathLike],
    *,
    format: Format | None = None,
    column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    relabel: Mapping[Any, Any] | None = None,
    encoding: str = "utf-8",
) -> tuple[list[Any], list[Any]]:
    """The texts and the labels of a table, fastText's or TREC's lines, trees, or a file a class."""
    given: dict[str, Any] = {"column": column, "label_column": label_column, "relabel": relabel}
    options = LabelledOptions(format=format, header=header, encoding=encoding, **given)
    files = (_File(path, options) for path in find_files(source))
    contents = {file: list(file.labelled()) for file in files}
    examples = list(itertools.chain(*contents.values()))
    if plain := [file.name for file in contents if file.format == "lines" and contents[file]]:
        if any(file.format != "lines" for file in contents):
            raise DataError(f"{plain[0]} has no labels, but other files do; name only those")
        examples = _by_file_name(contents)
    examples = _relabelled(list(map(_checked, examples)), options.relabel or {})
    if not examples:
        raise DataError(f"{next(iter(contents)).name} holds no labelled texts")
    return [example.text for example in examples], [example.label for example in examples]


def read_texts(source: PathLike | Iterable[PathLike], options: LabelledOptions) -> list[Any]:
    """One text for each line, row or tree, without its label."""
    return list(itertools.chain.from_iterable(read_batches(source, options)))


def read_batches(
    source: PathLike | Iterable[PathLike], options: LabelledOptions
) -> Iterator[list[Any]]:
    """The same texts, some at a time. A pipe's lines come as soon as they have arrived."""
    for path in find_files(source):
        file, batch = _File(path, options), []
        for text in file.texts():
            batch.append(text)
            if len(batch) == _BATCH_TEXTS or file.would_wait:
                yield batch
                batch = []
        if batch:
            yield batch


def is_empty_label(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return label is None or (isinstance(label, float) and math.isnan(label))


class _File:
    """Read once, so it may be a pipe."""

    def __init__(self, path: PathLike, options: LabelledOptions) -> None:
        self.path, self.name, self._options = path, _files.display_name(path), options
        if _files.suffix_of(path) == ".vsm":
            raise SettingError(f"{path} is a .vsm file, not text")
        blocks = _files.read_blocks(path, eager=True)
        self._blocks = whole_lines(decode_blocks(blocks, path, options.encoding))
        self.would_wait = False
        is_table = columns.is_table(path) or options.column or options.label_column
        self.format = options.format or ("table" if is_table else self._apparent_format())

    def labelled(self) -> Iterator[Example]:
        if self.format == "table":
            return self._labelled_rows()
        return (one for one in self._examples() if one.text or one.label is not None)

    def texts(self) -> Iterator[str | Tree]:
        if self.format != "table":
            return (example.text for example in self._examples())
        rows = self._rows(column := self._options.column or "text")
        return (columns.text_of(value, place, column) for place, (value,) in rows)

    def _apparent_format(self) -> Format:
        """Judged on what has arrived, since a pipe's writer may be waiting for an answer."""
        first = next(self._blocks, "")
        self._blocks = itertools.chain([first], self._blocks)
        lines = list(itertools.islice(filter(str.strip, _lines_in(first)), 20))
        if any(map(_FASTTEXT_LABEL.search, lines[:1])):
            return "fasttext"
        if lines and all(map(_TREC_LINE.match, lines)):
            return "trec"
        has_brackets = all(re.search("[()]", line) for line in lines)
        return "trees" if lines and has_brackets and _TREE_START.match(lines[0]) else "lines"

    def _lines(self) -> Iterator[str]:
        for lines in map(_lines_in, self._blocks):
            for number, line in enumerate(lines, 1):
                self.would_wait = number == len(lines)
                yield line

    def _examples(self) -> Iterator[Example]:
        lines = self._lines()
        if self.format == "trees":
            for number, tree in parse_trees(lines, self.name):
                yield Example(f"{self.name}, line {number}", tree, tree.label)
            return
        for number, line in enumerate(lines, 1):
            example = Example(f"{self.name}, line {number}", line.strip(_SPACE))
            yield self._parted(example) if example.text and self.format != "lines" else example

    def _parted(self, line: Example) -> Example:
        text = str(line.text)
        if self.format == "fasttext":
            if len(labels := set(_FASTTEXT_LABEL.findall(text))) > 1:
                raise DataError(f"{line.place} has {len(labels)} labels, but a text can have one")
            return Example(line.place, _FASTTEXT_LABEL.sub("", text).strip(_SPACE), *labels)
        if not (parts := _TREC_LINE.match(text)):
            raise DataError(f"{line.place}: expected a label such as LOC:city in {quoted(text)}")
        return Example(line.place, parts[3], parts[1 if self.format == "trec-fine" else 2])

    def _rows(self, *names: str) -> Iterator[columns.Row]:
        if _files.suffix_of(self.path) == ".parquet":
            return columns.read_rows(self.path, list(names), "utf-8", lambda size: None)
        rows = columns.rows_in(table_lines(self._blocks), self.path, list(names))
        has_header = self._options.header and all(map(columns.is_number, names))
        return itertools.islice(rows, 1 if has_header else 0, None)

    def _labelled_rows(self) -> Iterator[Example]:
        names = self._options.column or "text", self._options.label_column or "label"
        if names[0] == names[1]:
            raise SettingError(f"the text and the label are both in column {names[0]!r}")
        examples = [
            Example(place, columns.text_of(text, place, names[0]).strip(_SPACE), label)
            for place, (text, label) in self._rows(*names)
        ]
        examples = [one for one in examples if one.text or not is_empty_label(one.label)]
        if self._options.header is None and all(map(columns.is_number, names)):
            return iter(_without_header(examples))
        return iter(examples)


def _lines_in(block: str) -> list[str]:
    """A carriage return alone ends a line only in a file that has no line feed."""
    end = "\n" if "\n" in block else "\r"
    return block.removesuffix(end).split(end) if block else []


def _without_header(examples: list[Example]) -> list[Example]:
    counts = collections.Counter(str(example.label) for example in examples)
    if (
        not examples
        or counts.pop(str(examples[0].label)) > 1
        or max(counts.values(), default=0) < 2
    ):
        return examples
    warnings.warn(
        f"{examples[0].place} is taken for a header, since no other row has its label; "
        "say which it is with --header or --no-header (header=)",
        stacklevel=2,
    )
    return examples[1:]


def _by_file_name(contents: dict[_File, list[Example]]) -> list[Example]:
    """A file for each class, with a text a line; or a folder for each, with a text a file."""
    if len(files := list(contents)) < 2:
        raise DataError(
            f"{files[0].name} has no labels that can be recognised; give its --format or its "
            "--column and --label-column, or give a file for each class"
        )
    paths = [Path(os.path.abspath(file.path)) for file in files]
    folders = [path.parent.name for path in paths]
    by_folder = len(set(folders)) > 1
    labels = folders if by_folder else _differing_parts([path.name for path in paths])
    examples = []
    for file, label in zip(files, labels, strict=True):
        texts = [str(example.text) for example in contents[file]]
        if by_folder and len(set(folders)) < len(folders):
            texts = [" ".join(texts)]
        examples += [Example(file.name, text, label) for text in texts]
    return examples


def _differing_parts(names: list[str]) -> list[str]:
    """pos and neg, for reviews.pos.gz and reviews.neg."""
    bare = [name[: len(name) - len(_files.compression_of(name) or "")] for name in names]
    parts = [_MARK.split(name) for name in bare]
    for end in (0, -1):
        while all(len(one) > 1 and one[end] == parts[0][end] for one in parts):
            for one in parts:
                del one[end]
    return ["".join(one) for one in parts]


def _checked(example: Example) -> Example:
    place, _, label = example
    if is_empty_label(label):
        raise DataError(f"{place}: the label is empty")
    if not isinstance(label, str | int | float):
        raise DataError(f"{place}: the label is a {type(label).__name__}, not a name or a number")
    return example._replace(label=label.strip()) if isinstance(label, str) else example


def _relabelled(examples: list[Example], names: dict[str, str]) -> list[Example]:
    if not names:
        return examples
    renamed = (
        Example(
            place,
            text._relabelled(names) if isinstance(text, Tree) else text,
            names.get(str(label), str(label)),
        )
        for place, text, label in examples
    )
    return [example for example in renamed if example.label]
