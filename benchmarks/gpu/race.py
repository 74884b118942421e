"""Each neural model against the same one in PyTorch at its best, and against an H100's floors."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

import vsmcore as vsm
from benchmarks import sentence_data, torch_lm, torch_sentences
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import treebank_sample
from benchmarks.harness import Figures, print_header, print_row
from vsmcore.backend import allowed_cores
from vsmcore.backend.cuda_support import probe

Train = Callable[..., Figures]

WAYS = {
    "Sparse": {"sparse": True},
    "Dense": {"sparse": False},
    "CUDA graph": {"sparse": False, "graphed": True},
}
LANGUAGE_MODELS = {
    "lbl-nce": {"architecture": "lbl", "output": "nce", "negatives": 100},
    "lbl-tree": {"architecture": "lbl", "output": "tree"},
    "lstm": {"architecture": "lstm", "output": "softmax"},
}
DCNN = {"widths": (7, 5), "maps": (6, 14), "top_k": 4, "held_out": 0}
N_SENTENCES = 42_068  # All of the Penn Treebank.


class Target(NamedTuple):
    """On an H100, as multiples of PyTorch's speed."""

    floor: float
    goal: float


TARGETS = {"lbl-nce": Target(2, 10), "lstm": Target(1, 1.5), "dcnn": Target(2, 10)}


def verdict(name: str, ratio: float) -> str:
    if not (target := TARGETS.get(name)):
        return ""
    if ratio >= target.goal:
        return f"goal of {target.goal}x met"
    return f"floor of {target.floor}x {'met' if ratio >= target.floor else 'MISSED'}"


def language_model(card: Card, settings: dict[str, Any], folder: str) -> tuple[float, Train]:
    """vsmcore's words a second, and the same training in PyTorch."""
    settings = settings | {
        "dim": card.size(128, 4),
        "batch_size": card.size(4096, 64),
        "epochs": card.size(4, 2),
        "threads": allowed_cores(),
    }
    text = treebank_sample(card.size(N_SENTENCES, 100), False)
    text.save(path := str(Path(folder, "text.vsm")))
    if card.is_emulated:  # PyTorch's warm-up alone is more than the emulator trains on quickly.
        text = treebank_sample(5, False)
    speed = card.training_speed(vsm.NeuralLM(device="cuda", **settings), text)
    return speed, functools.partial(torch_lm.train, path, compiled=False, **settings)


def dcnn(card: Card) -> tuple[float, Train]:
    settings = DCNN | {"dim": card.size(48, 4), "batch_size": 256, "epochs": card.size(4, 2)}
    data = (["a b", "b a"], ["1", "0"]) if card.is_emulated else sentence_data.timed_trees()
    speed = card.training_speed(vsm.DCNN(device="cuda", **settings), *data)
    peer = functools.partial(torch_sentences.train, "DCNN", torch_threads=allowed_cores())
    return speed, functools.partial(peer, **settings)


def peer_speeds(card: Card, train: Train) -> dict[str, float]:
    """The better of two runs, since the first loads kernels and lets cuDNN try its algorithms."""
    return {
        way: max(
            train(device=card.torch_device, clock=card.clock, **options)["words_per_second"]
            for _ in range(card.size(2, 1))
        )
        for way, options in WAYS.items()
        if not (card.is_emulated and options.get("graphed"))
    }


def allow_fastest_arithmetic() -> None:
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")


def is_h100() -> bool:
    return "H100" in probe().devices[0]


def main(card: Card) -> None:
    allow_fastest_arithmetic()
    print("Words a second, at the same batch size. PyTorch may use TF32; vsmcore is in float32.")
    print_header("Model", "vsmcore", *WAYS, "Over PyTorch's best", "On an H100")
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        for name in [*LANGUAGE_MODELS, "dcnn"]:
            if name == "dcnn":
                speed, train = dcnn(card)
            else:
                speed, train = language_model(card, LANGUAGE_MODELS[name], folder)
            peers = peer_speeds(card, train)
            ratio = speed / max(peers.values())
            cells = [f"{peers[way]:,.0f}" if way in peers else "" for way in WAYS]
            print_row(name, f"{speed:,.0f}", *cells, f"{ratio:.2f}x", verdict(name, ratio))
            if name in TARGETS and ratio < TARGETS[name].floor:
                missed.append(name)
    if missed and is_h100():
        raise SystemExit(f"below the floor: {', '.join(missed)}")


if __name__ == "__main__":
    main(Card.from_command_line())
