"""Skip-gram as fast as plain PyTorch allows, to compare with.

All sampling is on the device, a window shares its negatives, the gradient is written out, and
frequent rows are damped as vsmcore's are, so that large batches stay stable.
"""

import time

import numpy as np
import torch

import vsmcore as vsm
from vsmcore.backend import crowding
from vsmcore.words.rules import make_rules
from vsmcore.words.start import InputRows, random_weights


class TorchSkipGram:
    def __init__(self, model: vsm.Word2Vec, corpus: vsm.Corpus, batch: int, device: str) -> None:
        self.model, self.corpus, self.batch, self.device = model, corpus, batch, device
        n_words = len(corpus.vocabulary)
        rules = make_rules(model, corpus.vocabulary.counts, corpus.n_tokens)
        weights = random_weights(model, InputRows.of(corpus.vocabulary, None), model.seed)
        self.input = self.tensor(weights.input[:, : model.dim])
        self.output = torch.zeros_like(self.input)
        self.input_damping, self.output_damping = map(
            self.tensor, crowding.damping_for(rules, batch)
        )
        self.keep = self.tensor(np.append(rules.keep / 2**32, 0).astype(np.float32))
        self.noise = self.tensor(rules.noise_shares.astype(np.float32))
        self.ids = self.tensor(np.minimum(corpus.ids, n_words).astype(np.int64))
        lengths = np.diff(corpus.offsets)
        self.sentences = self.tensor(np.repeat(np.arange(len(lengths)), lengths))
        self.reach = self.tensor([*range(-model.window, 0), *range(1, model.window + 1)])
        self.labels = self.tensor([1.0] + [0.0] * model.negatives).float()

    def tensor(self, values: object) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.device)

    def fit(self) -> tuple[vsm.Vectors, float]:
        """The vectors, and the words a second of the fastest epoch."""
        seconds = []
        for epoch in range(self.model.epochs):
            start = time.perf_counter()
            self.train_epoch(epoch)
            self.input[0, 0].item()  # Waits for the device.
            seconds.append(time.perf_counter() - start)
        vectors = vsm.Vectors(self.corpus.vocabulary.keys, self.input.cpu().numpy())
        return vectors, self.corpus.n_tokens / min(seconds)

    def train_epoch(self, epoch: int) -> None:
        model = self.model
        kept = torch.rand(len(self.ids), device=self.device) < self.keep[self.ids]
        ids, sentences = self.ids[kept], self.sentences[kept]
        n = len(ids)
        centres = torch.randperm(n, device=self.device)
        places = centres[:, None] + self.reach
        inside = places.clamp(0, n - 1)
        radii = torch.randint(1, model.window + 1, (n, 1), device=self.device)
        used = (places == inside) & (self.reach.abs() <= radii)
        used &= sentences[inside] == sentences[centres, None]
        noise = torch.multinomial(self.noise, n * model.negatives, replacement=True)
        contexts, targets = ids[inside], torch.cat([ids[centres, None], noise.view(n, -1)], 1)
        for start in range(0, n, self.batch):
            part = slice(start, start + self.batch)
            rate = model.learning_rate * (1 - (epoch + start / n) / model.epochs)
            self.step(contexts[part], targets[part], used[part], rate)

    def step(
        self, contexts: torch.Tensor, targets: torch.Tensor, used: torch.Tensor, rate: float
    ) -> None:
        inputs, outputs = self.input[contexts], self.output[targets]
        gains = (self.labels - torch.bmm(inputs, outputs.mT).sigmoid_()) * used[..., None]
        to_inputs = torch.bmm(gains * self.input_damping[contexts, None], outputs)
        to_outputs = torch.bmm(gains.mT * self.output_damping[targets, None], inputs)
        self.input.index_add_(0, contexts.flatten(), to_inputs.flatten(0, 1), alpha=rate)
        self.output.index_add_(0, targets.flatten(), to_outputs.flatten(0, 1), alpha=rate)
