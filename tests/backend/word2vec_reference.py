"""Word2vec in float64, one window at a time: what every kernel must compute."""

import itertools

import numpy as np

STEP_OUTPUTS, STEP_INPUTS, NOISE_SPACING = 6, 16, 11
_MASK = 2**64 - 1


def random_bits(key, counter):
    bits = (key + counter * 0x9E3779B97F4A7C15) & _MASK
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
    return bits ^ bits >> 31


def windows(rules, text, begin, end):
    """Each kept word of a stretch, with its context."""
    cuts = [begin, *(cut for cut in text.offsets.tolist() if begin < cut < end), end]
    for start, stop in itertools.pairwise(cuts):
        words, radii = [], []
        for position in range(start, stop):
            word = int(text.ids[position - text.first_token])
            high, low = divmod(random_bits(text.token_key, position), 2**32)
            if word < len(rules.keep) and low <= rules.keep[word]:
                words.append(word)
                radii.append(1 + (high * rules.window >> 32))
        for at, radius in enumerate(radii if len(words) > 1 else []):
            yield words[at], words[max(at - radius, 0) : at] + words[at + 1 : at + 1 + radius]


def noise_words(rules, text, begin, window_number):
    size = -(-rules.negatives // rules.noise_uses)
    for negative in range(rules.negatives):
        index = (window_number + negative // size * NOISE_SPACING) * size + negative % size
        high, low = divmod(random_bits(random_bits(text.noise_key, begin), index), 2**32)
        slot = high * len(rules.noise) >> 32
        yield slot if low < rules.noise[slot, 0] else int(rules.noise[slot, 1])


def decisions(rules, target, noise):
    """The output rows and labels of each step that predicts `target`."""
    if rules.loss == "hs":
        path = rules.path_steps[rules.path_offsets[target] : rules.path_offsets[target + 1]]
        pairs = [divmod(step, 2) for step in path.tolist()]
    else:
        pairs = [(target, 1), *((word, 0) for word in noise)]
    for start in range(0, len(pairs), STEP_OUTPUTS):
        step = pairs[start : start + STEP_OUTPUTS]
        if step := [pair for pair in step if not (rules.loss == "ns" and pair == (target, 0))]:
            yield np.array(step).T


def loss_and_gains(inputs, outputs, shifts, labels):
    """The logistic loss of each input with each output, and minus its slope in each score."""
    signs = 2 * labels - 1
    margins = (inputs @ outputs.T + shifts) * signs
    return np.logaddexp(0, -margins).sum(), signs * np.exp(-np.logaddexp(0, margins))


class Reference:
    def __init__(self, rules, weights, damping=None):
        self.rules = rules
        self.input_damping, self.output_damping = damping or np.ones((2, len(rules.keep)))
        self.input = weights.input[:, : rules.dim].astype(np.float64)
        self.output = weights.output[:, : rules.dim].astype(np.float64)
        has_shift = rules.loss == "nce"
        self.shift = weights.shift.astype(np.float64) if has_shift else np.zeros(len(self.input))
        self.loss, self.predictions = 0.0, 0

    def train(self, text, stretches):
        for begin, end, _, tokens_done in stretches.tolist():
            rate = self.rules.first_rate - self.rules.rate_drop_per_token * tokens_done
            for number, (target, context) in enumerate(windows(self.rules, text, begin, end)):
                noise = noise_words(self.rules, text, begin, number)
                steps = list(decisions(self.rules, target, noise))
                (self.cbow if self.rules.cbow else self.skipgram)(context, steps, rate)
        return self

    def skipgram(self, context, steps, rate):
        self.predictions += len(context)
        for start in range(0, len(context), STEP_INPUTS):
            words = context[start : start + STEP_INPUTS]
            for rows, labels in steps:
                outputs = self.output[rows]
                all_gains = self._gains(self.input[words], rows, labels, rate)
                for word, gains in zip(words, all_gains, strict=True):
                    self._move_outputs(rows, gains, self.input[word])
                    self.input[word] += self.input_damping[word] * gains @ outputs

    def cbow(self, context, steps, rate):
        self.predictions += 1
        mean, change = self.input[context].mean(axis=0), 0
        for rows, labels in steps:
            (gains,) = self._gains(mean[None], rows, labels, rate)
            change += gains @ self.output[rows]
            self._move_outputs(rows, gains, mean)
        for word in context:
            self.input[word] += self.input_damping[word] * change

    def _gains(self, inputs, rows, labels, rate):
        loss, gains = loss_and_gains(inputs, self.output[rows], self.shift[rows], labels)
        self.loss += loss
        return rate * gains

    def _move_outputs(self, rows, gains, vector):
        gains = gains * self.output_damping[rows]
        np.add.at(self.output, rows, np.outer(gains, vector))
        if self.rules.loss == "nce":
            np.add.at(self.shift, rows, gains)
