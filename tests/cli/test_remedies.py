"""Each command is given a Latin-1 file and a CSV, and then what its error message advises."""

import re
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.cli.conftest import VECTORS

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")

TEXTS = ["le café noir", "le thé vert", "un café noir", "un thé vert"] * 3
LABELS = ["café", "thé"] * 6
NAMES = [f"été{row}" for row in range(len(TEXTS))]
FEATURES = np.random.default_rng(0).normal(size=(len(TEXTS), 4)).astype(np.float32)
SMALL = {"dim": 4, "epochs": 1, "threads": 1}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    fitted = {
        "lm": vsm.NgramLM(order=2).fit(TEXTS),
        "lm1": vsm.NgramLM(order=1).fit(TEXTS),
        "words": vsm.Word2Vec(min_count=1, **SMALL).fit(TEXTS),
        "dcnn": vsm.DCNN(**SMALL).fit(TEXTS, LABELS),
        "bilingual": vsm.BilingualModel(**SMALL).fit({"a": TEXTS, "b": TEXTS}),
        "conditional": vsm.ConditionalLM(**SMALL).fit(TEXTS, TEXTS),
        "images": vsm.ImageTextModel(**SMALL).fit(FEATURES, TEXTS),
    }
    home = tmp_path_factory.mktemp("models")
    for name, model in fitted.items():
        model.save(home / f"{name}.vsm")
    return home


@pytest.fixture(autouse=True)
def files(folder, models):
    for path in models.iterdir():
        Path(path.name).hardlink_to(path)


def write_lines(name, lines, encoding="utf-8"):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding=encoding)


def advised(cli, line, values):
    """The command with each option that its errors name, and no others."""
    for _ in values:
        named = re.findall(r"--[a-z-]+", cli(line)[2].rpartition("error:")[2])
        flag = next(flag for flag in named if flag in values)
        line += f" {flag} {values[flag]}"
    return line


def result_of(cli, line):
    return re.sub(r'"name":"[^"]*"', "", cli.out(f"{line} --json"))


ON_TEXT = [
    "evaluate lm.vsm {0}",
    "evaluate words.vsm {0} --task next-item -k 2",
    "evaluate bilingual.vsm a={0} b={0}",
    "evaluate conditional.vsm {0} {0}",
    "evaluate conditional.vsm {0} {0} --task perplexity",
    "compare lm.vsm lm1.vsm -t {0}",
    "generate conditional.vsm --given {0} --max-tokens 3",
    "nearest dcnn.vsm café --texts {0}",
    "nearest bilingual.vsm café --languages a,b --texts {0}",
    "nearest conditional.vsm café --texts {0}",
]


@pytest.mark.parametrize("line", ON_TEXT)
def test_a_latin_1_table_gives_what_the_clean_text_does(cli, line):
    write_lines("clean.txt", TEXTS)
    write_lines("table.csv", ["id,body", *(f"7,{text}" for text in TEXTS)], "latin-1")
    write_lines("lines.csv", TEXTS, "latin-1")
    expected = result_of(cli, line.format("clean.txt"))
    as_table = advised(cli, line.format("table.csv"), {"--column": "body", "--encoding": "latin-1"})
    as_lines = advised(cli, line.format("lines.csv"), {"--format": "lines", "--encoding": "cp1252"})
    assert result_of(cli, as_table) == expected
    assert result_of(cli, as_lines) == expected


@pytest.mark.parametrize(
    "line",
    [
        "evaluate dcnn.vsm {0}",
        "evaluate bilingual.vsm a={0} b={0} --task transfer",
        "plot confusion dcnn.vsm {0} -o out.svg",
    ],
)
def test_labelled_tables(cli, line):
    rows = list(map("{},{}".format, TEXTS, LABELS))
    write_lines("clean.csv", ["text,label", *rows])
    write_lines("latin.csv", ["body,kind", *rows], "latin-1")
    latin = line.format("latin.csv") + " --column body --label-column kind"
    latin = advised(cli, latin, {"--encoding": "latin-1"})
    assert result_of(cli, latin) == result_of(cli, line.format("clean.csv"))


@pytest.mark.parametrize(
    "line",
    [
        "evaluate images.vsm photos.npy captions.tsv",
        "generate images.vsm --given photos.npy --max-tokens 3",
        "nearest images.vsm café --given photos.npy",
        "nearest images.vsm été1 --given photos.npy --texts texts.txt",
        "encode images.vsm photos.npy --images -o out.npy",
    ],
)
def test_names_of_images(cli, line):
    def write(encoding):
        write_lines("photos.txt", NAMES, encoding)
        write_lines("texts.txt", TEXTS, encoding)
        write_lines("captions.tsv", map("{}\t{}".format, NAMES, TEXTS), encoding)

    np.save("photos.npy", FEATURES)
    write("utf-8")
    expected = result_of(cli, line)
    write("latin-1")
    assert result_of(cli, advised(cli, line, {"--encoding": "latin-1"})) == expected


def test_commands_that_train(cli):
    write_lines("table.csv", ["id,body", *(f"7,{text}" for text in TEXTS)], "latin-1")
    values = {"--column": "body", "--encoding": "latin-1"}
    cli.out(advised(cli, "word2vec -train table.csv -output out.vec -min-count 1 -iter 1", values))
    assert set(vsm.load("out.vec").keys) == set(" ".join(TEXTS).split())
    write_lines("lines.csv", TEXTS, "latin-1")
    shown = cli.out(advised(cli, "demo lines.csv", {"--format": "lines", "--encoding": "latin-1"}))
    assert "--format lines --encoding latin-1" in shown


def test_vectors_and_their_tests_each_have_an_encoding(cli):
    Path("latin.vec").write_text(VECTORS, encoding="latin-1")
    write_lines("pairs.txt", ["man café 1", "man king 5", "king queen 9"])
    line = advised(cli, "evaluate latin.vec pairs.txt", {"--vectors-encoding": "latin-1"})
    assert cli.json(line)[0]["n_covered"] == 3
    assert "café" in cli.out(advised(cli, "nearest latin.vec man", {"--encoding": "latin-1"}))


def test_parses_are_not_sent_to_an_option_that_ignores_them(cli):
    write_lines("slots.txt", ["king_obj man 1", "king_obj woman 2", "king_obj queen 3"])
    write_lines("parses.conllu", ["1\tcafé\tcafé\t_\t_\t_\t0\troot\t_\t_"], "latin-1")
    error = cli.error("evaluate royal.vec slots.txt --parses parses.conllu")
    assert "save CoNLL-U as UTF-8" in error
    assert "--encoding" not in error


def test_the_same_options_in_python():
    write_lines("clean.txt", TEXTS)
    write_lines("table.csv", ["body,kind", *map("{},{}".format, TEXTS, LABELS)], "latin-1")
    reading = {"column": "body", "encoding": "latin-1"}
    lms = {name: vsm.load(f"{name}.vsm") for name in ("lm", "lm1")}
    result = vsm.evaluate(lms["lm"], "table.csv", **reading)
    assert result.overall_score == pytest.approx(lms["lm"].perplexity(TEXTS))
    assert vsm.compare(lms, "table.csv", **reading).models == vsm.compare(lms, "clean.txt").models
    classifier = vsm.load("dcnn.vsm")
    result = vsm.evaluate(classifier, "table.csv", label_column="kind", **reading)
    assert result.confusion == vsm.evaluate(classifier, (TEXTS, LABELS)).confusion
    only_tea = {"label_column": "kind", "relabel": {"café": None}}
    assert vsm.evaluate(classifier, "table.csv", **only_tea, **reading).n_items == 6
    with pytest.warns(UserWarning, match="label_column=. does not apply to perplexity"):
        vsm.evaluate(lms["lm"], "table.csv", label_column="kind", **reading)


@pytest.mark.parametrize(
    "line",
    [
        "compare lm.vsm lm1.vsm -t kept.svg --html kept.svg",
        "compare lm.vsm lm1.vsm -t kept.* --html kept.svg",
        "compare bilingual.vsm lm.vsm -t a=kept.svg -t b=kept.svg --html kept.svg",
        "compare lm.vsm kept.svg -t topics.txt --html kept.svg",
        "plot map kept.svg man king -o kept.svg",
        "plot analogies kept.svg man king -o kept.svg",
        "plot training words.vsm kept.svg -o kept.svg",
        "plot confusion dcnn.vsm kept.svg -o kept.svg",
        "plot tree kept.svg man -o kept.svg",
        "plot projector vectors.tsv -o .",
        "mix lm.vsm lm1.vsm --validation kept.vsm -o kept.vsm",
        "word2vec -train topics.txt -read-vocab kept.svg -output kept.svg",
    ],
)
def test_no_command_replaces_its_input(cli, line):
    kept = list(map(Path, ["kept.svg", "kept.vsm", "vectors.tsv"]))
    for path in kept:
        path.write_text(VECTORS)
    assert "would replace the input" in cli.error(line)
    assert all(path.read_text() == VECTORS for path in kept)


def test_a_folder_that_cannot_be_made_is_refused_before_the_model_is_read(cli):
    assert "cannot write" in cli.error("plot projector topics.txt -o topics.txt/inner")
