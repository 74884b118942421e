"""Finding phrases in a corpus, and counting their contexts."""

import collections
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError, quoted
from vsmcore.backend.parallel import runs_of
from vsmcore.backend.sparse import Sparse
from vsmcore.text import Corpus
from vsmcore.words.counting.compound_contexts import hashes_of
from vsmcore.words.counting.contexts import Contexts, TokenSpans

ANY_WORD = "*"
_BLOCK_TOKENS = 1 << 22

# A shape is True for each word that is given and False for each *. Its phrases are rows of ids.
Templates = dict[tuple[bool, ...], list[list[int]]]


def templates_of(phrases: Iterable[Any], corpus: Corpus) -> Templates:
    """Phrases with a word that the corpus lacks are left out."""
    keys = corpus._all_words._keys
    templates = collections.defaultdict(list)
    for phrase in phrases:
        words = keys.tokenizer.tokenize(phrase) if isinstance(phrase, str) else list(phrase)
        if not (given := [word for word in words if word != ANY_WORD]):
            raise SettingError(
                f"the phrase {quoted(str(phrase))} needs a word other than {ANY_WORD}"
            )
        if None not in (ids := list(map(keys.find, given))):
            templates[tuple(word != ANY_WORD for word in words)].append(ids)
    return templates  # type: ignore[return-value]


def count_phrases(
    contexts: Contexts, templates: Templates, gap: int, min_count: int
) -> tuple[list[str], Sparse]:
    """The phrases that occur often enough, most frequent first, and their counts of contexts."""
    from scipy import sparse

    corpus = contexts.corpus
    n_columns = len(contexts.keys)
    numbers: dict[tuple[int, ...], int] = {}
    occurrences: collections.Counter[int] = collections.Counter()
    counts = sparse.csr_array((0, n_columns))
    for sentences in runs_of(corpus.offsets, _BLOCK_TOKENS):
        found: dict[tuple[int, int, int], None] = {}  # An ordered set of (phrase, first, last).
        for places in _occurrences(contexts, templates, gap, sentences):
            ends = places[:, [0, -1]].tolist()
            for words, (first, last) in zip(corpus.ids[places].tolist(), ends, strict=True):
                found[numbers.setdefault(tuple(words), len(numbers)), first, last] = None
        if found:
            rows, starts, lasts = np.array(list(found)).T
            occurrences.update(rows.tolist())
            spans, columns, values = contexts.around(TokenSpans(starts, lasts + 1))
            counts.resize(len(numbers), n_columns)
            counts += sparse.csr_array((values, (rows[spans], columns)), counts.shape)
    kept = [number for number, count in occurrences.most_common() if count >= min_count]
    phrases = list(numbers)
    keys = corpus._all_words.keys
    return [" ".join(str(keys[word]) for word in phrases[row]) for row in kept], counts[kept]


def _occurrences(
    contexts: Contexts, templates: Templates, gap: int, sentences: slice
) -> Iterator[NDArray[np.int64]]:
    """Matrices with a row for each occurrence, which holds the places of its words."""
    ids = contexts.corpus.ids
    offsets = contexts.corpus.offsets
    first = offsets[sentences.start]
    end = offsets[sentences.stop]
    for shape, rows in templates.items():
        is_given = np.array(shape)
        wanted = np.array(rows)
        anchors = first + np.flatnonzero(np.isin(ids[first:end], wanted[:, 0]))
        lines = contexts.sentences_at(anchors)
        for steps in itertools.product(range(1, gap + 2), repeat=len(shape) - 1):
            distances = np.cumsum([0, *steps])
            places = anchors[:, None] + distances - distances[is_given.argmax()]
            places = places[(places[:, 0] >= offsets[lines]) & (places[:, -1] < offsets[lines + 1])]
            words = ids[places]
            fits = np.isin(hashes_of(words[:, is_given]), hashes_of(wanted))
            yield places[fits & (words[:, ~is_given] < contexts.n_words).all(axis=1)]
