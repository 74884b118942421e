"""Each output layer alone, in training and scoring, beside the CPU's rate for matrix products."""

import functools
import timeit
from collections.abc import Callable

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks import harness
from vsmcore.backend import Device, choose_device, nn_kernels
from vsmcore.lm.neural.clustering import huffman_tree
from vsmcore.nn import outputs
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.tables import EmbeddingTable

N_WORDS = 10_000
N_CLASSES = 100
NEGATIVES = 100
COUNTS = 10**6 // np.arange(1, N_WORDS + 1)


def least_seconds(work: Callable[[], object]) -> float:
    once = timeit.timeit(work, number=1)
    return min(timeit.repeat(work, number=1, repeat=max(3, int(0.4 / once))))


def layer_of(
    name: str, device: Device, dim: int, targets: NDArray[np.int32]
) -> tuple[outputs.Output, float]:
    """With the number of rows that it scores for a target in training."""
    parameters = Parameters(device, seed=0)
    n_rows = N_WORDS - 1 if name == "tree" else N_WORDS
    common = parameters, EmbeddingTable(parameters, "output", n_rows, dim, uniform(0.1)), COUNTS
    if name == "nce":
        return outputs.NceOutput(*common, None, NEGATIVES), NEGATIVES + 1
    if name == "class":
        classes = np.arange(N_WORDS, dtype=np.int32) % N_CLASSES
        return outputs.ClassOutput(*common, None, classes), N_CLASSES + N_WORDS / N_CLASSES
    if name == "tree":
        paths = huffman_tree(COUNTS)
        return outputs.TreeOutput(*common, None, paths), paths.lengths[targets].mean()
    return outputs.SoftmaxOutput(*common, None), N_WORDS


@click.command()
@click.option("--dim", default=128, show_default=True)
@click.option("--batch-size", default=1024, show_default=True)
@click.option("--threads", default=2, show_default=True)
def main(dim: int, batch_size: int, threads: int) -> None:
    device = choose_device("cpu", threads)
    random = np.random.default_rng(0)
    targets = random.choice(N_WORDS, batch_size, p=COUNTS / COUNTS.sum()).astype(np.int32)
    features = outputs.Features(random.standard_normal((batch_size, dim), np.float32))
    square = random.random((960, 960), np.float32)
    peak = 2 * len(square) ** 3 / least_seconds(lambda: nn_kernels.matmul(device, square, square))
    print(f"{harness.processor_name()}, {threads} threads, products at {peak / 1e9:.0f} GFLOP/s")
    harness.print_header("Output", "Training, words/s", "Of that rate", "Scoring, words/s")
    for name in ("softmax", "nce", "class", "tree"):
        layer, n_rows = layer_of(name, device, dim, targets)
        training, scoring = (
            batch_size / least_seconds(functools.partial(layer.losses, features, targets, context))
            for context in (Context(key=1), Context())
        )
        share = 6 * n_rows * dim * training / peak
        harness.print_row(name, f"{training:,.0f}", f"{share:.0%}", f"{scoring:,.0f}")


if __name__ == "__main__":
    main()
