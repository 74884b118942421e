"""A word2vec run: where it has got to, and the loop that takes it on."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from vsmcore._errors import DataError, DivergenceError, SettingError
from vsmcore._model import Epoch
from vsmcore._progress import interrupts_deferred
from vsmcore.backend.word2vec_job import TOKENS_DONE, Block, Rules, Tally, Word2VecKernel
from vsmcore.text import Corpus
from vsmcore.words.schedule import epoch_blocks

# An untrained model loses about 0.7 on each binary decision. Far above that, it has blown up.
_DIVERGED_LOSS_PER_DECISION = 20
_TREE_DECISIONS = 12


class NothingKeptError(DataError):
    """Subsampling may leave one epoch of a tiny text empty, but not all of them."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "there is nothing to train on: no sentence kept two words; "
            "put whole sentences on each line, lower min_count, or set sample to 0"
        )


@dataclass
class Run:
    """All that a checkpoint needs beside the weights. The sums are over the present epoch."""

    corpus_fingerprint: str
    history: list[Epoch] = field(default_factory=list)
    tokens_done: int = 0
    loss: float = 0.0
    predictions: float = 0.0
    seconds: float = 0.0
    number: int = 0  # Of the runs that the model has had before this one.
    total_loss: float = 0.0  # Over the finished epochs.
    workers: int = 0  # Of a cluster.
    steps: int = 0  # That they have all finished, in the whole run.

    def __post_init__(self) -> None:
        if min(self.tokens_done, self.number, self.workers, self.steps) < 0:
            raise ValueError("a count is negative")  # Only a damaged file has one.

    def seed_from(self, seed: int) -> int:
        """Each run over the same text draws afresh."""
        return seed + (self.number << 64)

    def require_same_start(self, fresh: "Run") -> None:
        if self.workers != fresh.workers:
            workers = f"{self.workers or 'no'} workers, not {fresh.workers or 'none'}"
            raise SettingError(f"the checkpoint was trained with {workers}")
        if self.corpus_fingerprint != fresh.corpus_fingerprint:
            raise DataError("the checkpoint was trained on other text; resume with the same data")

    def add(self, tally: Tally, seconds: float) -> None:
        self.tokens_done += tally.tokens
        self.loss += tally.loss
        self.predictions += tally.predictions
        self.seconds += seconds

    def close_epoch(self, n_tokens: int) -> None:
        epoch = Epoch(
            number=len(self.history) + 1,
            loss=self.loss / max(self.predictions, 1),
            seconds=self.seconds,
            words_per_second=n_tokens / self.seconds,
        )
        self.history.append(epoch)
        self.total_loss += self.loss
        self.loss = self.predictions = self.seconds = 0.0


def train_epoch(
    run: Run, kernel: Word2VecKernel, corpus: Corpus, rules: Rules, seed: int
) -> Iterator[int]:
    """Finishes the present epoch, yielding the tokens of each slice.

    Whenever this yields, or raises KeyboardInterrupt, `run` and the weights are in step.
    """
    clock = time.perf_counter()
    blocks = epoch_blocks(corpus, rules.window, run.seed_from(seed), len(run.history))
    tallies = kernel.train(_left_after(run.tokens_done, blocks))
    while True:
        with interrupts_deferred():
            if (tally := next(tallies, None)) is None:
                break
            check_not_diverged(tally, rules)
            run.add(tally, time.perf_counter() - clock)
        yield tally.tokens
        clock = time.perf_counter()
    with interrupts_deferred():
        run.close_epoch(corpus.n_tokens)


def _left_after(tokens_done: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for text, stretches in blocks:
        if len(remaining := stretches[stretches[:, TOKENS_DONE] >= tokens_done]):
            yield text, remaining


def check_not_diverged(tally: Tally, rules: Rules) -> None:
    decisions = _TREE_DECISIONS if rules.loss == "hs" else rules.negatives + 1
    limit = _DIVERGED_LOSS_PER_DECISION * decisions * tally.predictions
    if math.isnan(tally.loss) or tally.loss > limit:
        raise diverged(rules.first_rate)


def diverged(rate: float) -> DivergenceError:
    return DivergenceError(f"training diverged; use a learning rate below {rate:g}")
