"""Exact search for the ten nearest rows: on the GPU, on the CPU, and by PyTorch on the GPU."""

import functools

import numpy as np
import torch

import vsmcore as vsm
from benchmarks.gpu.card import Card
from benchmarks.gpu.micro import cpu_seconds
from benchmarks.harness import print_header, print_row

K = 10


def torch_nearest(unit_rows: torch.Tensor, queries: np.ndarray) -> tuple[list, list]:
    """Like `Vectors.nearest`, it starts and ends in host memory."""
    directions = torch.nn.functional.normalize(torch.from_numpy(queries).to(unit_rows))
    best = (directions @ unit_rows.T).topk(K)
    return best.indices.tolist(), best.values.tolist()


def main(card: Card) -> None:
    n_rows = card.size(1_000_000, 200)
    dim = card.size(300, 8)
    random = np.random.default_rng(0)
    matrix = random.random((n_rows, dim), np.float32) - np.float32(0.5)
    unit_rows = torch.nn.functional.normalize(torch.from_numpy(matrix).to(card.torch_device))
    print(f"Among {n_rows:,} rows of dimension {dim}.")
    print_header("Type", "Queries", "GPU, ms", "CPU, ms", "PyTorch, ms", "The CPU's answers")
    for dtype in ("float32", "float16"):
        on_cpu = vsm.Vectors(range(n_rows), matrix).astype(dtype)
        on_gpu = on_cpu.to("cuda")
        peer = unit_rows.to(getattr(torch, dtype))
        for n_queries in (1, card.size(1000, 3)):
            queries = random.standard_normal((n_queries, dim), np.float32)
            times = [
                card.seconds(functools.partial(on_gpu.nearest, queries, K)),
                cpu_seconds(functools.partial(on_cpu.nearest, queries, K), runs=2),
                card.seconds(functools.partial(torch_nearest, peer, queries)),
            ]
            found, expected = (np.array(one.nearest(queries, K)) for one in (on_gpu, on_cpu))
            agreement = np.mean(found[..., 0] == expected[..., 0])
            print_row(dtype, n_queries, *(f"{one * 1e3:.2f}" for one in times), f"{agreement:.1%}")
            # Rounding can swap two rows that nearly tie, but hardly moves the cosine at any rank.
            if not np.abs(found[..., 1] - expected[..., 1]).max() < 1e-3:
                raise SystemExit("the GPU's neighbours are not the CPU's")


if __name__ == "__main__":
    main(Card.from_command_line())
