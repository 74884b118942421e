"""Writing a model as a KenLM binary."""

import dataclasses
import warnings
from collections.abc import Iterator

import numpy as np

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.backend.parallel import slices_of
from vsmcore.lm.ngram.arpa import Arpa
from vsmcore.lm.ngram.kenlm import binning, probing_writer, trie_writer
from vsmcore.lm.ngram.kenlm.layout import Header, Structure, layout_of
from vsmcore.lm.ngram.kenlm.numbering import Section, Unigrams
from vsmcore.lm.ngram.settings import UNQUANTIZED, ConversionSettings
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text.tokenizer import Tokenizer

SUFFIXES = (".binary", ".bin", ".klm")
_MOST_ORDER = 255
_WRITE_BYTES = 32 << 20
_ANY_POINTER_BITS = 255


def check_order(order: int) -> None:
    if not 2 <= order <= _MOST_ORDER:
        raise SettingError(f"a KenLM binary has an order from 2 to {_MOST_ORDER}, not {order}")


def write_like_store(
    path: PathLike, model: Arpa, settings: ConversionSettings, space: Workspace
) -> None:
    """The hash store becomes a probing file and the trie a trie file, with the same scores."""
    if model.lexicon.characters or model.lexicon.tokenizer != Tokenizer():
        warnings.warn(
            f"{path} cannot say how this model splits text, so whoever opens it must split text "
            "in the same way; a .vsm file does say",
            stacklevel=4,
        )
    if settings.store == "hash":
        header = Header(Structure.PROBING, ())
    elif settings._bits == UNQUANTIZED:
        header = Header(Structure.ARRAY_TRIE, (), pointer_bits=_ANY_POINTER_BITS)
    else:
        header = Header(
            Structure.QUANTIZED_ARRAY_TRIE,
            (),
            probability_bits=settings._bits,
            backoff_bits=settings._bits + 1,  # KenLM takes two codes for a back-off of 0.
            pointer_bits=_ANY_POINTER_BITS,
        )
    write(path, model, header, space, binning.distinct_values)


def write(
    path: PathLike,
    model: Arpa,
    header: Header,
    space: Workspace,
    binned: binning.Method = binning.equal_bins,
) -> None:
    """The header's counts are replaced by the model's, whose levels are used up."""
    check_order(len(model.levels))
    header = dataclasses.replace(header, counts=tuple(model.sizes()))
    with _files.write_whole(path) as stream:
        position = 0
        for offset, array in _sections(header, model, binned, space):
            stream.write(bytes(offset - position))
            contents = array.reshape(-1).view(np.uint8)
            for part in slices_of(len(contents), _WRITE_BYTES):
                stream.write(contents[part].data)
                _files.start_flushing(stream)
            position = offset + array.nbytes
            del array, contents  # A table is freed before the next is made.


def size_without_words(header: Header) -> int:
    return layout_of(header).words_offset


def _sections(
    header: Header, model: Arpa, binned: binning.Method, space: Workspace
) -> Iterator[Section]:
    unigrams = Unigrams.of(model, sorted_by_hash=header.structure.is_trie)
    levels = model.levels
    del levels[0]
    for level in levels:  # N-grams are known here by their suffixes and first words.
        level.words = np.zeros(0, np.uint32)
    yield 0, np.frombuffer(header.to_bytes(), np.uint8)
    if header.structure.is_trie:
        yield from trie_writer.sections(header, unigrams, levels, binned, space)
    else:
        yield from probing_writer.sections(header, unigrams, levels, space)
    words = b"\0".join([*unigrams.words, b""]) if header.has_vocabulary else b""
    yield size_without_words(header), np.frombuffer(words, np.uint8)
