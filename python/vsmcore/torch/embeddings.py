"""`Vectors` to and from `nn.Embedding`. Each way copies, since an embedding changes in place."""

from collections.abc import Iterable

import torch
from torch import nn

from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors


def to_embedding(vectors: Vectors, *, freeze: bool = False, sparse: bool = False) -> nn.Embedding:
    """A key's row is `vectors.index(key)`. The embedding is on the vectors' device."""
    weight = torch.tensor(vectors._on_host(), device=vectors.device)
    return nn.Embedding.from_pretrained(weight, freeze=freeze, sparse=sparse)


def from_embedding(embedding: nn.Embedding, keys: Iterable[Key]) -> Vectors:
    """`keys` name the rows, in order. The vectors are on the CPU."""
    return Vectors(keys, embedding.weight.detach().to("cpu", torch.float32).numpy())
