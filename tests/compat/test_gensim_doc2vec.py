"""gensim's Doc2Vec, beside gensim."""

import copy
import pickle

import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from tests.compat.gensim_examples import assert_same_state, copy_state
from tests.samples import as_text, topic_sentences
from vsmcore.compat.gensim import models
from vsmcore.compat.gensim.models.doc2vec import Doc2Vec, TaggedDocument, TaggedLineDocument

KINDS = gensim.models.Doc2Vec, Doc2Vec
TEXT = topic_sentences(300, length=30)
UNSEEN = topic_sentences(40, length=30, seed=1)
DOCUMENTS = [TaggedDocument(words, [number]) for number, words in enumerate(TEXT)]
MIXED = [TaggedDocument(words, [2 * at, words[0][:2]]) for at, words in enumerate(TEXT[:50])]
SMALL = {"vector_size": 12, "workers": 1, "sample": 0, "window": 2}
TREE = {"hs": 1, "negative": 0}
DBOW = [{"dm": 0}, {"dm": 0, **TREE}, {"dm": 0, "dbow_words": 1, "hs": 1}, {"dm": 0, "window": 0}]


def share_found(dv, vectors):
    """Of the unseen documents, those whose nearest is of their topic. Chance is an eighth."""
    nearest = [dv.most_similar([vector], topn=1)[0][0] for vector in vectors]
    pairs = zip(nearest, UNSEEN, strict=True)
    return np.mean([TEXT[tag][0][:2] == words[0][:2] for tag, words in pairs])


@pytest.mark.parametrize("mode", [*DBOW, {}, {"window": 0}, {"cbow_mean": 0}], ids=str)
def test_new_documents_land_among_those_of_their_topic(mode):
    model = Doc2Vec(DOCUMENTS, epochs=20, **SMALL | mode)
    assert share_found(model.dv, map(model.infer_vector, UNSEEN)) >= 0.8
    assert str(model) == str(gensim.models.Doc2Vec(epochs=20, **SMALL | mode))


@pytest.mark.parametrize(
    "mode", [*DBOW, TREE, {"cbow_mean": 0, **TREE}, {"dm_concat": 1, **TREE}], ids=str
)
@pytest.mark.usefixtures("repeatable_inference")
def test_with_the_weights_of_gensim_it_infers_what_gensim_infers(tmp_path, mode):
    theirs = gensim.models.Doc2Vec(DOCUMENTS, epochs=10, **SMALL | mode)
    ours = copy_state(theirs, Doc2Vec(epochs=10, **SMALL | mode))
    found = np.array([ours.infer_vector(words) for words in UNSEEN])
    wanted = [theirs.infer_vector(words) for words in UNSEEN]
    cosines = [ours.dv.cosine_similarities(*pair) for pair in zip(found, wanted, strict=True)]
    assert np.mean(cosines) > 0.85
    ours.save(tmp_path / "model")
    np.testing.assert_allclose(vsm.load(tmp_path / "model").encode(UNSEEN), found, atol=1e-5)


def test_a_concatenation_recognises_its_documents():
    """Its windows give the topic away, so a vector holds only what is particular to its text."""
    model = Doc2Vec(DOCUMENTS, dm_concat=1, epochs=20, **SMALL, **TREE)
    nearest = [model.dv.most_similar([model.infer_vector(words)])[0][0] for words in TEXT[:50]]
    assert np.mean(np.equal(nearest, range(50))) > 0.8


def test_dm_mean_chooses_the_sum():
    assert Doc2Vec(MIXED, dm_mean=0, epochs=1, **SMALL).to_model().combine == "sum"


def test_inference_follows_its_arguments_and_the_model():
    model = Doc2Vec(DOCUMENTS, epochs=2, **SMALL)
    first = model.infer_vector(UNSEEN[0])
    np.testing.assert_array_equal(model.infer_vector(iter(UNSEEN[0])), first)
    others = [model.infer_vector(UNSEEN[0], **given) for given in ({"epochs": 9}, {"alpha": 0.1})]
    model.negative = 2
    others.append(model.infer_vector(UNSEEN[0]))
    model.train(DOCUMENTS)
    others.append(model.infer_vector(UNSEEN[0]))
    assert len({vector.tobytes() for vector in [first, *others]}) == 5
    assert model.similarity_unseen_docs(["unknown"], ["unknown"]) == 1
    with pytest.raises(TypeError, match="list of words"):
        model.infer_vector("t0w0 t0w1")


def test_tags_get_the_rows_that_gensim_gives_them(tmp_path):
    theirs, ours = (kind(MIXED, epochs=1, **SMALL) for kind in KINDS)
    assert (ours.dv.index_to_key, ours.dv.key_to_index) == (
        theirs.dv.index_to_key,
        theirs.dv.key_to_index,
    )
    for name in ("doc_count", "word_count"):
        assert ours.dv.get_vecattr("t1", name) == theirs.dv.get_vecattr("t1", name)
    assert ours.estimate_memory() == theirs.estimate_memory()
    np.testing.assert_array_equal(ours[[2, "t1", "t1w1"]], [*ours.dv[[2, "t1"]], ours.wv["t1w1"]])
    keys = []
    for model in (theirs, ours):
        model.save_word2vec_format(str(tmp_path / "v"), doctag_vec=True)
        keys.append(models.KeyedVectors.load_word2vec_format(tmp_path / "v").index_to_key)
    assert sorted(keys[1]) == sorted(keys[0])
    assert keys[1][len(ours.wv) :] == keys[0][len(ours.wv) :]


def test_an_update_adds_tags_and_keeps_the_old_vectors():
    model = Doc2Vec(MIXED, epochs=1, **SMALL)
    old_tags = list(model.dv.index_to_key)
    before = model.dv[old_tags]
    more = [TaggedDocument(TEXT[0], [200, "new"])]
    model.build_vocab(more, update=True)
    np.testing.assert_array_equal(model.dv[old_tags], before)
    start = model.dv[[200, "new"]]
    model.train([*more, TaggedDocument(TEXT[1], ["a tag without a row"])])
    np.testing.assert_array_equal(model.dv[old_tags], before)
    assert (model.dv[[200, "new"]] != start).all()


def test_every_way_to_give_documents_gives_one_model(tmp_path):
    (path := tmp_path / "text").write_text(as_text([*TEXT[:50], [], *TEXT[50:99]]))
    documents = list(TaggedLineDocument(path))
    assert documents == list(gensim.models.doc2vec.TaggedLineDocument(str(path)))
    wanted = Doc2Vec(documents, epochs=1, **SMALL)
    model = Doc2Vec(**SMALL)
    model.reset_from(wanted)
    model.train(corpus_file=path, epochs=1)
    others = [
        Doc2Vec(one, epochs=1, **SMALL) for one in (TaggedLineDocument(path), iter(documents))
    ]
    for other in (model, *others):
        np.testing.assert_array_equal(other.dv.vectors, wanted.dv.vectors)


def test_the_brown_corpus(tmp_path):
    (tmp_path / "ca01").write_text("\n\tThe/at Jury/nn-tl ./.\n\n,/,\nIt/pps is/bez\n")
    readers = [one.doc2vec.TaggedBrownCorpus(str(tmp_path)) for one in (gensim.models, models)]
    assert list(readers[1]) == list(readers[0])


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("mode", [{"dm": 0}, {"dm_concat": 1, "dm_tag_count": 2, "hs": 1}], ids=str)
def test_copies_infer_and_train_as_the_original_does(tmp_path, mode, mmap):
    model = Doc2Vec(MIXED, epochs=2, **SMALL, **mode)
    wanted = model.infer_vector(UNSEEN[0])
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(vsm.load(tmp_path / "model").document_vectors["2"], model.dv[2])
    np.testing.assert_array_equal(model.to_model().document_vectors["t1"], model.dv["t1"])
    copies = [Doc2Vec.load(tmp_path / "model", mmap=mmap), copy.deepcopy(model)]
    for other in (*copies, pickle.loads(pickle.dumps(model))):
        assert_same_state(other, model)
        np.testing.assert_array_equal(other.infer_vector(UNSEEN[0]), wanted)
    assert copies[0].dv.vectors.flags.writeable == (mmap is None)
    for one in (model, copies[0]):
        one.train(MIXED)
    np.testing.assert_array_equal(copies[0].dv.vectors, model.dv.vectors)


def test_words_can_be_locked():
    model = Doc2Vec(**SMALL)
    model.build_vocab(DOCUMENTS)
    model.wv.vectors_lockf[0] = 0
    before = model.wv.vectors.copy(), model.dv.vectors.copy()
    model.train(DOCUMENTS, epochs=1)
    np.testing.assert_array_equal(model.wv.vectors, before[0])
    assert (model.dv.vectors != before[1]).any(axis=1).all()


@pytest.mark.parametrize(
    ("documents", "settings", "error", "message"),
    [
        (TEXT, {}, TypeError, "document 1 is not a TaggedDocument"),
        ([TaggedDocument(TEXT[0], 7)], {}, TypeError, "list of tags"),
        ([TaggedDocument(TEXT[0], [-1])], {}, ValueError, "cannot be -1"),
        ([TaggedDocument(TEXT[0], [10**14])], {}, vsm.Error, "with str"),
        (MIXED, {"dm_concat": 1}, ValueError, "dm_tag_count is 1"),
        ([], {}, RuntimeError, "first build vocabulary"),
    ],
)
def test_bad_documents(documents, settings, error, message):
    with pytest.raises(error, match=message):
        Doc2Vec(documents, **SMALL, **settings)
