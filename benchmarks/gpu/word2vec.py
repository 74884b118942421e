"""Word2vec on a GPU: quality beside the CPU's, launch settings, and speed beside PyTorch's."""

import itertools
import statistics
from typing import Any
from unittest import mock

import vsmcore as vsm
from benchmarks import corpora
from benchmarks.gpu.card import Card
from benchmarks.harness import print_header, print_row
from benchmarks.word2vec import SETTINGS, TESTS
from vsmcore.backend import crowding, cuda_word2vec

ALLOWED_LOSSES = (0.015, 0.02, 0.02)  # On each of TESTS, against the CPU.
REHEARSAL_WORDS = "king queen boy girl old new smart intelligent tiger cat book paper"  # In TESTS.


class Trials:
    def __init__(self, card: Card) -> None:
        self.card = card
        if card.is_emulated:
            self.corpus = vsm.Corpus.from_tokens([REHEARSAL_WORDS.split()] * 5)
        else:
            self.corpus = vsm.Corpus.from_text(corpora.wikipedia(), min_count=5)

    def model(self, **changes: Any) -> vsm.Word2Vec:
        thinning = {"sample": 0} if self.card.is_emulated else {}
        return vsm.Word2Vec(**{**SETTINGS, "device": "cuda", **thinning, **changes})

    def train(self, **changes: Any) -> tuple[vsm.Vectors, float]:
        model = self.model(**changes).fit(self.corpus)
        return model.vectors, statistics.median(epoch.words_per_second for epoch in model.history)

    def scores(self, vectors: vsm.Vectors, tests: tuple[str, ...] = TESTS) -> list[float]:
        return [vsm.evaluate(vectors.to("cuda"), test).score for test in tests]

    def quality(self) -> bool:
        print_header("Model", "Device", "Million words/s", *TESTS, "As good")
        all_good = True
        for architecture, loss in itertools.product(("skipgram", "cbow"), ("ns", "nce", "hs")):
            scores = {}
            for device in ("cpu", "cuda"):
                vectors, speed = self.train(architecture=architecture, loss=loss, device=device)
                scores[device] = self.scores(vectors)
                gaps = zip(scores["cpu"], scores[device], ALLOWED_LOSSES, strict=True)
                is_good = all(cpu - here <= allowed for cpu, here, allowed in gaps)
                all_good &= is_good
                cells = _cells(speed, scores[device])
                print_row(f"{architecture}, {loss}", device, *cells, "yes" if is_good else "NO")
        return all_good

    def launch_settings(self) -> None:
        """The card runs no more warps than it can hold at once, whatever the limit."""
        print_header("Most warps", "Warps in a block", "Million words/s", "msr")
        for warps, per_block in itertools.product((512, 1024, 2048, 4096), (1, 2, 4)):
            with (
                mock.patch.object(crowding, "MOST_WARPS", warps),
                mock.patch.object(cuda_word2vec, "WARPS_PER_BLOCK", per_block),
            ):
                vectors, speed = self.train()
            tests = TESTS[:1] if self.card.is_emulated else ("msr",)
            print_row(warps, per_block, *_cells(speed, self.scores(vectors, tests)))

    def beside_pytorch(self) -> None:
        from benchmarks.gpu.torch_skipgram import TorchSkipGram

        print_header("Library", "Million words/s", *TESTS, "vsmcore's gain")
        vectors, ours = self.train()
        print_row("vsmcore", *_cells(ours, self.scores(vectors)), "")
        device = "cpu" if self.card.is_emulated else "cuda"
        for batch in (4096, 16384, 65536):
            vectors, speed = TorchSkipGram(self.model(), self.corpus, batch, device).fit()
            cells = _cells(speed, self.scores(vectors))
            print_row(f"PyTorch, {batch:,} windows a batch", *cells, f"{ours / speed:.1f}x")


def _cells(speed: float, scores: list[float]) -> list[str]:
    return [f"{speed / 1e6:.1f}", *(f"{score:.3f}" for score in scores)]


def main() -> None:
    trials = Trials(Card())
    is_good = trials.quality()
    trials.launch_settings()
    trials.beside_pytorch()
    if not (is_good or trials.card.is_emulated):
        raise SystemExit("the GPU's vectors are worse than the CPU's")


if __name__ == "__main__":
    main()
