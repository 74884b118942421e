"""When replicas of word2vec exchange which rows (Ji et al. 2016).

An epoch is some rounds, and a round is some steps. After each step the busiest rows are
exchanged, after every second step twice as many, and so on. After a round's last step all are.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import crowding
from vsmcore.backend.word2vec_job import Word2VecSpec, stretch_length
from vsmcore.words import Word2Vec
from vsmcore.words.spec import keep_probabilities, make_spec
from vsmcore.words.start import InputRows

STEPS_PER_ROUND = 8
STEPS_PER_DOUBLING = 64  # In a whole run, for each doubling of the workers.
MOST_TOKENS_PER_STEP = 1 << 25  # Of one worker.
TOKENS_PER_BUSY_ROW = 1024  # Of a worker's step. It keeps exchanging cheap beside training.
LEAST_BUSY_ROWS = 2048
LEAST_PART_BYTES = 1 << 20  # A smaller part is not worth sending to another worker to combine.
_SAMPLES = 1024


@dataclass(frozen=True)
class ExchangeSchedule:
    """Steps count from 0 through the whole run. A row is known by its rank in `rows`."""

    spec: Word2VecSpec  # As they would be for one machine.
    n_tokens: int
    workers: int
    rounds_per_epoch: int
    rows: dict[str, NDArray[np.int32]]  # By the names of `Weights.matrix`, the busiest first.
    visits: dict[str, NDArray[np.float32]]  # The products that each is in, in one step of all.
    n_busy: int  # Rows of each table that are exchanged after every step.
    part_bytes: int

    @classmethod
    def of(
        cls,
        model: Word2Vec,
        input_rows: InputRows,
        n_tokens: int,
        workers: int,
        is_frozen: NDArray[np.bool_] | None = None,
    ) -> "ExchangeSchedule":
        counts = input_rows.vocabulary.counts
        share = n_tokens / workers
        spec = replace(make_spec(model, counts, n_tokens, input_rows), frozen=is_frozen)
        unseen = 1 - 1 / workers  # The part of the text that a replica learns only by exchange.
        wanted = STEPS_PER_DOUBLING * math.log2(workers) * unseen / model.epochs
        steps = max(min(wanted, share / stretch_length(spec.window)), share / MOST_TOKENS_PER_STEP)
        rounds = math.ceil(steps / STEPS_PER_ROUND)
        steps = STEPS_PER_ROUND * rounds
        windows = keep_probabilities(counts, model.sample) @ counts / steps
        per_window = _products_per_window(spec)
        rows = {
            name: np.argsort(-products, kind="stable").astype(np.int32)
            for name, products in per_window.items()
        }
        visits = {
            name: (per_window[name][rows[name]] * windows).astype(np.float32) for name in rows
        }
        n_busy = max(int(share / steps / TOKENS_PER_BUSY_ROW), LEAST_BUSY_ROWS)
        return cls(spec, n_tokens, workers, rounds, rows, visits, n_busy, LEAST_PART_BYTES)

    @property
    def steps_per_epoch(self) -> int:
        return self.rounds_per_epoch * STEPS_PER_ROUND

    @property
    def output_tables(self) -> list[str]:
        """Those whose vectors are multiplied with inputs, in their order in an output row."""
        return [table for table in ("words", "nodes") if table in self.rows]

    def n_due(self, table: str, step: int) -> int:
        """How many of the table's busiest rows are exchanged after that step."""
        period = math.gcd(step + 1, STEPS_PER_ROUND)
        size = len(self.rows[table])
        return size if period == STEPS_PER_ROUND else min(self.n_busy * period, size)

    def n_parts(self, step: int) -> int:
        """Among how many workers the combining is shared. Rank r goes to part r % n_parts."""
        n_rows = sum(self.n_due(table, step) for table in ["input", *self.output_tables])
        n_bytes = 4 * self.spec.dim * n_rows
        return min(max(n_bytes // self.part_bytes, 1), self.workers)

    def rate_sums(self, table: str, step: int, ranks: NDArray[np.int32]) -> NDArray[np.float32]:
        """For each row, the sum of the learning rates of its visits since it was last exchanged."""
        tokens_done = step * self.n_tokens / self.steps_per_epoch
        rate = self.spec.first_rate - self.spec.rate_drop_per_token * tokens_done
        periods = (2 ** np.ceil(np.log2((ranks + 1) / self.n_busy))).clip(1, STEPS_PER_ROUND)
        return (rate * periods * self.visits[table][ranks]).astype(np.float32)  # type: ignore[no-any-return]

    def sampled_rows(self, table: str) -> Any:
        """A sample of rows, each about as often as training visits it."""
        totals = self.visits[table].cumsum(dtype=np.float64)
        marks = (np.arange(_SAMPLES) + 0.5) * (totals[-1] / _SAMPLES)
        return self.rows[table].take(np.searchsorted(totals, marks))


def _products_per_window(spec: Word2VecSpec) -> dict[str, Any]:
    """Two losses have a table each, since their rows are busy at different rates."""
    losses = {"words": "ns"} if spec.has_noise else {}
    if spec.has_tree:
        losses["nodes"] = "hs"
    products = {
        table: crowding.changes_per_window(replace(spec, loss=loss))[1]
        for table, loss in losses.items()
    }
    inputs, outputs = crowding.changes_per_window(spec)
    decisions = outputs.sum() / (1 if spec.cbow else spec.contexts)  # For each prediction.
    if spec.loss == "nce":
        products["shift"] = outputs
    return {"input": inputs * decisions, **products}
