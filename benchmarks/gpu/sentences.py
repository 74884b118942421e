"""Each kind of sentence model for one epoch on a GPU, and its predictions beside the CPU's."""

import numpy as np

import vsmcore as vsm
from benchmarks import sentence_data
from benchmarks.gpu.card import Card
from benchmarks.harness import print_header, print_row

MODELS = {
    "DCNN": (vsm.DCNN, {"widths": (7, 5), "maps": (6, 14), "top_k": 4}),
    "DCNN, full filters": (vsm.DCNN, {"filters": "full", "maps": 100}),
    "Recursive, plain": (vsm.RecursiveNet, {}),
    "Recursive, tensor": (vsm.RecursiveNet, {"composition": "tensor"}),
}


def main() -> None:
    card = Card()
    if card.is_emulated:
        train = dev = [vsm.Tree("(1 (0 a) (1 b))"), vsm.Tree("(0 (1 b) (0 a))")], ["1", "0"]
    else:
        train, dev, _ = sentence_data.splits("sst5")[0]
    print_header("Model", "Words/s", "Accuracy", "Largest change in a probability on the CPU")
    for name, (kind, settings) in MODELS.items():
        model = kind(dim=card.size(48, 4), batch_size=256, epochs=1, device="cuda", **settings).fit(
            *train
        )
        accuracy = model.score(*dev)
        here, there = (
            model.set_params(device=one).predict_proba(dev[0]) for one in ("cuda", "cpu")
        )
        changes = np.abs(here - there).max(axis=1)
        print_row(
            name,
            f"{model.history[0].words_per_second:,.0f}",
            f"{accuracy:.3f}",
            f"{changes.max():.0e}",
        )
        if not np.quantile(changes, 0.99) < 1e-3:  # Rounding can tip a near tie in pooling.
            raise SystemExit("the GPU's predictions are not the CPU's")


if __name__ == "__main__":
    main()
