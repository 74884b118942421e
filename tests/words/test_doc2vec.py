import collections
import itertools
import json

import numpy as np
import pandas as pd
import pytest

import vsmcore as vsm
from tests.backend.doc2vec_reference import inferred
from vsmcore._cpu import simd_levels
from vsmcore._files.checksums import mapping_of

Tagged = collections.namedtuple("Tagged", "words tags")

MODELS = {
    "dbow": {"train_words": False},
    "dbow with words": {"train_words": True},
    "dm": {"architecture": "dm"},
    "dm by sums": {"architecture": "dm", "combine": "sum"},
    "dm concatenated": {"architecture": "dm", "combine": "concat", "window": 2},
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
every_loss = pytest.mark.parametrize("loss", ["ns", "nce", "hs", "hs+ns"])


def documents(count, seed=0):
    """Document i is about topic i % 4: it has that topic's words, among common ones."""
    random = np.random.default_rng(seed)
    topics = np.arange(count) % 4
    texts = []
    for topic in topics:
        words = [f"t{topic}w{word}" for word in random.integers(25, size=14)]
        words += [f"common{word}" for word in random.integers(100, size=14)]
        texts.append(" ".join(random.permutation(words)))
    return texts, topics


TEXTS, TOPICS = documents(400)


def small(**settings):
    usual = {
        "dim": 12,
        "window": 5,
        "epochs": 15,
        "sample": 0,
        "threads": 1,
        "device": "cpu",
        "min_count": 1,
    }
    return vsm.Doc2Vec(**usual | settings)


def accuracy(known, known_topics, asked, topics):
    """Of the nearest topic's mean."""
    centre = known.mean(axis=0)
    means = [(known - centre)[known_topics == topic].mean(axis=0) for topic in range(4)]
    return np.mean(((asked - centre) @ np.transpose(means)).argmax(axis=1) == topics)


@every_model
@every_loss
def test_trained_and_inferred_vectors_share_a_space(model, loss):
    fitted = small(loss=loss, **model).fit(TEXTS)
    trained = fitted.document_vectors.matrix
    new_texts, new_topics = documents(100, seed=1)
    assert fitted.document_vectors.keys == list(range(400))
    # In a concatenation the words around explain much of the topic. gensim has 0.60 to 0.86 here.
    least = 0.55 if model.get("combine") == "concat" else 0.9
    assert accuracy(trained, TOPICS, trained, TOPICS) > least
    assert accuracy(trained, TOPICS, fitted.encode(new_texts), new_topics) > least


@every_model
def test_it_learns_on_a_gpu(gpu, model):
    fitted = small(**model | {"device": "cuda", "epochs": 12, "learning_rate": 0.1}).fit(TEXTS[:60])
    trained = fitted.document_vectors.matrix
    assert accuracy(trained, TOPICS[:60], trained, TOPICS[:60]) > 0.8


@every_model
@every_loss
def test_inference_matches_the_reference_at_every_level(model, loss, monkeypatch):
    settings = {"dim": 37, "epochs": 2, "inference_epochs": 3, "sample": 0.003, "loss": loss}
    fitted = small(**settings | model).fit(TEXTS, tags=zip(TOPICS, TOPICS + 4, strict=True))
    text = f"unknown {TEXTS[0]} {TEXTS[1]} words"
    ids = fitted._fitted.word_index.read([text]).ids.tolist()
    expected = inferred(fitted._fitted.inference(), ids, 3)
    assert np.abs(expected).max() > 0.01
    for level in simd_levels():
        monkeypatch.setenv("VSMCORE_SIMD", level)
        np.testing.assert_allclose(fitted.encode(text), expected, atol=2e-5)


@every_model
def test_a_text_always_gets_the_same_vector(model, monkeypatch, tmp_path):
    monkeypatch.setattr("vsmcore.words.doc2vec.inference._MULTIPLY_ADDS_PER_CALL", 1e5)
    fitted = small(epochs=3, **model).fit(TEXTS)
    together = fitted.encode(TEXTS[:40])
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS[:40]))
    fitted.save(tmp_path / "model.vsm")
    for again in [
        [fitted.encode(text) for text in TEXTS[:40]],
        fitted.encode(TEXTS[39::-1])[::-1],
        fitted.encode(text.split() for text in TEXTS[:40]),
        fitted.encode([Tagged(text.split(), [7]) for text in TEXTS[:40]]),
        fitted.encode([f"{text} unheard" for text in TEXTS[:40]]),
        fitted.encode(tmp_path / "texts.txt"),
        fitted.set_params(threads=3, window=9, seed=5).encode(TEXTS[:40]),
        vsm.load(tmp_path / "model.vsm").encode(TEXTS[:40]),
    ]:
        np.testing.assert_array_equal(again, together)
    assert not fitted.encode("unheard").any()


def test_inference_epochs_can_be_changed_and_are_saved(tmp_path):
    fitted = small(epochs=3).fit(TEXTS)
    before = fitted.encode(TEXTS[0])
    fitted.set_params(inference_epochs=30).save(tmp_path / "model.vsm")
    assert np.linalg.norm(fitted.encode(TEXTS[0])) > np.linalg.norm(before)
    np.testing.assert_array_equal(
        vsm.load(tmp_path / "model.vsm").encode(TEXTS[0]), fitted.encode(TEXTS[0])
    )


@pytest.mark.parametrize("name", ["dbow", "dbow with words", "dm"])
def test_a_shared_tag_lies_among_its_documents(name):
    tags = [[f"d{number}", f"topic{topic}"] for number, topic in enumerate(TOPICS)]
    vectors = small(**MODELS[name]).fit(TEXTS, tags=tags).document_vectors
    assert vectors.keys[:4] == ["d0", "topic0", "d1", "topic1"]
    assert len(vectors) == 404
    own = np.array([vectors[f"d{number}"] for number in range(400)])
    shared = np.array([vectors[f"topic{topic}"] for topic in range(4)])
    assert accuracy(own, TOPICS, shared, range(4)) == 1


def test_every_way_of_giving_tags_is_the_same(tmp_path):
    names = [str(1000 + number) for number in range(400)]
    frame = pd.DataFrame({"id": list(map(int, names)), "text": TEXTS})
    frame.to_csv(tmp_path / "a.csv")
    frame.astype({"id": float}).to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    tagged = [Tagged(text.split(), [name]) for text, name in zip(TEXTS, names, strict=True)]

    class Stream:
        def __iter__(self):
            return iter(tagged)

    expected = small(epochs=1).fit(TEXTS, tags=names).document_vectors
    for fitted in [
        small(epochs=1).fit(frame["text"], tags=frame["id"].astype(str)),
        small(epochs=1).fit(
            vsm.Corpus.from_tokens(TEXTS), tags=([name, name, None] for name in names)
        ),
        small(epochs=1).fit(tagged),
        small(epochs=1).fit(Stream()),
        small(epochs=1).fit(pd.Series(tagged)),
        small(epochs=1).fit(pd.Series(tagged).to_numpy()),
        *(
            small(epochs=1).fit(tmp_path / f"a.{suffix}", column="text", tag_columns="id")
            for suffix in ("csv", "parquet", "jsonl")
        ),
    ]:
        assert fitted.document_vectors.keys == names
        np.testing.assert_array_equal(fitted.document_vectors.matrix, expected.matrix)


def test_a_table_with_gaps_and_lists(tmp_path):
    rows = [
        {"id": 1, "genres": ["x", "y"], "text": "a b\nc"},
        {"id": 2, "genres": None, "text": None},
        {"id": None, "genres": [], "text": "c b a"},
        {"id": 4, "genres": "y", "text": ["a", "c"]},
    ]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    fitted = small().fit(tmp_path / "a.jsonl", column="text", tag_columns=["id", "genres"])
    assert fitted.document_vectors.keys == ["1", "x", "y", "2", "4"]


@every_model
def test_a_document_with_no_known_word_has_zeros(model):
    vectors = small(epochs=1, min_count=2, **model).fit(["", *TEXTS, "once"]).document_vectors
    assert vectors.matrix.any(axis=1).tolist() == [False, *[True] * 400, False]


@pytest.mark.parametrize(
    ("tags", "settings", "complaint"),
    [
        (["a"], {}, "2 documents, but tags for 1"),
        ([[], None], {}, "no document has a tag"),
        (["a", 1], {}, "all strings or all integers"),
        ([1, 1.5], {}, "document 2 has the tag 1.5"),
        ("id", {}, "tag_columns"),
        ([[1], [2, 3]], MODELS["dm concatenated"], "the first has 1 and document 2 has 2"),
        (None, {"combine": "concat"}, "is for architecture='dm'"),
        (None, MODELS["dm concatenated"] | {"window": 10**9}, "too many to concatenate"),
    ],
)
def test_refusals(tags, settings, complaint):
    with pytest.raises(vsm.Error, match=complaint):
        small(**settings).fit(["a b", "b c"], tags=tags)


def test_word_vectors_exist_only_if_they_were_trained(tmp_path):
    assert small().fit(TEXTS).vectors.nearest("t1w0", k=1)[0][0].startswith("t1")
    with pytest.raises(vsm.SettingError, match="train_words=True"):
        _ = small(train_words=False, epochs=1).fit(TEXTS).vectors
    small(train_words=False, epochs=1).fit(TEXTS).save(tmp_path / "model.vsm")
    with pytest.raises(vsm.SettingError, match="train_words=True"):
        vsm.Vectors.load(tmp_path / "model.vsm")


@pytest.mark.parametrize("name", ["dbow with words", "dm concatenated"])
def test_a_loaded_model_maps_its_vectors(name, tmp_path):
    fitted = small(epochs=1, **MODELS[name]).fit(TEXTS)
    fitted.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    for found, expected in [
        (loaded.document_vectors, fitted.document_vectors),
        (loaded.vectors, fitted.vectors),
        (vsm.Vectors.load(tmp_path / "model.vsm"), fitted.vectors),
    ]:
        assert mapping_of(found.matrix) is not None
        np.testing.assert_array_equal(found.matrix, expected.matrix)
    loaded.save(tmp_path / "again.vsm")
    assert (tmp_path / "again.vsm").read_bytes() == (tmp_path / "model.vsm").read_bytes()


def test_a_resumed_model_has_the_vectors_of_its_last_epoch(tmp_path):
    def stop(model, epoch):
        raise StopIteration

    small(epochs=2).fit(TEXTS, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    resumed = small(epochs=2).fit(TEXTS, checkpoint=tmp_path / "run.vsm", resume=True)
    expected = small(epochs=2).fit(TEXTS).document_vectors
    np.testing.assert_array_equal(resumed.document_vectors.matrix, expected.matrix)


def test_one_tree_gets_one_vector():
    fitted = small(epochs=1).fit(TEXTS)
    np.testing.assert_array_equal(
        fitted.encode(vsm.Tree("(1 (1 t0w0) (1 t0w1))")), fitted.encode("t0w0 t0w1")
    )


def test_words_start_from_pretrained_vectors():
    given = vsm.Vectors(["t0w0"], np.full((1, 12), 3.0))
    fitted = small(epochs=1, learning_rate=1e-6).fit(TEXTS, vectors=given)
    np.testing.assert_allclose(fitted.vectors["t0w0"], 3, atol=1e-3)


@every_model
def test_deterministic_training_ignores_the_threads(model):
    texts = list(itertools.islice(itertools.cycle(TEXTS), 12_000))
    one, many = (
        small(epochs=1, deterministic=True, threads=threads, **model).fit(texts).document_vectors
        for threads in (1, 3)
    )
    np.testing.assert_array_equal(one.matrix, many.matrix)


def test_a_checkpoint_is_refused_for_other_tags(tmp_path):
    options = {"checkpoint": tmp_path / "run.vsm", "resume": True}
    small(epochs=1).fit(TEXTS, tags=TOPICS, **options)
    with pytest.raises(vsm.DataError, match="resume with the same data"):
        small(epochs=1).fit(TEXTS, tags=TOPICS[::-1], **options)


def test_a_pipeline_keeps_its_labels_from_the_model():
    model = small(epochs=1)
    assert model.fit_transform(TEXTS, TOPICS).shape == (400, 12)
    assert len(model.document_vectors) == 400
    with pytest.warns(UserWarning, match="give tags as tags="):
        assert len(model.fit(TEXTS, TOPICS).document_vectors) == 400


def test_a_short_text_of_frequent_words_is_not_subsampled_away():
    fitted = small(sample=1e-6, epochs=3).fit(TEXTS)
    assert fitted.encode([f"t1w{word}" for word in range(25)]).any(axis=1).all()


def test_a_text_is_covered_if_all_its_words_are_known():
    fitted = small(epochs=1).fit(TEXTS)
    assert [fitted._covers(text) for text in ("t0w0 t1w1", "t0w0 unheard")] == [True, False]


def test_a_gpu_says_what_to_lower_in_a_concatenation(gpu):
    with pytest.raises(vsm.DeviceError, match="lower window or dim"):
        small(architecture="dm", combine="concat", dim=300, window=10, device="cuda").fit(TEXTS)


@pytest.mark.parametrize("gap", ["", "NaN"])
def test_joined_exports_whose_ids_became_floats(gap, tmp_path):
    export = f'\ufeff"id";version;text\r\n7.0;1.0;a b\r\n{gap};1.5;b a\r\n'
    (tmp_path / "a.csv").write_bytes(2 * export.encode())
    fitted = small().fit(tmp_path / "a.csv", column="text", tag_columns=["id", "version"])
    assert fitted.document_vectors.keys == ["7", "1.0", "1.5"]
    assert fitted.vocabulary.keys == ["a", "b"]


def test_tags_in_a_data_frame():
    tags = pd.DataFrame({"id": [1, None], "author": [8, 9]})
    assert small().fit(["a b", "b a"], tags=tags).document_vectors.keys == [1, 8, 9]
