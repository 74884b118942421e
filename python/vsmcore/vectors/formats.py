"""Telling the vector formats apart, and the native one."""

import contextlib
import itertools
import re
import sys
from typing import Literal

import numpy as np

from vsmcore import _files, _storage
from vsmcore._decoding import check_encoding, decode_blocks
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._registry import REGISTRY
from vsmcore._settings import Settings, checked_as, setting
from vsmcore.backend.sparse import is_sparse, sparse_arrays, sparse_in
from vsmcore.text.keys import Keys
from vsmcore.text.subword_models import is_sentencepiece
from vsmcore.vectors import binary_format, dissect_format, fasttext, text_format
from vsmcore.vectors.fasttext import word_vectors
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.keyed_matrix import KeyedMatrix, Matrix, parse_header, writable_keys
from vsmcore.vectors.subwords import Subwords

Format = Literal["vsm", "text", "glove", "binary", "sm", "dm"]
WrittenFormat = Literal[Format, "fasttext"]  # Reading always knows a fastText model.
DecodingErrors = Literal["strict", "replace", "ignore"]

KIND = "vectors"

FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".vsm": "vsm",
    ".vec": "text",
    ".txt": "text",
    ".bin": "binary",
    ".sm": "sm",
    ".dm": "dm",
}
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_BAD_TEXT_REMEDY = "name its encoding with --encoding, or load it anyway with --errors replace"
_UNSUPPORTED = [
    (rb"\s*\Z", "it is empty"),
    (
        rb"\x80[\x02-\x05]",
        "it is a pickle; if gensim saved it, vsmcore convert turns it into a .vsm file",
    ),
    (rb"\(dp0\n|ccopy_reg\n", "it is a pickle in text form; export it with save_word2vec_format"),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]\s*[^\s\d.-]|\?xml )", "it is a web page"),
    (rb"(# vsmcore .*)?\s*\\data\\\s+ngram ", "it is an n-gram model, which has no vectors"),
    (rb"mmap lm ", "it is a KenLM binary"),
    (rb"\x93NUMPY", "it is a NumPy array, which has no keys; use Vectors(keys, matrix)"),
    (rb"PK\x03\x04", "it is a zip archive; unpack it first"),
    (_files.COMPRESSED_START, "it is compressed, but its suffix does not say so"),
    (rb"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"),
]


class ReadOptions(Settings):
    limit: int | None = setting(None, "Read only the first N vectors.", at_least=1)
    format: Format | None = setting(None, "The file's format. Default: detected from its contents.")
    encoding: str = setting("utf-8", "The encoding of the keys.")
    errors: DecodingErrors = setting(
        "strict", "What to do with a key whose bytes are invalid in that encoding."
    )


def open_file(path: PathLike, options: ReadOptions) -> _storage.Stored | KeyedMatrix:
    """One of fastText's classifiers gives its word vectors."""
    source = open_file_or_classifier(path, options)
    if not isinstance(source, fasttext.FastTextFile):
        return source
    limit = options.limit or sys.maxsize
    name = _files.display_name(path)
    return word_vectors.vectors_of(source, name, limit, options.encoding, options.errors)


def open_file_or_classifier(
    path: PathLike, options: ReadOptions
) -> _storage.Stored | KeyedMatrix | fasttext.FastTextFile:
    check_encoding(options.encoding)
    name = _files.display_name(path)
    limit = options.limit or sys.maxsize
    with contextlib.closing(_files.read_blocks(path)) as rest:
        head = next(rest, b"")
        blocks = itertools.chain([head], rest)
        if _storage.is_stored(head) or options.format == "vsm":
            return _storage.read(path, blocks)
        if fasttext.is_supervised(head):
            return fasttext.read(path, blocks)
        if head.startswith(fasttext.MAGIC):
            model = fasttext.read(path, blocks, with_output=False)
            return word_vectors.vectors_of(model, name, limit, options.encoding, options.errors)
        if reason := _why_unsupported(head):
            raise DataError(f"{name} is not a supported format: {reason}")
        named = options.format or FORMAT_OF_SUFFIX.get(_files.suffix_of(path))
        if named == "vsm":
            raise DataError(f"{name} is damaged or cut short, or is not a .vsm file")
        text = decode_blocks(blocks, path, options.encoding, options.errors, _BAD_TEXT_REMEDY)
        if named == "sm":
            return dissect_format.read_sparse(text, path, options.encoding).head(options.limit)
        if named == "dm":
            return dissect_format.read_dense(text, path, options.encoding).head(options.limit)
        if options.format == "binary" or (options.format is None and _is_binary(head, path)):
            return binary_format.read(blocks, name, limit, options.encoding, options.errors)
        has_header = None if options.format is None else options.format == "text"
        return text_format.read(text, name, limit, has_header)


def _why_unsupported(head: bytes) -> str | None:
    if fasttext.is_unversioned(head):
        return "it is an early fastText model, from before the magic number; load its .vec file"
    if is_sentencepiece(head):
        return "it is a SentencePiece model, which only splits text; give it as the tokenizer"
    for signature, reason in _UNSUPPORTED:
        if re.match(signature, head):
            return reason
    return None


def _is_binary(head: bytes, path: PathLike) -> bool:
    """Files are often misnamed, so the suffix only settles what the first rows leave open."""
    first_line, _, rest = head.partition(b"\n")
    if not (header := parse_header(first_line.decode("latin-1"))):
        return False
    first_row = rest.lstrip().partition(b"\n")[0]
    reads_as_text = text_format.trailing_numbers(first_row.decode("latin-1")) >= header[1]
    has_control_bytes = _CONTROL_BYTE.search(rest, 0, 4096 + 4 * header[1]) is not None
    if _files.suffix_of(path) == ".bin":
        fits_binary = len(first_row.partition(b" ")[2]) == 4 * header[1] and header[1] == 1
        return has_control_bytes or fits_binary or not reads_as_text
    return has_control_bytes and not reads_as_text


def vectors_in(stored: _storage.Stored, limit: int | None) -> KeyedMatrix:
    """The vectors of any .vsm file that has some, still memory-mapped."""
    # Doc2vec's file has a table of words even if they were never trained.
    if stored.kind == "doc2vec" or not {"vectors", "sparse.values"} & stored.arrays.keys():
        if "languages" in stored.metadata:
            raise DataError(
                f"{stored.name} has vectors for each of its languages; in Python, "
                "model.word_vectors(language).save(path) writes one language's"
            )
        kind = REGISTRY[stored.kind].load() if stored.kind in REGISTRY else None
        if stored.kind == KIND or not (kind and hasattr(kind, "vectors")):
            raise DataError(f"{stored.name} holds a {stored.kind}, which has no vectors")
        keyed: KeyedMatrix = kind._from_stored(stored).vectors._keyed_matrix()
        return keyed.head(limit)
    keys = Keys.from_stored(stored)
    matrix: Matrix
    if "vectors" in stored.arrays:
        dtype = np.float16 if stored.arrays["vectors"].dtype == np.float16 else np.float32
        matrix = stored.mapped_array("vectors", dtype, len(keys), None)
    elif stored.kind == "counts":
        matrix = sparse_in(stored, np.float64, len(keys)).astype(np.float32)
    else:
        matrix = sparse_in(stored, np.float32, len(keys))
    context_part = stored.part("contexts.")
    contexts = Keys.from_stored(context_part) if context_part.arrays else None
    if matrix.shape[1] == 0 or (contexts and len(contexts) != matrix.shape[1]):
        raise stored.damaged("its vectors are empty, or do not fit their contexts")
    subwords = Subwords.inside(stored, matrix)
    return KeyedMatrix(keys, matrix, contexts, subwords, Graph.inside(stored)).head(limit)


def arrays_of(keyed: KeyedMatrix) -> _storage.Arrays:
    """Without the subwords and the graph."""
    arrays = sparse_arrays(keyed.matrix) if is_sparse(keyed.matrix) else {"vectors": keyed.matrix}
    arrays |= keyed.keys.arrays
    if keyed.contexts:
        arrays |= _storage.under("contexts.", keyed.contexts.arrays)
    return arrays


def contents_of(keyed: KeyedMatrix) -> tuple[dict[str, object], _storage.Arrays]:
    records: dict[str, object] = {"tokenizer": keyed.keys.tokenizer}
    arrays = arrays_of(keyed)
    for part in (keyed.subwords, keyed.graph):
        if part:
            more_records, more_arrays = part.contents()
            records |= more_records
            arrays |= more_arrays
    return records, arrays


def format_for(path: PathLike, format: WrittenFormat | None) -> WrittenFormat:
    """The format to write."""
    if chosen := checked_as("format", format, WrittenFormat | None):
        return chosen  # type: ignore[no-any-return]
    if _files.suffix_of(path) not in FORMAT_OF_SUFFIX:
        suffixes = ", ".join(FORMAT_OF_SUFFIX)
        raise SettingError(
            f"cannot tell a format from the name {path}; end it in one of {suffixes}"
        )
    return FORMAT_OF_SUFFIX[_files.suffix_of(path)]


def write(path: PathLike, keyed: KeyedMatrix, format: WrittenFormat | None) -> None:
    format = format_for(path, format)
    matrix = keyed.matrix
    if format == "vsm":
        _storage.write(path, KIND, *contents_of(keyed))
        return
    if format in ("sm", "dm"):
        dissect_format.write(path, keyed, as_sparse=format == "sm")
        return
    if is_sparse(matrix):
        raise SettingError(f"the {format} format is dense; save sparse vectors as .vsm, .sm or .dm")
    if format == "fasttext":
        fasttext.write(path, word_vectors.model_of(keyed))
        return
    words = writable_keys(keyed.keys)
    with _files.write_whole(path) as stream:
        if format == "binary":
            binary_format.write(stream, words, matrix)
        else:
            text_format.write(stream, words, matrix, header=format == "text")
