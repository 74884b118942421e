"""An answer does not depend on what was asked before it, beside it, or at the same time."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.sentences.linear.examples import (
    AS_FASTTEXT,
    ODD_TEXTS,
    classifier_of,
    random_file,
    topics,
)
from vsmcore.sentences.linear import scoring

TEXTS = topics(4000)[0] + ODD_TEXTS  # Enough bytes for several threads.

plain_and_projected = pytest.mark.parametrize("dim", [10, 100])


def fresh(dim, threads=1):
    return classifier_of(random_file(dim)).set_params(threads=threads)


@plain_and_projected
def test_words_that_were_met_before(dim):
    model = fresh(dim)
    first_met = [fresh(dim).predict_proba(text) for text in ODD_TEXTS]
    model.predict_proba(TEXTS[::-1])
    assert_array_equal(model.predict_proba(ODD_TEXTS), first_met)


def test_the_cache_of_words_is_emptied_inside_a_text():
    """Each word takes 64 KB, so the 32 MB are full after every 512 words."""
    file = random_file(dim=2**14, word_ngrams=2, shortest=3, longest=3, n_buckets=13)
    long_text = " ".join(f"w{i} cat" for i in range(1200))
    texts = ["the cat", long_text, "the cat", long_text]
    model = classifier_of(file)
    found = model.encode(texts)
    assert_array_equal(found[:2], found[2:])
    rows = model._fitted.scorer.of_vectors.rows_of(long_text, True)
    shares = np.bincount(rows, minlength=len(file.input)) / len(rows)
    assert_allclose(found[1], shares @ file.input, atol=1e-5)


@plain_and_projected
def test_batches_and_threads(dim, monkeypatch):
    def answers(model):
        arrays = model.predict_proba(TEXTS), model.encode(TEXTS), model.predict(TEXTS)
        return [array.tolist() for array in arrays], model.top_labels(TEXTS, 2, 0.1)

    expected = answers(fresh(dim))
    assert answers(fresh(dim, threads=4)) == expected
    monkeypatch.setattr(scoring, "_MOST_TEXTS_PER_BATCH", 333)
    assert answers(fresh(dim)) == expected


@pytest.mark.parametrize(
    "settings",
    [{}, AS_FASTTEXT, {"tokenizer": vsm.Tokenizer("words", lowercase=True, normalize="nfkc")}],
    ids=["default", "fasttext", "words"],
)
def test_other_kinds_of_text_in_the_batch(settings):
    texts = [*ODD_TEXTS, "İyi ΟΔΟΣ. Don't", "the\ncat\r\n", "ﬁne\u2028cat"]
    model = vsm.LinearClassifier(**settings).fit(texts, np.arange(len(texts)) % 3)
    alone = [model.encode(text) for text in texts]
    assert_array_equal(model.encode(texts), alone)
    assert_array_equal(model.encode([np.str_(text) for text in texts]), alone)
    mixed = model.encode([None, ["the", "cat"], *texts])
    assert_array_equal(mixed, [model.encode(""), model.encode("the cat"), *alone])


@plain_and_projected
def test_python_threads_share_a_model_from_its_first_use(dim):
    expected = fresh(dim).predict_proba(TEXTS)
    model = fresh(dim, threads=2)

    def ask(start):
        return model.predict_proba(TEXTS[start:]), model.predict_proba(TEXTS[start])

    with ThreadPoolExecutor(6) as pool:
        for start, (batch, one) in enumerate(pool.map(ask, range(12))):
            assert_array_equal(batch, expected[start:])
            assert_array_equal(one, expected[start])


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_is_forked_while_a_thread_uses_the_model():
    model = fresh(100, threads=2)
    expected = model.predict_proba(TEXTS)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(model.predict_proba(TEXTS), expected), daemon=True
    )
    with ThreadPoolExecutor(1) as pool:
        asked = [pool.submit(model.predict_proba, TEXTS) for _ in range(5)]
        child.start()
    child.join(60)
    assert child.exitcode == 0
    assert_array_equal(asked[-1].result(), expected)


def test_asking_between_epochs_leaves_no_stale_sums():
    texts, labels = topics(60)
    seen = []
    model = vsm.LinearClassifier(dim=20, epochs=3)
    model.fit(texts, labels, callbacks=[lambda model, _: seen.append(model.predict_proba(texts))])
    assert not np.array_equal(seen[0], seen[1])
    unasked = vsm.LinearClassifier(dim=20, epochs=3).fit(texts, labels)
    assert_array_equal(model.predict_proba(texts), unasked.predict_proba(texts))
