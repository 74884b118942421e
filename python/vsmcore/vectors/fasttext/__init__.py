"""fastText's .bin and .ftz files: settings, a dictionary, and an input and an output matrix."""

from vsmcore.text.labelled_lines import LABEL_PREFIX
from vsmcore.vectors.fasttext.layout import (
    END_OF_LINE,
    MAGIC,
    Arguments,
    Dictionary,
    FastTextFile,
)
from vsmcore.vectors.fasttext.matrices import AnyMatrix, QuantizedMatrix, ScatteredRows, rows_of
from vsmcore.vectors.fasttext.reading import is_supervised, is_unversioned, read
from vsmcore.vectors.fasttext.writing import size_of, write

__all__ = [
    "END_OF_LINE",
    "LABEL_PREFIX",
    "MAGIC",
    "AnyMatrix",
    "Arguments",
    "Dictionary",
    "FastTextFile",
    "QuantizedMatrix",
    "ScatteredRows",
    "is_supervised",
    "is_unversioned",
    "read",
    "rows_of",
    "size_of",
    "write",
]
