"""The DCNN of Kalchbrenner, Grefenstette and Blunsom (2014) in PyTorch, beside vsmcore's, on SST-2.

The PyTorch model follows the paper's equations, and shares no code with vsmcore's. The paper gives
no rate and no penalties. These are the ones that Frederic Godin's DynamicCNN quotes from the
authors' Matlab code.
"""

import collections
import copy
import math
from collections.abc import Iterator
from typing import Any

import click
import numpy as np
import torch
from torch import nn
from torch.nn import functional

import vsmcore as vsm
from benchmarks import sentence_data
from benchmarks.harness import print_header, print_row

SIZES: dict[str, Any] = {"dim": 48, "widths": (7, 5), "maps": (6, 14), "top_k": 4, "dropout": 0.5}
PENALTIES = {"words.weight": 1e-4, "filters.0": 3e-5, "filters.1": 3e-6, "output.weight": 1e-4}
RATE = 0.1
BATCH_SIZE = 40
STEPS_PER_VALIDATION = 200
AS_IN_THE_PAPER = SIZES | {
    "activation": "tanh",
    "optimizer": "adagrad",
    "learning_rate": RATE,
    "decay": "none",
    "word_dropout": 0,
    "batch_size": BATCH_SIZE,
}
CHANGES: dict[str, dict[str, Any]] = {
    "vsmcore": {},
    "vsmcore, averaging": {"averaging": 0.7},
    "vsmcore, subwords": {"subwords": (3, 5)},
}

Examples = list[tuple[tuple[str, ...], int]]
Batch = tuple[torch.Tensor, torch.Tensor]


class PaperDcnn(nn.Module):
    """Values are indexed by sentence, row, map and position. A batch's sentences are one length."""

    def __init__(
        self,
        n_words: int,
        n_classes: int,
        dim: int,
        widths: tuple[int, ...],
        maps: tuple[int, ...],
        top_k: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.top_k = top_k
        self.words = nn.Embedding(n_words, dim)
        nn.init.uniform_(self.words.weight, -0.1, 0.1)
        self.filters = nn.ParameterList()  # By row, output map, input map and tap.
        self.biases = nn.ParameterList()
        rows = dim
        for width, n_in, n_out in zip(widths, (1, *maps), maps, strict=False):
            bound = (2 * n_in * width) ** -0.5
            self.filters.append(torch.empty(rows, n_out, n_in, width).uniform_(-bound, bound))
            rows //= 2
            self.biases.append(torch.zeros(rows, n_out))
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(rows * maps[-1] * top_k, n_classes)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        values = self.words(ids).transpose(1, 2).unsqueeze(2)
        depth = len(self.filters)
        for layer, (filters, bias) in enumerate(zip(self.filters, self.biases, strict=True), 1):
            rows, _, _, width = filters.shape
            kernels = filters.flatten(0, 1).flip(-1)  # conv1d is a correlation.
            wide = functional.conv1d(values.flatten(1, 2), kernels, padding=width - 1, groups=rows)
            wide = wide.unflatten(1, (rows, -1))
            folded = wide[:, 0::2] + wide[:, 1::2]
            k = max(self.top_k, math.ceil((depth - layer) * ids.shape[1] / depth))
            places = folded.detach().topk(k, sorted=False).indices.sort().values
            values = torch.tanh(folded.gather(3, places) + bias.unsqueeze(2))
        return self.output(self.dropout(values.flatten(1)))


def phrases_of(tree: vsm.Tree) -> Iterator[tuple[tuple[str, ...], int]]:
    """The sentence first, and then its phrases. Neutral ones are left out."""
    if tree.label != "2":
        yield tuple(word.lower() for word in tree.words), int(tree.label in ("3", "4"))
    for child in tree.children:
        yield from phrases_of(child)


def examples_in(part: str) -> Examples:
    trees = [tree for tree in sentence_data.read(f"sst/{part}.txt.gz")[0] if tree.label != "2"]
    if part == "train":
        return sorted({phrase for tree in trees for phrase in phrases_of(tree)})
    return [next(phrases_of(tree)) for tree in trees]


def batches_of(examples: Examples, ids: dict[str, int]) -> list[Batch]:
    """In a random order. An unknown word has the id after the last."""
    by_length = collections.defaultdict(list)
    for number in torch.randperm(len(examples)).tolist():
        words, label = examples[number]
        by_length[len(words)].append([label, *(ids.get(word, len(ids)) for word in words)])
    parts = [part for rows in by_length.values() for part in torch.tensor(rows).split(BATCH_SIZE)]
    return [(parts[n][:, 1:], parts[n][:, 0]) for n in torch.randperm(len(parts)).tolist()]


@torch.no_grad()
def accuracy_of(model: PaperDcnn, batches: list[Batch]) -> float:
    model.eval()
    is_right = torch.cat([model(ids).argmax(1) == labels for ids, labels in batches])
    model.train()
    return 100 * float(is_right.float().mean())


def torch_run(epochs: int, seed: int) -> list[float]:
    """Each epoch's loss and development accuracy, and the test accuracy of the best step."""
    torch.manual_seed(seed)
    train = examples_in("train")
    vocabulary = sorted({word for words, _ in train for word in words})
    ids = {word: number for number, word in enumerate(vocabulary)}
    dev = batches_of(examples_in("dev"), ids)
    model = PaperDcnn(len(ids) + 1, 2, **SIZES)
    groups = [
        {"params": [weights], "weight_decay": PENALTIES.get(name, 0)}
        for name, weights in model.named_parameters()
    ]
    optimizer = torch.optim.Adagrad(groups, RATE, eps=1e-8, fused=True)
    figures = []
    best_accuracy = 0.0
    best_model = model
    for _ in range(epochs):
        total = 0.0
        for step, (words, labels) in enumerate(batches_of(train, ids), 1):
            loss = functional.cross_entropy(model(words), labels, reduction="sum")
            optimizer.zero_grad()
            (loss / BATCH_SIZE).backward()
            optimizer.step()
            total += loss.item()
            if step % STEPS_PER_VALIDATION == 0 and (
                (accuracy := accuracy_of(model, dev)) > best_accuracy
            ):
                best_accuracy = accuracy
                best_model = copy.deepcopy(model)
        figures += [total / len(train), accuracy_of(model, dev)]
    return [*figures, accuracy_of(best_model, batches_of(examples_in("test"), ids))]


def vsmcore_run(epochs: int, seed: int, changes: dict[str, Any]) -> list[float]:
    """The same figures, with the test accuracy of the best epoch."""
    [split] = sentence_data.splits("sst2")
    model = vsm.DCNN(epochs=epochs, seed=seed, threads=1, **AS_IN_THE_PAPER | changes)
    model.fit(*split.train, validation=split.dev, progress=False)
    figures = []
    for epoch in model.history:
        figures += [epoch.loss, 100 * epoch.validation_accuracy]
    return [*figures, 100 * model.score(*split.test)]


@click.command()
@click.option("--epochs", default=3, show_default=True, type=click.IntRange(1, 5))
@click.option("--seeds", default=2, show_default=True, help="Runs to average.")
def main(epochs: int, seeds: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print_header("Model", "Training loss by epoch", "Development accuracy", "Test accuracy")
    for name in ["PyTorch", *CHANGES]:
        runs = [
            vsmcore_run(epochs, seed, CHANGES[name]) if name in CHANGES else torch_run(epochs, seed)
            for seed in range(1, seeds + 1)
        ]
        *curves, test = np.mean(runs, axis=0)
        losses = ", ".join(f"{loss:.2f}" for loss in curves[0::2])
        accuracies = ", ".join(f"{accuracy:.1f}" for accuracy in curves[1::2])
        print_row(name, losses, accuracies, f"{test:.1f}")


if __name__ == "__main__":
    main()
