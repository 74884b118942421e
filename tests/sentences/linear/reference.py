"""A linear classifier in float64, a text at a time."""

import heapq

import numpy as np

from vsmcore.vectors import fasttext

END = "</s>"


def fnv(text):
    """FNV-1a, of bytes that have a sign."""
    value = 2166136261
    for byte in np.frombuffer(text.encode(), np.int8).tolist():
        value = (value ^ byte % 2**32) * 16777619 % 2**32
    return value


def subword_buckets(word, arguments):
    marked = f"<{word}>"
    ngrams = [
        marked[start : start + size]
        for start in range(len(marked))
        for size in range(max(arguments.shortest, 1), arguments.longest + 1)
        if start + size <= len(marked) and not (size == 1 and start in (0, len(marked) - 1))
    ]
    return [fnv(ngram) % arguments.n_buckets for ngram in ngrams]


def word_ngram_buckets(tokens, arguments):
    signed = [(fnv(token) + 2**31) % 2**32 - 2**31 for token in tokens]
    buckets = []
    for start, value in enumerate(signed):
        for following in signed[start + 1 : start + arguments.word_ngrams]:
            value = (value * 116049371 + following) % 2**64
            buckets.append(value % arguments.n_buckets)
    return buckets


def rows_of(text, model):
    words = model.dictionary.words
    kept = model.dictionary.kept_buckets

    def bucket_rows(buckets):
        if kept is not None:
            positions = dict(kept.tolist())
            buckets = [positions[bucket] for bucket in buckets if bucket in positions]
        return [len(words) + bucket for bucket in buckets]

    tokens = [token.decode() for token in text.replace("\0", " ").encode().split()] + [END]
    tokens = [one for one in tokens[: tokens.index(END) + 1] if not one.startswith("__label__")]
    rows = []
    for token in tokens:
        if token in words:
            rows.append(words.index(token))
        if token != END:
            rows += bucket_rows(subword_buckets(token, model.arguments))
    return rows + bucket_rows(word_ngram_buckets(tokens, model.arguments))


def means_of(texts, model):
    table = fasttext.rows_of(model.input).astype(np.float64)
    return np.array([table[rows_of(text, model)].mean(axis=0) for text in texts])


def paths_of(counts):
    """For each label, the (output row, turn) pairs of a Huffman tree. No two counts may tie."""
    paths = [[] for _ in counts]
    trees = sorted((count, [label]) for label, count in enumerate(counts))
    for row in range(len(counts) - 1):
        children = heapq.heappop(trees), heapq.heappop(trees)
        for turn, (_, labels) in enumerate(children):
            for label in labels:
                paths[label].append((row, turn))
        heapq.heappush(trees, (children[0][0] + children[1][0], children[0][1] + children[1][1]))
    return paths


def logistic(scores):
    return 1 / (1 + np.exp(-scores))


def softmax(scores):
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def scores_of(texts, model):
    return means_of(texts, model) @ fasttext.rows_of(model.output).astype(np.float64).T


def probabilities_of(scores, model):
    """As fastText has them: a tree's turns are smoothed, and other logistic functions stepped."""
    if model.arguments.loss == "softmax":
        return softmax(scores)
    if model.arguments.loss == "hs":
        turns = np.stack([logistic(-scores), logistic(scores)]) + 1e-5
        paths = paths_of(model.dictionary.label_counts.tolist())
        return np.array([np.prod([turns[to, :, row] for row, to in path], 0) for path in paths]).T
    return np.where(abs(scores) > 8, scores > 0, logistic(np.floor(scores * 32) / 32))


def loss_of(mean, output, labels, loss, counts):
    """Of one text. Negative sampling is given as its draws: the label, and then the others."""
    scores = output @ mean
    if loss == "softmax":
        return -np.log(softmax(scores)[labels]).mean()
    if loss == "hs":
        pairs = paths_of(counts)[labels[0]]
    elif loss == "ns":
        pairs = [(label, place == 0) for place, label in enumerate(labels)]
    else:
        pairs = [(label, label in labels) for label in range(len(scores))]
    return -sum(np.log(logistic(scores[row] if is_on else -scores[row])) for row, is_on in pairs)


def gradient_of(function, array):
    """By central differences."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        step = np.zeros_like(array)
        step[index] = 1e-5
        gradient[index] = (function(array + step) - function(array - step)) / 2e-5
    return gradient
