"""Shards of JSON Lines. A record is never printed again: its scores are added to its own bytes."""

import codecs
import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from vsmcore import _files
from vsmcore._decoding import check_uncompressed, is_utf8, utf8_blocks, whole_lines
from vsmcore._errors import DataError
from vsmcore.filtering.batches import OnRead, Problems, nested_value
from vsmcore.filtering.scorers import FieldTypes, Scores

_decode_object = msgspec.json.Decoder(dict).decode
_encode = msgspec.json.Encoder().encode
_decode_value_at = json.JSONDecoder().raw_decode
_NEXT_KEY = re.compile(r'\s*[{,]\s*(?=")')
_COLON = re.compile(r"\s*:\s*")


class JsonBatch:
    """Blank lines are not records."""

    def __init__(self, lines: list[bytes], first_line: int) -> None:
        # Files that were joined with `cat` can have a byte-order mark on any line.
        self._all_lines = [line.removeprefix(codecs.BOM_UTF8) for line in lines]
        self._first_line = first_line
        self._lines = list(filter(bytes.strip, self._all_lines))
        self._records: list[dict[str, Any]] = []

    @staticmethod
    def read_all(path: str, encoding: str, on_read: OnRead) -> Iterator["JsonBatch"]:
        blocks: Iterator[bytes] = _files.read_blocks(path, on_read)
        if not is_utf8(encoding):  # UTF-8 is checked later, so that one record can be set aside.
            blocks = utf8_blocks(blocks, path, encoding)
        first_line = 1
        # An empty shard needs a batch too, or its compressed output would have no header.
        for block in itertools.chain(whole_lines(blocks), [b""]):
            if first_line == 1:
                _check_head(block, path)
            lines = block.split(b"\n")
            yield JsonBatch(lines, first_line)
            first_line += len(lines) - 1

    def values_of(self, fields: Sequence[str]) -> tuple[list[list[Any]], Problems]:
        problems: Problems = {}
        self._records = []
        for row, line in enumerate(self._lines):
            try:
                self._records.append(_record_in(line))
            except DataError as error:
                self._records.append({})
                problems[row] = str(error)
        columns = [[nested_value(record, field) for record in self._records] for field in fields]
        return columns, problems

    def names_in(self, row: int) -> list[str]:
        record = self._records[row]
        objects = {key: value for key, value in record.items() if isinstance(value, dict)}
        return [*record, *(f"{key}.{inner}" for key in objects for inner in objects[key])]

    def place_of(self, row: int) -> str:
        numbered = enumerate(self._all_lines, self._first_line)
        numbers = (number for number, line in numbered if line.strip())
        return f"line {next(itertools.islice(numbers, row, None))}"

    def select(self, rows: list[int], scores: Scores, types: FieldTypes, target: str) -> bytes:
        lines = [self._lines[row] for row in rows]
        if scores:
            added = (
                dict(zip(scores, one, strict=True)) for one in zip(*scores.values(), strict=True)
            )
            lines = list(map(_with_scores, lines, (self._records[row] for row in rows), added))
        joined = b"\n".join([*lines, b""])
        compression = _compression_by_batch(target)
        return _files.compressed(joined, compression) if compression else joined

    @staticmethod
    @contextlib.contextmanager
    def writer(target: str) -> Iterator[Callable[[bytes], object]]:
        with _files.write_whole(target, compress=not _compression_by_batch(target)) as stream:
            yield stream.write


def _check_head(head: bytes, path: str) -> None:
    """These are faults of the whole shard, whose records must not be set aside one by one."""
    check_uncompressed(head, path)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise DataError(f"{_files.display_name(path)} is not UTF-8; give --encoding utf-16")


def _compression_by_batch(target: str) -> str | None:
    """The slow kinds run on all threads, with a stream for each batch, as in pbzip2.

    Zstandard is quick, and some of its readers stop after the first stream.
    """
    compression = _files.compression_of(target)
    return None if compression == ".zst" else compression


def _record_in(line: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError, msgspec.DecodeError):
        return _decode_object(line)
    # Python's own parser is slower, but takes the NaN and Infinity that Python writes.
    try:
        record = json.loads(line.decode())
    except UnicodeDecodeError:
        raise DataError("not UTF-8; if that is so of all the shards, give --encoding") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise DataError("not a JSON object; JSON Lines has one on each line")
    return record


def _with_scores(line: bytes, record: dict[str, Any], scores: dict[str, object]) -> bytes:
    line = line.rstrip()
    if not record.keys().isdisjoint(scores):
        line = _with_values_replaced(line.decode(), scores).encode()
        scores = {field: value for field, value in scores.items() if field not in record}
    return b"%b,%b" % (line[:-1], _encode(scores)[1:]) if scores else line


def _with_values_replaced(line: str, values: dict[str, object]) -> str:
    """`line` is a valid JSON object. Only its own keys count, not those of objects inside it."""
    parts = []
    copied = 0
    end = 0
    while before_key := _NEXT_KEY.match(line, end):
        key, end = _decode_value_at(line, before_key.end())
        colon = _COLON.match(line, end)
        assert colon
        start = colon.end()
        _, end = _decode_value_at(line, start)
        if key in values:
            parts += [line[copied:start], _encode(values[key]).decode()]
            copied = end
    return "".join([*parts, line[copied:]])
