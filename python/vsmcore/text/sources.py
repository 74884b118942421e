"""Finding the files that a user means, and reading their text."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from vsmcore import _files
from vsmcore._decoding import (
    decode_blocks,
    is_utf8,
    utf8_blocks,
    utf8_lines,
    warning_of_returns,
    whole_lines,
)
from vsmcore._errors import DataError, MissingFileError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.text import conllu, parquet
from vsmcore.text.file_options import TABLE_FORMATS, FileOptions
from vsmcore.text.lines import HEAD_SIZE
from vsmcore.text.tables import Row, Table, Text, warn_if_table

_HEAD_BYTES = 1 << 20

Block = str | list[Text]  # Whole lines, or a table's cells if some of them are lists of tokens.


class Records(NamedTuple):
    """Texts to be answered. `kept` has the values that go with each answer, if any do."""

    texts: str | list[Any]  # Whole lines; or strings, lists of tokens and trees.
    kept: list[list[object]]


def find_files(source: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Paths in the order given. Folders and globs are sorted, and leave hidden files out."""
    names = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    )
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise SettingError("from_text takes paths; use Corpus.from_tokens for sentences")
    return [path for name in names for path in _expand(name)]


def _expand(name: PathLike) -> list[PathLike]:
    if files := _files.files_named_by(name):
        return parquet.without_metadata(files)
    path = _files.local_path(name)
    if os.path.isdir(path):
        raise MissingFileError(f"the folder {path} holds no files")
    is_prose = len(path.split()) > 2 and os.path.basename(path) == path
    remedy = "; for text itself, pass a list to fit, or pipe it to a command" if is_prose else ""
    raise MissingFileError(f"no file matches {quoted(path, 200)}{remedy}")


def total_bytes(paths: list[PathLike]) -> int | None:
    return sum(map(os.path.getsize, paths)) if all(map(os.path.isfile, paths)) else None


def read_text(
    path: PathLike, options: FileOptions, on_read: Callable[[int], object]
) -> Iterator[bytes]:
    """Blocks of UTF-8, the last of which ends a line. A table's row is one line."""
    if _checked_format(path, options) != "lines":
        yield from map(str.encode, read_lines(path, options, on_read))
        return
    last = b"\n"
    blocks = utf8_blocks(_files.read_blocks(path, on_read), path, options.encoding)
    for block in warning_of_returns(blocks, path, b"\r", b"\n"):
        last = block[-1:] or last
        yield block
    if last != b"\n":
        yield b"\n"


def read_lines(
    path: PathLike, options: FileOptions, on_read: Callable[[int], object] | None = None
) -> Iterator[str]:
    """As `read_blocks`, where only strings can be used."""
    for block in read_blocks(path, options, on_read):
        if not isinstance(block, str):
            raise DataError(f"{path} holds lists of tokens, where only strings can be used")
        yield block


def read_blocks(
    path: PathLike, options: FileOptions, on_read: Callable[[int], object] | None = None
) -> Iterator[Block]:
    """The file's sentences, each as soon as it has arrived."""
    format = _checked_format(path, options)
    if format == "conllu":
        sentences = conllu.read_sentences(path, options.encoding, on_read)
        return (" ".join(token.word for token in sentence) + "\n" for sentence in sentences)
    if format == "lines":
        blocks = _files.read_blocks(path, on_read, eager=True)
        text = decode_blocks(blocks, path, options.encoding)
        return whole_lines(warning_of_returns(text, path, "\r", "\n"))
    return (block for block, _ in _table_blocks(path, options, (), on_read))


def read_undecoded_blocks(path: PathLike, options: FileOptions) -> Iterator[Block | bytes]:
    """As `read_blocks`, but plain lines of UTF-8 are only checked, and stay bytes."""
    if _checked_format(path, options) != "lines" or not is_utf8(options.encoding):
        return read_blocks(path, options)
    blocks = utf8_lines(_files.read_blocks(path, eager=True), path, options.encoding)
    return warning_of_returns(blocks, path, b"\r", b"\n")


def read_undecoded(path: PathLike, options: FileOptions) -> Iterator[Block | bytes]:
    """As `read_undecoded_blocks`, with a warning if plain lines look like a table."""
    may_be_table = options.format is None and _checked_format(path, options) not in TABLE_FORMATS
    for number, block in enumerate(read_undecoded_blocks(path, options)):
        if number == 0 and may_be_table and not isinstance(block, list):
            head = block[:_HEAD_BYTES]
            text = head.decode(errors="ignore") if isinstance(head, bytes) else head
            warn_if_table(text.split("\n", HEAD_SIZE)[:HEAD_SIZE], path)
        yield block


def read_sentences(
    path: PathLike, options: FileOptions, on_read: Callable[[int], object] | None = None
) -> Iterator[Text]:
    """The sentences of `read_blocks`, one at a time."""
    for block in read_blocks(path, options, on_read):
        yield from block.removesuffix("\n").split("\n") if isinstance(block, str) else block


def may_hold_lists(path: PathLike, options: FileOptions) -> bool:
    return options._format_of(path) in ("jsonl", "parquet", "table")


def read_records(
    path: PathLike, options: FileOptions, keep: Sequence[str] = ()
) -> Iterator[Records]:
    """The blocks of a file that is to be answered, with the columns of a table that are kept."""
    format = _checked_format(path, options)
    if format in TABLE_FORMATS:
        for block, rows in _table_blocks(path, options, keep):
            yield Records(block, [row.values[1:] for row in rows] if keep else [])
        return
    if keep:
        raise SettingError("--keep needs a table; name its column of text with --column")
    for number, block in enumerate(read_blocks(path, options)):
        if number == 0 and isinstance(block, str) and options.format is None:
            warn_if_table(block.split("\n", HEAD_SIZE)[:HEAD_SIZE], path)
        yield Records(block, [])


def read_whole_records(path: PathLike, options: FileOptions) -> Iterator[Records]:
    """As `read_records`, but what is kept is each line as the file has it."""
    format = _checked_format(path, options)
    if format == "lines":
        for block, _ in read_records(path, options):
            yield Records(block, [[line] for line in str(block).removesuffix("\n").split("\n")])
    elif format in ("jsonl", "table"):
        for block, rows in _table_blocks(path, options._changed(format="jsonl"), ()):
            yield Records(block, [[row.line.removesuffix("\n")] for row in rows])
    else:
        raise SettingError(
            f"lines can be kept from plain text and JSON Lines, not from {path}; "
            "to print each row's score beside its id, give --keep"
        )


def require_text(path: PathLike) -> None:
    if _files.suffix_of(path) == ".vsm":
        raise SettingError(f"{path} is a .vsm file, not text; a saved corpus is used on its own")


def _checked_format(path: PathLike, options: FileOptions) -> str:
    require_text(path)
    format = options._format_of(path)
    if format in TABLE_FORMATS and options.column is None:
        # Read as plain text, it would train on its punctuation and its other columns.
        raise SettingError(
            f"{_files.display_name(path)} is a table; name the column of text with --column or "
            "column=, or read it as plain text with --format lines or format='lines'"
        )
    if format == "lines" and options.column is not None:
        raise SettingError("plain lines have no columns; give only one of format and column")
    return format


def _table_blocks(
    path: PathLike,
    options: FileOptions,
    keep: Sequence[str],
    on_read: Callable[[int], object] | None = None,
) -> Iterator[tuple[Block, list[Row]]]:
    column = str(options.column)
    table = Table(path, options, on_read)
    for rows in table.batches([column, *keep]):
        texts = [table.text_of(row.values[0], row.place, column) for row in rows]
        lines = [text.replace("\n", " ") for text in texts if isinstance(text, str)]
        yield "\n".join(lines) + "\n" if len(lines) == len(texts) else texts, rows
