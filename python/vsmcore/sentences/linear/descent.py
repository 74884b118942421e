"""Steps of gradient descent on a linear classifier's tables."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.sentences.linear.examples import Examples
from vsmcore.sentences.linear.preconditioner import row_rates
from vsmcore.sentences.linear.rows import Tables
from vsmcore.sentences.linear.settings import LinearSettings

_OUTPUT_RATE = 0.15  # As a share of the rate, where the preconditioned optimiser needs one.
_MOST_TOKENS_COUNTED = 1 << 23
_MARGIN = 4.0


class _Stretch(NamedTuple):
    """As in csrc/linear/trainer.h."""

    texts: NDArray[np.int64]
    key: int
    first_rate: float = 0.0
    last_rate: float = 0.0
    input_scale: float = 1.0
    output_scale: float = 1.0
    score_scale: float = 1.0
    margin: float = 0.0
    usual_rows: float = 0.0
    row_rates: NDArray[np.float32] | None = None


@dataclass(frozen=True)
class Descent:
    examples: Examples
    tables: Tables
    output_scale: float  # The output's rate, as a share of the input's.
    row_rates: NDArray[np.float32] | None = None
    # If not None, the right label must win by a margin (Gimpel and Smith 2010), which leaves scores
    # too sure. The tables hold them times this.
    calibration: float | None = None

    @classmethod
    def of(
        cls,
        examples: Examples,
        tables: Tables,
        settings: LinearSettings,
        seed: int,
        keeps_output: bool,
    ) -> "Descent":
        """Plain SGD trains the output whatever `keeps_output` says."""
        if settings.optimizer == "sgd":
            return cls(examples, tables, 1.0)
        n_counted = int(_MOST_TOKENS_COUNTED / examples.mean_length) + 1
        rates = row_rates(examples, np.sort(examples.sample(n_counted, seed)))
        return cls(examples, tables, 0.0 if keeps_output else _OUTPUT_RATE, rates)

    def train(
        self, texts: NDArray[np.int64], key: int, first_rate: float, last_rate: float
    ) -> tuple[float, int]:
        """The sum of the losses, and the number of texts that had one."""
        output = self.tables.output
        input_scale = 1.0
        if self.row_rates is not None:
            input_scale = len(output) / float(np.square(output, dtype=np.float64).sum())
        stretch = _Stretch(
            texts,
            key,
            first_rate,
            last_rate,
            input_scale,
            self.output_scale,
            row_rates=self.row_rates,
        )
        if self.calibration is not None:
            usual_rows = float(self.examples.rows.counts.sum()) / len(self.examples)
            stretch = stretch._replace(
                score_scale=1 / self.calibration, margin=_MARGIN, usual_rows=usual_rows
            )
        return self.examples.trainer.train(stretch, *self.tables)

    def loss_of(self, texts: NDArray[np.int64], score_scale: float) -> float:
        """With no margin. At a rate of zero, nothing is changed."""
        stretch = _Stretch(texts, key=0, score_scale=score_scale)
        return self.examples.trainer.train(stretch, *self.tables)[0]
