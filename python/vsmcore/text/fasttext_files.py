"""Labelled files in fastText's format, read a block at a time with no Python work for a line."""

from collections.abc import Callable, Iterator

import numpy as np

from vsmcore import _files
from vsmcore._cpu import CorpusEncoder, split_labels
from vsmcore._decoding import check_encoding, utf8_blocks, whole_lines
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.text import labelled_lines
from vsmcore.text.keys import Keys
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.spool import RaggedSpool
from vsmcore.text.tokenizer import Tokenizer


def are_fasttext_files(paths: list[PathLike], options: LabelledOptions) -> bool:
    """Whether `FastTextFiles` can read them. A pipe's format must be named."""
    return not options.relabel and all(_has_fasttext_format(path, options) for path in paths)


def _has_fasttext_format(path: PathLike, options: LabelledOptions) -> bool:
    if options.format or options._format_of(path) != "lines":
        return options.format == "fasttext"
    check_encoding(options.encoding)
    head = _files.head_of(path).decode(options.encoding, "replace").lstrip("\ufeff \t\n\v\f\r")
    first_line = head.partition("\n")[0]
    return labelled_lines.apparent_format([first_line], options._prefix) == "fasttext"


class FastTextFiles:
    """The labels are known once `texts` has been read to its end.

    Unless `strict`, any line is a text, even if it is blank or has no label.
    """

    label_names: list[str]  # In order of first occurrence.
    label_counts: list[int]
    labels: Ragged  # For each text, indices into `label_names`, in the order of those names.

    def __init__(
        self, paths: list[PathLike], options: LabelledOptions, strict: bool = True
    ) -> None:
        self.name = _files.display_name(paths[0]) if len(paths) == 1 else "the text"
        self._paths = paths
        self._options = options
        self._strict = strict

    def texts(self, on_read: Callable[[int], object] | None = None) -> Iterator[bytes]:
        """Blocks of lines without their labels, in UTF-8."""
        encoder = CorpusEncoder(Tokenizer()._splitter, 1)  # It numbers labels as it would words.
        with RaggedSpool() as spool:
            for path in self._paths:
                for texts, labels in self._split_blocks(path, on_read):
                    encoder.add_text(labels)
                    spool.append_ids(*encoder.take())
                    yield texts
            self.labels = spool.ragged()
        self.label_counts = encoder.counts().tolist()
        tokens = Keys.of_utf8(*encoder.words(np.arange(len(self.label_counts))), Tokenizer())
        prefix = self._options._prefix
        self.label_names = [str(token).removeprefix(prefix) for token in tokens.in_order]
        if not self.label_names:
            raise DataError(f"{self.name} holds no labelled texts")
        if self._strict and "" in self.label_names:
            raise DataError(f"{self.name}: a label is empty; remove the space after {prefix}")

    def _split_blocks(
        self, path: PathLike, on_read: Callable[[int], object] | None
    ) -> Iterator[tuple[bytes, bytes]]:
        blocks = utf8_blocks(_files.read_blocks(path, on_read), path, self._options.encoding)
        n_above = 0
        for block in whole_lines(blocks):
            has_only_returns = n_above == 0 and b"\n" not in block
            lines = block.replace(b"\r", b"\n") if has_only_returns else block
            texts, labels, n_lines, unlabelled = split_labels(
                lines, self._options._prefix, not self._strict
            )
            if self._strict and unlabelled >= 0:
                place = f"{_files.display_name(path)}, line {n_above + unlabelled + 1}"
                remedy = f"give the line a {self._options._prefix}, or delete it"
                raise DataError(f"{place}: the label is empty; {remedy}")
            n_above += n_lines
            yield texts, labels
