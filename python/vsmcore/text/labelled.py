"""Files of labelled texts, in the forms that people have them."""

import collections
import itertools
import re
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from vsmcore import _files
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import by_name, setting
from vsmcore.text import file_options, labelled_lines, sources, tables
from vsmcore.text.class_files import labelled_by_name
from vsmcore.text.delimited import ASCII_SPACE
from vsmcore.text.file_options import COLUMN, TABLE_FORMATS, FileOptions
from vsmcore.text.keys import is_missing
from vsmcore.text.label_checks import (
    checking_fasttext_labels,
    warn_of_listed_labels,
    warn_of_similar_labels,
    warning_of_odd_rows,
)
from vsmcore.text.labelled_lines import Example
from vsmcore.text.lines import Lines, plain_lines_in
from vsmcore.text.sources import Records, find_files
from vsmcore.text.trees import Tree

Format = Literal[file_options.Format, "table", "fasttext", "trec", "trec-fine", "trees", "folders"]

_PRINTED_LIST = re.compile(r"\[(.*)\]", re.DOTALL)
_NO_HEADER = (
    "; if it has no header, name columns by number, or read it as plain text with --format lines "
    "(format='lines')"
)


def _new_names(value: object) -> dict[str, str]:
    return {old: "" if new is None else str(new) for old, new in by_name(value).items()}


class LabelledOptions(FileOptions):
    format: Format | None = setting(  # type: ignore[assignment]
        None, "The files' format. Default: detected from their suffixes or contents."
    )
    column: str | None = setting(
        None,
        "The text column of a table, by name or by number from 1. Default: text.",
        reader=COLUMN,
    )
    label_column: str | None = setting(
        None,
        "The label column of a table, by name or by number from 1. Default: label.",
        reader=COLUMN,
    )
    header: bool | None = setting(
        None, "When columns are given by number, whether the first row is a header."
    )
    relabel: dict[str, str] | None = setting(
        None,
        "Rename labels, as in 0=bad,2=,4=good. An empty new name drops that label's texts, and = "
        "alone drops the texts that have no label.",
        reader=(_new_names, "a mapping of labels, such as 0=bad,2=,4=good"),
    )
    label_separator: str | None = setting(
        None,
        "The separator between several labels in one cell of a table.",
        pattern=("(?s).+", "one or more characters"),
    )
    label_prefix: str | None = setting(
        None,
        "The prefix that marks a label in fastText's format. Default: __label__.",
        pattern=(r"\S+", "one or more characters, with no white space"),
    )

    @property
    def _prefix(self) -> str:
        return self.label_prefix or labelled_lines.LABEL_PREFIX

    def _complaint_about(self, unknown: str) -> str:
        if unknown in ("k", "top"):
            return f"this method has no argument {unknown!r}; for several, use top_labels(texts, k)"
        return super()._complaint_about(unknown)

    def _format_of(self, path: PathLike) -> str:
        format = super()._format_of(path)
        return "table" if self.label_column and format == "lines" and not self.format else format


def read_labelled(
    source: PathLike | Iterable[PathLike],
    *,
    format: Format | None = None,
    column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    relabel: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    label_prefix: str | None = None,
    encoding: str = "utf-8",
) -> tuple[list[Any], list[Any]]:
    """Reads labelled texts, and returns a list of texts and a list of labels.

    It reads tables, fastText's and TREC's formats, bracketed trees, and a file or a folder for each
    class. Every text gets a list of labels if any line has several, if the label column holds
    lists, or if you give `label_separator`.
    """
    options = LabelledOptions(format=format, header=header, encoding=encoding)
    options.set_params(column=column, label_column=label_column, relabel=relabel)
    options.set_params(label_separator=label_separator, label_prefix=label_prefix)
    examples = list(labelled_examples(find_files(source), options))
    texts = [example.text for example in examples]
    if any(isinstance(example.label, list) for example in examples):
        return texts, [example.labels for example in examples]
    return texts, [example.label for example in examples]


def labelled_examples(paths: list[PathLike], options: LabelledOptions) -> Iterator[Example]:
    """Checked and relabelled. A table is not held in memory unless its header is in doubt."""
    examples: Iterable[Example] = _examples_in(paths, options)
    if options.relabel and "" in options.relabel:
        examples = _with_empty_labels_named(examples, options.relabel[""])
    examples = map(_checked, examples)
    if options.relabel:
        examples = _relabelled(examples, options.relabel)
    is_empty = True
    places: dict[str, str] = {}
    for example in examples:
        is_empty = False
        for label in example.labels:
            places.setdefault(str(label), example.place)
        yield example
    if is_empty:
        raise DataError(f"{_files.display_name(paths[0])} holds no labelled texts")
    warn_of_similar_labels(places)
    warn_of_listed_labels(places)


def read_texts(
    source: PathLike | Iterable[PathLike],
    options: LabelledOptions,
    classes: Container[str] | None = None,
) -> list[Any]:
    """One text for each line, row or tree, without its label. See `read_records` for `classes`."""
    return list(itertools.chain.from_iterable(read_batches(source, options, classes)))


def read_batches(
    source: PathLike | Iterable[PathLike],
    options: LabelledOptions,
    classes: Container[str] | None = None,
) -> Iterator[list[Any]]:
    """The same texts, some at a time. A pipe's lines come as soon as they have arrived."""
    for path in find_files(source):
        yield from (list(texts) for texts, _ in read_records(path, options, classes))


def read_records(
    path: PathLike,
    options: LabelledOptions,
    classes: Container[str] | None = None,
    keep: Sequence[str] = (),
) -> Iterator[Records]:
    """Batches of one file's texts, with the columns of a table that are kept.

    Text that a model is to answer comes with the names of its `classes`, which may be none. Unless
    the format is named, a line then loses its label only if that is one of them.
    """
    sources.require_text(path)
    format = options._format_of(path)
    if format in TABLE_FORMATS or (keep and format == "lines" and not options.format):
        yield from _table_records(path, options, keep)
        return
    if keep:
        raise SettingError(f"--keep needs a table, and the format {format!r} has no columns")
    if format == "conllu":
        for block in sources.read_lines(path, options):
            yield Records(list(plain_lines_in(block)), [])
        return
    if format == "folders":
        yield Records([" ".join(str(line.text) for line in _read_file(path, options)[1])], [])
        return
    lines = Lines(path, options.encoding, plain_lines_in)
    batches: Iterable[list[Any]]
    if options.format:
        batches = labelled_lines.texts_of_format(lines, format, options._prefix)
    else:
        tables.warn_if_table(lines.head(wait_for_text=False), path)
        batches = labelled_lines.texts_of_unknown_format(lines, classes, options._prefix)
    yield from (Records(batch, []) for batch in batches)


def is_empty_label(label: object) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return is_missing(label)


def _examples_in(paths: list[PathLike], options: LabelledOptions) -> Iterator[Example]:
    unlabelled: list[tuple[PathLike, list[Example]]] = []
    for path in paths:
        format, examples = _read_file(path, options)
        if format in ("lines", "folders"):
            unlabelled.append((path, list(examples)))
        else:
            yield from examples
    if plain := [_files.display_name(path) for path, lines in unlabelled if lines]:
        if len(unlabelled) < len(paths):
            raise DataError(
                f"{plain[0]} has no labels, but other files seem to; name only those, or, if the "
                "files' names are the labels, give --format lines (format='lines')"
            )
        yield from labelled_by_name(unlabelled, options.format)


def _read_file(path: PathLike, options: LabelledOptions) -> tuple[str, Iterable[Example]]:
    """Its format, and its examples that are not blank."""
    sources.require_text(path)
    format = options._format_of(path)
    if format in TABLE_FORMATS:
        return format, _table_examples(path, options)
    if format == "conllu":
        sentences = "".join(sources.read_lines(path, options)).split("\n")
        return "lines", [Example(_files.display_name(path), text) for text in sentences if text]
    lines = Lines(path, options.encoding, plain_lines_in)
    format = options.format or labelled_lines.apparent_format(lines.head(), options._prefix)
    every = labelled_lines.read_examples(lines, format, options._prefix)
    examples = (example for example in every if example.text or example.label is not None)
    return format, checking_fasttext_labels(examples) if format == "fasttext" else examples


def _table_records(
    path: PathLike, options: LabelledOptions, keep: Sequence[str]
) -> Iterator[Records]:
    column = options.column or "text"
    table = tables.Table(path, options, remedy_for_no_header=_NO_HEADER)
    for rows in table.batches([column, *keep], has_header=bool(options.header)):
        texts = [table.text_of(row.values[0], row.place, column) for row in rows]
        yield Records(texts, [row.values[1:] for row in rows] if keep else [])


def _table_examples(path: PathLike, options: LabelledOptions) -> Iterable[Example]:
    columns = [options.column or "text", options.label_column or "label"]
    if columns[0] == columns[1]:
        raise SettingError(f"the text and the label are both in column {columns[0]!r}")
    table = tables.Table(path, options, remedy_for_no_header=_NO_HEADER)
    examples: Iterable[Example] = _rows_of(table, columns, options)
    if table.format in ("jsonl", "parquet"):
        return examples
    if options.header is None and all(map(tables.is_number, columns)):
        examples = _without_header(list(examples))
    if options.label_separator:
        return examples
    return warning_of_odd_rows(examples, options.relabel or {})


def _rows_of(
    table: tables.Table, columns: list[str], options: LabelledOptions
) -> Iterator[Example]:
    for place, (value, label), _ in table.rows(columns, has_header=bool(options.header)):
        text = table.text_of(value, place, columns[0])
        if isinstance(text, str):
            text = text.strip(ASCII_SPACE)
        if text or not is_empty_label(label):
            yield Example(place, text, split_cell(label, options.label_separator))


def split_cell(cell: object, separator: str | None) -> object:
    """With a separator, a list of labels. pandas writes one to CSV as `['a', 'b']`."""
    if not separator or isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [] if is_empty_label(cell) else [cell]
    if printed := _PRINTED_LIST.fullmatch(cell.strip()):
        labels = [part.strip().strip("'\"") for part in printed[1].split(separator)]
    else:
        labels = [part.strip() for part in cell.split(separator)]
    return list(filter(None, labels))


def _without_header(examples: list[Example]) -> list[Example]:
    counts = collections.Counter(label for example in examples for label in example.labels)
    if not examples or [counts[label] for label in examples[0].labels] != [1]:
        return examples
    if max(counts.values()) < 2:
        return examples
    warnings.warn(
        f"{examples[0].place} is taken for a header, since no other row has its label; "
        "say which it is with --header or --no-header (header=)",
        stacklevel=2,
    )
    return examples[1:]


def _with_empty_labels_named(examples: Iterable[Example], name: str) -> Iterator[Example]:
    """If the name is empty too, their texts are left out."""
    for example in examples:
        if isinstance(example.label, list) or not is_empty_label(example.label):
            yield example
        elif name:
            yield example._replace(label=name)


def _checked(example: Example) -> Example:
    place, text, label = example
    if isinstance(label, list):
        return Example(place, text, [_checked_label(one, place) for one in label])
    return Example(place, text, _checked_label(label, place))


def _checked_label(label: object, place: str) -> object:
    if is_empty_label(label):
        raise DataError(
            f"{place}: the label is empty; give the text one, or leave out all such texts with "
            "--relabel = (relabel={'': None})"
        )
    if not isinstance(label, str | int | float):
        raise DataError(f"{place}: the label is a {type(label).__name__}, not a name or a number")
    return label.strip() if isinstance(label, str) else label


def _relabelled(examples: Iterable[Example], names: dict[str, str]) -> Iterator[Example]:
    """A text is left out if it loses all its labels."""
    for example in examples:
        place, text, label = example
        renamed = (names.get(str(one), str(one)) for one in example.labels)
        labels = list(dict.fromkeys(filter(None, renamed)))
        if labels or not example.labels:
            text = text._relabelled(names) if isinstance(text, Tree) else text
            yield Example(place, text, labels if isinstance(label, list) else labels[0])
