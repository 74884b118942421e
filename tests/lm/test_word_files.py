"""Classes, tags and morphemes that the user supplies."""

import random

import pytest

import vsmcore as vsm
from tests.lm.examples import MORPHEMES, NOUNS, TEXT, VERBS, tiny
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural import word_files

LEXICON = Lexicon.of(
    vsm.Corpus.from_tokens(["cat dog , café other more"], lowercase=True).vocabulary
)


def saved(folder, contents, name="words.txt"):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.txt", "cat\tN\ndog\tN\n,\tP\ncafé\tF\nzebra\tZ\n"),
        ("a.txt", "\ufeffword class\r\n\r\nCat  N \r\ndog N\r\n, P\r\ncafé F\r\nCAFÉ N"),
        ("a.csv", 'word,tag\ncat,N\ndog,N\n",",P\ncafé,F\n'),
        ("a.csv", "cat;N\ndog;N\n,;P\ncafé;F\n"),
        ("a.txt", 'cat,N\ndog,N\n",",P\ncafé,F\n'),
        ("a.txt", "cat N|sg\ndog N|sg\n, P|-\ncafé F|sg\n"),
        ("a.csv", "My tags\nTag;Word;Note\nN;cat;x\nN;dog;\nP;,;\nF;café;\n"),
        ("paths", "00\tcat\t5\n00\tdog\t4\n01\t,\t3\n1\tcafé\t1\n"),
    ],
)
def test_labels_as_users_save_them(tmp_path, name, contents):
    ids = word_files.label_ids(saved(tmp_path, contents, name), LEXICON, "classes")
    assert ids.tolist() == [0, 0, 1, 2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("cat N\ndog\n", "line 2: expected a word and its label"),
        ("cat N\ncat V\n", "line 2: 'cat' has another label"),
        ("N cat\nV walk\n", "no word of the vocabulary"),
        ("", "no word of the vocabulary"),
        ("cat N\ncafé F\n".encode("cp1252"), "line 2: not utf-8 text; .*encoding="),
    ],
)
def test_bad_labels(tmp_path, contents, message):
    with pytest.raises(vsm.DataError, match=message):
        word_files.label_ids(saved(tmp_path, contents), LEXICON, "classes")


@pytest.mark.parametrize(
    "contents",
    [
        "cats cat s\ndog dog\ncats ca ts\n",
        "\ufeffword\tsegments\r\ncats\tcat @@s\t100\r\ndog\tdog\t000\r\n",
        "cats\tcat\ts\ndog\tdog\n",
        "cats cat@@ s\ndog dog",
        "# Output from Morfessor Baseline 2.0.6\n3 cat + s\n1 dog\n",
    ],
)
def test_segmentations_as_users_save_them(tmp_path, contents):
    expected = {"cats": ["cat", "s"], "dog": ["dog"]}
    assert word_files.read_segmentation(saved(tmp_path, contents)) == expected


def test_another_encoding(tmp_path):
    path = saved(tmp_path, "café N\ncat N\n".encode("cp1252"))
    assert word_files.label_ids(path, LEXICON, "classes", "cp1252").tolist()[:4] == [0, 1, 1, 0]
    assert word_files.read_segmentation(path, "cp1252") == {"café": ["N"], "cat": ["N"]}


def test_given_classes_are_the_models():
    model = tiny(output="class").fit(TEXT, classes=dict.fromkeys(NOUNS, "noun"))
    classes = model._fitted.network.spec.classes
    assert {
        word
        for word in model.vocabulary
        if classes[model.vocabulary[word]] == classes[model.vocabulary["cat"]]
    } == set(NOUNS)


def test_direct_features_over_tags_treat_a_tags_words_alike(tmp_path):
    tags = dict.fromkeys(NOUNS, "one") | {noun + "s": "many" for noun in NOUNS}
    tiny("loglinear", direct_order=2, epochs=5).fit(TEXT, tags=tags).save(tmp_path / "lm.vsm")
    model = vsm.load(tmp_path / "lm.vsm")
    assert model.next_words("cat") == model.next_words("dog")
    assert {word for word, _ in model.next_words("cats", 3)} == set(VERBS)


def test_an_unseen_word_is_the_sum_of_its_morphemes(tmp_path):
    morphemes = MORPHEMES | {"kittens": ["cat", "ling", "s"], "hounds": ["dog", "s"]}
    tiny().fit(TEXT, morphemes=morphemes).save(tmp_path / "lm.vsm")
    model = vsm.load(tmp_path / "lm.vsm")
    found = model.vectors_for(
        ["kittens", "hounds", "wildcats", "catdog", "tomcat", "bulldog", "cat"]
    )
    assert found["kittens"] == pytest.approx(found["wildcats"])
    assert found["kittens"] - found["hounds"] == pytest.approx(
        found["tomcat"] - found["bulldog"], abs=1e-6
    )
    assert found["catdog"] == pytest.approx(found["tomcat"] + found["bulldog"], abs=1e-6)
    assert (found["cat"] == model.vectors["cat"]).all()
    with pytest.raises(vsm.UnknownKeyError, match="'zzz'"):
        model.vectors_for(["zzz"])


def test_morfessor_finds_stems_and_leaves_the_global_generator_alone():
    stems = ["walk", "jump", "paint", "climb", "shout", "laugh", "melt", "drift"]
    text = [[stem + ending for stem in stems for ending in ("", "ing", "ed", "ers")]]
    state = random.getstate()
    model = tiny(epochs=1).fit(text, morphemes="morfessor")
    assert model._fitted.network.spec.morphology.segmentation["painting"] == ["paint", "ing"]
    assert random.getstate() == state


def test_sigmorphon_files(real_data):
    segmentation = word_files.read_segmentation(
        real_data / "morphology/sigmorphon2022/eng.word.dev.tsv.gz"
    )
    assert len(segmentation) > 57_000
    assert not any(
        part in ("100", "010") or "@@" in part for parts in segmentation.values() for part in parts
    )
