"""Text files with an edge on each line: CSV, TSV, and those of SNAP, KONECT and NetworkX."""

import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Sequence

from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.text import delimited
from vsmcore.text.delimited import ASCII_SPACE
from vsmcore.text.file_options import FileOptions
from vsmcore.text.graphs.columns import choose_columns, is_header, is_numeric, names_both_ends
from vsmcore.text.graphs.edges import EdgeBatch, interleaved, weights_in
from vsmcore.text.graphs.settings import GraphSettings
from vsmcore.text.lines import BATCH_SIZE, HEAD_SIZE, Lines
from vsmcore.text.tables import columns_named, is_number

_COMMENT_MARKS = ("#", "%")
_CLEAR_COMMENT = re.compile(r"\s*([#%]([\s#%]|$)|sep=.\s*$)")
_TRAILING_COMMENT = re.compile(r"\s#\s.*", re.DOTALL)
_ATTRIBUTES = re.compile(r"(?<=[\s,;|])\{('.*)?\}\s*$")  # As networkx.write_edgelist ends a line.
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,})]*)")
_OTHER_FORMAT = re.compile(r"""(?i)\s*(%%MatrixMarket|<\?xml|\*vertices|graph \[|\{\s*")""")

Row = tuple[int, list[str]]  # The number of its line, and its fields.


class EdgeListFile:
    """It is read once, so it may be a pipe."""

    def __init__(
        self, path: PathLike, options: FileOptions, on_read: Callable[[int], object]
    ) -> None:
        self._lines = Lines(path, options.encoding, on_read=on_read)
        self._name = self._lines.name
        self._options = options
        self._is_table = options._format_of(path) in ("csv", "tsv")
        self._n_lines_read = 0
        self._delimiter: str | None = None  # None stands for white space.
        self._has_attributes = False
        self._header: list[str] | None = None
        self._width = 0
        self._has_warned_of_comment = False

    def batches(self, settings: GraphSettings) -> Iterator[EdgeBatch]:
        comments = self._read_comments()
        head = list(itertools.islice(self._lines, HEAD_SIZE))
        if not head:
            return
        self._find_delimiter(head)
        n_above = self._find_header(head, comments, settings)
        self._lines.put_back(head[n_above:])
        self._n_lines_read += n_above
        rows = [fields for fields in map(self._fields_of, head[n_above:]) if fields]
        if not rows and self._header is None:
            return
        self._width = len(self._header or rows[0])
        chosen = choose_columns(self._header, rows, settings, self._name)
        batches = itertools.chain(self._plain_batches(chosen), self._other_batches(chosen))
        if self._header is None and not settings.columns and self._delimiter:
            yield from self._warning_of_header(batches, rows[0][:2])
        else:
            yield from batches

    def _read_comments(self) -> list[str]:
        """Reads up to the first row."""
        comments = []
        for line in self._lines:
            if _OTHER_FORMAT.match(line):
                raise DataError(
                    f"{self._name} starts with {quoted(line.strip(), 30)}, so it is no edge list; "
                    "JSON Lines needs --format jsonl, and Corpus.from_graph takes what SciPy or "
                    "NetworkX has read"
                )
            if self._is_comment(line):
                comments.append(line.lstrip("#% \t"))
            elif line.strip(ASCII_SPACE):
                self._lines.put_back([line])
                break
            self._n_lines_read += 1
        return comments

    def _is_comment(self, line: str) -> bool:
        """In a CSV or TSV file, a name may start with a mark, as a hashtag does."""
        if _CLEAR_COMMENT.match(line):
            return True
        is_row = self._is_table and any(one in line for one in delimited.DELIMITERS)
        return line.lstrip().startswith(_COMMENT_MARKS) and not is_row

    def _find_delimiter(self, head: list[str]) -> None:
        lines = [line for line in head if line.strip() and not self._is_comment(line)]
        self._has_attributes = all(map(_ATTRIBUTES.search, lines))
        if self._has_attributes:
            lines = [_ATTRIBUTES.sub("0", line) for line in lines]
        if self._options.format == "lines":
            return
        delimiter = delimited.delimiter_of(lines, delimited.delimiters_for(self._options.format))
        if delimiter and (self._is_table or not delimited.is_inside_words(delimiter, lines)):
            self._delimiter = delimiter

    def _find_header(self, head: list[str], comments: list[str], settings: GraphSettings) -> int:
        """Returns how many lines of the head are above the edges."""
        rows = list(map(self._fields_of, head))
        names = [name for name in settings.columns or () if not is_number(name)]

        def has_names(row: list[str]) -> bool:
            return bool(columns_named(names[0], row)) if names else names_both_ends(row)

        n_titles = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
        first = _without_mark(rows[n_titles])
        if not has_names(first):
            # SNAP and numpy.savetxt write the header as a comment.
            for row in map(self._fields_of, reversed(comments)):
                if has_names(row) and len(row) == len(first):
                    self._header = row
                    return 0
        for at, row in enumerate(map(_without_mark, rows)):
            # Under a row that is as wide, `from to` may be an edge between two words.
            is_widest = all(sum(map(bool, above)) < sum(map(bool, row)) for above in rows[:at])
            if has_names(row) and (names or is_widest):
                self._header = row
                return at + 1
        below = [row for row in rows[n_titles + 1 :] if row and _without_mark(row) != first]
        if not names and not is_header(first, below):
            return 0
        if not names and settings.columns and all(first):
            warnings.warn(
                f"{self._name}: the columns are given by number, so the first row is taken as an "
                f"edge; if {quoted(', '.join(first))} is a header, give the columns' names",
                stacklevel=2,
            )
            return 0
        self._header = first
        return n_titles + 1

    def _fields_of(self, line: str) -> list[str]:
        """A comment has none. NetworkX's attributes are one field."""
        if self._is_comment(line):
            return []
        attributes = self._has_attributes and _ATTRIBUTES.search(line)
        if attributes:
            line = line[: attributes.start()]
        delimiter = self._delimiter
        if delimiter is None or (delimiter == "\t" and "\t" not in line):
            line = _TRAILING_COMMENT.sub("", line).strip(ASCII_SPACE)
            delimiter = " " if '"' in line and "\t" not in line else None
        fields = delimited.fields_of(line, delimiter)
        return [*fields, attributes[0]] if attributes else fields

    def _plain_batches(self, chosen: list[int]) -> Iterator[EdgeBatch]:
        """Splits thousands of lines at a time, for as long as none needs a closer look."""
        separator = re.escape(self._delimiter) if self._delimiter else r"[ \t]+"
        field = rf"""[^\s"#%{{{re.escape(self._delimiter or " ")}]+"""
        plain_lines = re.compile(rf"(?:{separator.join([field] * self._width)}\r?\n)*")
        while lines := list(itertools.islice(self._lines, BATCH_SIZE)):
            text = "".join(lines)
            fields = text.replace(self._delimiter or " ", " ").split()
            columns = [fields[at :: self._width] for at in chosen]
            may_repeat_header = self._header and self._header[chosen[0]] in columns[0]
            if may_repeat_header or not plain_lines.fullmatch(text):
                self._lines.put_back(lines)
                return
            numbers = range(self._n_lines_read + 1, self._n_lines_read + len(lines) + 1)
            self._n_lines_read += len(lines)
            yield self._batch_of(columns, numbers)

    def _other_batches(self, chosen: list[int]) -> Iterator[EdgeBatch]:
        rows = self._checked_rows(chosen)
        while batch := list(itertools.islice(rows, BATCH_SIZE)):
            columns = [[fields[at] for _, fields in batch] for at in chosen]
            yield self._batch_of(columns, [number for number, _ in batch])

    def _checked_rows(self, chosen: list[int]) -> Iterator[Row]:
        for number, fields in self._rows():
            if not fields or _without_mark(fields) == self._header:  # Joined files repeat it.
                continue
            place = f"{self._name}, line {number}"
            # Empty fields at the end of a delimited row have been dropped.
            if len(fields) > self._width or (len(fields) < self._width and not self._delimiter):
                above = "the header" if self._header else "the first row"
                raise DataError(
                    f"{place}: {len(fields)} fields, but {above} has {self._width}; a line holds "
                    "one edge, and a name with a space or a comma needs quotes"
                )
            fields += [""] * (self._width - len(fields))
            if not (fields[chosen[0]] and fields[chosen[1]]):
                raise DataError(f"{place}: a node is missing; an edge has a source and a target")
            yield number, fields

    def _rows(self) -> Iterator[Row]:
        for line in self._lines:
            self._n_lines_read += 1
            number = self._n_lines_read
            if self._is_comment(line):
                self._warn_if_edge(line, number)
            elif '"' in line and self._delimiter and not self._has_attributes:
                yield number, self._quoted_row(line, self._delimiter)
            else:
                yield number, self._fields_of(line)

    def _quoted_row(self, line: str, delimiter: str) -> list[str]:
        """A quoted field may span lines."""
        self._lines.put_back([line])
        _, fields = next(
            delimited.read_rows(self._lines, delimiter, self._width, self._n_lines_read)
        )
        self._n_lines_read += sum(field.count("\n") for field in fields)
        return delimited.trimmed(fields)

    def _batch_of(self, columns: list[list[str]], line_numbers: Sequence[int]) -> EdgeBatch:
        sources, targets, *thirds = columns
        weights: Sequence[object] | None = thirds[0] if thirds else None
        if thirds and self._has_attributes:
            found = map(_WEIGHT_ATTRIBUTE.search, thirds[0])
            weights = weights_in([{"weight": one[1]} if one else {} for one in found])
        return EdgeBatch(
            interleaved(sources, targets),
            weights,
            lambda index: f"{self._name}, line {line_numbers[index]}",
        )

    def _warn_if_edge(self, comment: str, number: int) -> None:
        if self._has_warned_of_comment or _CLEAR_COMMENT.match(comment):
            return
        fields = self._fields_of(comment.lstrip("#% \t"))
        if len(fields) == self._width and not is_numeric(fields[0]) and fields != self._header:
            self._has_warned_of_comment = True
            warnings.warn(
                f"{self._name}, line {number}: {quoted(comment.strip())} is taken as a comment; if "
                "nodes start with # or %, save the file as CSV or TSV, and give --format (format=)",
                stacklevel=2,
            )

    def _warning_of_header(
        self, batches: Iterator[EdgeBatch], first: list[str]
    ) -> Iterator[EdgeBatch]:
        """The same batches. Over names, an unusual header looks like an edge that touches none."""
        is_settled = any(map(is_numeric, first))
        n_ends = 0
        for batch in batches:
            others = batch.ends[0 if n_ends else 2 :] if not is_settled else []
            is_settled = is_settled or any(name in others for name in first)
            n_ends += len(batch.ends)
            yield batch
        if not is_settled and n_ends > 2:
            warnings.warn(
                f"{self._name}: the first row is taken as an edge, but {quoted(first[0])} and "
                f"{quoted(first[1])} are in no other; if it is a header, give these names to "
                "--columns (columns=), and if not, give 1,2",
                stacklevel=2,
            )


def _without_mark(names: list[str]) -> list[str]:
    """Some programs start a header with #."""
    return [names[0].lstrip("#"), *names[1:]] if names else names
