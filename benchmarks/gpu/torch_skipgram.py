"""Skip-gram beside the fastest form that plain PyTorch allows.

All sampling is on the device, a window shares its negatives, the gradient is written out, and
frequent rows are damped as vsmcore's are, so that large batches stay stable.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike

import vsmcore as vsm
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import cells, on_wikipedia, scores
from benchmarks.harness import print_header, print_row
from benchmarks.word2vec import TESTS

_MOST_SUMMED_RATE = 1.6  # Over the changes that a row expects in one batch. See docs/gpu.md.


class TorchSkipGram:
    """`model` gives the settings, and `batch` counts windows."""

    def __init__(self, model: vsm.Word2Vec, corpus: vsm.Corpus, batch: int, card: Card) -> None:
        self.model = model
        self.corpus = corpus
        self.batch = batch
        self.card = card
        self.device = card.torch_device
        counts = corpus.vocabulary.counts
        keep = np.ones(len(counts))
        if model.sample:
            ratios = model.sample * counts.sum() / counts
            keep = np.minimum(np.sqrt(ratios) + ratios, 1)
        shares = keep * counts / (keep @ counts)
        noise = counts**model.noise_exponent / np.sum(counts**model.noise_exponent)
        self.input_damping = self.damping(shares)
        self.output_damping = self.damping(shares + model.negatives * noise)
        self.input = (2 * torch.rand(len(counts), model.dim, device=self.device) - 1) / model.dim
        self.output = torch.zeros_like(self.input)
        self.keep = self.tensor(np.append(keep, 0)).float()  # The last is for all rare words.
        self.noise = self.tensor(noise).float()
        self.ids = self.tensor(np.minimum(corpus.ids, len(counts)).astype(np.int64))
        lengths = np.diff(corpus.offsets)
        self.sentences = self.tensor(np.repeat(np.arange(len(lengths)), lengths))
        self.reach = self.tensor([*range(-model.window, 0), *range(1, model.window + 1)])
        self.labels = self.tensor([1.0] + [0.0] * model.negatives).float()

    def tensor(self, values: ArrayLike) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.device)

    def damping(self, changes_per_pair: np.ndarray) -> torch.Tensor:
        pairs = self.batch * (self.model.window + 1)
        summed_rates = pairs * changes_per_pair * self.model.learning_rate
        return self.tensor(np.minimum(_MOST_SUMMED_RATE / summed_rates, 1)).float()

    def fit(self) -> tuple[vsm.Vectors, float]:
        """The vectors, and the median words a second after the first epoch."""
        ends = []
        for epoch in range(self.model.epochs):
            self.train_epoch(epoch)
            ends.append(self.card.clock())
        vectors = vsm.Vectors(self.corpus.vocabulary.keys, self.input.cpu().numpy())
        return vectors, self.corpus.n_tokens / float(np.median(np.diff(ends)))

    def train_epoch(self, epoch: int) -> None:
        model = self.model
        kept = torch.rand(len(self.ids), device=self.device) < self.keep[self.ids]
        ids = self.ids[kept]
        sentences = self.sentences[kept]
        n = len(ids)
        centres = torch.randperm(n, device=self.device)
        places = centres[:, None] + self.reach
        inside = places.clamp(0, n - 1)
        radii = torch.randint(1, model.window + 1, (n, 1), device=self.device)
        used = (places == inside) & (self.reach.abs() <= radii)
        used &= sentences[inside] == sentences[centres, None]
        noise = torch.multinomial(self.noise, n * model.negatives, replacement=True)
        contexts = ids[inside]
        targets = torch.cat([ids[centres, None], noise.view(n, -1)], 1)
        for start in range(0, n, self.batch):
            part = slice(start, start + self.batch)
            rate = model.learning_rate * (1 - (epoch + start / n) / model.epochs)
            self.step(contexts[part], targets[part], used[part], rate)

    def step(
        self, contexts: torch.Tensor, targets: torch.Tensor, used: torch.Tensor, rate: float
    ) -> None:
        inputs = self.input[contexts]
        outputs = self.output[targets]
        gains = (self.labels - torch.bmm(inputs, outputs.mT).sigmoid_()) * used[..., None]
        to_inputs = torch.bmm(gains * self.input_damping[contexts, None], outputs)
        to_outputs = torch.bmm(gains.mT * self.output_damping[targets, None], inputs)
        self.input.index_add_(0, contexts.flatten(), to_inputs.flatten(0, 1), alpha=rate)
        self.output.index_add_(0, targets.flatten(), to_outputs.flatten(0, 1), alpha=rate)


def main(card: Card) -> None:
    print_header("Library", "Million words/s", *TESTS, "vsmcore's gain")
    with on_wikipedia(card) as trials:
        vectors, our_speed = trials.train()
        print_row("vsmcore", *cells(our_speed, scores(vectors, TESTS)), "")
        for batch in (4096, 16384, 65536, 262144):
            vectors, speed = TorchSkipGram(trials.model(), trials.corpus, batch, card).fit()
            name = f"PyTorch, {batch:,} windows a batch"
            print_row(name, *cells(speed, scores(vectors, TESTS)), f"{our_speed / speed:.1f}x")


if __name__ == "__main__":
    main(Card.from_command_line())
