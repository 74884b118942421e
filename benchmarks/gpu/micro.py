"""Each CUDA kernel alone: the bytes and operations that it needs, against the card's limits."""

import functools
import itertools

import numpy as np

import vsmcore as vsm
from benchmarks.corpora import zipf_corpus
from benchmarks.gpu import micro_nn
from benchmarks.gpu.card import Card
from vsmcore.words.rules import make_rules
from vsmcore.words.schedule import epoch_blocks
from vsmcore.words.start import InputRows, random_weights


def word2vec(card: Card, corpus: vsm.Corpus, architecture: str, loss: str, dim: int) -> None:
    model = vsm.Word2Vec(architecture=architecture, loss=loss, dim=dim, learning_rate=0.01)
    rules = make_rules(model, corpus.vocabulary.counts, corpus.n_tokens)
    weights = random_weights(model, InputRows.of(corpus.vocabulary, None), 1)
    kernel = card.device.word2vec(rules, weights, corpus.n_tokens)
    blocks = list(epoch_blocks(corpus, rules.window, 1, 0))
    predictions = sum(tally.predictions for tally in kernel.train(blocks))
    seconds = card.seconds(lambda: list(kernel.train(blocks)))

    contexts = rules.window + 1
    outputs = np.diff(rules.path_offsets) @ rules.kept_shares if loss == "hs" else 6
    windows = predictions if rules.cbow else predictions / contexts
    n_bytes = windows * (contexts + outputs) * dim * 4 * 2  # Each row is read, and added to.
    operations = predictions * dim * (6 * outputs + (2 * contexts if rules.cbow else 0))
    card.print_row(f"{architecture}, {loss}, dimension {dim}", seconds, n_bytes, operations)


def top_k(card: Card, k: int) -> None:
    xp, shape = card.xp, (card.size(512, 2), card.size(70_000, 300))
    scores = xp.asarray(np.random.default_rng(0).random(shape, np.float32))
    scales, rows = xp.ones(shape[1], np.float32), xp.empty((shape[0], k), np.int64)

    def merge() -> None:
        card.device.top_k(scores, scales, 0, xp.full((shape[0], k), -np.inf, np.float32), rows)

    card.print_row(f"top k, k = {k}", card.seconds(merge, 10), scores.nbytes, 2 * scores.size)


def main() -> None:
    card = Card()
    card.print_header()
    corpus = zipf_corpus(card.size(70_000, 50), card.size(1 << 24, 300))
    for case in itertools.product(("skipgram", "cbow"), ("ns", "nce", "hs"), (100, 300)):
        word2vec(card, corpus, *case)
    for k in (10, 100):
        top_k(card, k)
    sizes = card.size(2048, 2), card.size(256, 8), card.size(10_000, 20)
    for kernel, arguments, floats, operations in micro_nn.cases(card.xp, *sizes):
        seconds = card.seconds(functools.partial(card.device.run, kernel, *arguments), 50)
        card.print_row(kernel, seconds, 4 * floats, operations)


if __name__ == "__main__":
    main()
