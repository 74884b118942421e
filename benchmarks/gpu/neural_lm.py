"""Each kind of neural language model: its speed, and its scores beside the CPU's."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import vsmcore as vsm
from benchmarks import torch_lm
from benchmarks.gpu.card import Card
from benchmarks.gpu.speeds import print_speeds, print_speeds_header, pytorch_speed
from benchmarks.gpu.trials import first_lines, treebank_sample
from benchmarks.neural_lm import OUTPUTS, treebank
from vsmcore.backend import allowed_cores

MODELS = [("lbl", output) for output in OUTPUTS] + [("lstm", "softmax"), ("rnn", "class")]
N_SENTENCES = 6000


def peer_speed(card: Card, settings: dict[str, Any]) -> float | None:
    if settings["output"] == "class":  # PyTorch has no such layer.
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.vsm")
        # Its warm-up alone is longer than any text that the emulator could train on.
        treebank_sample(card.size(N_SENTENCES, 100), not card.is_emulated).save(path)
        train = functools.partial(torch_lm.train, str(path), compiled=False, **settings)
        return pytorch_speed(card, train)


def main(card: Card) -> None:
    text = treebank_sample(card.size(N_SENTENCES, 1), not card.is_emulated)
    held_out = first_lines(treebank("valid"), card.size(1000, 1))
    print_speeds_header("Validation perplexity", "The same, scored on the CPU")
    for architecture, output in MODELS:
        settings = {
            "architecture": architecture,
            "output": output,
            "dim": card.size(256, 4),
            "batch_size": card.size(2048, 64),
            "epochs": 2,
            "threads": allowed_cores(),
        }
        model = vsm.NeuralLM(device="cuda", **settings)
        gpu_speed = card.training_speed(model, text)
        cpu_speed = card.training_speed(vsm.NeuralLM(device="cpu", **settings), text)
        on_gpu = model.perplexity(held_out)
        on_cpu = model.set_params(device="cpu").perplexity(held_out)
        speeds = gpu_speed, cpu_speed, peer_speed(card, settings)
        print_speeds(f"{architecture}, {output}", *speeds, f"{on_gpu:.2f}", f"{on_cpu:.2f}")
        if not abs(on_gpu / on_cpu - 1) < 1e-3:
            raise SystemExit("the GPU's perplexity is not the CPU's")


if __name__ == "__main__":
    main(Card.from_command_line())
