"""Doc2vec in float64: word2vec with a document's tags among the inputs, and inference."""

import numpy as np

from tests.backend import word2vec_reference as words
from tests.backend.word2vec_reference import Reference, Tokens, random_bits
from vsmcore.backend.word2vec_job import Text

WORDS_AT_ONCE, DECISIONS_PER_STEP = 32, 16


def words_around(spec, kept, at, radius, padding):
    if spec.tags_only:
        return []
    if spec.combine != "concat":
        return [kept[place] for place in words.around(at, radius, len(kept))]
    places = [*range(at - spec.window, at), *range(at + 1, at + 1 + spec.window)]
    return [kept[place] if 0 <= place < len(kept) else padding for place in places]


def document_windows(spec, text, begin, end, padding):
    """Each kept word of a stretch, with the rows of its inputs."""
    for start, stop in words.sentence_spans(text, begin, end):
        document = text.first_sentence + np.searchsorted(text.offsets, start, "right") - 1
        tags = spec.tags[spec.tag_offsets[document] : spec.tag_offsets[document + 1]].tolist()
        kept, radii = words.kept_words(spec, text, start, stop)
        for at, radius in enumerate(radii):
            context = words_around(spec, kept, at, radius, padding)
            if inputs := tags + context if spec.combine == "concat" else context + tags:
                yield kept[at], inputs


class DocumentReference(Reference):
    def train(self, text, stretches):
        tokens = Tokens(self, range(len(self.input)))
        for begin, end, _, tokens_done in stretches.tolist():
            rate = self.spec.first_rate - self.spec.rate_drop_per_token * tokens_done
            found = document_windows(self.spec, text, begin, end, len(self.input) - 1)
            for number, (target, inputs) in enumerate(found):
                noise = words.noise_words(self.spec, text, begin, number)
                steps = list(words.decisions(self.spec, target, noise))
                (self.cbow if self.spec.cbow else self.skipgram)(tokens, inputs, steps, rate)
        return self


def inferred(inference, ids, epochs):
    """One document's vector."""
    spec, tables = inference.spec, inference.tables
    inputs = tables.input[:, : spec.dim].astype(np.float64)
    outputs = words.output_rows(spec, tables).astype(np.float64)
    shifts = np.zeros(len(outputs)) if tables.shift is None else tables.shift
    other_tags = np.zeros((max(spec.n_concatenated - 2 * spec.window - 1, 0), spec.dim))
    known = [word for word in ids if word < len(spec.keep)]
    key = inference.seed
    for word in known:
        key = random_bits(key, word)
    vector = np.zeros(spec.dim)
    for epoch in range(epochs):
        rate = spec.first_rate - spec.rate_drop_per_token * epoch / epochs
        for step in _inference_steps(spec, known, random_bits(key, epoch), len(inputs) - 1):
            change = 0
            for context, row, label in step:
                rows = np.vstack([vector, other_tags, inputs[context]])
                combined = words.combined(spec, rows)[None]
                gain = words.loss_and_gains(combined, outputs[[row]], shifts[row], label)[1].item()
                change += words.shares_of(spec, rate * gain * outputs[row], len(rows))[0]
            vector = vector + change
    return vector


def _inference_steps(spec, known, key, padding):
    kept, radii = words.kept_words(spec, Text(known, None, 0, 0, key, 0), 0, len(known))
    for first in range(0, len(kept), WORDS_AT_ONCE):
        listed = []
        for at in range(first, min(first + WORDS_AT_ONCE, len(kept))):
            context = words_around(spec, kept, at, radii[at], padding)
            draws = range(at * spec.negatives, (at + 1) * spec.negatives)
            noise = (words.drawn_word(spec, random_bits(key ^ 2**64 - 1, i)) for i in draws)
            for pairs in words.decision_lists(spec, kept[at], noise):
                listed += [(context, *pair) for pair in words.without_skipped(spec, pairs, pairs)]
        for start in range(0, len(listed), DECISIONS_PER_STEP):
            yield listed[start : start + DECISIONS_PER_STEP]
