"""The bilingual model on a GPU and on the CPU: its speed, and how well it retrieves."""

import vsmcore as vsm
from benchmarks.corpora import multi30k
from benchmarks.gpu.card import Card
from benchmarks.harness import print_header, print_row


def main() -> None:
    card, tiny = Card(), {"en": ["a b", "c"], "de": ["x y", "z"]}
    train, valid = (
        tiny if card.is_emulated else multi30k(part, "en", "de") for part in ("train", "val")
    )
    print_header("Composition", "Device", "Words/s", "Ranked first")
    for composition in ("add", "bi"):
        scores = []
        for device in ("cuda", "cpu"):
            model = vsm.BilingualModel(composition=composition, epochs=5, device=device).fit(train)
            scores.append(vsm.evaluate(model, valid).score)
            print_row(
                composition,
                device,
                f"{model.history[-1].words_per_second:,.0f}",
                f"{scores[-1]:.3f}",
            )
        if abs(scores[0] - scores[1]) > 0.02:
            raise SystemExit("the GPU's model is not as good as the CPU's")


if __name__ == "__main__":
    main()
