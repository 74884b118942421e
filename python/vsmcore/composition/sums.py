"""The sums of many texts' word vectors, with each distinct token looked up only once."""

from collections.abc import Sequence

import numpy as np

from vsmcore._ragged import Ragged
from vsmcore.backend import choose_device, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.composition.base import Floats, Space
from vsmcore.text.keys import Key
from vsmcore.text.reading import as_corpus
from vsmcore.text.tokenizer import Tokenizer


def sums_of(space: Space, texts: Sequence[str]) -> Floats:
    corpus = as_corpus(texts, space.tokenizer or Tokenizer())
    rows_by_token = [_rows_of(space, token) for token in corpus._all_words.keys]
    flat = np.array([row for rows in rows_by_token for row in rows], np.int64)
    table = space.scaled(space.vectors._host_rows(flat))
    parts = Ragged.from_lengths(np.arange(len(flat)), list(map(len, rows_by_token)))
    cpu = choose_device("cpu")
    token_vectors = nn_kernels.sum_rows(cpu, Bags.of_all(cpu, parts), table)
    sums: Floats = cpu.to_host(
        nn_kernels.sum_rows(cpu, Bags.of_all(cpu, corpus._text), token_vectors)
    )
    return sums


def _rows_of(space: Space, token: str) -> list[int]:
    """A token with punctuation may be several words."""
    rows = space.vectors._keys.rows
    if token in rows:
        return [rows[token]]
    words: Sequence[Key] = [token] if space.tokenizer or token.isalnum() else space.phrase_of(token)
    return [rows[key] for key in map(space.key_of, words) if key is not None]
