from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import SEEN, UNSEEN, pictured, said


@pytest.fixture(autouse=True)
def files(folder):
    for part, things in {"train": SEEN, "test": UNSEEN}.items():
        for language in ("en", "de", "fr"):
            Path(f"{part}.{language}").write_text("\n".join(said(things, language)))
        np.save(f"{part}.npy", pictured(things))
        Path(f"{part}.txt").write_text("".join(f"p{row}\n" for row in range(len(things))))
        Path(f"{part}.tsv").write_text(
            "".join(f"p{row}\t{text}\n" for row, text in enumerate(said(things, "en")))
        )


def test_bilingual(cli):
    corpora, held_out = (
        "en=train.en de=train.de en=train.en fr=train.fr",
        "--validation de=test.de --validation fr=test.fr",
    )
    assert "36 words, en, de, fr, validation recall at 1 1.000" in cli.out(
        f"train bilingual {corpora} {held_out} -o m.vsm --dim 16"
    )
    assert cli.out("nearest m.vsm de3 --languages de,fr -k 1 --measure csls").split()[0] == "fr3"
    assert cli.out("nearest m.vsm de3 --languages de,en --texts test.en -k 1").startswith(
        "en3 en7 en11"
    )
    assert min(map(float, cli.out("score m.vsm en=test.en de=test.de").split())) > 0.8
    assert cli.json("encode m.vsm test.de --language de -o de.npy")["dim"] == 16
    assert cli.json("evaluate m.vsm de=test.de fr=test.fr")[0]["score"] == 1
    Path("words.txt").write_text("en1 de1\n")
    assert cli.json("evaluate m.vsm words.txt --task dictionary --languages en,de")[0]["score"] == 1
    for language in ("en", "de"):
        Path(f"{language}.csv").write_text(f"text,label\n{language}1,a\n{language}2,b\n")
    assert cli.json("evaluate m.vsm en=en.csv de=de.csv --task transfer")[0]["score"] == 1
    assert "give --language" in cli.error("encode m.vsm test.de")
    assert "writes no text" in cli.error("generate m.vsm")


def test_a_table_of_pairs(cli):
    Path("pairs.tsv").write_text(
        "en\tde\n" + "".join(map("{}\t{}\n".format, said(SEEN, "en"), said(SEEN, "de")))
    )
    cli.out("train bilingual pairs.tsv --languages en,de -o m.vsm --dim 16")
    assert len(cli.out("score m.vsm pairs.tsv --languages en,de").split()) == 400
    assert "expected LANG=FILE" in cli.error("train bilingual pairs.tsv -o m.vsm")


def test_conditional(cli):
    options = "--validation test.de test.en --dim 16 --epochs 2"
    cli.out(f"train conditional-lm train.de train.en -o m.vsm {options}")
    model, pair = vsm.load("m.vsm"), (Path("test.de"), Path("test.en"))
    assert cli.out("generate m.vsm --given test.de --beams 2").splitlines() == model.generate(
        pair[0], beams=2
    )
    assert cli.json("generate m.vsm de1 de5 de9") == [model.generate("de1 de5 de9")]
    assert list(
        map(float, cli.out("score m.vsm test.en --given test.de").split())
    ) == pytest.approx(model.score(*pair), abs=1e-5)
    assert cli.json("score m.vsm test.en --given test.de --perplexity")[
        "perplexity"
    ] == model.perplexity(*pair)
    assert cli.json("evaluate m.vsm test.de test.en")[0]["metric"] == "bleu"
    assert "--temperature does not apply" in cli.error("generate m.vsm de1 --temperature 0.5")
    assert "error: -n does not apply" in cli.error("generate m.vsm de1 -n 2")
    assert "test.de has 5, train.en has 400" in cli.error(
        "train conditional-lm test.de train.en -o n.vsm -q"
    )


def test_images(cli):
    options = "--dim 16 --batch-size 16 --caption-text test.en"
    cli.out(f"train image-text train.npy train.tsv -o m.vsm {options}")
    assert cli.out("nearest m.vsm en6 --given test.npy -k 1").split()[0] == "p2"
    assert cli.out("nearest m.vsm p2 --given test.npy --texts test.en -k 1").startswith(
        "en2 en6 en10"
    )
    assert cli.out("generate m.vsm --given test.npy").splitlines() == vsm.load("m.vsm").caption(
        "test.npy"
    )
    assert len(cli.out("score m.vsm test.tsv --given test.npy").split()) == 5
    assert cli.json("encode m.vsm test.npy --images -o images.npy")["n_texts"] == 5
    assert "images at 10" in cli.out("evaluate m.vsm test.npy test.tsv")
    assert cli.json("evaluate m.vsm test.npy test.tsv --task bleu")[0]["n_items"] == 5
    assert "needs --given" in cli.error("generate m.vsm")
