"""Each kind of neural language model for one epoch on a GPU, and its scores beside the CPU's."""

import vsmcore as vsm
from benchmarks.gpu.card import Card
from benchmarks.harness import print_header, print_row
from benchmarks.neural_lm import OUTPUTS, treebank

MODELS = [("lbl", output) for output in OUTPUTS] + [("lstm", "softmax"), ("rnn", "class")]


def main() -> None:
    card = Card()
    train, valid = (
        [["a", "b", "c"]] if card.is_emulated else treebank(p) for p in ("train", "valid")
    )
    print_header("Model", "Words/s", "Validation perplexity", "The same, scored on the CPU")
    for architecture, output in MODELS:
        settings = {"dim": card.size(256, 4), "batch_size": 2048, "epochs": 1, "device": "cuda"}
        model = vsm.NeuralLM(architecture=architecture, output=output, **settings).fit(train)
        here, there = (model.set_params(device=name).perplexity(valid) for name in ("cuda", "cpu"))
        speed = f"{model.history[0].words_per_second:,.0f}"
        print_row(f"{architecture}, {output}", speed, f"{here:.2f}", f"{there:.2f}")
        if not abs(here / there - 1) < 1e-3:
            raise SystemExit("the GPU's perplexity is not the CPU's")


if __name__ == "__main__":
    main()
