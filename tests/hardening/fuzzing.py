"""Damaged files for each parser. It must use a file, or refuse it with one of vsmcore's errors.

`python -m tests.hardening.fuzzing SECONDS [PARSER...]` goes on from random seeds, and prints those
that fail. After a crash, the file at fault is left in build/fuzz.
"""

import contextlib
import csv
import faulthandler
import functools
import json
import multiprocessing
import random
import sys
import time
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet

import vsmcore as vsm
from tests.hardening import (
    data_files,
    fasttext_files,
    gensim_files,
    gensim_pickles,
    tokenizer_files,
)
from tests.hardening.damage import (
    DEEPER_DAMAGE,
    damaged_array,
    damaged_bytes,
    damaged_record,
    overwritten_bytes,
)
from tests.promises import zoo
from vsmcore import _storage
from vsmcore.backend import allowed_cores
from vsmcore.cli.app import app
from vsmcore.compat import kenlm
from vsmcore.evaluation import rows, similarity
from vsmcore.lm.neural import word_files
from vsmcore.text import dictionaries, labelled
from vsmcore.text.labelled_corpus import labelled_corpus

RELEASED = sorted(Path(zoo.__file__).parent.glob("*/*.vsm"))
KENLM_BINARIES = {
    "probing.binary": "probing",
    "hashes.binary": "-v probing",
    "trie.binary": "trie",
    "packed.binary": "-q 4 -b 3 -a 8 trie",
}


def write_vsm(path, chance, sources=RELEASED):
    """It gets sound checksums, so that the damage reaches the models and the native code.

    Files of format version 1 have none, so damage to their bytes reaches the header's parser.
    """
    stored = _storage.read(source := chance.choice(sources))
    if chance.random() < 0.05:
        return path.write_bytes(damaged_bytes(source.read_bytes(), chance))
    outside = ("kind", "vsmcore_format")
    records = {
        name: json.loads(text) for name, text in stored.metadata.items() if name not in outside
    }
    for record in records.values():
        if isinstance(record, dict):
            record.pop("checksum", None)  # That of the n-grams, in format version 1.
    arrays = stored.all_arrays()
    for _ in range(chance.choice([1, 1, 2])):
        if chance.random() < 0.3:
            records = damaged_record(records, chance)
        else:
            name = chance.choice(
                [name for name in arrays for _ in range(1 if arrays[name].dtype.kind == "f" else 4)]
            )
            arrays[name] = damaged_array(arrays[name], chance)
    return _storage.write(path, stored.kind, records if isinstance(records, dict) else {}, arrays)


@functools.cache
def sound_files(folder):
    vectors = vsm.Vectors(["cat", "café", "dog"], np.arange(12).reshape(3, 4) / 7)
    for name in ("v.vec", "v.bin", "v.sm", "v.dm"):
        vectors.save(folder / name)
    vectors.save(folder / "v.txt", format="glove")
    vsm.NgramLM(order=3).fit(zoo.TEXT[:6]).save(folder / "m.arpa")
    write_kenlm_binaries(folder)
    (folder / "t.trees").write_text(
        "(1 (NP (DT the) (0 cat))\n (1 purrs))\n(0 (0 a) (1 b) (1 c))\n"
    )
    fasttext_files.write_sound_files(folder)
    gensim_files.write_sound_files(folder)
    write_tables(folder)
    tokenizer_files.write_sound_files(folder)
    data_files.write_sound_files(folder)
    return folder


def write_kenlm_binaries(folder):
    for name, options in KENLM_BINARIES.items():
        arguments = [*options.split(), str(folder / "m.arpa"), str(folder / name)]
        app.main(["build_binary", *arguments], standalone_mode=False)


def write_tables(folder):
    texts, labels = ["so good, really", 'a "dull"\ncafé', "", "fine"], ["pos", "neg", "neg", "pos"]
    for name, delimiter in [("t.csv", ","), ("t.tsv", "\t")]:
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            table = [("id", "text", "label"), *zip(range(4), texts, labels, strict=True)]
            csv.writer(file, delimiter=delimiter).writerows(table)
    for name, own in [("t", texts), ("tokens", [text.split() for text in texts])]:
        table = pyarrow.table({"text": own, "label": labels})
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet", compression="none")
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    plain = {
        "l.fasttext": "__label__pos so good\n\na dull café __label__neg\n__label__pos fine\n",
        "l.trec": "LOC:city Where is it ?\nNUM:date When ?\nNUM:count How many ?\n",
        "w.txt": "cat Katze\ndog Hund\nsummer été\ndoor Tür\n",
        "w.csv": 'Title\nword,tag,en,de\ncat,N,cat,Katze\n",",P,summer,été\ndog,N,dog,Hund\n',
        "g.txt": "# A graph\n# FromNodeId ToNodeId\n1 2\n2 3\n3 1\n3 4\n",
        "g.csv": 'source,target,weight\ncat,dog,1.5\n"a, b",café,2\ndog,café,0\n',
        "g.edgelist": "a b {}\nb c {'weight': 2}\nc a {'weight': 0.5, 'kind': 'x'}\n",
        "g.jsonl": '{"a": 1, "b": 2, "weight": 1}\n{"a": 2, "b": 3, "weight": 0.5}\n',
        "s.csv": "# Ratings\nword1;word2;score\ncat;dog;7,5\ncat;café;1\n: more\ndog;café;2\n",
    }
    for name, text in plain.items():
        (folder / name).write_text(text, encoding="utf-8")


def use_vectors(path):
    vectors = vsm.Vectors.load(path)
    assert np.isfinite(vectors[vectors.keys]).all()
    vectors.nearest([*vectors.keys[:1], *["cats"] * bool(vectors._subwords)])


def use_fasttext(path):
    fasttext_files.use(path)
    use_vectors(path)


def use_arpa(path):
    zoo.answers(model := vsm.NgramLM.load(path))
    zoo.answers(model.converted(store="trie"))
    kenlm.Model(path).score(zoo.ASKED[0])


def use_kenlm(path):
    model = vsm.NgramLM.load(path)
    assert (model.score(zoo.TEXT * 20) < np.inf).all()
    with contextlib.suppress(ValueError):
        kenlm.Model(path).score(zoo.ASKED[0])
        model.start().advance("a")[1].finish()
    zoo.answers(model)
    zoo.answers(model.converted(store="hash"))


def use_trees(path):
    for tree in vsm.read_labelled(path, format="trees")[0]:
        assert vsm.Tree(str(tree)).words == tree.words


def use_table(path):
    for column in (1, "text"):
        with contextlib.suppress(vsm.Error):
            vsm.Corpus.from_text(path, column=column)
    use_labelled(path)


def use_labelled(path):
    with contextlib.suppress(vsm.Error):
        labelled.read_texts(path, labelled.LabelledOptions(), {"pos", "LOC", "1"})
    with contextlib.suppress(vsm.Error):
        corpus, _, targets = labelled_corpus(path, None, vsm.Tokenizer(), {})
        assert len(corpus) == len(targets)
    texts, labels = vsm.read_labelled(path)
    assert len(texts) == len(labels) > 0
    assert not any(map(labelled.is_empty_label, labels))


def use_word_list(path):
    with contextlib.suppress(vsm.Error):
        word_files.read_segmentation(path)
    assert all(len(pair) == 2 and all(pair) for pair in dictionaries.pairs_in(path))


def use_test_set(path):
    pairs, ratings = similarity.read_pairs(rows.read_rows(path, "utf-8"))
    assert len(pairs) == len(ratings)
    assert np.isfinite(ratings).all()


def use_edge_list(path):
    walks = vsm.Corpus.from_graph(path, walks=2, length=5, p=0.5, q=2)
    assert len(list(walks)) == 2 * len(walks.vocabulary)


USES_OF_A_CORPUS = [
    vsm.Corpus.with_phrases,
    vsm.Word2Vec(**zoo.SMALL).fit,
    vsm.CountModel(dim=2).fit,
    vsm.CountModel(context="pattern", dim=2).fit,
    vsm.NgramLM().fit,
    vsm.NgramLM(characters=True).fit,
    zoo.neural(epochs=1).fit,
]


def use_vsm(path):
    if isinstance(held := vsm.load(path), vsm.Corpus):
        for use in USES_OF_A_CORPUS:
            with contextlib.suppress(vsm.Error):
                use(held)
    zoo.answers(held)
    if isinstance(held, vsm.Counts):
        vsm.CountModel(dim=2).fit(held)
    if isinstance(held, vsm.NgramLM):
        held.converted(store="trie")
    if isinstance(held, vsm.Word2Vec):
        held.set_params(**zoo.SMALL).update(zoo.TEXT)


PARSERS = {
    "vectors": (["v.vec", "v.bin", "v.txt", "v.sm", "v.dm"], use_vectors),
    "arpa": (["m.arpa"], use_arpa),
    "kenlm": (list(KENLM_BINARIES), use_kenlm),
    "trees": (["t.trees"], use_trees),
    "tables": (["t.csv", "t.tsv", "t.jsonl", "tokens.jsonl"], use_table),
    "parquet": (["t.parquet", "tokens.parquet"], use_table),
    "labelled": (["l.fasttext", "l.trec", "t.trees"], use_labelled),
    "word-lists": (["w.txt", "w.csv"], use_word_list),
    "test-sets": (["s.csv"], use_test_set),
    "edge-lists": (["g.txt", "g.csv", "g.edgelist", "g.jsonl"], use_edge_list),
    "fasttext": (fasttext_files.NAMES, use_fasttext),
    "gensim-classes": (gensim_files.SAVED + gensim_files.FOREIGN, gensim_files.use),
    "gensim-pickles": (["m.model", "m.model", "m.gz"], gensim_pickles.use),
    "tokenizers": (tokenizer_files.TOKENIZERS, tokenizer_files.use_tokenizer),
    "static-models": (tokenizer_files.STATIC_FILES, tokenizer_files.use_static_model),
    "configs": (list(data_files.CONFIGS), data_files.use_config),
    "shards": (data_files.SHARDS, data_files.use_shard),
    "word-tests": (data_files.TEST_SETS, data_files.use_word_test),
    "captions": (data_files.CAPTIONS, data_files.use_captions),
    "pictures": (data_files.PICTURES, data_files.use_picture),
    "text": (data_files.TEXTS, data_files.use_text),
    "parses": (["parse.conllu"], data_files.use_parses),
    "word-counts": (["counts.vocab", "brown.paths"], data_files.use_word_counts),
    "vsm": (["any.vsm"], use_vsm),
}


def is_used(parser, seed, folder):
    """Or else it is refused."""
    chance, (names, use) = random.Random(seed), PARSERS[parser]
    path = folder / f"damaged-{(name := chance.choice(names))}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if parser == "vsm":
            write_vsm(path, chance)
        elif parser == "gensim-pickles":
            gensim_pickles.write(path, chance, [damaged_bytes, overwritten_bytes])
        elif name in gensim_files.SAVED:
            write_vsm(path, chance, [sound_files(folder) / name])
        else:
            damaged = overwritten_bytes if parser == "parquet" else damaged_bytes
            if parser == "fasttext" and chance.random() < 0.6:
                damaged = fasttext_files.damaged_field
            if parser == "kenlm" and chance.random() < 0.8:
                damaged = overwritten_bytes
            if path.suffix in DEEPER_DAMAGE and chance.random() < 0.6:
                damaged = DEEPER_DAMAGE[path.suffix]
            path.write_bytes(damaged((sound_files(folder) / name).read_bytes(), chance))
        with contextlib.suppress(vsm.Error):
            use(path)
            return True
    return False


def count_faults(parser, seconds):
    (folder := Path("build/fuzz") / parser).mkdir(parents=True, exist_ok=True)
    end, outcomes, places = time.monotonic() + seconds, [], set()
    while time.monotonic() < end:
        faulthandler.dump_traceback_later(30, exit=True)
        try:
            outcomes.append(is_used(parser, seed := random.getrandbits(32), folder))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in places:
                print(f"{parser}, seed {seed}: {place}: {error!r:.200}", flush=True)
            places.add(place)
    faulthandler.cancel_dump_traceback_later()
    counts = f"{len(outcomes):,} files, {sum(outcomes):,} used, {len(places)} faults"
    print(f"{parser}: {counts}", flush=True)
    return len(places)


def main(seconds, *parsers):
    """Each core takes one parser at a time. A crash or a hang ends the whole run."""
    with ProcessPoolExecutor(allowed_cores(), multiprocessing.get_context("spawn")) as pool:
        fuzz = functools.partial(count_faults, seconds=float(seconds))
        sys.exit(sum(pool.map(fuzz, parsers or PARSERS)) > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
