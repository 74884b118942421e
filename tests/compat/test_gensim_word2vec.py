import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import as_text, topic_purity, topic_sentences
from vsmcore.compat.gensim import CallbackAny2Vec, LineSentence, Word2Vec

TEXT = [*topic_sentences(), ["rare", "t0w0"]]
SMALL = {"vector_size": 20, "workers": 1}


@pytest.mark.parametrize(
    "settings",
    [{}, {"sg": 1}, {"sg": 1, "hs": 1, "negative": 0}, {"shrink_windows": False, "sample": 0}],
    ids=str,
)
def test_it_learns_what_gensim_learns(settings):
    theirs, ours = (
        kind(TEXT, epochs=20, **SMALL, **settings) for kind in (gensim.models.Word2Vec, Word2Vec)
    )
    assert topic_purity(ours.wv.to_vectors()) > 0.95
    assert topic_purity(vsm.Vectors(theirs.wv.index_to_key, theirs.wv.vectors)) > 0.95


@pytest.mark.parametrize(
    "settings", [{}, {"min_count": 1}, {"max_final_vocab": 30}, {"min_count": 300}], ids=str
)
def test_vocabularies_and_totals_agree(settings):
    facts = []
    for kind in (gensim.models.Word2Vec, Word2Vec):
        model = kind(**SMALL, **settings)
        model.build_vocab(TEXT)
        kept, read = model.train(TEXT, total_examples=model.corpus_count, epochs=2)
        counts = {key: model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key}
        facts.append((kept, (counts, read, model.corpus_count, model.corpus_total_words)))
    assert facts[1][1] == facts[0][1]
    assert facts[1][0] == pytest.approx(facts[0][0], rel=0.05)


def test_every_way_to_give_text_gives_one_model(tmp_path):
    (path := tmp_path / "text").write_text(as_text(TEXT))
    wanted = Word2Vec(TEXT, **SMALL).wv.vectors
    for given in (
        {"corpus_file": path},
        {"sentences": LineSentence(path)},
        {"sentences": iter(TEXT)},
    ):
        np.testing.assert_array_equal(Word2Vec(**given, **SMALL).wv.vectors, wanted)


@pytest.mark.parametrize("options", [{}, {"max_sentence_length": 2}, {"limit": 3}], ids=str)
def test_line_sentences(tmp_path, options):
    (path := tmp_path / "text").write_text("a b  c\n\ncafé e\r\nf g h i j")
    wanted = list(gensim.models.word2vec.LineSentence(str(path), **options))
    assert list(LineSentence(path, **options)) == wanted
    with path.open("rb") as file:
        assert list(LineSentence(file, **options)) == wanted
    assert Word2Vec(LineSentence(path, **options), min_count=1, sample=0).corpus_count == len(
        wanted
    )


def test_callbacks_come_in_the_order_of_gensim():
    def events_of(kind):
        events = []
        names = [name for name in vars(CallbackAny2Vec) if name.startswith("on_")]
        methods = {
            name: lambda _, model, name=name: events.append(
                (name, model.get_latest_training_loss() > 0)
            )
            for name in names
        }
        watcher = type("Watcher", (CallbackAny2Vec,), methods)()
        kind(TEXT, epochs=2, compute_loss=True, callbacks=[watcher], **SMALL)
        return events

    assert events_of(Word2Vec) == events_of(gensim.models.Word2Vec)


def test_a_saved_model_grows_with_its_old_words_locked(tmp_path):
    Word2Vec(TEXT, sg=1, **SMALL).save(tmp_path / "w.model")
    model = Word2Vec.load(tmp_path / "w.model")
    before = model.wv.to_vectors()
    more = [[word.replace("t3w0", "new") for word in sentence] for sentence in TEXT]
    model.build_vocab(more, update=True)
    model.wv.vectors_lockf = np.array([key == "new" for key in model.wv.index_to_key], np.float32)
    model.train(more, total_examples=len(more), epochs=5)
    np.testing.assert_array_equal(model.wv[before.keys], before.matrix)
    assert model.wv.most_similar("new")[0][0].startswith("t3")
    assert (model.sg, model.vector_size) == (1, 20)
    np.testing.assert_array_equal(vsm.load(tmp_path / "w.model").vectors.matrix, before.matrix)
    np.testing.assert_array_equal(model.to_model().vectors.matrix, model.wv.vectors)


@pytest.mark.parametrize(
    "given",
    [
        {"max_vocab_size": 10},
        {"cbow_mean": 0},
        {"hashfxn": len},
        {"null_word": 1},
        {"trim_rule": len},
        {"sorted_vocab": 0},
        {"batch_words": 5},
        {"hs": 1},
        {"negative": 0},
    ],
    ids=lambda given: next(iter(given)),
)
def test_what_cannot_be_honoured_raises(given):
    with pytest.raises(vsm.SettingError, match=next(iter(given))):
        Word2Vec(**given)


def test_training_needs_a_vocabulary():
    for kind in (gensim.models.Word2Vec, Word2Vec):
        with pytest.raises(RuntimeError, match="first build vocabulary"):
            kind().train(TEXT, total_examples=1, epochs=1)


def test_a_text_that_subsampling_empties_still_gives_vectors():
    with pytest.warns(UserWarning, match="nothing to train on"):
        assert Word2Vec([["a", "b"]], min_count=1, sample=1e-9).wv["a"].shape == (100,)
