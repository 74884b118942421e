"""Where the CPU's schedule differs from the plain one: CBOW with noise words goes in pairs."""

from dataclasses import replace

import numpy as np

from tests.backend.word2vec_reference import STEP_OUTPUTS, Reference, noise_words, windows

PAIR_NEGATIVES = STEP_OUTPUTS - 1


def reference_for(device, spec):
    in_pairs = spec.cbow and spec.loss != "hs" and spec.parts is None
    return CbowPairReference if in_pairs and device.name == "cpu" else Reference


class CbowPairReference(Reference):
    """Each step takes a window from either half of the stretch, and they share their negatives."""

    def train(self, text, stretches):
        sharing = replace(self.spec, noise_uses=(self.spec.noise_uses + 1) // 2)
        for begin, end, _, tokens_done in stretches.tolist():
            rate = self.spec.first_rate - self.spec.rate_drop_per_token * tokens_done
            found = list(windows(self.spec, text, begin, end))
            n_pairs = (len(found) + 1) // 2
            for number in range(n_pairs):
                noise = list(noise_words(sharing, text, begin, number))
                self.cbow_pair(found[number::n_pairs], noise, rate)
        return self

    def cbow_pair(self, pair, noise, rate):
        """`pair` has one or two windows, each a target and its context's words."""
        self.predictions += len(pair)
        targets = [target for target, _ in pair]
        means = np.array([self.input[context].mean(axis=0) for _, context in pair])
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
            np.add.at(self.input, context, np.outer(self.input_damping[context], change))
