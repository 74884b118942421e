"""vsmcore's kernels as PyTorch modules, for float32 tensors on the CPU or a GPU."""

from vsmcore._errors import import_extra

import_extra("torch", "torch")

from vsmcore.torch.embeddings import from_embedding, to_embedding
from vsmcore.torch.outputs import NCE, ClassSoftmax, HierarchicalSoftmax
from vsmcore.torch.sentences import KMaxPooling, WideConvolution

__all__ = [
    "NCE",
    "ClassSoftmax",
    "HierarchicalSoftmax",
    "KMaxPooling",
    "WideConvolution",
    "from_embedding",
    "to_embedding",
]
