import numpy as np

from tests.backend.nn.common import ACTIVATIONS, BaseCases


def each_tap(filters, sentences):
    """Each tap's filters as [input map][output map][row], and where it takes each token."""
    for tap in range(len(filters)):
        yield filters[tap], np.arange(len(sentences)) + sentences * (len(filters) - 1) + tap


def maps_of(array, dim):
    return array.reshape(*array.shape[:-1], array.shape[-1] // dim, dim)


def convolve(dim, filters, sentences, offsets, inputs, zeros, outputs):
    outputs[...] = 0
    of_tokens = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    for tap, places in each_tap(maps_of(filters, dim), of_tokens):
        maps_of(outputs, dim)[places] += np.einsum("tir,ior->tor", maps_of(inputs, dim), tap)


def convolve_to_inputs(dim, filters, sentences, from_outputs, to_inputs):
    maps_of(to_inputs, dim)[...] = sum(
        np.einsum("tor,ior->tir", maps_of(from_outputs, dim)[places], tap)
        for tap, places in each_tap(maps_of(filters, dim), sentences)
    )


def convolve_to_filters(dim, to_filters, sentences, from_outputs, inputs):
    for tap, places in each_tap(maps_of(to_filters, dim), sentences):
        tap += np.einsum("tor,tir->ior", maps_of(from_outputs, dim)[places], maps_of(inputs, dim))


def each_sentence(*offsets):
    return zip(*(map(slice, one[:-1], one[1:]) for one in offsets), strict=True)


def pool_forward(channels, starts, kept_starts, activation, inputs, bias, chosen, outputs):
    for given, kept in each_sentence(starts, kept_starts):
        best = np.sort(np.argsort(-inputs[given], 0, "stable")[: len(chosen[kept])], 0)
        chosen[kept], outputs[kept] = -1, 0
        chosen[kept][: len(best)] = best
        outputs[kept][: len(best)] = np.take_along_axis(inputs[given], best, 0)
    outputs[...] = ACTIVATIONS[activation][0](outputs + bias)


def pool_backward(channels, starts, kept_starts, activation, outputs, chosen, gradient, to_inputs):
    gradient *= ACTIVATIONS[activation][1](outputs)
    to_inputs[...] = 0
    for given, kept in each_sentence(starts, kept_starts):
        n = len(to_inputs[given])
        np.put_along_axis(to_inputs[given], chosen[kept][:n], gradient[kept][:n], 0)


class Cases(BaseCases):
    def ragged(self, lengths):
        """The sentence of each row, and the offsets."""
        lengths = np.resize(lengths, self.n)
        return np.arange(self.n, dtype=np.int32).repeat(lengths), np.cumsum([0, *lengths])

    def convolutions(self):
        for width, maps_in, maps_out in [(1, 1, 1), (4, 2, 7), (3, 5, 3)]:
            tokens, wide = (self.ragged(np.array([3, 0, 1, 6]) + more) for more in (0, width - 1))
            filters = self.floats(width, maps_in, maps_out * self.size)
            inputs = self.floats(len(tokens[0]), maps_in * self.size)
            yield filters, tokens, wide, inputs, self.floats(len(wide[0]), maps_out * self.size)

    def convolve(self):
        for filters, tokens, wide, inputs, outputs in self.convolutions():
            zeros = np.zeros(inputs.shape[1], np.float32)
            yield self.size, filters, wide[0], tokens[1], inputs, zeros, outputs

    def convolve_to_inputs(self):
        for filters, tokens, _, inputs, outputs in self.convolutions():
            yield self.size, filters, tokens[0], outputs, inputs

    convolve_to_filters = convolve_to_inputs

    def pool_forward(self):
        starts = self.ragged([5, 0, 2, 4, 33, 48, 49, 70, 9])[1]
        kept = self.ragged([2, 3, 3, 4, 32, 1, 40, 5, 8])[1]
        smooth = self.floats(starts[-1], self.size)
        for activation, inputs in enumerate(
            [smooth, np.round(smooth), 0 * smooth]
        ):  # Ties, and -0.
            results = self.integers(9, kept[-1], self.size), self.floats(kept[-1], self.size)
            yield self.size, starts, kept, activation, inputs, self.floats(self.size), *results

    def pool_backward(self):
        for arguments in self.pool_forward():
            pool_forward(*arguments)
            *job, inputs, _, chosen, outputs = arguments
            yield *job, outputs, chosen, self.floats(*outputs.shape), inputs
