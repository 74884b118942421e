"""For the fuzzer: config files, the filter's shards, and the smaller formats of users' data."""

import contextlib
import io
import json
import shutil

import numpy as np
import pyarrow.parquet
from PIL import Image

import vsmcore as vsm
from vsmcore import _files
from vsmcore.cli import options, word2vec_tool
from vsmcore.cli.app import app
from vsmcore.compat.gensim.models import KeyedVectors
from vsmcore.joint.images import data as image_data
from vsmcore.joint.images import pictures
from vsmcore.lm.neural import word_files

CONFIGS = {
    "words.toml": vsm.Word2Vec,
    "ngrams.toml": vsm.NgramLM,
    "classifier.toml": vsm.DCNN,
}
SHARDS = ["shard.jsonl", "shard.parquet", "shard.done"]
TEST_SETS = [
    "analogy.txt",
    "synonyms.csv",
    "categories.tsv",
    "preference.tsv",
    "phrases.txt",
    "pairs.tsv",
]
CAPTIONS = ["captions.tsv", "captions.jsonl", "features.npy"]
PICTURES = ["picture.png", "picture.jpg", "picture.gif", "picture.tif", "picture.bmp"]
TEXTS = [f"text.txt{suffix}" for suffix in ("", ".gz", ".bz2", ".xz", ".zst")]

_WORDS = ["cat", "dog", "car", "bus", "chase", "big"]
_LINES = ["big cat chase dog", "car chase big bus"]
_TEXT_FILES = {
    "words.toml": 'dim = 50\nsubwords = "3,6"\nlearning-rate = 1\nloss = "hs"\nlowercase = true\n',
    "ngrams.toml": '# Small\norder = 3\nprune_counts = [0, 0, 1]\nmemory = "1.5G"\n',
    "classifier.toml": "widths = [7, 5]\nmaps = [6, 4]\nclass_weight = { pos = 2.0, neg = 1 }\n",
    "analogy.txt": ": animals\ncat dog car bus\nbig cat big dog\n: others\ncar bus cat zebra\n",
    "synonyms.csv": "question,answer,b,c\ncat,dog,car,bus\ncar,bus,big,zebra\n",
    "categories.tsv": "word\tcategory\ncat\tanimal\ndog\tanimal\ncar\tvehicle\nbus\tvehicle\n",
    "preference.tsv": "chase-v_obj\tcat-n\t7\nchase-v_obj\tbus-n\t3\nchase-v_sbj\tdog-n\t6\n",
    "phrases.txt": "big cat\tbig dog\t6\nbig car\tcat\t1\nbus\tcat dog\t2.5\n",
    "pairs.tsv": "# Ratings\ncat\tdog\t7.5\ncat\tbus\t1\ncar\tbus\t8\ncar\tzebra\t0\n",
    "captions.tsv": "image\tcaption\na.jpg#0\ta big cat\nb.jpg#0\ta bus\n",
    "captions.jsonl": '{"image": "a.jpg", "caption": "cat"}\n{"image": "b.jpg", "caption": "a"}\n',
    "counts.vocab": "</s> 3\ncat 12\ndog 7\n",
    "brown.paths": "00\tcat\t12\n01\tdog\t7\n1\tbus\t3\n",
    "parse.conllu": (
        "# text = Cats don't\n"
        "1\tCats\tcat\tNOUN\t_\t_\t2\tnsubj\t_\t_\n"
        "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\tdo\tdo\tAUX\t_\t_\t0\troot\t_\t_\n"
        "3\tn't\tnot\tPART\t_\t_\t2\tadvmod\t_\t_\n\n"
        "1\tdogs\tdog\tNOUN\t_\t_\t0\troot\t_\t_\n"
    ),
}


def write_sound_files(folder):
    for name, text in _TEXT_FILES.items():
        (folder / name).write_text(text)
    for name in TEXTS:
        with _files.write_whole(folder / name) as stream:
            stream.write("\n".join(_LINES * 9).encode())
    np.save(folder / "features.npy", np.eye(2, 3, dtype=np.float32))
    pixels = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    turned = Image.Exif()
    turned[0x0112] = 6
    for name in PICTURES:
        Image.fromarray(pixels).save(folder / name, exif=turned)
    _write_shards(folder)


def _write_shards(folder):
    records = [
        {"text": text, "ppl": 1.5, "meta": {"year": 2020 + row, "language": "en"}}
        for row, text in enumerate([*_LINES, "café\nbus", ""])
    ]
    (folder / "shard.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    table = pyarrow.Table.from_pylist(records)
    pyarrow.parquet.write_table(table, folder / "shard.parquet", compression="none")
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(_LINES).save(folder / "filter.vsm")
    _filter(folder / "shard.jsonl", folder / "finished")
    shutil.copy(folder / "finished/.shard.jsonl.done", folder / "shard.done")


def _filter(shard, output, *more):
    arguments = [str(shard), "-o", f"{output}/", "--model", f"ppl={shard.parent}/filter.vsm"]
    arguments += ["--where", "meta.year>=2021", "--where", "meta.language=en", "--where", "ppl<99"]
    with contextlib.redirect_stdout(io.StringIO()) as report:
        app.main(["filter", *arguments, "-q", "--threads", "1", *more], standalone_mode=False)
    return report.getvalue()


def use_shard(path):
    if path.suffix == ".done":  # The marker of a finished shard, which a rerun reads.
        shutil.copy(path, path.with_name("finished") / ".shard.jsonl.done")
        _filter(path.with_name("shard.jsonl"), path.with_name("finished"))
        return
    kept = path.with_name("kept")
    shutil.rmtree(kept, ignore_errors=True)
    with contextlib.suppress(vsm.Error):
        _filter(path, kept, "--set-aside", str(path.with_name("bad")))
    n_kept = json.loads(_filter(path, kept, "--json"))["n_kept"]
    if path.suffix == ".parquet":
        assert pyarrow.parquet.read_metadata(kept / path.name).num_rows == n_kept
    else:
        lines = (kept / path.name).read_bytes().split(b"\n")[:-1]
        assert [json.loads(line)["ppl"] < 99 for line in lines] == [True] * n_kept


def use_config(path):
    kind = CONFIGS[path.name.removeprefix("damaged-")]
    kind(**options._read_config(str(path), kind._declared))._check_settings()


def use_word_test(path):
    vectors = vsm.Vectors(_WORDS, np.random.default_rng(0).normal(size=(6, 3)))
    keyed = KeyedVectors(3)
    keyed.add_vectors(_WORDS, vectors.matrix)
    for evaluate in (keyed.evaluate_word_analogies, keyed.evaluate_word_pairs):
        with contextlib.suppress(vsm.Error):
            evaluate(path)
    result = vsm.evaluate(vectors, path)
    assert result.n_covered <= result.n_items


def use_captions(path):
    if path.suffix == ".npy":
        found = image_data.captioned(path, ["a cat", "a bus"])
        assert np.isfinite(found.images.features).all()
    else:
        found = image_data.captioned(vsm.Vectors(["a.jpg", "b.jpg"], np.eye(2)), path)
    assert len(found.captions) == len(found.owners) > 0


def use_picture(path):
    assert pictures._upright(path.read_bytes(), path).mode == "RGB"


def use_text(path):
    with contextlib.suppress(vsm.Error):
        vsm.Corpus.from_text(path, threads=1, encoding="cp1252")
    vsm.Corpus.from_text(path, threads=1)


def use_parses(path):
    vsm.Corpus.from_text(path, threads=1)
    vsm.CountModel(context="dependency", min_count=1, dim=2, threads=1).fit(path)


def use_word_counts(path):
    if path.suffix == ".vocab":
        assert (word2vec_tool._read_vocabulary(str(path)).counts >= 0).all()
    else:
        word_files._read_labels(path, "classes", "utf-8")
