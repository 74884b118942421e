"""Where the CPU's schedule differs from the plain one: CBOW with noise words goes in pairs."""

from dataclasses import replace

import numpy as np

from tests.backend.doc2vec_reference import DocumentReference, document_windows
from tests.backend.word2vec_reference import (
    STEP_OUTPUTS,
    Reference,
    combined,
    noise_words,
    shares_of,
    windows,
)

PAIR_NEGATIVES = STEP_OUTPUTS - 1


def reference_for(device, spec):
    if spec.cbow and not spec.has_tree and spec.parts is None and device.name == "cpu":
        return CbowPairReference
    return Reference if spec.tags is None else DocumentReference


class CbowPairReference(Reference):
    """Each step takes a window from either half of the stretch, and they share their negatives."""

    def train(self, text, stretches):
        sharing = replace(self.spec, noise_uses=(self.spec.noise_uses + 1) // 2)
        for begin, end, _, tokens_done in stretches.tolist():
            rate = self.spec.first_rate - self.spec.rate_drop_per_token * tokens_done
            if self.spec.tags is None:
                found = list(windows(self.spec, text, begin, end))
            else:
                found = list(document_windows(self.spec, text, begin, end, len(self.input) - 1))
            n_pairs = (len(found) + 1) // 2
            for number in range(n_pairs):
                noise = list(noise_words(sharing, text, begin, number))
                self.cbow_pair(found[number::n_pairs], noise, rate)
        return self

    def cbow_pair(self, pair, noise, rate):
        """`pair` has one or two windows, each a target and its context's words."""
        self.predictions += len(pair)
        targets = [target for target, _ in pair]
        means = np.array([combined(self.spec, self.input[context]) for _, context in pair])
        changes = np.zeros_like(means)
        for start in range(0, len(noise), PAIR_NEGATIVES):
            decisions = []  # An output row, its label, and the windows that use it.
            if start == 0:
                decisions += [(target, 1, [window]) for window, target in enumerate(targets)]
            for word in noise[start : start + PAIR_NEGATIVES]:
                is_used = (np.array(targets) != word) | (self.spec.loss == "nce")
                decisions.append((word, 0, np.flatnonzero(is_used)))
            all_gains = [
                self._gains(means[users], [row], np.array([label]), rate)
                for row, label, users in decisions
            ]
            for (row, _, users), gains in zip(decisions, all_gains, strict=True):
                changes[users] += gains * self.output[row]
                for window, gain in zip(users, gains, strict=True):
                    self._move_outputs([row], gain, means[window])
        for (_, context), change in zip(pair, changes, strict=True):
            shares = shares_of(self.spec, change, len(context))
            np.add.at(self.input, context, self.input_damping[context, None] * shares)
