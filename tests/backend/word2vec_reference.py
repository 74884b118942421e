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


def kept_words(spec, text, start, stop):
    """Those between two positions, and their windows' radii."""
    words, radii = [], []
    for position in range(start, stop):
        word = int(text.ids[position - text.first_token])
        high, low = divmod(random_bits(text.token_key, position), 2**32)
        if word < len(spec.keep) and low <= spec.keep[word]:
            words.append(word)
            radii.append(spec.window if spec.full_windows else 1 + (high * spec.window >> 32))
    return words, radii


def sentence_spans(text, begin, end):
    return itertools.pairwise(
        [begin, *(at for at in text.offsets.tolist() if begin < at < end), end]
    )


def sentences(spec, text, begin, end):
    """The kept words of each sentence of a stretch, and their windows' radii."""
    for start, stop in sentence_spans(text, begin, end):
        words, radii = kept_words(spec, text, start, stop)
        if len(words) > 1:
            yield words, radii


def around(at, radius, length):
    return [*range(max(at - radius, 0), at), *range(at + 1, min(at + 1 + radius, length))]


def windows(spec, text, begin, end):
    """Each kept word of a stretch, with its context."""
    for words, radii in sentences(spec, text, begin, end):
        for at, radius in enumerate(radii):
            yield words[at], [words[place] for place in around(at, radius, len(words))]


def noise_words(spec, text, begin, window_number):
    size = -(-spec.negatives // spec.noise_uses)
    for negative in range(spec.negatives):
        index = (window_number + negative // size * NOISE_SPACING) * size + negative % size
        yield drawn_word(spec, random_bits(random_bits(text.noise_key, begin), index))


def drawn_word(spec, bits):
    high, low = divmod(bits, 2**32)
    slot = high * len(spec.noise) >> 32
    return slot if low < spec.noise[slot, 0] else int(spec.noise[slot, 1])


def decision_lists(spec, target, noise):
    """For each loss, rows and labels. With two, words have the even rows and nodes the odd ones."""
    n_losses = spec.has_noise + spec.has_tree
    if spec.has_noise:
        yield [(n_losses * target, 1), *((n_losses * word, 0) for word in noise)]
    if spec.has_tree:
        path = spec.path_steps[spec.path_offsets[target] : spec.path_offsets[target + 1]]
        yield [(n_losses * (step // 2) + n_losses - 1, step % 2) for step in path.tolist()]


def without_skipped(spec, pairs, every_pair):
    """Negative sampling skips a draw of the target. No node is twice on a path."""
    target = every_pair[0]
    is_skipping = spec.loss != "nce" and target[1] == 1
    return [pair for pair in pairs if not (is_skipping and pair == (target[0], 0))]


def decisions(spec, target, noise):
    """The output rows and labels of each step that predicts `target`."""
    for pairs in decision_lists(spec, target, noise):
        for start in range(0, len(pairs), STEP_OUTPUTS):
            if step := without_skipped(spec, pairs[start : start + STEP_OUTPUTS], pairs):
                yield np.array(step).T


def combined(spec, rows):
    """CBOW's one vector."""
    return {"mean": rows.mean(axis=0), "sum": rows.sum(axis=0), "concat": rows.ravel()}[
        spec.combine
    ]


def shares_of(spec, change, n_rows):
    """What each of the rows that were combined gets of a change."""
    if spec.combine == "concat":
        return change.reshape(n_rows, -1)
    return np.tile(change / (n_rows if spec.combine == "sum" else 1), (n_rows, 1))


def output_rows(spec, weights):
    return weights.output_vectors(spec.dim).reshape(-1, spec.n_concatenated * spec.dim)


def loss_and_gains(inputs, outputs, shifts, labels):
    """The logistic loss of each input with each output, and minus its slope in each score."""
    signs = 2 * labels - 1
    margins = (inputs @ outputs.T + shifts) * signs
    return np.logaddexp(0, -margins).sum(), signs * np.exp(-np.logaddexp(0, margins))


class Tokens:
    """A sentence's input vectors, which are its words' own rows."""

    def __init__(self, model, words):
        self.model, self.words = model, np.array(words)

    def rows(self, places):
        return self.model.input[self.words[places]]

    def move(self, place, change):
        word = self.words[place]
        self.model.input[word] += self.model.input_damping[word] * change

    def open_through(self, place): ...

    def close_through(self, place): ...


class SubwordTokens(Tokens):
    """A token starts as the mean of its parts, which get its changes when it is closed."""

    def __init__(self, model, words):
        super().__init__(model, words)
        offsets, parts = model.spec.part_offsets, model.spec.parts
        self.parts = [parts[offsets[word] : offsets[word + 1]] for word in words]
        self.starts, self.changes, self.n_closed = [], np.zeros((len(words), model.spec.dim)), 0

    def rows(self, places):
        return np.array(self.starts)[places] + self.changes[places]

    def move(self, place, change):
        self.changes[place] += change

    def open_through(self, place):
        for parts in self.parts[len(self.starts) : place + 1]:
            self.starts.append(self.model.input[parts].mean(axis=0))

    def close_through(self, place):
        while self.n_closed <= place:
            for part in self.parts[self.n_closed]:
                damping = self.model.input_damping[part]
                self.model.input[part] += damping * self.changes[self.n_closed]
            self.n_closed += 1


class Reference:
    def __init__(self, spec, weights, damping=None):
        self.spec = spec
        ones = np.ones(len(weights.input)), np.ones(len(weights.output))
        self.input_damping, self.output_damping = damping or ones
        if spec.frozen is not None:
            n_others = len(weights.input) - len(spec.frozen)
            self.input_damping = self.input_damping * ~np.pad(spec.frozen, (0, n_others))
        self.input = weights.input[:, : spec.dim].astype(np.float64)
        self.output = output_rows(spec, weights).astype(np.float64)
        self.output_damping = np.repeat(self.output_damping, spec.has_noise + spec.has_tree)
        has_shift = spec.loss == "nce"
        self.shift = weights.shift.astype(np.float64) if has_shift else np.zeros(len(self.output))
        self.loss, self.predictions = 0.0, 0

    def train(self, text, stretches):
        for begin, end, _, tokens_done in stretches.tolist():
            rate = self.spec.first_rate - self.spec.rate_drop_per_token * tokens_done
            numbers = itertools.count()
            for words, radii in sentences(self.spec, text, begin, end):
                tokens = (Tokens if self.spec.parts is None else SubwordTokens)(self, words)
                for at, radius in enumerate(radii):
                    context = around(at, radius, len(words))
                    noise = noise_words(self.spec, text, begin, next(numbers))
                    steps = list(decisions(self.spec, words[at], noise))
                    tokens.open_through(max(at, *context))
                    (self.cbow if self.spec.cbow else self.skipgram)(tokens, context, steps, rate)
                    tokens.close_through(at if at == len(words) - 1 else at - self.spec.window)
        return self

    def skipgram(self, tokens, context, steps, rate):
        self.predictions += len(context)
        for start in range(0, len(context), STEP_INPUTS):
            places = context[start : start + STEP_INPUTS]
            for rows, labels in steps:
                outputs = self.output[rows]
                all_gains = self._gains(tokens.rows(places), rows, labels, rate)
                for place, gains in zip(places, all_gains, strict=True):
                    self._move_outputs(rows, gains, tokens.rows([place])[0])
                    tokens.move(place, gains @ outputs)

    def cbow(self, tokens, context, steps, rate):
        self.predictions += 1
        mean, change = combined(self.spec, tokens.rows(context)), 0
        for rows, labels in steps:
            (gains,) = self._gains(mean[None], rows, labels, rate)
            change += gains @ self.output[rows]
            self._move_outputs(rows, gains, mean)
        for place, share in zip(context, shares_of(self.spec, change, len(context)), strict=True):
            tokens.move(place, share)

    def _gains(self, inputs, rows, labels, rate):
        loss, gains = loss_and_gains(inputs, self.output[rows], self.shift[rows], labels)
        self.loss += loss
        return rate * gains

    def _move_outputs(self, rows, gains, vector):
        gains = gains * self.output_damping[rows]
        np.add.at(self.output, rows, np.outer(gains, vector))
        if self.spec.loss == "nce":
            np.add.at(self.shift, rows, gains)
