import numpy as np

from tests.backend.nn.common import ACTIVATIONS, BaseCases


def each_tap(filters, offsets):
    """Each tap's filters, and where it takes each token."""
    sentences = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    for tap in range(len(filters)):
        yield filters[tap], np.arange(len(sentences)) + sentences * (len(filters) - 1) + tap


def maps_of(array, dim):
    return array.reshape(*array.shape[:-1], array.shape[-1] // dim, dim)


def convolve(dim, filters, offsets, inputs, outputs):
    outputs[...] = 0
    for tap, places in each_tap(maps_of(filters, dim), offsets):
        maps_of(outputs, dim)[places] += np.einsum("tir,ior->tor", maps_of(inputs, dim), tap)


def convolve_to_inputs(dim, filters, offsets, to_inputs, from_outputs):
    maps_of(to_inputs, dim)[...] = sum(
        np.einsum("tor,ior->tir", maps_of(from_outputs, dim)[places], tap)
        for tap, places in each_tap(maps_of(filters, dim), offsets)
    )


def convolve_to_filters(dim, to_filters, offsets, inputs, from_outputs):
    for tap, places in each_tap(maps_of(to_filters, dim), offsets):
        tap += np.einsum("tor,tir->ior", maps_of(from_outputs, dim)[places], maps_of(inputs, dim))


def sum_taps(offsets, terms, outputs):
    outputs[...] = 0
    for tap, places in each_tap(terms.swapaxes(0, 1), offsets):
        outputs[places] += tap


def spread_taps(offsets, to_terms, from_outputs):
    for tap, places in each_tap(to_terms.swapaxes(0, 1), offsets):
        tap[...] = from_outputs[places]


def each_sentence(*offsets):
    return zip(*(map(slice, one[:-1], one[1:]) for one in offsets), strict=True)


def pool_forward(channels, starts, kept_starts, activation, inputs, bias, chosen, outputs):
    for given, kept in each_sentence(starts, kept_starts):
        best = np.sort(np.argsort(-inputs[given], 0, "stable")[: len(chosen[kept])], 0)
        chosen[kept], outputs[kept] = -1, 0
        chosen[kept][: len(best)] = best
        outputs[kept][: len(best)] = np.take_along_axis(inputs[given], best, 0)
    outputs[...] = ACTIVATIONS[activation][0](outputs + bias)


def pool_backward(
    channels, starts, kept_starts, activation, outputs, chosen, gradient, to_inputs, to_bias
):
    gradient = gradient * ACTIVATIONS[activation][1](outputs)
    if to_bias is not None:
        to_bias += gradient.sum(axis=0)
    to_inputs[...] = 0
    for given, kept in each_sentence(starts, kept_starts):
        n = len(to_inputs[given])
        np.put_along_axis(to_inputs[given], chosen[kept][:n], gradient[kept][:n], 0)


class Cases(BaseCases):
    def offsets(self, lengths):
        return np.cumsum([0, *np.resize(lengths, self.n)])

    def convolve(self):
        yield from self._convolutions([3, 0, 1, 6], [(1, 1, 1), (4, 2, 7), (3, 5, 3)])
        if self.size <= 16:  # Past a block of rows, of terms and of columns.
            yield from self._convolutions([0, 230, 1], [(2, 3, 2)])
            yield from self._convolutions([2, 0], [(3, 45, 70)])

    convolve_to_inputs = convolve_to_filters = convolve

    def _convolutions(self, lengths, shapes):
        offsets = self.offsets(lengths)
        for width, maps_in, maps_out in shapes:
            filters = self.floats(width, maps_in, maps_out * self.size)
            inputs = self.floats(offsets[-1], maps_in * self.size)
            outputs = self.floats(offsets[-1] + self.n * (width - 1), maps_out * self.size)
            yield self.size, filters, offsets, inputs, outputs

    def sum_taps(self):
        offsets = self.offsets([3, 0, 1, 6])
        for width in (1, 4):
            outputs = self.floats(offsets[-1] + self.n * (width - 1), self.size)
            yield offsets, self.floats(offsets[-1], width, self.size), outputs

    spread_taps = sum_taps

    def pool_forward(self):
        yield from self._poolings([5, 0, 2, 4, 33, 48, 49, 70, 9], [2, 3, 3, 4, 32, 1, 40, 5, 7])
        if self.size <= 33:  # Long sentences, and many slots.
            yield from self._poolings([96, 97, 130, 20, 3, 1, 97], [48, 2, 49, 50, 1, 1, 6])

    def _poolings(self, lengths, n_kept):
        starts = self.offsets(lengths)
        kept = self.offsets(n_kept)
        smooth = self.floats(starts[-1], self.size)
        for activation, inputs in enumerate(
            [smooth, np.round(smooth), 0 * smooth]
        ):  # Ties, and -0.
            results = self.integers(9, kept[-1], self.size), self.floats(kept[-1], self.size)
            yield self.size, starts, kept, activation, inputs, self.floats(self.size), *results

    def pool_backward(self):
        for arguments in self.pool_forward():
            pool_forward(*arguments)
            *job, inputs, bias, chosen, outputs = arguments
            to_bias = bias if job[-1] else None
            yield *job, outputs, chosen, self.floats(*outputs.shape), inputs, to_bias
