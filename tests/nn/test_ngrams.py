"""Every model of texts reads the lengths of character n-grams alike."""

import pytest

import vsmcore as vsm

WITH_AUTO = [vsm.DCNN, vsm.SentenceEncoder, vsm.BilingualModel, vsm.ImageTextModel]
KINDS = [*WITH_AUTO, vsm.LinearClassifier]


@pytest.mark.parametrize("kind", KINDS)
def test_the_ways_to_give_lengths(kind):
    for off in (None, False, 0, "0", (0, 0)):
        assert kind(subwords=off).subwords is None
    for lengths in ((2, 4), [2, 4], "2,4"):
        assert kind(subwords=lengths).subwords == (2, 4)
    shortest, longest = kind(subwords=True).subwords
    assert 1 < shortest < longest


@pytest.mark.parametrize("value", [(5, 3), (0, 3), 3, "many", (3, 500)])
@pytest.mark.parametrize("kind", KINDS)
def test_wrong_lengths_are_refused(kind, value):
    with pytest.raises(vsm.SettingError, match="subwords must be"):
        kind(subwords=value)


def test_auto_is_taken_where_it_is_the_default():
    assert {kind(subwords="auto").subwords for kind in WITH_AUTO} == {"auto"}
    with pytest.raises(vsm.SettingError, match="subwords must be"):
        vsm.LinearClassifier(subwords="auto")


def test_none_turns_them_off_in_a_sentence_encoder():
    texts = ["the cat walks", "the dog walked"]
    assert vsm.SentenceEncoder(dim=8).fit(texts).encode("walking").any()
    assert not vsm.SentenceEncoder(dim=8, subwords=None).fit(texts).encode("walking").any()
