import collections
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vsmcore._ragged import Ragged
from vsmcore.text import streams
from vsmcore.text.streams import TokenStream, TrainingText

END = 9
texts = st.lists(st.lists(st.integers(0, 8), max_size=30), min_size=1, max_size=20).filter(any)


def sentences_of(text):
    ids = np.array([word for sentence in text for word in sentence], np.int32)
    return TrainingText(
        Ragged.from_lengths(ids, list(map(len, text))), np.arange(9, dtype=np.int32), END
    )


def parted(blocks):
    return [
        part[:-1].tolist()
        for block in blocks
        for part in np.split(block.tokens, block.sentence_starts()[1:])
    ]


@given(texts, st.integers(1, 50))
def test_in_order_gives_each_sentence_whole(text, size):
    assert parted([TokenStream.of(sentences_of(text).text, END)]) == text
    assert parted(sentences_of(text).in_order(size)) == list(filter(None, text))


@given(texts, st.integers(2, 80))
def test_shuffling_keeps_every_token_and_every_short_sentence(text, size):
    with mock.patch.object(streams, "BLOCK_TOKENS", size):
        blocks = list(sentences_of(text).shuffled(np.random.default_rng(0)))
        assert sum(len(block.tokens) for block in blocks) == sentences_of(text).count_predictions()
    found = parted(blocks)
    assert sorted(word for one in found for word in one) == sorted(sentences_of(text).text.ids)
    short = collections.Counter(tuple(one) for one in text if 0 < len(one) <= size // 2)
    assert short <= collections.Counter(map(tuple, found))
    assert all(np.count_nonzero(block.tokens != END) <= 1.5 * size for block in blocks)


def test_history_and_future_stay_within_the_sentence():
    block = next(sentences_of([[1, 2], [3, 4, 5]]).in_order(99))
    places = np.array([0, 1, 4, 5])
    assert block.history(places, 2).tolist() == [[END, END], [1, END], [3, END], [4, 3]]
    assert block.future(places, 3).tolist() == [[2, END, END], [END] * 3, [5, END, END], [END] * 3]
