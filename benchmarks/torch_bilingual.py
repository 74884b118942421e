"""The bilingual model in PyTorch, with the same batches, subwords, loss and optimiser."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import vsmcore as vsm
from benchmarks.corpora import multi30k
from benchmarks.harness import Figures
from vsmcore._ragged import Ragged
from vsmcore.text.reading import as_corpus
from vsmcore.vectors.subwords import after_own_rows


def train_vsmcore(**settings: Any) -> Figures:
    model = vsm.BilingualModel(device="cpu", **settings).fit(multi30k("train", "en", "de"))
    return {"words_per_second": model.history[-1].words_per_second}


def train(
    sparse: bool,
    device: str = "cpu",
    clock: Callable[[], float] = time.perf_counter,
    **settings: Any,
) -> Figures:
    """The last epoch is timed. The batches are made beforehand, and there is no L2 penalty."""
    import torch

    own = vsm.BilingualModel(**settings)
    torch.set_num_threads(own.threads)
    texts = [
        as_corpus(path, own._make_tokenizer()) for path in multi30k("train", "en", "de").values()
    ]
    ngrams = [own._ngrams_for(text.vocabulary) for text in texts]
    parts = [
        after_own_rows(one.rows_of(text.vocabulary._keys)) if one else None
        for one, text in zip(ngrams, texts, strict=True)
    ]
    sizes = [
        len(text.vocabulary) + (one.n_rows if one else 0)
        for one, text in zip(ngrams, texts, strict=True)
    ]
    tables = [
        (torch.rand(size, own.dim, device=device) - 0.5).mul(0.2).requires_grad_() for size in sizes
    ]
    is_fused = not sparse and device == "cpu"  # PyTorch fuses AdaGrad only there.
    optimizer = torch.optim.Adagrad(
        tables, lr=0.3 if own._uses_margin else 0.1, fused=is_fused or None
    )

    def tensors_for(lines: Ragged, of_words: Ragged | None) -> list[Any]:
        """With subwords, each distinct word of the batch is summed only once."""
        arrays = [lines.ids, lines.offsets[:-1]]
        if of_words is not None:
            words, arrays[0] = np.unique(lines.ids, return_inverse=True)
            arrays += [of_words.take(words).ids, of_words.take(words).offsets[:-1]]
        return [torch.as_tensor(array.astype(np.int64), device=device) for array in arrays]

    order = np.random.default_rng(0).permutation(len(texts[0]))
    batch_size = own.batch_size or (
        128 if own._uses_margin else own._softmax_batch_size(len(order))
    )
    batches = [
        [tensors_for(text._text.take(rows), one) for text, one in zip(texts, parts, strict=True)]
        for rows in np.array_split(order, -(-len(order) // batch_size))
    ]
    bag = functools.partial(torch.nn.functional.embedding_bag, mode="sum")

    def composed(table: Any, ids: Any, starts: Any, *subwords: Any) -> Any:
        if subwords:
            table = bag(subwords[0], table, subwords[1], sparse=sparse)
        if own.composition == "add":
            return bag(ids, table, starts, sparse=sparse and not subwords)
        words = torch.nn.functional.embedding(ids, table, sparse=sparse and not subwords)
        follows = torch.ones(len(ids), 1, device=device).index_fill_(0, starts, 0)
        pairs = torch.tanh(torch.addcmul(words, words.roll(1, 0), follows))
        return bag(torch.arange(len(ids), device=device), pairs, starts)

    def softmax_loss(left: Any, right: Any) -> Any:
        unit = torch.nn.functional.normalize
        scores = (own.scale * unit(left)) @ unit(right).T
        return (scores.logsumexp(0) + scores.logsumexp(1) - 2 * scores.diagonal()).sum()

    def margin_loss(left: Any, right: Any) -> Any:
        n_noise, margin = own._margin_rule
        distances = (left * left).sum(1, keepdim=True) + (right * right).sum(1) - 2 * left @ right.T
        size = len(left)
        shifts = torch.arange(1, n_noise + 1, device=device) * size // (n_noise + 1)
        noise = (torch.arange(size, device=device)[:, None] + shifts) % size
        needed = margin + distances.diagonal()[:, None]
        return sum(
            torch.relu(needed - side.gather(1, noise)).sum() for side in (distances, distances.T)
        )

    for _ in range(own.epochs):
        start = clock()
        for batch in batches:
            sides = zip(tables, batch, strict=True)
            left, right = (composed(table, *side) for table, side in sides)
            loss = (margin_loss if own._uses_margin else softmax_loss)(left, right)
            optimizer.zero_grad()
            (loss / len(left)).backward()
            optimizer.step()
    return {"words_per_second": sum(len(text.ids) for text in texts) / (clock() - start)}
