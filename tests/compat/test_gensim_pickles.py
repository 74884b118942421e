"""What gensim saved opens, gives gensim's answers and trains on, and none of its code runs."""

import io
import os
import pickle
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore.cli.app import app
from vsmcore.compat.gensim import models as ours

TEXT = topic_sentences()[:200]
WORD = TEXT[0][0]
SMALL = {"vector_size": 8, "min_count": 1, "workers": 1, "epochs": 2, "sample": 0}
MODELS = [
    ("Word2Vec", {}),
    ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0, "sorted_vocab": 0}),
    ("Word2Vec", {"hs": 1, "cbow_mean": 0, "window": 2, "alpha": 0.01}),
    ("FastText", {"bucket": 50, "min_n": 2, "max_n": 3}),
]
SETTINGS = ["vector_size", "sg", "hs", "negative", "window", "alpha", "epochs", "corpus_count"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trained():
    return gensim.models.Word2Vec(TEXT, **SMALL)


def run_convert(*arguments):
    app.main(["convert", *arguments], standalone_mode=False)


def assert_same_table(mine, peer):
    assert (mine.index_to_key, mine.key_to_index) == (peer.index_to_key, peer.key_to_index)
    assert (mine.vectors.shape, mine.vectors.dtype) == (peer.vectors.shape, peer.vectors.dtype)
    np.testing.assert_allclose(mine.vectors, peer.vectors, rtol=1e-5, atol=1e-6)


def assert_same_model(mine, peer):
    assert type(mine).__name__ == type(peer).__name__
    assert [getattr(mine, name) for name in SETTINGS] == [getattr(peer, name) for name in SETTINGS]
    assert_same_table(mine.wv, peer.wv)
    np.testing.assert_array_equal(mine.wv.expandos["count"], peer.wv.expandos["count"])
    if peer.negative:
        np.testing.assert_array_equal(mine.syn1neg, peer.syn1neg)
    if peer.hs:
        np.testing.assert_array_equal(mine.syn1, peer.syn1)
        for name in ("code", "point"):
            assert list(map(list, mine.wv.expandos[name])) == list(
                map(list, peer.wv.expandos[name])
            )


@pytest.mark.parametrize(("kind", "settings"), MODELS)
@pytest.mark.parametrize(
    ("name", "saving"),
    [
        ("m", {}),
        ("m.model", {"sep_limit": 100, "pickle_protocol": 2}),
        ("m.gz", {"sep_limit": 100, "pickle_protocol": 3}),
        ("m.bz2", {"pickle_protocol": 5}),
    ],
)
def test_a_model_is_converted_whole(kind, settings, name, saving):
    peer = getattr(gensim.models, kind)(TEXT, **SMALL | settings)
    peer.source = "topics"
    peer.save(name, **saving)
    run_convert(name, "new.model")
    opened = vsm.load("new.model")
    vectors = getattr(opened, "vectors", opened)
    np.testing.assert_allclose(vectors[WORD], peer.wv[WORD], atol=1e-6)
    for mine in (getattr(ours, kind).load("new.model"), ours.Word2Vec.load(name, mmap="r")):
        assert_same_model(mine, peer)
        assert mine.source == "topics"
        if kind == "FastText":
            np.testing.assert_allclose(mine.wv["unseen é"], peer.wv["unseen é"], atol=1e-6)
        more = [*TEXT, [WORD, "new"]]
        mine.build_vocab(more, update=True)
        before = mine.wv[[WORD, "new"]]
        mine.train(more, total_examples=len(more), epochs=1)
        assert (mine.wv[[WORD, "new"]] != before).any(axis=1).all()


def test_training_goes_on_in_the_tree_that_gensim_made():
    peer = gensim.models.Word2Vec(TEXT, **SMALL | {"hs": 1, "negative": 0, "sg": 1, "epochs": 20})
    peer.save("m")
    run_convert("m", "new.vsm")
    mine = ours.Word2Vec.load("new.vsm")
    before = mine.score(TEXT).sum()
    # gensim's table of logarithms is off by about 2%.
    assert before == pytest.approx(peer.score(TEXT, len(TEXT)).sum(), rel=0.03)
    mine.train(TEXT, total_examples=len(TEXT), epochs=1, start_alpha=0.001)
    assert list(map(list, mine.wv.expandos["point"])) == list(map(list, peer.wv.expandos["point"]))
    assert mine.score(TEXT).sum() == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize(
    "settings",
    [{}, {"dm": 0, "dbow_words": 1, "hs": 1}, {"dm_concat": 1, "window": 2}, {"dm_mean": 0}],
)
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.usefixtures("repeatable_inference")
def test_doc2vec_is_converted_whole(settings, named):
    tags = [f"doc {number}" if named and number % 2 else number for number in range(len(TEXT))]
    documents = [TaggedDocument(words, [tag]) for words, tag in zip(TEXT, tags, strict=True)]
    peer = gensim.models.Doc2Vec(documents, **SMALL | settings | {"epochs": 20})
    peer.save("m", sep_limit=100)
    run_convert("m", "new.vsm")
    opened = vsm.load("new.vsm")
    np.testing.assert_array_equal(opened.document_vectors.matrix, peer.dv.vectors)
    for mine in (ours.Doc2Vec.load("new.vsm"), ours.Doc2Vec.load("m", mmap="r")):
        assert_same_model(mine, peer)
        assert_same_table(mine.dv, peer.dv)
        assert str(mine) == str(peer)
        inferred = np.array([mine.infer_vector(words, epochs=50) for words in TEXT[:20]])
        expected = np.array([peer.infer_vector(words, epochs=50) for words in TEXT[:20]])
        # Inference is random. With weights in the wrong places, this would be near 0.
        assert np.corrcoef(inferred.ravel(), expected.ravel())[0, 1] > 0.5
        mine.train(documents, total_examples=len(documents), epochs=1)
        assert (mine.dv[tags] != peer.dv[tags]).any(axis=1).all()


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("old_d2v_models/d2v_3.4.0.mdl", [0, 1]),
        ("old_d2v_models/d2v_3.0.0.mdl", [0, 1]),
        ("large_tag_doc_10_iter50", list("0123456789")),
    ],
)
def test_doc2vec_of_gensim_3(name, tags):
    run_convert(datapath(name), "new.vsm")
    mine = ours.Doc2Vec.load("new.vsm")
    assert mine.dv.index_to_key == tags
    before = mine.dv.vectors.copy()
    saved = Path(datapath(name)).read_bytes()  # Python 3 wrote the bytes as text, and 2 did not.
    assert before.tobytes().decode("latin-1").encode() in saved or before.tobytes() in saved
    mine.sample = 0
    words = mine.wv.index_to_key[:3] * 5
    assert np.isfinite(mine.infer_vector(words)).all()
    mine.train([TaggedDocument(words, [tags[1]])], total_examples=1, epochs=1)
    assert np.flatnonzero((mine.dv.vectors != before).any(axis=1)).tolist() == [1]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("keys", [["a", "é"], [np.str_("a"), np.int64(7)], [5, 3]])
def test_keyed_vectors_keep_their_keys_and_attributes(dtype, keys):
    peer = gensim.models.KeyedVectors(3, count=3, dtype=dtype)
    for key in keys:
        peer.add_vector(key, np.arange(3) + peer.next_index)
    peer.set_vecattr(keys[1], "weight", 0.5)
    peer.vectors = np.asfortranarray(peer.vectors)
    peer.save("kv")
    run_convert("kv", "new.vsm")
    for source in ("kv", "new.vsm", io.BytesIO(pickle.dumps(peer, 5))):
        mine = ours.KeyedVectors.load(source)
        assert_same_table(mine, peer)
        assert (mine.get_vecattr(keys[1], "weight"), mine.next_index) == (0.5, 2)


@pytest.mark.parametrize(
    "name",
    [
        "model-from-gensim-3.8.0.w2v",
        "word2vec_3.3",
        "word2vec_old_sep",  # From Python 2.
        "old_w2v_models/w2v_3.0.0.mdl",
    ],
)
def test_a_model_of_gensim_3(name):
    run_convert(datapath(name), "new.vsm")
    mine = ours.Word2Vec.load("new.vsm")
    assert_same_model(mine, gensim.models.Word2Vec.load(datapath(name)))
    mine.sample = 0
    before = mine.wv.vectors.copy()
    mine.train([mine.wv.index_to_key] * 3, total_examples=3, epochs=1)
    assert (mine.wv.vectors != before).any()


def test_vectors_and_subwords_of_gensim_3():
    path = datapath("old_keyedvectors_320.dat")
    assert_same_table(ours.KeyedVectors.load(path), gensim.models.KeyedVectors.load(path))
    words = ours.FastText.load(datapath("compatible-hash-true.model")).wv
    saved = words.vectors
    words.adjust_vectors()  # It comes to the same only if each n-gram is in its bucket.
    np.testing.assert_allclose(words.vectors, saved, atol=1e-6)
    with pytest.raises(vsm.DataError, match=r"as gensim did before 3\.7"):
        ours.KeyedVectors.load(datapath("ft_kv_3.6.0.model.gz"))


@pytest.mark.parametrize("version", ["0.12.0", "0.12.1", "0.12.2"])
def test_the_first_doc2vec_files_are_too_old(version):
    path = datapath(f"old_d2v_models/d2v_{version}.mdl")
    with pytest.raises(vsm.DataError, match="too old"):
        ours.Doc2Vec.load(path)
    with pytest.raises(AttributeError):
        gensim.models.Doc2Vec.load(path)


def test_the_words_alone_are_exported(trained):
    trained.save("m")
    run_convert("m", "words.vec")
    run_convert("m", "half.vsm", "--float16")
    np.testing.assert_array_equal(vsm.load("words.vec").matrix, trained.wv.vectors)
    np.testing.assert_array_equal(vsm.load("half.vsm").matrix, trained.wv.vectors.astype("f2"))
    with pytest.raises(vsm.SettingError, match="--limit does not apply"):
        run_convert("m", "words.vec", "--limit", "3")


def test_phrases_are_converted():
    peer = gensim.models.Phrases(TEXT, min_count=1, threshold=0.1)
    for saved in (peer, peer.freeze()):
        saved.save("p")
        run_convert("p", "new.vsm")
        assert list(vsm.load("new.vsm")[TEXT]) == list(saved[TEXT]) != TEXT
    with pytest.raises(vsm.SettingError, match="have no vectors"):
        run_convert("p", "words.vec")
    with pytest.raises(vsm.DataError, match="holds FrozenPhrases, not Word2Vec"):
        ours.Word2Vec.load("p")


def test_which_class_opens_a_file(trained):
    class Mine(ours.Word2Vec):
        pass

    trained.save("m")
    trained.wv.save("kv")
    assert type(Mine.load("m")) is Mine
    assert type(ours.KeyedVectors.load("m")) is ours.Word2Vec  # As in gensim.
    with pytest.raises(AttributeError, match="holds KeyedVectors, not Word2Vec"):
        ours.Word2Vec.load("kv")
    with pytest.raises(vsm.DataError, match="vsmcore convert"):
        vsm.load("m")


def test_a_rate_that_was_lowered_below_zero_is_reset(trained):
    trained.alpha = trained.min_alpha = -0.001
    trained.save("m")
    with pytest.warns(UserWarning, match="alpha=-0.001, which cannot train"):
        run_convert("m", "new.vsm")
    assert ours.Word2Vec.load("new.vsm").alpha == 0.025


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_no_code_runs(trained):
    sound = pickle.dumps(trained, 2)
    hidden = sound[:2] + pickle.dumps(MakesFolder(), 2)[2:-1] + pickle.POP + sound[2:]
    trained.comment = MakesFolder()
    for contents in (pickle.dumps(MakesFolder()), pickle.dumps(trained), hidden):
        with pytest.raises(vsm.DataError, match=r"posix\.mkdir"):
            ours.Word2Vec.load(io.BytesIO(contents))

    trained.comment = None
    trained.callbacks = [MakesFolder()]  # A user's own, which gensim 3 saved with the model.
    trained.hashfxn = topic_sentences
    assert_same_model(ours.Word2Vec.load(io.BytesIO(pickle.dumps(trained))), trained)
    assert not os.path.exists("ran")


@pytest.mark.parametrize("suffix", ["npy", "npz"])
@pytest.mark.parametrize("mmap", [None, "r"])
def test_an_array_file_cannot_hold_objects(trained, suffix, mmap):
    trained.wv.save("kv", separately=["vectors"])
    os.remove("kv.vectors.npy")
    with pytest.raises(FileNotFoundError, match=r"kv\.vectors\.npy is missing"):
        ours.KeyedVectors.load("kv", mmap)
    objects = np.array([MakesFolder()])
    np.save("kv.vectors", objects) if suffix == "npy" else np.savez("kv.vectors", val=objects)
    with pytest.raises(vsm.DataError, match="not an array of numbers"):
        ours.KeyedVectors.load("kv", mmap)
    assert not os.path.exists("ran")


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("n_bytes", [1, 4])
def test_an_array_whose_header_is_too_short_is_refused(trained, mmap, n_bytes):
    trained.wv.save("kv", separately=["vectors"])
    contents = bytearray(Path("kv.vectors.npy").read_bytes())
    contents[8] -= n_bytes  # The header's length. Its padding would be read as numbers.
    Path("kv.vectors.npy").write_bytes(contents)
    with pytest.raises(vsm.DataError, match=r"kv\.vectors\.npy is damaged"):
        ours.KeyedVectors.load("kv", mmap)


def test_a_file_cannot_name_the_paths_that_are_read(trained):
    Path("kv.x").mkdir()
    np.save("secret.npy", np.ones(3))
    vars(trained.wv)["__numpys"] = ["x/../secret"]
    vars(trained.wv)["__recursive_saveloads"] = ["x/../secret"]
    Path("kv").write_bytes(pickle.dumps(trained.wv))
    assert not any("secret" in name for name in vars(ours.KeyedVectors.load("kv")))


class Pointers:
    """NumPy would take these bytes for the addresses of objects."""

    def __reduce__(self):
        maker, arguments, _ = np.zeros(1).__reduce__()
        return maker, arguments, (1, (1, 1), np.dtype(object), False, b"\x41" * 8)


def test_bytes_are_never_taken_for_objects():
    table = gensim.models.KeyedVectors(1, count=1)
    table.vectors = Pointers()
    with pytest.raises(vsm.DataError, match="neither of numbers nor of text"):
        ours.KeyedVectors.load(io.BytesIO(pickle.dumps(table)))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"})" + b"\x85" * 200_000 + b"Ns.", "a key is neither"),  # Python's stack would overflow.
        (b"\x8e" + (2**60).to_bytes(8, "little"), "cut short"),
        (b"Nr\xff\xff\xff\xff.", "a pickle of 'NoneType'"),  # Python would take 64 GB for its memo.
        (b"\x82\x01.", "opcode"),
    ],
    ids=["nested key", "long bytes", "far memo", "extension"],
)
def test_what_would_harm_pythons_unpickler_is_refused(body, reason):
    with pytest.raises(vsm.DataError, match=reason):
        ours.KeyedVectors.load(io.BytesIO(b"\x80\x04" + body))
