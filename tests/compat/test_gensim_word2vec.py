import copy
import io
import pickle

import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from tests.compat.gensim_examples import assert_same_state, copy_state
from tests.samples import as_text, topic_purity, topic_sentences
from vsmcore import _storage
from vsmcore.compat.gensim import CallbackAny2Vec, KeyedVectors, LineSentence, Word2Vec

TEXT = [*topic_sentences(), ["rare", "t0w0"]]
SMALL = {"vector_size": 20, "workers": 1}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sg": 1},
        {"sg": 1, "hs": 1, "negative": 0},
        {"hs": 1},
        {"cbow_mean": 0, "alpha": 0.01},
        {"shrink_windows": False, "sample": 0},
        {"sorted_vocab": 0, "batch_words": 100, "hashfxn": len},
    ],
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
    np.testing.assert_array_equal(model.to_model().vectors[model.wv.index_to_key], model.wv.vectors)


@pytest.mark.parametrize(
    "given", [{"negative": 0}, {"window": 0}, {"alpha": -1}, {"epochs": 0}], ids=str
)
def test_a_setting_out_of_range_raises(given):
    with pytest.raises(vsm.SettingError):
        Word2Vec(**given)


def test_a_refused_argument_of_train_is_not_kept():
    model = Word2Vec(TEXT[:50], **SMALL)
    with pytest.raises(ValueError, match="epochs"):
        model.train(TEXT, epochs=-1)
    assert model.epochs == 5


def test_without_a_seed_each_model_differs():
    first, second = (Word2Vec(TEXT[:50], seed=None, **SMALL) for _ in range(2))
    assert first.seed is None
    assert not np.array_equal(first.wv.vectors, second.wv.vectors)


def test_an_exception_in_a_callback_leaves_the_weights_of_that_epoch():
    class Stopper(CallbackAny2Vec):
        def on_epoch_end(self, model):
            self.seen = model.wv.vectors.copy(), model.get_latest_training_loss()
            raise ZeroDivisionError

    model = Word2Vec(**SMALL)
    model.build_vocab(TEXT)
    start = model.wv.vectors.copy()
    with pytest.raises(ZeroDivisionError):
        model.train(TEXT, compute_loss=True, callbacks=[stopper := Stopper()])
    np.testing.assert_array_equal(model.wv.vectors, stopper.seen[0])
    assert not np.array_equal(model.wv.vectors, start)


def test_a_callback_may_reset_the_loss():
    class Recorder(CallbackAny2Vec):
        def on_epoch_end(self, model):
            losses.append(model.get_latest_training_loss())
            model.running_training_loss = 0.0

    losses = []
    Word2Vec(TEXT, compute_loss=True, callbacks=[Recorder()], **SMALL)
    total = Word2Vec(TEXT, compute_loss=True, **SMALL).get_latest_training_loss()
    assert sum(losses) == pytest.approx(total)


@pytest.mark.parametrize("settings", [{"sg": 1}, {}, {"cbow_mean": 0}], ids=str)
def test_with_the_weights_of_gensim_it_answers_as_gensim(settings):
    theirs = gensim.models.Word2Vec(TEXT, hs=1, epochs=3, alpha=0.01, **SMALL, **settings)
    ours = copy_state(theirs, Word2Vec(hs=1, **SMALL, **settings))
    asked = [*TEXT[:5], ["t1w1", "unknown", "t1w2"], ["t0w0"], []]
    # gensim looks its logarithms up in a table, which gives 0.705 for log 2.
    np.testing.assert_allclose(ours.score(asked), theirs.score(asked, len(asked)), rtol=0.03)
    assert len(ours.score(asked, total_sentences=2)) == 2
    context = ["t1w1", "unknown", 3]
    wanted, found = (dict(model.predict_output_word(context, 80)) for model in (theirs, ours))
    assert found == pytest.approx(wanted, rel=1e-4)
    assert ours.predict_output_word(["unknown"]) is None


@pytest.mark.parametrize("settings", [{"sg": 1}, {}], ids=str)
def test_gensim_can_use_the_tree_that_it_trains(settings):
    ours = Word2Vec(TEXT, hs=1, negative=0, epochs=20, **SMALL, **settings)
    theirs = copy_state(ours, gensim.models.Word2Vec(hs=1, negative=0, **SMALL, **settings))
    mixed = [f"t{topic}w0" for topic in range(8)]
    pure = [f"t0w{word}" for word in range(8)]
    scores = theirs.score([pure, mixed], 2)
    assert scores[0] > 0.7 * scores[1]


def test_training_goes_on_with_the_tree_of_gensim(tmp_path):
    settings = {"hs": 1, "negative": 0, "sg": 1, **SMALL}
    theirs = gensim.models.Word2Vec(TEXT, **settings)
    copy_state(theirs, Word2Vec(**settings)).save(tmp_path / "w.model")
    losses = []
    for keeps_tree in (True, False):
        model = Word2Vec.load(tmp_path / "w.model")
        if not keeps_tree:
            model.create_binary_tree()
        model.train(TEXT, epochs=1, start_alpha=1e-4, compute_loss=True)
        losses.append(model.get_latest_training_loss())
    assert losses[0] < 0.7 * losses[1]


def test_scores_and_predictions_need_their_loss():
    for kind in (gensim.models.Word2Vec, Word2Vec):
        with pytest.raises(RuntimeError):
            kind(TEXT[:50], **SMALL).score(TEXT)
        with pytest.raises(RuntimeError):
            kind(TEXT[:50], hs=1, negative=0, **SMALL).predict_output_word(["t0w0"])


def through_a_file(model, folder, mmap=None):
    model.save(folder / "w.model")
    opened = vsm.load(folder / "w.model").vectors
    np.testing.assert_array_equal(opened[model.wv.index_to_key], model.wv.vectors)
    return Word2Vec.load(folder / "w.model", mmap=mmap)


def through_an_open_file(model, _):
    model.save(file := io.BytesIO())
    file.seek(0)
    return Word2Vec.load(file)


@pytest.mark.parametrize(
    "copied",
    [
        through_a_file,
        lambda model, folder: through_a_file(model, folder, "r"),
        through_an_open_file,
        lambda model, _: copy.deepcopy(model),
        lambda model, _: pickle.loads(pickle.dumps(model)),
    ],
)
@pytest.mark.parametrize(
    "settings", [{}, {"hs": 1, "negative": 0}, {"hs": 1, "sorted_vocab": 0}], ids=str
)
def test_a_copy_trains_on_as_the_original_does(tmp_path, copied, settings):
    model = Word2Vec(TEXT[:200], compute_loss=True, comment="mine", **SMALL, **settings)
    model.wv.vectors_lockf = (np.arange(len(model.wv)) > 5).astype(np.float32)
    other = copied(model, tmp_path)
    assert_same_state(other, model)
    for one in (model, other):
        one.train(TEXT[200:400], epochs=1)
    assert other.total_train_time > 0
    other.total_train_time = model.total_train_time
    assert_same_state(other, model)


def test_a_mapped_model_leaves_its_arrays_in_the_file(tmp_path):
    model = through_a_file(Word2Vec(TEXT[:200], **SMALL), tmp_path, "r")
    assert _storage.checksums.mapping_of(model.wv.vectors)
    assert _storage.checksums.mapping_of(model.syn1neg)


def test_a_model_without_words_can_be_saved(tmp_path):
    Word2Vec(sg=1, **SMALL).save(tmp_path / "w.model")
    model = Word2Vec.load(tmp_path / "w.model")
    model.build_vocab(TEXT)
    model.train(TEXT)
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(TEXT, sg=1, **SMALL).wv.vectors)


def test_a_subclass_loads_as_itself(tmp_path):
    class Mine(Word2Vec):
        def __init__(self, text):
            super().__init__(text, **SMALL)
            self.n_sentences = len(text)

    Mine(TEXT[:50]).save(tmp_path / "w.model")
    model = Mine.load(tmp_path / "w.model")
    assert (type(model), model.n_sentences) == (Mine, 50)


def test_attributes_that_are_not_finite_are_saved(tmp_path):
    model = Word2Vec(TEXT[:50], **SMALL)
    model.best_loss = np.float32("inf")
    model.wv.best_score = -np.inf
    model.accuracy = np.nan
    loaded = through_a_file(model, tmp_path)
    assert (loaded.best_loss, loaded.wv.best_score) == (np.inf, -np.inf)
    assert np.isnan(loaded.accuracy)


def test_vectors_alone_are_not_a_model(tmp_path):
    Word2Vec(TEXT[:50], **SMALL).wv.save(tmp_path / "v")
    with pytest.raises(AttributeError, match=r"KeyedVectors\.load"):
        Word2Vec.load(tmp_path / "v")


@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_files_of_version_0_1_open(tmp_path, loss):
    """They are vsmcore's model with a record of the settings, or its vectors with counts."""
    core = vsm.Word2Vec(dim=20, loss=loss, threads=1).fit(TEXT)
    records, arrays = core._contents()
    attributes = {"vector_size": 20, "sg": 1, "hs": loss == "hs", "negative": 5 * (loss == "ns")}
    _storage.write(tmp_path / "m", "word2vec", records | {"gensim": attributes}, arrays)
    model = Word2Vec.load(tmp_path / "m")
    for name, array in model.to_model()._contents()[1].items():
        np.testing.assert_array_equal(array, arrays[name])
    del arrays["output"]
    _storage.write(tmp_path / "v", "vectors", {"tokenizer": records["tokenizer"]}, arrays)
    for wv in (model.wv, KeyedVectors.load(tmp_path / "v"), KeyedVectors.load(tmp_path / "m")):
        assert wv.get_vecattr("t0w0", "count") == core.vocabulary.count("t0w0")
        np.testing.assert_array_equal(wv.vectors, core.vectors.matrix)


def test_training_needs_a_vocabulary():
    for kind in (gensim.models.Word2Vec, Word2Vec):
        with pytest.raises(RuntimeError, match="first build vocabulary"):
            kind().train(TEXT, total_examples=1, epochs=1)


def test_a_text_that_subsampling_empties_still_gives_vectors():
    with pytest.warns(UserWarning, match="nothing to train on"):
        assert Word2Vec([["a", "b"]], min_count=1, sample=1e-9).wv["a"].shape == (100,)


def test_a_text_without_a_known_word_trains_nothing():
    model = Word2Vec(TEXT[:50], **SMALL)
    with pytest.warns(UserWarning, match="nothing to train on"):
        assert model.train([["x", "y"]], epochs=1) == (0, 2)


@pytest.mark.parametrize(("text", "error"), [([], RuntimeError), ([[["a"]]], TypeError)])
def test_a_bad_corpus_raises_the_error_of_gensim(text, error):
    for kind in (gensim.models.Word2Vec, Word2Vec):
        with pytest.raises(error):
            kind(text)
