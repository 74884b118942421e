"""Finding the pairs of words that belong together, and joining them: `new york` to `new_york`."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import PairJoiner, count_pairs
from vsmcore._errors import DataError
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import in_parallel, runs_of
from vsmcore.text.spool import RaggedSpool
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import PHRASE_DELIMITER, Pairs
from vsmcore.text.vocabulary import Vocabulary

_BLOCK = 1 << 20
_MOST_SCANS = 16  # Of a large corpus. Each holds the tokens that follow a share of the words.
_LEAST_PER_SCAN = 1 << 22


def collocations(
    text: Ragged, words: Vocabulary, threshold: float, min_count: int, threads: int
) -> Pairs:
    """The pairs whose normalised PMI (Bouma 2009) is above `threshold`, the highest first."""
    ids = text.ids
    counts = words.counts[: np.count_nonzero(words.counts >= min_count)]

    def pairs_from(first: slice) -> NDArray[np.int64]:
        try:
            return count_pairs(
                ids, text.offsets, first.start, len(counts), counts[first], min_count
            )
        except ValueError as error:
            raise DataError(f"the corpus's file is damaged: {error}") from None

    scans = runs_of(np.append(0, counts.cumsum()), max(_LEAST_PER_SCAN, len(ids) // _MOST_SCANS))
    rows = [np.zeros((0, 3), np.int64), *in_parallel(pairs_from, scans, threads)]
    left, right, together = np.concatenate(rows).T
    logs = np.log(counts / len(ids))
    log_together = np.log(together / len(ids))
    scores = (logs[left] + logs[right]) / log_together - 1
    best = np.flatnonzero(scores > threshold)
    best = best[np.argsort(-scores[best], kind="stable")]
    keys = words.keys
    pairs = zip(left[best].tolist(), right[best].tolist(), strict=True)
    return tuple((keys[first], keys[second]) for first, second in pairs)


def joined(
    text: Ragged, words: list[str], followers: dict[str, set[str]], threads: int
) -> tuple[Ragged, list[str], NDArray[np.int64]]:
    """The new text, and its words with their counts, some of which may be 0."""
    rows = {word: row for row, word in enumerate(words)}
    pairs = []
    for row, word in enumerate(words):
        for follower in followers.get(word, ()):
            if (second := rows.get(follower, len(words))) < len(words):
                phrase = rows.setdefault(word + PHRASE_DELIMITER + follower, len(rows))
                pairs.append((row, second, phrase))
    joiner = PairJoiner(*np.array(pairs, np.int32).reshape(-1, 3).T.copy())

    def join(sentences: slice) -> tuple[Ragged, NDArray[np.int64]]:
        ids, ends = joiner.join(text.ids, text.offsets[sentences.start : sentences.stop + 1])
        block = Ragged(checked_ids(ids, len(rows)), np.append(0, ends))
        return block, np.bincount(ids, minlength=len(rows))

    counts = np.zeros(len(rows), np.int64)
    with RaggedSpool() as spool:
        for block, block_counts in in_parallel(join, runs_of(text.offsets, _BLOCK), threads):
            spool.append(block)
            counts += block_counts
        return spool.ragged(), list(rows), counts
