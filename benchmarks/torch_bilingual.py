"""The bilingual model in PyTorch, with the same batches, noise and optimiser."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import vsmcore as vsm
from benchmarks.corpora import multi30k
from benchmarks.harness import Figures
from vsmcore.text.reading import as_corpus


def train_vsmcore(**settings: Any) -> Figures:
    model = vsm.BilingualModel(device="cpu", **settings).fit(multi30k("train", "en", "de"))
    return {"words_per_second": model.history[0].words_per_second}


def train(
    sparse: bool,
    device: str = "cpu",
    clock: Callable[[], float] = time.perf_counter,
    **settings: Any,
) -> Figures:
    """The batches are made before the clock starts, and it is spared the L2 penalty."""
    import torch

    own = vsm.BilingualModel(**settings)
    torch.set_num_threads(own.threads)
    texts = [
        as_corpus(path, own._make_tokenizer()) for path in multi30k("train", "en", "de").values()
    ]
    tables = [
        (torch.rand(len(text.vocabulary), own.dim, device=device) - 0.5).mul(0.2).requires_grad_()
        for text in texts
    ]
    is_fused = not sparse and device == "cpu"  # PyTorch fuses AdaGrad only there.
    optimizer = torch.optim.Adagrad(tables, lr=0.3, fused=is_fused or None)
    order = np.random.default_rng(0).permutation(len(texts[0].offsets) - 1)
    batches = [
        [
            [
                torch.as_tensor(part.astype(np.int64), device=device)
                for part in vars(text._text.take(rows)).values()
            ]
            for text in texts
        ]
        for rows in np.array_split(order, -(-len(order) // own.batch_size))
    ]

    def composed(table: Any, ids: Any, offsets: Any) -> Any:
        if own.composition == "add":
            return torch.nn.functional.embedding_bag(
                ids, table, offsets[:-1], mode="sum", sparse=sparse
            )
        words = torch.nn.functional.embedding(ids, table, sparse=sparse)
        follows = torch.ones(len(ids), 1, device=device).index_fill_(0, offsets[:-1], 0)
        pairs = torch.tanh(torch.addcmul(words, words.roll(1, 0), follows))
        return torch.nn.functional.embedding_bag(
            torch.arange(len(ids), device=device), pairs, offsets[:-1], mode="sum"
        )

    start = clock()
    for batch in batches:
        left, right = (composed(table, *side) for table, side in zip(tables, batch, strict=True))
        distances = (left * left).sum(1, keepdim=True) + (right * right).sum(1) - 2 * left @ right.T
        size, shifts = len(left), torch.arange(1, own.negatives + 1, device=device)
        rows = torch.arange(size, device=device)
        noise = (rows[:, None] + shifts * size // (own.negatives + 1)) % size
        needed = own.margin + distances.diagonal()[:, None]
        loss = sum(
            torch.relu(needed - side.gather(1, noise)).sum() for side in (distances, distances.T)
        )
        optimizer.zero_grad()
        (loss / size).backward()
        optimizer.step()
    return {"words_per_second": sum(len(text.ids) for text in texts) / (clock() - start)}
