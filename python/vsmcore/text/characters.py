"""Text with its characters as the tokens."""

import numpy as np

from vsmcore._errors import SettingError
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.text.corpus import Corpus
from vsmcore.text.keys import Keys
from vsmcore.text.spool import Spool
from vsmcore.text.streams import checked_ids
from vsmcore.text.vocabulary import Vocabulary

SPACE = "<space>"  # Stands between the words of a sentence.

_SPACE_CODE = 0x110000
_BLOCK = 1 << 16


def code_of(character: str) -> int:
    """Characters of equal count stand in this order."""
    return _SPACE_CODE if character == SPACE else ord(character)


def spelled(corpus: Corpus) -> Corpus:
    ids = corpus.ids
    offsets = corpus.offsets
    words = corpus._all_words
    if words._keys.are_integers:
        raise SettingError("these tokens are integers, which have no characters")
    if not len(ids):
        return corpus
    # Each word has a space before it, which is dropped at the start of a sentence.
    sizes = np.fromiter(map(len, words.keys), np.int64, len(words)) + 1
    firsts = np.cumsum(sizes) - sizes
    letters = " ".join(["", *words.keys]).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(letters, np.uint32)
    alphabet, spellings = np.unique(
        np.where(codes == ord(" "), _SPACE_CODE, codes), return_inverse=True
    )
    counts = np.bincount(spellings, np.repeat(words.counts, sizes)).astype(np.int64)
    counts[-1] -= np.count_nonzero(offsets[1:] > offsets[:-1])
    order = np.argsort(-counts, kind="stable")
    spellings = np.argsort(order)[spellings]
    with Spool(np.int32) as id_spool, Spool(np.int64) as offset_spool:
        done = 0
        for block in slices_of(len(ids), _BLOCK):
            tokens = checked_ids(ids[block], len(words))
            first, last = np.searchsorted(offsets, [block.start, block.stop])
            starts = offsets[first:last] - block.start
            is_first = np.zeros(len(tokens), bool)
            is_first[starts] = True
            lengths = sizes[tokens] - is_first
            token_starts = np.cumsum(lengths) - lengths
            shifts = np.repeat(firsts[tokens] + is_first - token_starts, lengths)
            id_spool.append(spellings[shifts + np.arange(len(shifts))])
            offset_spool.append(done + token_starts[starts])
            done += len(shifts)
        offset_spool.append(np.full(len(offsets) - np.searchsorted(offsets, len(ids)), done))
        order = order[counts[order] > 0]
        keys = [SPACE if code == _SPACE_CODE else chr(code) for code in alphabet[order].tolist()]
        characters = Vocabulary(Keys.of(keys, words._keys.tokenizer), counts[order])
        return Corpus(Ragged(id_spool.array(), offset_spool.array()), characters)
