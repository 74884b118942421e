"""A text on the device, and batches of its tokens."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, Device
from vsmcore.text.streams import TokenStream


class TokenBatch(NamedTuple):
    """`positions` has a row for each step, and the others for each step and sequence."""

    history: Array  # The tokens before each target, nearest first.
    targets: Array
    positions: Array  # As in `RecurrentContext`.


class DeviceText:
    """Without `document_positions`, each sentence is a document."""

    def __init__(
        self,
        device: Device,
        stream: TokenStream,
        history_length: int,
        document_positions: NDArray[np.int32] | None = None,
    ) -> None:
        self._device = device
        self._end = stream.end
        self._history_length = history_length
        self._tokens = device.upload(stream.tokens)
        self._sentence_positions = self._document_positions = device.upload(stream.positions)
        if document_positions is not None:
            self._document_positions = device.upload(document_positions)

    def batch_at(self, indices: Array) -> TokenBatch:
        """`indices` is int32, on the device, with a row for each step."""
        xp = self._device.xp
        history = xp.empty((indices.size, self._history_length), np.int32)
        targets = xp.empty(indices.size, np.int32)
        positions = xp.empty(indices.size, np.int32)
        text = self._tokens, self._sentence_positions, self._document_positions
        self._device.run(
            "read_tokens", history, *text, indices.reshape(-1), self._end, targets, positions
        )
        return TokenBatch(history, targets, positions.reshape(indices.shape))
