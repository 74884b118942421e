import pytest

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore.datasets.files import obtainable
from vsmcore.evaluation.rows import read_rows
from vsmcore.evaluation.similarity import read_pairs

SIZES = {
    "google": 19_544,
    "msr": 8000,
    "wordsim353": 353,
    "wordsim353-similarity": 203,
    "wordsim353-relatedness": 252,
    "simlex999": 999,
    "men": 3000,
    "men-dev": 2000,
    "men-test": 1000,
    "rg65": 65,
    "rare-words": 2034,
    "esl50": 50,
    "esl40": 40,
    "ap": 402,
    "battig": 5231,
    "esslli-nouns": 44,
    "esslli-verbs": 45,
    "pado": 412,
    "mcrae": 1444,
    "ml2008": 3600,
    "ml2010": 5832,
    "gs2011": 2500,
    "sick": 4927,
    "sick-trial": 500,
    "sick-train": 4500,
    "stsb": 1379,
    "stsb-dev": 1500,
    "stsb-train": 5749,
}
WORDS = ["tiger", "cat", "sun", "sunlight", "good", "better", "rough", "rougher"]
VECTORS = vsm.Vectors(WORDS, [[row, 1, row % 2] for row in range(8)])


@pytest.mark.parametrize("name", [name for name in vsm.datasets.names() if name != "ptb"])
def test_every_item_is_read(real_data, name):
    result = vsm.evaluate(VECTORS, name)
    assert (result.name, result.n_items) == (name, SIZES[name])
    assert result.task == vsm.datasets.describe(name).task
    assert len(result.sections) == {"google": 14, "ml2010": 3}.get(name, 0)
    if name != "esl40":  # Five words in a row could be several things.
        as_a_file = vsm.evaluate(VECTORS, vsm.datasets.path(name))
        assert (as_a_file.task, as_a_file.n_items) == (result.task, result.n_items)


@pytest.mark.parametrize(
    ("name", "pair", "rating"),
    [("simlex999", ["old", "new"], 1.58), ("wordsim353", ["love", "sex"], 6.77)],
)
def test_the_rating_comes_from_the_right_column(real_data, name, pair, rating):
    pairs, ratings = read_pairs(read_rows(vsm.datasets.path(name), "utf-8"))
    assert (pairs[0], ratings[0]) == (pair, rating)


@pytest.mark.parametrize(
    ("name", "other_form"),
    [
        ("wordsim353", "similarity/wordsim353/combined.csv"),
        ("msr", "analogy/msr/msr.csv.gz"),
        ("men", "similarity/men/MEN_dataset_lemma_form_full"),
    ],
)
def test_other_forms_of_a_set_agree(real_data, name, other_form):
    named, other = (vsm.evaluate(VECTORS, data) for data in (name, real_data / other_form))
    assert (other.n_items, other.n_covered) == (named.n_items, named.n_covered)
    assert other.overall_score == pytest.approx(named.overall_score)
    assert other.n_covered > 0


def test_names_are_looked_up_under_the_data_folder(tmp_path, monkeypatch):
    (tmp_path / "analogy/msr").mkdir(parents=True)
    (tmp_path / "analogy/msr/msr.txt").write_text("good better rough rougher\n")
    monkeypatch.setenv("VSMCORE_DATA", str(tmp_path))
    assert obtainable(("analogy", "similarity")) == ["msr"]
    assert vsm.evaluate(VECTORS, "MSR").n_covered == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rg65", "set VSMCORE_DATA to a folder that holds similarity/rg65/"),
        ("simlex", "did you mean 'simlex999'"),
        ("toefl", "the sets are google, msr"),
        ("pairs.txt", "cannot read pairs.txt"),
    ],
)
def test_a_missing_set(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VSMCORE_DATA", raising=False)
    with pytest.raises(vsm.FileError, match=message):
        vsm.evaluate(VECTORS, name)


def test_a_model_is_scored_by_its_vectors(evaluate):
    text = "t0w0 t0w1 9\nt0w0 t1w0 1\nt2w0 t3w0 2\n"
    model = vsm.Word2Vec(dim=5, epochs=1, threads=1, device="cpu")
    with pytest.raises(vsm.NotFittedError):
        evaluate(model, text)
    assert evaluate(model.fit(topic_sentences(200)), text) == evaluate(model.vectors, text)
    with pytest.raises(vsm.SettingError, match="Vectors or a model, not str"):
        evaluate("model.vsm", text)
