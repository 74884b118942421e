"""A training step in PyTorch, in each of the ways that may be its fastest."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

Step = Callable[..., None]

_RATE = 0.005
_STEPS_BEFORE_CAPTURE = 3


def training_step(model: nn.Module, compiled: bool = False, graphed: bool = False) -> Step:
    """The model returns its loss. Adam is fused, but for the tables with sparse gradients."""
    tables = [part.weight for part in model.modules() if getattr(part, "sparse", False)]
    dense = [weight for weight in model.parameters() if not any(weight is t for t in tables)]
    optimizers = [torch.optim.Adam(dense, _RATE, fused=True, capturable=graphed)]
    if tables:
        optimizers.append(torch.optim.SparseAdam(tables, _RATE))
    forward = torch.compile(model) if compiled else model

    def step(*batch: Any) -> None:
        forward(*batch).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()

    return _as_cuda_graphs(step) if graphed else step


def _as_cuda_graphs(step: Step) -> Step:
    """The whole step is captured once for each shape of batch, and then costs one launch."""
    graphs = {}

    def replay(*batch: torch.Tensor) -> None:
        shapes = tuple(tensor.shape for tensor in batch)
        if shapes not in graphs:
            graphs[shapes] = _captured(step, [tensor.clone() for tensor in batch])
        graph, inputs = graphs[shapes]
        for target, source in zip(inputs, batch, strict=True):
            target.copy_(source)
        graph.replay()

    return replay


def _captured(step: Step, inputs: list[torch.Tensor]) -> tuple[Any, list[torch.Tensor]]:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # The optimiser and cuDNN allocate on first use.
        for _ in range(_STEPS_BEFORE_CAPTURE):
            step(*inputs)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(*inputs)
    return graph, inputs
