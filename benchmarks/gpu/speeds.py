"""A table of training speeds: vsmcore on the GPU and on the CPU, and PyTorch on the GPU."""

from collections.abc import Callable

from benchmarks.gpu.card import Card
from benchmarks.harness import Figures, print_header, print_row


def print_speeds_header(*more: str) -> None:
    print("Words a second. PyTorch runs eagerly, with the faster of sparse and dense gradients.")
    print_header("Model", "GPU", "CPU", "PyTorch", "Over the CPU", "Over PyTorch", *more)


def print_speeds(name: str, gpu: float, cpu: float, pytorch: float | None, *more: str) -> None:
    print_row(
        name,
        f"{gpu:,.0f}",
        f"{cpu:,.0f}",
        f"{pytorch:,.0f}" if pytorch else "",
        f"{gpu / cpu:.1f}x",
        f"{gpu / pytorch:.1f}x" if pytorch else "",
        *more,
    )


def pytorch_speed(card: Card, train: Callable[..., Figures]) -> float:
    """Each form runs twice, since the first run loads kernels and plans for each new shape."""
    return max(
        train(sparse=sparse, device=card.torch_device, clock=card.clock)["words_per_second"]
        for sparse in (True, False)
        for _ in range(card.size(2, 1))
    )
