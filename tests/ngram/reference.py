"""N-gram models from their definitions, in dictionaries."""

import collections
import itertools
import math
import warnings

import numpy as np
from hypothesis import strategies as st

import vsmcore as vsm

texts = st.lists(st.lists(st.sampled_from("aabbcde"), max_size=7), min_size=1, max_size=25).filter(
    any
)


def fitted(text, vocabulary=None, **settings):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*discounts")
        return vsm.NgramLM(**settings).fit(text, vocabulary=vocabulary)


def zipf_text(n_sentences, seed=0, n_words=400):
    """Each word depends on the one before, so that long n-grams repeat."""
    random, text = np.random.default_rng(seed), []
    for length in random.integers(1, 15, n_sentences):
        steps = random.zipf(1.6, length)
        text.append(
            [
                f"w{word}"
                for word in itertools.accumulate(
                    steps % n_words, lambda a, b: (a % 5 * 7 + b) % n_words
                )
            ]
        )
    return text


class Reference:
    def __init__(self, text, order, smoothing="kneser-ney", thresholds=(0,)):
        lines = [("<s>", *words, "</s>") for words in text if words]
        self.order, self.smoothing = order, smoothing
        self.raw = collections.Counter(
            line[at : at + n]
            for line in lines
            for n in range(1, order + 1)
            for at in range(len(line) - n + 1)
        )
        del self.raw["<s>",]
        limits = [*thresholds, *[thresholds[-1]] * order]
        self.kept = {ngram for ngram, count in self.raw.items() if count > limits[len(ngram) - 1]}
        self.kept |= {("</s>",), ("<unk>",)}
        self.words = sorted(ngram[0] for ngram in self.kept if len(ngram) == 1)
        self.counts, self.discounts = self.raw.copy(), collections.defaultdict(lambda: [0] * 4)
        if smoothing == "kneser-ney":
            extensions = collections.Counter(ngram[1:] for ngram in self.raw)
            self.counts = collections.Counter(
                {ngram: extensions[ngram] or count for ngram, count in self.raw.items()}
            )
            first_seen = ["<s>", "</s>", *itertools.chain(*lines)].index
            last = max(self.raw, key=lambda ngram: list(map(first_seen, ngram[::-1])))
            for n in range(1, order + 1):
                tallied = (
                    (self.raw if g == last[-n:] else self.counts)[g]
                    for g in self.raw
                    if len(g) == n
                )
                self.discounts[n] = _discounts(collections.Counter(tallied))

    def log_probability(self, before, word):
        known = [token if token in self.words else "<unk>" for token in (*before, word)]
        *context, word = ("<s>", *known)[-self.order :]
        return math.log(
            (self._score if self.smoothing == "stupid" else self._chance)(tuple(context), word)
        )

    def _following(self, context):
        return {ngram: count for ngram, count in self.counts.items() if ngram[:-1] == context}

    def _chance(self, context, word):
        shorter = self._chance(context[1:], word) if context else 1 / len(self.words)
        if not (seen := self._following(context)):
            return shorter
        total = sum(seen.values()) + (len(seen) if self.smoothing == "witten-bell" else 0)
        discounts = self.discounts[len(context) + 1]
        own = {
            g[-1]: count - discounts[min(count, 3)] for g, count in seen.items() if g in self.kept
        }
        return (own.get(word, 0) + (total - sum(own.values())) * shorter) / total

    def _score(self, context, word):
        if context and (*context, word) not in self.kept:
            return 0.4 * self._score(context[1:], word)
        return max(self.raw[(*context, word)], 1) / sum(self._following(context).values())


def _discounts(n):
    if n[1] and n[2] and n[3]:
        found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


def contexts_of(text):
    """Every start of a sentence, and each again after a word that was never seen."""
    starts = {tuple(words[:length]) for words in text for length in range(len(words) + 1)}
    return sorted(starts | {("zebra", *words[-2:]) for words in starts})


def assert_sums_to_one(model, text):
    for context in contexts_of(text):
        total = sum(chance for _, chance in model.next_words(context, k=10**6))
        assert abs(total - 1) < 1e-5, context
