from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from vsmcore.words import schedule
from vsmcore.words.spec import keep_probabilities, make_spec


@given(
    lengths=st.lists(st.sampled_from([0, 1, 5, 511, 512, 513, 4000]), min_size=1).filter(sum),
    block=st.sampled_from([100, 3000, 2**25]),
    epoch=st.integers(0, 3),
)
def test_an_epoch_holds_every_token_once(lengths, block, epoch):
    corpus = vsm.Corpus.from_ids(np.zeros(sum(lengths), int), np.cumsum([0, *lengths]))
    visits, expected_done = np.zeros(corpus.n_tokens), epoch * corpus.n_tokens
    with mock.patch.object(schedule, "BLOCK_TOKENS", block):
        blocks = list(schedule.epoch_blocks(corpus, 5, 1, epoch))
    for text, stretches in blocks:
        for begin, end, sentence, done in stretches.tolist():
            assert text.first_token <= begin <= end <= text.first_token + len(text.ids)
            assert text.offsets[sentence - text.first_sentence] <= begin
            assert begin < corpus.offsets[sentence + 1]
            assert end - begin <= 2 * schedule.stretch_length(5)
            assert done == expected_done
            visits[begin:end] += 1
            expected_done += end - begin
    assert (visits == 1).all()


def test_short_sentences_are_never_cut():
    corpus = vsm.Corpus.from_ids(np.zeros((500, 37), int))
    ((_, stretches),) = schedule.epoch_blocks(corpus, 5, 1, 0)
    assert len(stretches) > 30
    assert not (stretches[:, :2] % 37).any()


def test_a_schedule_begins_the_next_epoch_when_one_runs_out(monkeypatch):
    monkeypatch.setattr(schedule, "BLOCK_TOKENS", 3000)
    corpus = vsm.Corpus.from_ids(np.zeros((200, 37), int))
    expected = [list(schedule.epoch_blocks(corpus, 5, 1, epoch)) for epoch in range(4)]
    made, epoch_blocks = [], schedule.epoch_blocks

    def watched(corpus, window, seed, epoch):
        for block in epoch_blocks(corpus, window, seed, epoch):
            made.append(epoch)
            yield block

    monkeypatch.setattr(schedule, "epoch_blocks", watched)
    run = schedule.Schedule(corpus, 5, 1, epochs=4)
    for epoch, newly_made in [(1, [1, 1, 1, 2]), (2, [2, 2, 3]), (3, [3, 3]), (3, [3, 3, 3])]:
        made.clear()
        for found, right in zip(run.blocks(epoch), expected[epoch], strict=True):
            assert found[0].token_key == right[0].token_key
            np.testing.assert_array_equal(found[1], right[1])
        assert made == newly_made


def test_the_rate_falls_to_a_ten_thousandth():
    spec = make_spec(vsm.Word2Vec(epochs=3, learning_rate=0.1), np.array([9, 5]), 2**40)
    assert spec.first_rate - 3 * 2**40 * spec.rate_drop_per_token == pytest.approx(1e-5)


def test_counts_past_32_bits_are_exact():
    counts = np.array([2**40, 2**40, 1])
    expected = np.sqrt(2e-4) + 2e-4
    assert keep_probabilities(counts, 1e-4) == pytest.approx([expected, expected, 1])
