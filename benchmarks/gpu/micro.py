"""Each CUDA kernel alone, against the card's limits and beside the CPU's on all threads."""

import functools
import itertools
import time
from collections.abc import Callable
from unittest import mock

import numpy as np

import vsmcore as vsm
from benchmarks.corpora import zipf_corpus
from benchmarks.gpu import micro_nn
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import ARCHITECTURES_AND_LOSSES
from benchmarks.harness import print_header, print_row
from vsmcore.backend import Device, choose_device, cuda_word2vec
from vsmcore.words.schedule import epoch_blocks


def cpu_seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The least."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def print_kernel(
    card: Card, name: str, seconds: float, on_cpu: float, n_bytes: float, operations: float
) -> None:
    """Rows that stay in the L2 cache can take a kernel past 100% of the bandwidth."""
    print_row(
        name,
        f"{seconds * 1e3:.3f}",
        f"{on_cpu * 1e3:.3f}",
        f"{n_bytes / 1e6:,.1f}",
        f"{operations / 1e6:,.1f}",
        f"{n_bytes / seconds / card.peak_bytes:.0%}",
        f"{operations / seconds / card.peak_flops:.0%}",
    )


def word2vec(card: Card, corpus: vsm.Corpus, architecture: str, loss: str, dim: int) -> None:
    """An epoch whose schedule is ready, from the job that a model gave the device."""
    model = vsm.Word2Vec(
        architecture=architecture, loss=loss, dim=dim, learning_rate=0.01, epochs=1, device="cuda"
    )
    with mock.patch.object(card.device, "word2vec", wraps=card.device.word2vec) as make_trainer:
        model.fit(corpus)
    job = make_trainer.call_args.args
    spec = job[0]
    blocks = list(epoch_blocks(corpus, model.window, 1, 0))

    def epoch_on(device: Device) -> Callable[[], float]:
        trainer = device.word2vec(*job)
        return lambda: sum(tally.predictions for tally in trainer.train(blocks))

    predictions = epoch_on(card.device)()
    contexts = model.window + 1
    outputs = model.negatives + 1
    if loss == "hs":
        outputs = np.diff(spec.path_offsets) @ spec.kept_shares
    windows = predictions if architecture == "cbow" else predictions / contexts
    n_bytes = windows * (contexts + outputs) * dim * 4 * 2  # Each row is read, and added to.
    operations = predictions * dim * 6 * outputs
    if architecture == "cbow":
        operations += predictions * dim * 2 * contexts
    on_cpu = cpu_seconds(epoch_on(choose_device("cpu")), runs=1)
    for kernel in ["general", "ring"] if dim <= 128 else ["general"]:
        with mock.patch.object(cuda_word2vec, "KERNEL", kernel):
            seconds = card.seconds(epoch_on(card.device))
        name = f"{architecture}, {loss}, dimension {dim}, {kernel}"
        print_kernel(card, name, seconds, on_cpu, n_bytes, operations)


def top_k(card: Card, n_queries: int, n_columns: int, k: int) -> None:
    host_scores = np.random.default_rng(0).random((n_queries, n_columns), np.float32)

    def merge_on(device: Device) -> Callable[[], None]:
        xp = device.xp
        scores = device.upload(host_scores)
        scales = xp.ones(n_columns, np.float32)
        rows = xp.zeros((n_queries, k), np.int64)
        shape = (n_queries, k)
        return lambda: device.top_k(scores, scales, 0, xp.full(shape, -np.inf, np.float32), rows)

    seconds = card.seconds(merge_on(card.device), 10)
    on_cpu = cpu_seconds(merge_on(choose_device("cpu")))
    name = f"top {k} of {n_queries:,} by {n_columns:,}"
    print_kernel(card, name, seconds, on_cpu, host_scores.nbytes, 2 * host_scores.size)


def neural_kernels(card: Card) -> None:
    cpu = choose_device("cpu")
    sizes = card.size(2048, 2), card.size(256, 8), card.size(10_000, 20)
    pairs = zip(micro_nn.cases(card.device, *sizes), micro_nn.cases(cpu, *sizes), strict=True)
    for (kernel, arguments, floats, operations), (_, cpu_arguments, _, _) in pairs:
        seconds = card.seconds(functools.partial(card.device.run, kernel, *arguments), 50)
        on_cpu = cpu_seconds(functools.partial(cpu.run, kernel, *cpu_arguments))
        print_kernel(card, kernel, seconds, on_cpu, 4 * floats, operations)


def main(card: Card) -> None:
    print_header(
        "Kernel", "ms", "CPU, ms", "MB", "Million operations", "Of the bandwidth", "Of the FLOPs"
    )
    neural_kernels(card)
    for k in (10, 100):
        top_k(card, card.size(512, 2), card.size(70_000, 300), k)
        top_k(card, 1, card.size(3_000_000, 300), k)
    corpus = zipf_corpus(card.size(70_000, 10), card.size(1 << 24, 60))
    for (architecture, loss), dim in itertools.product(ARCHITECTURES_AND_LOSSES, (100, 300)):
        word2vec(card, corpus, architecture, loss, dim)


if __name__ == "__main__":
    main(Card.from_command_line())
