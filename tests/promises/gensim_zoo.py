"""A tiny file of each class of the gensim module, and questions that read all of each."""

import json

import numpy as np

from vsmcore.compat.gensim import models
from vsmcore.compat.gensim.models.doc2vec import TaggedDocument

SMALL = {"vector_size": 4, "min_count": 1, "sample": 0.01, "epochs": 2, "workers": 1}
ASKED = ["the", "red", "cat", "purrs", "a", "old", "dog", "barks"]
SETTINGS = ["vector_size", "window", "sg", "hs", "negative", "sample", "alpha", "epochs"]
SETTINGS += ["corpus_count", "train_count", "comment", "min_count", "threshold", "delimiter"]


def saved_objects(lines):
    text = [line.split() for line in lines]
    documents = [TaggedDocument(words, [at, words[2]]) for at, words in enumerate(text)]
    subwords = models.FastText(text, min_n=2, max_n=3, bucket=20, **SMALL)
    updated = models.Word2Vec(text, hs=1, sorted_vocab=0, **SMALL)
    updated.build_vocab([["strange", "cat"]], update=True)
    untrained = models.Word2Vec(sg=1, **SMALL)
    table = models.KeyedVectors(2, count=4, dtype=np.float64)
    for row, key in enumerate(["cat", 7, 0.5]):
        table.add_vector(key, [row, 0.1])
    table.set_vecattr("cat", "name", "Tom")
    phrases = models.Phrases(text, min_count=1, threshold=0.5, connector_words=["old"])
    return {
        "word2vec": models.Word2Vec(text, comment="mine", **SMALL),
        "word2vec-updated": updated,
        "word2vec-untrained": untrained,
        "fasttext": subwords,
        "fasttext-vectors": subwords.wv,
        "doc2vec": models.Doc2Vec(documents, dm=0, **SMALL),
        "doc2vec-concat": models.Doc2Vec(
            documents, dm_concat=1, dm_tag_count=2, window=1, hs=1, **SMALL
        ),
        "keyed-vectors": table,
        "phrases": phrases,
        "phrases-frozen": models.Phrases(text, 1, 0.1, scoring="npmi").freeze(),
    }


def answers(held):
    """Numbers and words, in nested lists. The first is the name of the class."""
    return json.loads(json.dumps(list(_answers(held)), default=lambda array: array.tolist()))


def _answers(held):
    yield type(held).__name__
    yield [getattr(held, name, None) for name in SETTINGS]
    if isinstance(held, models.KeyedVectors):
        yield held.index_to_key, list(held.key_to_index.items()), held.vectors
        yield [[name, list(column)] for name, column in sorted(held.expandos.items())]
        yield held.get_mean_vector(["cats"])  # Zeros, unless it has subwords.
    elif isinstance(held, models.Word2Vec):
        yield answers(held.wv), getattr(held, "syn1", None), getattr(held, "syn1neg", None)
    else:
        yield list(held.analyze_sentence(ASKED)), sorted(held.connector_words)
        yield list((held.vocab if isinstance(held, models.Phrases) else held.phrasegrams).items())
    if isinstance(held, models.Doc2Vec):
        yield answers(held.dv), held.infer_vector(ASKED)


def record(folder, lines):
    folder.mkdir()
    entries = []
    for name, held in saved_objects(lines).items():
        held.save(folder / f"{name}.vsm")
        entries.append(f"{json.dumps(name)}: {json.dumps(answers(held))}")
    (folder / "answers.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
