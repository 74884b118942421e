"""Runs the examples of a page, in a folder that has toy versions of the files that they name."""

import contextlib
import doctest
import gzip
import json
import lzma
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vsmcore as vsm
from tests.sentences.examples import reviews
from vsmcore import datasets
from vsmcore.cli import main

ROOT = Path(__file__).parents[2]
WORDS = """the a of company united red old army paris rome king queen man woman whale cat dog
runs sat beach on times""".split()  # noqa: SIM905


def write_files():
    random = np.random.default_rng(0)

    def lines(count):
        return [" ".join(random.choice([*WORDS, "new york"], 6)) for _ in range(count)]

    def write(name, rows, opener=open):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with opener(name, "wt") as file:
            file.writelines(row + "\n" for row in rows)

    for name in [
        "news.txt",
        "books/one.txt",
        "train.txt",
        "valid.txt",
        "test.txt",
        "new.txt",
        "sentences.txt",
    ]:
        write(name, lines(120))
    write("wiki.txt.xz", lines(300), lzma.open)
    write("books.txt.gz", lines(120), gzip.open)
    write("web.jsonl", (json.dumps({"text": line}) for line in lines(9)))
    for part in ("train", "val", "test", "crawl", "texts"):
        write(f"{part}.en", english := lines(20))
        write(f"{part}.de", (line.replace("dog", "hund") for line in english))
    for name in ("reviews.csv", "test.csv"):
        write(name, ["text,label", *map(",".join, zip(*reviews(30), strict=True))])
    write("reviews.fasttext", map("__label__{1} {0}".format, *reviews(30)))
    write("tickets.csv", ["id,text", *map("T{},{}".format, range(9), lines(9))])
    scored = zip(lines(20), lines(20), map(str, range(20)), strict=True)
    write("pairs.csv", ["first,second,score", *map(",".join, scored)])
    pictures = [f"{name}.jpg" for name in "abcdef"]
    write("captions.tsv", map("\t".join, zip(pictures, lines(6), strict=True)))
    Path("pictures").mkdir()
    for name in [*map("pictures/{}".format, pictures), "new.jpg", "dog.jpg"]:
        Image.fromarray(random.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(name)
    pairs = random.choice(WORDS, (20, 4))
    write(
        f"data/{datasets.describe('wordsim353').file}",
        (f"{a}\t{b}\t{random.random()}" for a, b, _, _ in pairs),
    )
    write(f"data/{datasets.describe('google').file}", map(" ".join, pairs), gzip.open)
    vsm.NgramLM(smoothing="witten-bell").fit("train.txt").save("other.arpa")
    vsm.Word2Vec().fit("wiki.txt.xz").save("wiki.vsm")


def write_crawl():
    """With toy models under the names of the published ones."""
    import sentencepiece

    Path("crawl").mkdir()
    Path("crawl/00.jsonl.gz").write_bytes(gzip.compress(Path("web.jsonl").read_bytes()))
    sentencepiece.SentencePieceTrainer.train(
        input="train.txt", model_prefix="en.sp", vocab_size=40, minloglevel=2
    )
    pieces = map(
        vsm.Tokenizer.load("en.sp.model").tokenize, Path("train.txt").read_text().split("\n")
    )
    vsm.NgramLM(smoothing="witten-bell").fit(pieces).save("en.binary")
    Path("en.binary").rename("en.arpa.bin")
    vsm.LinearClassifier().fit(["the dog", "der hund"], ["en", "de"]).save("lid.bin")
    Path("lid.bin").rename("lid.176.ftz")


def corner_encoder(name):
    """In place of a pretrained network."""
    return lambda pictures: np.array([np.asarray(one)[:2, :2].ravel() for one in pictures], "f4")


def run_page(path):
    """Returns how many blocks ran. Of a shell's lines, only those of vsmcore run."""
    names, blocks = {}, re.findall(r"(?ms)^```(python|sh|toml)\n(.*?)^```", path.read_text())
    for language, code in blocks:
        if language == "toml":
            Path(re.match(r"# (\S+):", code)[1]).write_text(code)
        elif language == "sh":
            for line in re.findall(r"(?m)^vsmcore .*", code.replace("\\\n", " ")):
                _run_command(line)
        elif code.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(code, names, path.name, None, 0)
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            exec(compile(code, f"an example in {path.name}", "exec"), names)
    return len(blocks)


def _run_command(line):
    line, _, target = line.partition(" > ")
    with contextlib.ExitStack() as stack:
        if target:
            stack.enter_context(contextlib.redirect_stdout(stack.enter_context(open(target, "w"))))
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line, comments=True)[1:])
    assert ended.value.code == 0, line
