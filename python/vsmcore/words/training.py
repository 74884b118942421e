"""A word2vec run: where it has got to, and the loop that takes it on."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from vsmcore._errors import DataError, DivergenceError
from vsmcore._model import Epoch
from vsmcore._progress import interrupts_deferred
from vsmcore.backend.word2vec_job import TOKENS_DONE, Block, Rules, Tally, Word2VecKernel
from vsmcore.text import Corpus
from vsmcore.words.schedule import epoch_blocks

# An untrained model loses about 0.7 on each binary decision. Far above that, it has blown up.
_DIVERGED_LOSS_PER_DECISION = 20
_TREE_DECISIONS = 12


@dataclass
class Run:
    """All that a checkpoint needs beside the weights. The sums are over the present epoch."""

    corpus_fingerprint: str
    history: list[Epoch] = field(default_factory=list)
    tokens_done: int = 0
    loss: float = 0.0
    predictions: float = 0.0
    seconds: float = 0.0


def train_epoch(
    run: Run, kernel: Word2VecKernel, corpus: Corpus, rules: Rules, seed: int
) -> Iterator[int]:
    """Finishes the present epoch, yielding the tokens of each slice.

    Whenever this yields, or raises KeyboardInterrupt, `run` and the weights are in step.
    """
    clock = time.perf_counter()
    blocks = epoch_blocks(corpus, rules.window, seed, len(run.history))
    tallies = kernel.train(_left_after(run.tokens_done, blocks))
    while True:
        with interrupts_deferred():
            if (tally := next(tallies, None)) is None:
                break
            _check_not_diverged(tally, rules)
            run.tokens_done += tally.tokens
            run.loss += tally.loss
            run.predictions += tally.predictions
            run.seconds += time.perf_counter() - clock
        yield tally.tokens
        clock = time.perf_counter()
    with interrupts_deferred():
        _close_epoch(run, corpus)


def _left_after(tokens_done: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for text, stretches in blocks:
        if len(remaining := stretches[stretches[:, TOKENS_DONE] >= tokens_done]):
            yield text, remaining


def _close_epoch(run: Run, corpus: Corpus) -> None:
    if run.predictions == 0:
        raise DataError(
            "there is nothing to train on: no sentence kept two words; "
            "put whole sentences on each line, lower min_count, or set sample to 0"
        )
    epoch = Epoch(
        number=len(run.history) + 1,
        loss=run.loss / run.predictions,
        seconds=run.seconds,
        words_per_second=corpus.n_tokens / run.seconds,
    )
    run.history.append(epoch)
    run.loss = run.predictions = run.seconds = 0.0


def _check_not_diverged(tally: Tally, rules: Rules) -> None:
    decisions = _TREE_DECISIONS if rules.loss == "hs" else rules.negatives + 1
    limit = _DIVERGED_LOSS_PER_DECISION * decisions * tally.predictions
    if math.isnan(tally.loss) or tally.loss > limit:
        raise diverged(rules.first_rate)


def diverged(rate: float) -> DivergenceError:
    return DivergenceError(f"training diverged; use a learning rate below {rate:g}")
