"""Word2vec on a GPU beside the CPU: each loss's speed and quality, and the whole command's time."""

import sys

import vsmcore as vsm
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import (
    ARCHITECTURES_AND_LOSSES,
    Word2VecTrials,
    cells,
    on_wikipedia,
    scores,
)
from benchmarks.harness import print_header, print_row, run_command
from benchmarks.word2vec import TESTS

ALLOWED_DROPS = (0.015, 0.02, 0.02)  # On each of TESTS, below the CPU's score.


def each_loss(trials: Word2VecTrials) -> bool:
    """Whether the GPU's vectors were always as good as the CPU's."""
    print_header("Model", "Device", "Million words/s", *TESTS, "Gain", "As good")
    all_good = True
    for architecture, loss in ARCHITECTURES_AND_LOSSES:
        name = f"{architecture}, {loss}"
        vectors, cpu_speed = trials.train(architecture=architecture, loss=loss, device="cpu")
        cpu_scores = scores(vectors, TESTS)
        print_row(name, "cpu", *cells(cpu_speed, cpu_scores), "", "")
        vectors, gpu_speed = trials.train(architecture=architecture, loss=loss)
        gpu_scores = scores(vectors, TESTS)
        is_good = all(
            cpu - gpu <= allowed
            for cpu, gpu, allowed in zip(cpu_scores, gpu_scores, ALLOWED_DROPS, strict=True)
        )
        all_good &= is_good
        gain = f"{gpu_speed / cpu_speed:.1f}x"
        print_row(name, "cuda", *cells(gpu_speed, gpu_scores), gain, "yes" if is_good else "NO")
    return all_good


def whole_command(trials: Word2VecTrials) -> None:
    """By the wall clock, and with the default settings: what a user waits for."""
    print_header("vsmcore train word2vec --device", "From text to saved vectors, s", *TESTS)
    output = trials.text.with_name("vectors.bin")
    command = [sys.executable, "-m", "vsmcore", "train", "word2vec", str(trials.text), "--quiet"]
    devices = ["auto", "cpu"]
    if not trials.card.is_emulated:  # Another process has no emulator.
        devices.append("cuda")
    for device in devices:
        _, figures = run_command([*command, "--device", device, "-o", str(output)])
        found = scores(vsm.Vectors.load(output), TESTS)
        print_row(device, f"{figures['process_seconds']:.1f}", *(f"{one:.3f}" for one in found))


def main(card: Card) -> None:
    with on_wikipedia(card) as trials:
        is_good = each_loss(trials)
        whole_command(trials)
    if not (is_good or card.is_emulated):  # A rehearsal's scores are noise.
        raise SystemExit("the GPU's vectors are worse than the CPU's")


if __name__ == "__main__":
    main(Card.from_command_line())
