"""Each kind of sentence model: its speed, and its predictions beside the CPU's."""

import functools

import numpy as np

import vsmcore as vsm
from benchmarks import sentence_data, torch_sentences
from benchmarks.gpu.card import Card
from benchmarks.gpu.speeds import print_speeds, print_speeds_header, pytorch_speed
from vsmcore.backend import allowed_cores

MODELS = {
    "DCNN": (vsm.DCNN, {"widths": (7, 5), "maps": (6, 14), "top_k": 4}),
    "DCNN, full filters": (vsm.DCNN, {"filters": "full", "maps": 100}),
    "Recursive, plain": (vsm.RecursiveNet, {}),
    "Recursive, tensor": (vsm.RecursiveNet, {"composition": "tensor"}),
}
BATCH_SIZES = {vsm.DCNN: 256, vsm.RecursiveNet: 64}  # In phrases, and in whole trees.
WRITTEN_IN_PYTORCH = ("DCNN", "Recursive, plain")


def main(card: Card) -> None:
    train = sentence_data.timed_trees()
    dev = sentence_data.read("sst/dev.txt.gz")
    if card.is_emulated:
        train = dev = [vsm.Tree("(1 (0 a) (1 b))"), vsm.Tree("(0 (1 b) (0 a))")], ["1", "0"]
    print_speeds_header("Accuracy", "Largest change in a probability on the CPU")
    for name, (kind, own_settings) in MODELS.items():
        settings = own_settings | {
            "dim": card.size(48, 4),
            "batch_size": BATCH_SIZES[kind],
            "epochs": 2,
            "held_out": 0,
        }
        model = kind(device="cuda", **settings)
        gpu_speed = card.training_speed(model, *train)
        cpu_speed = card.training_speed(kind(device="cpu", **settings), *train)
        peer_speed = None
        if name in WRITTEN_IN_PYTORCH:
            peer = functools.partial(
                torch_sentences.train, kind.__name__, torch_threads=allowed_cores(), **settings
            )
            peer_speed = pytorch_speed(card, peer)
        accuracy = model.score(*dev)
        on_gpu = model.predict_proba(dev[0])
        on_cpu = model.set_params(device="cpu").predict_proba(dev[0])
        changes = np.abs(on_gpu - on_cpu).max(axis=1)
        speeds = gpu_speed, cpu_speed, peer_speed
        print_speeds(name, *speeds, f"{accuracy:.3f}", f"{changes.max():.0e}")
        if not np.quantile(changes, 0.99) < 1e-3:  # Rounding can tip a near tie in pooling.
            raise SystemExit("the GPU's predictions are not the CPU's")


if __name__ == "__main__":
    main(Card.from_command_line())
