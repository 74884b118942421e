"""Where everything lies in a KenLM binary file, format version 5. Numbers are little-endian.

A file is a header, the hashes of the words, the unigrams, a table for each higher order and, if it
has a vocabulary, the words in order of id, each ended by NUL. Id 0 is <unk>, which has no hash.
csrc/ngram/kenlm_hashes.h has the hashes. Values are in log10. A back-off of -0.0 says that no
longer n-gram starts with this one, and any other that a decoder must remember it.
"""

import enum
import struct
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vsmcore._errors import DataError

MAGIC_START = b"mmap lm http://kheafield.com/code "
_MAGIC = MAGIC_START + b"format version 5\n"
# The numbers after the magic show the writer's byte order and sizes of types.
_SIGNATURE = struct.pack("<56s3f3IQ", _MAGIC, 0.0, 1.0, -0.5, 1, 2**32 - 1, 0, 1)
# The order, the probing multiplier, the structure, whether words follow, the structure's version.
_PARAMETERS = struct.Struct("<B3xfI?3xI")

QUANTIZATION_VERSION = 2
POINTER_ARRAY_VERSION = 0
MOST_QUANTIZATION_BITS = 25

VOCABULARY_BUCKET = np.dtype([("hash", "<u8"), ("id", "<u4")])
TRIE_UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("pointer", "<u8")])


class Structure(enum.IntEnum):
    PROBING = 0
    REST_PROBING = 1
    TRIE = 2
    QUANTIZED_TRIE = 3
    ARRAY_TRIE = 4  # With compressed pointers.
    QUANTIZED_ARRAY_TRIE = 5

    @property
    def is_trie(self) -> bool:
        return self >= Structure.TRIE

    @property
    def is_quantized(self) -> bool:
        return self in (Structure.QUANTIZED_TRIE, Structure.QUANTIZED_ARRAY_TRIE)

    @property
    def compresses_pointers(self) -> bool:
        return self >= Structure.ARRAY_TRIE

    @property
    def version(self) -> int:
        return 1 if self.is_trie else 0


@dataclass(frozen=True)
class Header:
    """All that decides a file's layout. The last three lie in the sections that they describe."""

    structure: Structure
    counts: tuple[int, ...]  # The n-grams of each order, of which there are at least two.
    has_vocabulary: bool = True
    probing_multiplier: float = 1.5
    probability_bits: int = 8  # Of a quantised trie.
    backoff_bits: int = 8
    pointer_bits: int = 22  # The most high bits that compression may take from a pointer.

    @property
    def size(self) -> int:
        return _aligned(len(_SIGNATURE) + _PARAMETERS.size + 8 * len(self.counts))

    def to_bytes(self) -> bytes:
        parameters = _PARAMETERS.pack(
            len(self.counts),
            self.probing_multiplier,
            self.structure,
            self.has_vocabulary,
            self.structure.version,
        )
        counts = struct.pack(f"<{len(self.counts)}Q", *self.counts)
        return (_SIGNATURE + parameters + counts).ljust(self.size, b"\0")


class Table(NamedTuple):
    """An array of records in the file, which need not be aligned."""

    offset: int
    length: int
    dtype: np.dtype[np.generic]

    @property
    def end(self) -> int:
        return self.offset + self.length * self.dtype.itemsize


class ProbingLayout(NamedTuple):
    """Hash tables with linear probing from `hash % length`, in which a hash of 0 is empty.

    A probability's sign bit is cleared if some longer n-gram ends with this one.
    """

    vocabulary_header: Table  # The version, which is 0, and the number of ids.
    vocabulary: Table
    unigrams: Table  # By id, with a spare row in case the source had no <unk>.
    levels: list[Table]  # From bigrams up.

    @property
    def words_offset(self) -> int:
        return self.levels[-1].end


class TrieLevel(NamedTuple):
    """The n-grams of one order, sorted by their last word, then the one before, and so on.

    From its low bits up, a record is the first word, the values, and a pointer to where the
    n-grams that end with this one start in the next order. One more record holds the last pointer.
    Plain values are the probability without its sign, then the back-off. Quantised ones are the
    back-off's code, then the probability's.
    """

    n_ngrams: int
    word_bits: int
    probability_bits: int
    backoff_bits: int  # 0 at the top order, as is the next.
    pointer_bits: int
    probability_codebook: Table  # Empty unless quantised.
    backoff_codebook: Table  # Starts with -0.0 and 0.0.
    offset: int  # Compressed pointers start here with two bytes: their version and pointer_bits.
    pointer_array: Table  # Row h is the first record whose pointer's high bits are at least h.
    records: Table  # Bytes, with eight to spare.


class TrieLayout(NamedTuple):
    vocabulary_header: Table  # The number of hashes.
    vocabulary: Table  # The sorted hashes, and a spare row. A word's id is its row plus 1.
    quantization_offset: int  # Three bytes, if quantised: the version and the two numbers of bits.
    unigrams: Table  # By id. The row after the last holds the last pointer, and one is spare.
    levels: list[TrieLevel]  # From bigrams up.

    @property
    def words_offset(self) -> int:
        return self.levels[-1].records.end


def is_kenlm(head: bytes) -> bool:
    """Whether a file that starts with `head` is one of KenLM's, of any version."""
    return head.startswith(b"mmap lm ")


def layout_of(header: Header) -> TrieLayout | ProbingLayout:
    return trie_layout(header) if header.structure.is_trie else probing_layout(header)


def probing_layout(header: Header) -> ProbingLayout:
    def buckets_for(count: int) -> int:
        return max(count + 1, int(np.float32(header.probing_multiplier) * np.float32(count)))

    values = [("probability", "<f4"), ("backoff", "<f4")]
    if header.structure == Structure.REST_PROBING:
        values.append(("rest", "<f4"))
    n_words = header.counts[0]
    vocabulary_header = Table(header.size, 2, np.dtype("<u4"))
    vocabulary = Table(vocabulary_header.end, buckets_for(n_words), VOCABULARY_BUCKET)
    tables = [Table(vocabulary.end, n_words + 1, np.dtype(values))]
    for order, count in enumerate(header.counts[1:], 2):
        kept = values[:1] if order == len(header.counts) else values
        tables.append(Table(tables[-1].end, buckets_for(count), np.dtype([("hash", "<u8"), *kept])))
    return ProbingLayout(vocabulary_header, vocabulary, tables[0], tables[1:])


def trie_layout(header: Header) -> TrieLayout:
    counts = header.counts
    vocabulary_header = Table(header.size, 1, np.dtype("<u8"))
    vocabulary = Table(vocabulary_header.end, counts[0], np.dtype("<u8"))
    codebooks = _codebooks(header, vocabulary.end)
    unigrams = Table(codebooks[-1][1].end, counts[0] + 2, TRIE_UNIGRAM)
    levels: list[TrieLevel] = []
    for order, pair in enumerate(codebooks, 2):
        offset = levels[-1].records.end if levels else unigrams.end
        levels.append(_trie_level(header, order, offset, *pair))
    return TrieLayout(vocabulary_header, vocabulary, vocabulary.end, unigrams, levels)


def _codebooks(header: Header, offset: int) -> list[tuple[Table, Table]]:
    """Of the probabilities and the back-offs, from bigrams up."""
    n_probabilities = 0
    n_backoffs = 0
    if header.structure.is_quantized:
        offset += 8
        n_probabilities = 1 << header.probability_bits
        n_backoffs = 1 << header.backoff_bits
    pairs = []
    for order in range(2, len(header.counts) + 1):
        is_top = order == len(header.counts)
        probabilities = Table(offset, n_probabilities, np.dtype("<f4"))
        backoffs = Table(probabilities.end, 0 if is_top else n_backoffs, np.dtype("<f4"))
        pairs.append((probabilities, backoffs))
        offset = backoffs.end
    return pairs


def _trie_level(
    header: Header, order: int, offset: int, probabilities: Table, backoffs: Table
) -> TrieLevel:
    count = header.counts[order - 1]
    word_bits = header.counts[0].bit_length()
    probability_bits = header.probability_bits if header.structure.is_quantized else 31
    backoff_bits = 0
    pointer_bits = 0
    pointer_array = Table(offset, 0, np.dtype("<u8"))
    records_offset = offset
    if order < len(header.counts):
        backoff_bits = header.backoff_bits if header.structure.is_quantized else 32
        n_children = header.counts[order]
        pointer_bits = n_children.bit_length()
        if header.structure.compresses_pointers:
            pointer_bits -= _bits_to_compress(count + 1, n_children, header.pointer_bits)
            length = (n_children >> pointer_bits) + 1
            pointer_array = Table(_aligned(offset) + 8, length, np.dtype("<u8"))
            records_offset = offset + 8 * (length + 1) + 7  # With room for any alignment.
    record_bits = word_bits + probability_bits + backoff_bits + pointer_bits
    records = Table(records_offset, ((count + 1) * record_bits + 7) // 8 + 8, np.dtype("u1"))
    return TrieLevel(
        count,
        word_bits,
        probability_bits,
        backoff_bits,
        pointer_bits,
        probabilities,
        backoffs,
        offset,
        pointer_array,
        records,
    )


def _bits_to_compress(n_pointers: int, largest: int, most_bits: int) -> int:
    """The number of high bits that saves most by moving from the records to an array."""
    width = largest.bit_length()
    return min(
        range(min(width, most_bits) + 1),
        key=lambda bits: 64 * (largest >> (width - bits)) - n_pointers * bits,
    )


def _aligned(offset: int) -> int:
    return -(-offset // 8) * 8


def read_header(contents: memoryview, name: str) -> Header:
    """The header of a whole file, whose tables are then known to lie inside it."""
    _check_signature(bytes(contents[: len(_SIGNATURE)]), name)
    try:
        header = _parsed_header(contents)
        layout = layout_of(header)
    except struct.error:
        raise DataError(f"{name} is a KenLM binary that is cut short") from None
    except ValueError as error:
        raise DataError(f"{name} is damaged: {error}") from None
    if len(contents) < layout.words_offset:
        raise DataError(
            f"{name} is cut short or damaged: it has {len(contents):,} bytes, and its header "
            f"needs {layout.words_offset:,}"
        )
    return header


def _check_signature(signature: bytes, name: str) -> None:
    if signature == _SIGNATURE:
        return
    if not is_kenlm(signature):
        raise DataError(f"{name} is not a KenLM binary")
    if _SIGNATURE.startswith(signature):
        raise DataError(f"{name} is a KenLM binary that is cut short")
    if signature.startswith(MAGIC_START + b"incomplete"):
        raise DataError(f"{name} is a KenLM binary whose build did not finish; build it again")
    raise DataError(
        f"{name} is damaged, or is a KenLM binary of another version than 5 or from a big-endian "
        "machine; load the ARPA file that it was built from"
    )


def _parsed_header(contents: memoryview) -> Header:
    start = len(_SIGNATURE)
    order, multiplier, kind, has_vocabulary, version = _PARAMETERS.unpack_from(contents, start)
    counts = struct.unpack_from(f"<{order}Q", contents, start + _PARAMETERS.size)
    if kind > max(Structure) or version != Structure(kind).version:
        raise ValueError(f"there is no data structure {kind} of version {version}")
    if order < 2 or not 0 < counts[0] < 2**31 - 2 or max(counts) >= 2**56:
        raise ValueError("its numbers of n-grams are out of range")
    header = Header(Structure(kind), counts, has_vocabulary, multiplier)
    if not header.structure.is_trie and not 1 <= multiplier < 2**32:
        raise ValueError("its probing multiplier is out of range")
    if header.structure.is_quantized:
        offset = trie_layout(header).quantization_offset
        version, *bits = struct.unpack("3B", contents[offset : offset + 3])
        if version != QUANTIZATION_VERSION or min(bits) < 1 or max(bits) > MOST_QUANTIZATION_BITS:
            raise ValueError("its quantisation is of an unknown kind")
        header = replace(header, probability_bits=bits[0], backoff_bits=bits[1])
    if header.structure.compresses_pointers and order > 2:
        offset = trie_layout(header).levels[0].offset
        version, pointer_bits = struct.unpack("2B", contents[offset : offset + 2])
        if version != POINTER_ARRAY_VERSION:
            raise ValueError("its pointers are compressed in an unknown way")
        header = replace(header, pointer_bits=pointer_bits)
    return header
