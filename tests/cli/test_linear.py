"""The commands on a linear classifier, in its own files and in fastText's."""

import json
from pathlib import Path

import fasttext
import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import tagged

TEXTS, LABELS = zip(*(pair for pair in zip(*tagged(400), strict=True) if pair[1]), strict=True)
AS_FASTTEXT = "--no-lowercase --no-split-punctuation --buckets 2000"


@pytest.fixture(autouse=True)
def files(folder):
    pairs = list(zip(TEXTS, LABELS, strict=True))
    lines = ("".join(f"__label__{one} " for one in own) + f"{text}\n" for text, own in pairs)
    Path("train.txt").write_text("".join(lines))
    Path("train.csv").write_text("text,label\n" + "".join(f"{a},{' '.join(b)}\n" for a, b in pairs))
    Path("new.txt").write_text("the cat was so\nit eel dog was\n")


def labels_in(printed):
    return [sorted(line.split("\t")) for line in printed.splitlines()]


@pytest.mark.parametrize("target", ["m.vsm", "m.bin", "m.ftz"])
def test_each_kind_of_file_is_trained_applied_and_evaluated(cli, target):
    result = cli.json(f"train linear train.txt -o {target} --validation train.txt {AS_FASTTEXT}")
    assert (result["n_texts"], result["classes"]) == (len(TEXTS), ["cat", "dog", "eel"])
    assert result["validation_accuracy"] == 1
    assert labels_in(cli.out(f"predict {target} new.txt")) == [["cat"], ["dog", "eel"]]
    assert cli.json(f"evaluate {target} train.txt --top 3")[0]["recall"] == 1
    assert cli.json(f"info {target}")["kind"] == "linear"
    if target != "m.vsm":
        theirs = fasttext.load_model(target)
        assert theirs.is_quantized() == (target == "m.ftz")
        assert theirs.predict(["the cat was so"])[0] == [["__label__cat"]]


def test_one_text_gets_the_answer_that_it_has_in_a_batch():
    model = vsm.LinearClassifier().fit(TEXTS, LABELS)
    texts = ["The CAT, so", "", "ΔΣ.Δ dog\neel"]
    assert [model.top_labels(text, 2) for text in texts] == model.top_labels(texts, 2)
    assert [model.predict(text) for text in texts] == model.predict(texts)
    with pytest.raises(vsm.DataError, match="lone surrogate"):
        model.predict("\ud800")


def test_a_table_trains_the_same_model(cli):
    Path("run.toml").write_text('label_separator = " "\n')
    cli.out("train linear train.txt -o a.vsm --threads 1")
    cli.out("train linear train.csv -o b.vsm --threads 1 --config run.toml")
    assert np.array_equal(vsm.load("a.vsm").encode(TEXTS), vsm.load("b.vsm").encode(TEXTS))


def test_pretrained_vectors_and_fewer_rows(cli):
    Path("pets.vec").write_text("2 3\ncat 1 0 0\ndog 0 1 0\n")
    cli.out("train linear train.txt -o m.vsm --vectors pets.vec")
    assert vsm.load("m.vsm").vectors.dim == 3
    cli.out("train linear train.txt -o m.vsm --quantize --max-rows 40")
    facts = cli.json("info m.vsm")
    assert facts["n_words"] + facts["n_buckets"] == 40
    assert labels_in(cli.out("predict m.vsm new.txt"))[0] == ["cat"]


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
def test_precision_and_recall_are_fasttexts(cli, loss):
    # With fewer than eleven threads, fastText leaves part of its matrix unset.
    theirs = fasttext.train_supervised(
        "train.txt", dim=4, epoch=3, lr=0.3, loss=loss, thread=11, verbose=0
    )
    theirs.save_model("m.bin")
    with open("train.txt", "a") as file:
        file.write("__label__new so cat\n__label__new __label__dog it dog\n")
    for k, threshold in [(1, 0), (2, 0), (3, 0.3)]:
        (result,) = cli.json(f"evaluate m.bin train.txt --top {k} --threshold {threshold}")
        found = result["n_covered"], result["precision"], result["recall"]
        assert found == pytest.approx(theirs.test("train.txt", k, threshold))


def test_tests_of_words_get_a_fasttext_classifiers_vectors(cli):
    cli.out(f"train linear train.txt -o m.bin {AS_FASTTEXT}")
    Path("pairs.txt").write_text("cat dog 3\ncat so 1\nso it 5\n")
    (result,) = cli.json("evaluate m.bin pairs.txt --task similarity")
    assert result["score"] == vsm.evaluate(vsm.Vectors.load("m.bin"), "pairs.txt").score


@pytest.mark.filterwarnings("default:words.vsm")
def test_convert(cli):
    cli.out(f"train linear train.txt -o m.vsm {AS_FASTTEXT}")
    expected = json.loads(cli.out("predict m.vsm new.txt --json").splitlines()[0])
    cli.out("convert m.vsm m.bin --classifier")
    assert json.loads(cli.out("predict m.bin new.txt --json").splitlines()[0]) == expected
    cli.out("convert m.bin m.ftz")
    cli.out("convert m.ftz small.vsm --classifier")
    assert labels_in(cli.out("predict small.vsm new.txt")) == [["cat"], ["dog", "eel"]]
    assert Path("m.ftz").stat().st_size < Path("m.bin").stat().st_size
    assert "only the word vectors" in cli("convert m.bin words.vsm")[2]
    cli.out("convert m.vsm words.vec --limit 3")
    assert vsm.load("words.vec").keys == vsm.load("words.vsm").keys[:3]
    assert "quantised already" in cli.error("convert m.ftz again.ftz --max-rows 9")
    assert "--float16 does not apply" in cli.error("convert m.bin again.ftz --float16")


def test_errors_come_before_training(cli):
    assert "need --quantize" in cli.error("train linear train.txt -o m.bin --max-rows 9")
    assert "missing.vec" in cli.error("train linear train.txt -o m.bin --vectors missing.vec")
    assert "missing.txt" in cli.error("train linear train.txt -o m.bin --validation missing.txt")
