"""The bilingual model: its speed, and how well it retrieves beside the CPU's."""

import functools

import vsmcore as vsm
from benchmarks import torch_bilingual
from benchmarks.corpora import multi30k
from benchmarks.gpu.card import Card
from benchmarks.gpu.speeds import print_speeds, print_speeds_header, pytorch_speed
from benchmarks.gpu.trials import first_lines
from vsmcore.backend import allowed_cores

ALLOWED_DROP = 0.02


def sentence_pairs(card: Card, part: str) -> dict[str, list[str]]:
    count = 3 if card.is_emulated else None
    files = multi30k(part, "en", "de")
    return {language: first_lines(path, count) for language, path in files.items()}


def main(card: Card) -> None:
    train = sentence_pairs(card, "train")
    held_out = sentence_pairs(card, "val")
    print_speeds_header("Ranked first", "The same, trained on the CPU")
    for composition in ("add", "bi"):
        settings = {
            "composition": composition,
            "dim": card.size(128, 4),
            "epochs": card.size(5, 2),
            "threads": allowed_cores(),
        }
        models = [vsm.BilingualModel(device=device, **settings) for device in ("cuda", "cpu")]
        gpu_speed, cpu_speed = (card.training_speed(model, train) for model in models)
        gpu_score, cpu_score = (vsm.evaluate(model, held_out).score for model in models)
        peer_speed = pytorch_speed(card, functools.partial(torch_bilingual.train, **settings))
        speeds = gpu_speed, cpu_speed, peer_speed
        print_speeds(composition, *speeds, f"{gpu_score:.3f}", f"{cpu_score:.3f}")
        if not cpu_score - gpu_score <= ALLOWED_DROP:
            raise SystemExit("the GPU's model is not as good as the CPU's")


if __name__ == "__main__":
    main(Card.from_command_line())
