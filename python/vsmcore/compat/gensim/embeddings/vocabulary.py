"""Counting a corpus's words as gensim does."""

import numpy as np
from numpy.typing import NDArray

from vsmcore.compat.gensim.utils import TrimRule, keep_vocab_item
from vsmcore.text import Corpus
from vsmcore.text.keys import Key
from vsmcore.text.streams import first_places

NULL_WORD = "\0"  # It pads windows that are concatenated.

_LEAST_BLOCK = 1024  # Tokens.


def raw_counts(
    corpus: Corpus,
    max_size: int | None,
    rule: TrimRule | None,
    least: float = 1,
    in_reading_order: bool = True,
) -> dict[Key, int]:
    """The words that are counted `least` times or more. Leaving the rest out saves time."""
    words = corpus.vocabulary
    counts = words.counts
    if max_size and len(words) > max_size:
        counts = _pruned_counts(corpus, max_size, rule)
    ids = np.flatnonzero(counts >= max(least, 1))
    keys = words._keys.head(int(ids.max(initial=-1)) + 1).in_order
    if in_reading_order:
        ids = ids[np.argsort(first_places(corpus.ids, len(words), corpus.n_tokens)[ids])]
    return dict(zip([keys[word] for word in ids.tolist()], counts[ids].tolist(), strict=True))


def _pruned_counts(corpus: Corpus, max_size: int, rule: TrimRule | None) -> NDArray[np.int64]:
    """Whenever a sentence leaves more than `max_size` words counted, the rare ones are forgotten.

    The threshold starts at 1, and rises by 1 each time.
    """
    offsets = corpus.offsets
    counts = np.zeros(len(corpus.vocabulary), np.int64)
    counted = np.zeros(0, np.int32)
    threshold = 1
    sentence = 0
    while sentence < len(corpus):
        start = offsets[sentence]
        stop = int(np.searchsorted(offsets, start + max(max_size, _LEAST_BLOCK)))
        stop = min(stop, len(corpus))
        ids = corpus.ids[start : offsets[stop]]
        places = np.flatnonzero(counts[ids] == 0)
        firsts = np.sort(places[np.unique(ids[places], return_index=True)[1]])
        room = max_size - len(counted)
        if room < 0:
            stop = sentence + 1
        elif len(firsts) > room:
            stop = int(np.searchsorted(offsets, start + firsts[room], "right"))
        ids = ids[: offsets[stop] - start]
        np.add.at(counts, ids, 1)
        counted = np.concatenate([counted, ids[firsts[firsts < len(ids)]]])
        if len(counted) > max_size:
            keys = [corpus.vocabulary.keys[word] for word in counted.tolist()] if rule else []
            is_kept = kept_words(keys, counts[counted], threshold, rule)
            counts[counted[~is_kept]] = 0
            counted = counted[is_kept]
            threshold += 1
        sentence = stop
    return counts


def kept_words(
    keys: list[Key], counts: NDArray[np.int64], min_count: int, rule: TrimRule | None
) -> NDArray[np.bool_]:
    """Only a rule looks at the keys."""
    if rule is None:
        return counts >= min_count
    pairs = zip(keys, counts.tolist(), strict=True)
    return np.array([keep_vocab_item(key, count, min_count, rule) for key, count in pairs], bool)


def least_count(counts: NDArray[np.int64], min_count: int, most_words: int | None) -> int:
    """Words that tie at the limit all go."""
    if most_words is None or not 1 <= most_words < len(counts):
        return min_count
    return max(min_count, int(np.sort(counts)[-int(most_words) - 1]) + 1)
