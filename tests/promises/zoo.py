"""A tiny file of every kind, and questions that read all of each.

`python -m tests.promises.zoo VERSION` records a release in tests/promises/VERSION, once.
"""

import json
import string
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import vsmcore as vsm
from tests.promises import gensim_zoo, surface

TEXT = [
    f"{article} {colour} {animal} {verb}"
    for article in ("the", "a")
    for colour in ("red", "old", "small")
    for animal, verb in [("cat", "purrs"), ("dog", "barks"), ("cow", "eats"), ("cat", "eats")]
]
LABELS = ["cat" if "cat" in line else "other" for line in TEXT]
TREES = [vsm.Tree("(S (NP (DT {}) (JJ {}) (NN {})) (VB {}))".format(*one.split())) for one in TEXT]
TRANSLATED = [line[::-1] for line in TEXT]
ASKED = ["the red cat purrs", "a strange dog"]
UNTIDY = (
    "Don't pay 3.50 for the \N{LATIN SMALL LIGATURE FI}rst #cat: see https://example.org/a, @dog!"
)
FEATURES = np.arange(4 * len(TEXT), dtype=np.float32).reshape(-1, 4) % 7
SMALL = {"dim": 4, "epochs": 2, "device": "cpu", "threads": 1}


def neural(**settings):
    return vsm.NeuralLM(**SMALL | settings)


def letter_pieces():
    """A Hugging Face tokeniser, whose whole file a model carries."""
    import tokenizers

    pieces = ["?", *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    numbers = {piece: number for number, piece in enumerate(pieces)}
    made = tokenizers.Tokenizer(tokenizers.models.WordPiece(numbers, unk_token="?"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    with tempfile.TemporaryDirectory() as folder:
        made.save(f"{folder}/tokenizer.json")
        return vsm.Tokenizer.load(folder)


def models():
    corpus = vsm.Corpus.from_tokens(TEXT, lowercase=True, min_count=7).with_phrases()
    words = vsm.Word2Vec(sample=0, subwords=(2, 3), buckets=20, **SMALL).fit(TEXT)
    counted, ngrams = vsm.CountModel(dim=4).fit(TEXT), vsm.NgramLM(order=3).fit(TEXT)
    lstm, space = neural().fit(TEXT), counted.vectors
    yield from {
        "corpus": corpus,
        "corpus-integers": vsm.Corpus.from_ids([[7, -3, 7]]),
        "vectors": words.vectors.astype("float16"),
        "vectors-indexed": space.indexed(),
        "vectors-sparse": vsm.CountModel(reduction="none").fit(TEXT).vectors,
        "word2vec": vsm.Word2Vec(sample=0, loss="nce", **SMALL).fit(corpus),
        "word2vec-subwords": words,
        "word2vec-two-losses": vsm.Word2Vec(sample=0, loss="hs+ns", **SMALL).fit(TEXT),
        "doc2vec": vsm.Doc2Vec(sample=0, **SMALL).fit(TEXT, tags=LABELS),
        "doc2vec-concat": vsm.Doc2Vec(
            architecture="dm", combine="concat", loss="hs+ns", window=2, sample=0, **SMALL
        ).fit(TEXT),
        "ranking-embeddings": vsm.RankingEmbeddings(hidden=3, **SMALL).fit(TEXT),
        "counts": counted.counts,
        "count-model": counted,
        "count-model-select": vsm.CountModel(reduction="select", dim=4).fit(TEXT),
        "ngram-lm": ngrams,
        "ngram-lm-order-4": vsm.NgramLM(order=4).fit(TEXT),
        "ngram-lm-trie": ngrams.converted(store="trie"),
        "ngram-lm-bloom": ngrams.converted(store="bloom"),
        "ngram-lm-words": vsm.NgramLM(
            order=2, tokenizer=vsm.Tokenizer("words", lowercase=True, normalize="nfkc")
        ).fit(TEXT),
        "ngram-lm-pieces": vsm.NgramLM(order=2, tokenizer=letter_pieces()).fit(TEXT),
        "neural-lm": lstm,
        "neural-lm-carried": neural(carry_state=True).fit(TEXT),
        "neural-lm-tree": neural(architecture="lbl", output="tree").fit(
            TEXT, morphemes={"purrs": ["purr", "s"]}
        ),
        "neural-lm-short-list": neural(architecture="rnn", output="short-list", short_list=4).fit(
            TEXT
        ),
        "neural-lm-direct": neural(
            architecture="feedforward", output="nce", direct_order=2, direct_size=64
        ).fit(TEXT, tags={"cat": "N"}),
        "mixture-lm": vsm.MixtureLM([ngrams, lstm], [0.3, 0.7]),
        "reranker": vsm.Reranker().fit([ASKED, ASKED[::-1]], [0, 1], models=[ngrams]),
        "dcnn": vsm.DCNN(maps=2, **SMALL).fit(
            TEXT, LABELS, vectors=space.add(["strange"], [[1, 2, 3, 4]])
        ),
        "dcnn-subwords": vsm.DCNN(**SMALL).fit(TEXT, LABELS),
        "linear": vsm.LinearClassifier(buckets=50, **SMALL).fit(TEXT, LABELS),
        "linear-quantized": vsm.LinearClassifier(buckets=50, loss="hs", **SMALL)
        .fit(TEXT, [line.split()[1:3] for line in TEXT])
        .quantize(max_rows=30, output=True),
        "recursive": vsm.RecursiveNet(composition="untied", **SMALL).fit(TREES, LABELS),
        "bilingual": vsm.BilingualModel(loss="margin", **SMALL).fit({"en": TEXT, "ne": TRANSLATED}),
        "bilingual-subwords": vsm.BilingualModel(**SMALL).fit({"en": TEXT, "ne": TRANSLATED}),
        "sentence-encoder": vsm.SentenceEncoder(**SMALL).fit(zip(TEXT, TRANSLATED, strict=True)),
        "sentence-encoder-pieces": vsm.SentenceEncoder(tokenizer=letter_pieces(), **SMALL).fit(
            TEXT
        ),
        "conditional-lm": vsm.ConditionalLM(source_dim=4, **SMALL).fit(TRANSLATED, TEXT),
    }.items()
    images = vsm.ImageTextModel(captioner=False, **SMALL).fit(FEATURES, TEXT)
    yield "image-text-subwords", images.fit_captioner(TEXT, source_dim=4, **SMALL)
    images = vsm.ImageTextModel(captioner=False, loss="margin", **SMALL).fit(FEATURES, TEXT)
    yield "image-text", images.fit_captioner(TEXT, source_dim=4, **SMALL) or images
    pairs = counted.phrase_vectors(TEXT, ["red *", "old *"], min_count=1)
    triples = counted.phrase_vectors(TEXT, ["* cat *"], min_count=1)
    for name in vsm.composition.__all__:
        observed = triples if name in ("Relational", "Kronecker") else pairs
        model = getattr(vsm.composition, name)().fit(space, observed)
        yield model._kind, model


def checkpointed():
    """Runs of two epochs, which are saved after the first."""
    return {"word2vec": vsm.Word2Vec(sample=0, **SMALL), "neural-lm": neural()}


def answers(held):
    """Numbers and words, in nested lists."""
    return json.loads(json.dumps(list(_answers(held)), default=lambda array: array.tolist()))


def _answers(held):
    if hasattr(type(held), "vectors") or isinstance(held, vsm.Vectors):
        vectors = held if isinstance(held, vsm.Vectors) else held.vectors
        yield vectors.keys, vectors.contexts, vectors[vectors.keys]
        yield [
            score
            for _, score in vectors.nearest("cats" if vectors._subwords else vectors.keys[0], 3)
        ]
    if hasattr(type(held), "vocabulary"):
        yield held.vocabulary.keys, held.vocabulary.counts
        if held.vocabulary.tokenizer.mode == "words":
            yield held.vocabulary.tokenizer.tokenize(UNTIDY)
    if hasattr(type(held), "history"):
        yield [epoch.loss for epoch in held.history]
    if isinstance(held, vsm.LanguageModel):
        yield held.score(ASKED, per_token=True), [chance for _, chance in held.next_words("a", 3)]
    match held:
        case vsm.Corpus():
            yield list(held), held.phrases
        case vsm.Counts():
            yield held.contexts, held.matrix.toarray()
        case vsm.CountModel():
            yield held.phrase_vectors(TEXT, ["red cat"], min_count=1)["red cat"]
        case vsm.Reranker():
            yield held.decision_function([ASKED])
        case vsm.DCNN() | vsm.RecursiveNet() | vsm.LinearClassifier():
            yield held.classes_, held.predict_proba(ASKED), held.encode(ASKED)
        case vsm.SentenceEncoder():
            yield held.encode([*ASKED, UNTIDY])
        case vsm.BilingualModel():
            yield held.encode(ASKED, "en"), held.encode(TRANSLATED[0], "ne")
        case vsm.ConditionalLM():
            yield held.score(TRANSLATED[:2], ASKED)
        case vsm.ImageTextModel():
            yield held.score(FEATURES[:2], ASKED), held.caption(FEATURES[:1], max_tokens=3)
        case vsm.composition.Decomposition():
            yield [score for side in held.decompose(np.ones(4), 2) for _, score in side]
        case vsm.composition.Relational() | vsm.composition.Kronecker():
            yield held.encode("red cat purrs")
        case _ if hasattr(held, "encode"):
            yield held.encode("red cat")


def _stop(*_):
    raise StopIteration


def record(folder):
    folder.mkdir()
    expected = {}
    for name, model in models():
        model.save(folder / f"{name}.vsm")
        expected[name] = answers(model)
    for name, model in checkpointed().items():
        model.fit(TEXT, checkpoint=folder / f"{name}.checkpoint", callbacks=[_stop])
        expected[f"{name}.checkpoint"] = answers(model.fit(TEXT))
    lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    gensim_zoo.record(folder / "gensim", TEXT)
    for name, found in surface.everything().items():
        (folder / f"{name}.txt").write_text("\n".join(surface.as_lines(found)) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record(Path(__file__).parent / sys.argv[1])
