"""What all of the gensim module's classes share: `load`, attributes and lifecycle events."""

import copy
import itertools
import pickle

import gensim.models
import numpy as np
import pytest

from vsmcore.compat.gensim import models

TEXT = [["a", "b", "c", "d"] * 3] * 20
SMALL = {"vector_size": 4, "min_count": 1, "workers": 1}
# They only log, or raise, or are steps of gensim's own loading.
LEFT_OUT = {"log_accuracy", "log_evaluate_word_pairs", "similarity_unseen_docs"}
LEFT_OUT |= {"load_binary_data", "init_post_load"}


def one_of_each(module):
    documents = [module.doc2vec.TaggedDocument(words, [at]) for at, words in enumerate(TEXT)]
    words = module.Word2Vec(TEXT, hs=1, **SMALL)
    subwords = module.FastText(TEXT, bucket=10, **SMALL)
    phrases = module.Phrases(TEXT)
    tagged = module.Doc2Vec(documents, **SMALL)
    return [words, subwords, tagged, words.wv, subwords.wv, phrases, phrases.freeze()]


@pytest.fixture
def pairs():
    return list(zip(one_of_each(gensim.models), one_of_each(models), strict=True))


def test_each_class_loads_what_it_does_in_gensim(pairs, tmp_path):
    theirs_path = str(tmp_path / "theirs")
    for theirs, ours in pairs:
        theirs.save(theirs_path)
        ours.save(tmp_path / "ours")
        for (peer, mine), path in itertools.product(pairs, [theirs_path, tmp_path / "ours"]):
            try:
                type(peer).load(theirs_path)
            except AttributeError:
                with pytest.raises(AttributeError, match=f"holds {type(ours).__name__}, not"):
                    type(mine).load(path)
            else:
                assert isinstance(type(mine).load(path), type(ours))


def test_a_model_that_is_loaded_as_vectors_serves_as_both(tmp_path):
    model = models.Word2Vec(TEXT, sample=0, **SMALL)
    model.save(tmp_path / "m")
    both = models.KeyedVectors.load(tmp_path / "m")
    both = pickle.loads(pickle.dumps(copy.deepcopy(both)))
    for one in (model, both):
        one.train(TEXT, epochs=1)
    assert isinstance(both, models.KeyedVectors)
    assert (len(both), "a" in both, "z" in both) == (4, True, False)
    assert both.most_similar("a") == both.wv.most_similar("a") == model.wv.most_similar("a")
    both.vectors = both.vectors * 2
    both["new"] = np.ones(4)
    both.save(tmp_path / "m")
    again = models.KeyedVectors.load(tmp_path / "m")
    np.testing.assert_array_equal(again[["a", "new"]], [2 * model.wv["a"], np.ones(4)])


def test_such_a_model_can_be_given_shorter_vectors(tmp_path):
    models.Word2Vec(TEXT, **SMALL).save(tmp_path / "m")
    both = models.KeyedVectors.load(tmp_path / "m")
    both.vectors = both.vectors[:, :2].copy()
    both.vector_size = 2
    both.save(tmp_path / "m")
    assert models.KeyedVectors.load(tmp_path / "m").most_similar("a") == both.most_similar("a")


def test_a_subclass_of_vectors_takes_those_of_a_model(tmp_path):
    class Mine(models.KeyedVectors):
        pass

    models.Word2Vec(TEXT, **SMALL).save(tmp_path / "m")
    assert type(Mine.load(tmp_path / "m")) is Mine


def test_no_public_attribute_of_gensim_is_missing(pairs):
    for theirs, ours in pairs:
        assert {name for name in dir(theirs) if name[0] != "_"} - LEFT_OUT <= set(dir(ours))


def test_the_random_state_is_that_of_the_seed():
    model = models.Doc2Vec(seed=7)
    assert model.random.rand() == gensim.models.Doc2Vec(seed=7).random.rand()
    model.random.seed(0)
    assert model.random.rand() == np.random.RandomState(0).rand()


def test_attributes_of_gensim_3_name_their_successors():
    vectors = models.KeyedVectors(2)
    with pytest.raises(AttributeError, match="use key_to_index"):
        len(vectors.vocab)
    with pytest.raises(AttributeError, match="use key_to_index"):
        vectors.vocab = {}
    vectors.index2word = ["a"]
    assert vectors.index_to_key == ["a"]


def events_of(held):
    """The keys of each kind of event, in order."""
    return {event["event"]: set(event) for event in getattr(held, "lifecycle_events", [])}


def test_lifecycle_events_are_those_of_gensim(pairs, tmp_path):
    for theirs, ours in pairs:
        found = events_of(ours)
        if isinstance(ours, models.Doc2Vec):
            del found["build_vocab"]  # gensim leaves it out for this class alone.
        assert list(found.items()) == list(events_of(theirs).items())
        ours.save(tmp_path / "m")
        assert ours.lifecycle_events[-1]["event"] == "saving"
        assert list(events_of(type(ours).load(tmp_path / "m"))) == ["loaded"]
