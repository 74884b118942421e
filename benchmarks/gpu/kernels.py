"""The two word2vec kernels against each other, and each under other launch settings."""

from typing import Any
from unittest import mock

import vsmcore as vsm
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import (
    ARCHITECTURES_AND_LOSSES,
    Word2VecTrials,
    cells,
    on_wikipedia,
    scores,
)
from benchmarks.harness import print_header, print_row
from vsmcore.backend import crowding, cuda_word2vec

TUNING_TEST = "msr"  # Settings are chosen from these tables, so not on a set that results report.


def train(trials: Word2VecTrials, kernel: str, **changes: Any) -> tuple[int, float, list[float]]:
    """The warps that ran, the words a second and the score."""
    device = trials.card.device
    make_trainer = device.word2vec
    trainers = []

    def make_and_keep(*arguments: Any) -> Any:
        trainers.append(make_trainer(*arguments))
        return trainers[-1]

    with (
        mock.patch.object(cuda_word2vec, "KERNEL", kernel),
        mock.patch.object(device, "word2vec", make_and_keep),
    ):
        vectors, speed = trials.train(**changes)
    if trainers[-1].kernel_name != kernel:
        raise SystemExit(f"the {trainers[-1].kernel_name} kernel ran, not the {kernel} kernel")
    return trainers[-1].warps, speed, scores(vectors, [TUNING_TEST])


def race(trials: Word2VecTrials) -> None:
    print_header("Model", "Kernel", "Warps", "Million words/s", TUNING_TEST, "Gain")
    cases = [(architecture, loss, 100) for architecture, loss in ARCHITECTURES_AND_LOSSES]
    cases += [("skipgram", "ns", 32), ("skipgram", "ns", 128)]
    for architecture, loss, dim in cases:
        name = f"{architecture}, {loss}, dimension {dim}"
        settings = {"architecture": architecture, "loss": loss, "dim": dim}
        warps, general_speed, score = train(trials, "general", **settings)
        print_row(name, "general", warps, *cells(general_speed, score), "")
        warps, speed, score = train(trials, "ring", **settings)
        print_row(name, "ring", warps, *cells(speed, score), f"{speed / general_speed:.2f}x")


def launch_settings(trials: Word2VecTrials) -> None:
    """A card runs no more warps than it can hold at once, whatever the limit."""
    print_header("Kernel", "Warps in a block", "Limit", "Warps", "Million words/s", TUNING_TEST)
    limits = [2] if trials.card.is_emulated else [512, 1024, 2048, 4096]
    for kernel, per_block in [("ring", 1), ("general", 1), ("general", 2), ("general", 4)]:
        for limit in limits:
            with (
                mock.patch.object(crowding, "MOST_WARPS", limit),
                mock.patch.object(cuda_word2vec, "WARPS_PER_BLOCK", per_block),
            ):
                try:
                    warps, speed, score = train(trials, kernel)
                except vsm.DivergenceError:
                    print_row(kernel, per_block, limit, "", "", "diverges")
                else:
                    print_row(kernel, per_block, limit, warps, *cells(speed, score))


def main(card: Card) -> None:
    with on_wikipedia(card) as trials:
        race(trials)
        launch_settings(trials)


if __name__ == "__main__":
    main(Card.from_command_line())
