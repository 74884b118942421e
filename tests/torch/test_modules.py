"""Each module against the same mathematics in PyTorch's own float64 operations."""

import copy
import sys
import types

import numpy as np
import pytest

import vsmcore as vsm

torch = pytest.importorskip("torch")
layers = pytest.importorskip("vsmcore.torch")

COUNTS = np.random.default_rng(0).integers(1, 100, 23)
OUTPUTS = [layers.NCE, layers.HierarchicalSoftmax, layers.ClassSoftmax]


@pytest.fixture(params=["cpu", "shim", pytest.param("cuda", marks=pytest.mark.gpu)])
def place(request, monkeypatch):
    """The emulated GPU's memory is the host's, so its tensors only claim to be on a GPU."""
    torch.manual_seed(0)
    if request.param == "cuda" and not torch.cuda.is_available():
        (pytest.fail if request.config.option.markexpr == "gpu" else pytest.skip)("no GPU")
    if request.param != "shim":
        return request.param
    request.getfixturevalue("shim")

    def interface(tensor):
        return tensor.numpy().__array_interface__

    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    monkeypatch.setattr(torch.Tensor, "__cuda_array_interface__", property(interface))
    monkeypatch.setattr(
        torch.cuda, "current_stream", lambda _: types.SimpleNamespace(cuda_stream=0)
    )
    return "cpu"


def assert_agrees(module, inputs, ours, reference):
    """In values, and in the gradients of the inputs and of every parameter."""
    found = []
    for own, kind, run in [
        (module, torch.float32, ours),
        (copy.deepcopy(module).double(), torch.float64, reference),
    ]:
        given = inputs.to(kind, copy=True).requires_grad_()
        values = run(own, given)
        mix = torch.linspace(-1, 2, values.numel(), dtype=kind, device=values.device)
        gradients = torch.autograd.grad(values.flatten() @ mix, [given, *own.parameters()])
        found.append([one.to_dense().double() for one in (values, *gradients)])
    assert all(one.abs().max() > 0.01 for one in found[1])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("kind", OUTPUTS[1:])
def test_losses_are_minus_the_log_probabilities(place, kind, sparse):
    module, targets = kind(7, COUNTS, sparse=sparse).to(place), torch.randint(23, (4, 5)).to(place)
    for _ in range(2):  # The second round finds whatever the first left behind.
        assert_agrees(
            module,
            torch.randn(4, 5, 7).to(place),
            lambda own, hidden: own(hidden, targets),
            lambda own, hidden: -own.log_prob(hidden).gather(-1, targets[..., None])[..., 0],
        )


@pytest.mark.parametrize("kind", OUTPUTS)
def test_probabilities_start_at_the_counts_and_sum_to_one(kind):
    module = kind(7, COUNTS)
    np.testing.assert_allclose(
        module.log_prob(torch.zeros(7)).exp().detach(), COUNTS / COUNTS.sum(), rtol=1e-4
    )
    torch.testing.assert_close(module.log_prob(9 * torch.randn(3, 7)).exp().sum(-1), torch.ones(3))


@pytest.mark.filterwarnings("ignore:Input #")
def test_nce_passes_a_gradient_check(place):
    module, targets = layers.NCE(3, COUNTS[:6], 4).to(place), torch.tensor([0, 5, 5]).to(place)

    def losses(hidden, weight, bias):
        torch.manual_seed(1)
        values = {"words.weight": weight, "words.bias": bias}
        return torch.func.functional_call(module, values, (hidden, targets))

    inputs = [torch.randn(shape).to(place).requires_grad_() for shape in [(3, 3), (6, 3), (6,)]]
    assert torch.autograd.gradcheck(losses, inputs, eps=1e-2, atol=2e-3, nondet_tol=1e-5)


@pytest.mark.parametrize("kind", OUTPUTS)
def test_training_learns_the_next_word(kind):
    torch.manual_seed(0)
    words, module = torch.nn.Embedding(23, 16), kind(16, COUNTS)
    optimizer = torch.optim.Adam([*words.parameters(), *module.parameters()], 0.05)
    before, after = torch.arange(23), (torch.arange(23) + 1) % 23
    for _ in range(200):
        optimizer.zero_grad()
        module(words(before), after).mean().backward()
        optimizer.step()
    assert module.eval()(words(before), after).mean() < 0.3


def convolved(module, inputs):
    width, n_maps, _, dim = module.weight.shape
    padded = torch.nn.functional.pad(
        inputs.unflatten(-1, (n_maps, dim)), (0, 0, 0, 0, width - 1, width - 1)
    )
    return torch.einsum(
        "stmrw,wmor->stor", padded.unfold(1, width, 1), module.weight.flip(0)
    ).flatten(2)


def pooled(inputs, k):
    kept = inputs.gather(0, inputs.topk(min(k, len(inputs)), dim=0).indices.sort(dim=0).values)
    return torch.nn.functional.pad(kept, (0, 0, 0, k - len(kept)))


def test_convolution(place):
    module = layers.WideConvolution(2, 3, 5, 4).to(place)
    assert_agrees(module, torch.randn(3, 6, 10).to(place), lambda own, x: own(x), convolved)
    assert_agrees(
        module,
        torch.randn(9, 10).to(place),
        lambda own, x: own(x, [1, 6, 2]),
        lambda own, x: torch.cat([convolved(own, one[None])[0] for one in x.split([1, 6, 2])]),
    )


def test_pooling(place):
    module, lengths, ks = layers.KMaxPooling(3), [2, 9, 4], [3, 5, 1]
    assert_agrees(
        module,
        torch.randn(2, 7, 19).to(place),
        lambda own, x: own(x),
        lambda _, x: torch.stack([pooled(one, 3) for one in x]),
    )
    assert_agrees(
        module,
        torch.randn(15, 19).to(place),
        lambda own, x: own(x, lengths, ks),
        lambda _, x: torch.cat(list(map(pooled, x.split(lengths), ks))),
    )


@pytest.mark.parametrize("integers", [torch.int32, torch.int64])
@pytest.mark.parametrize("kind", [layers.WideConvolution, layers.KMaxPooling, *OUTPUTS])
def test_the_caller_may_change_its_integers_before_the_backward_pass(kind, integers):
    arguments = {layers.WideConvolution: (1, 2, 5, 3), layers.KMaxPooling: (2,)}
    module = kind(*arguments.get(kind, (5, COUNTS)))
    inputs = torch.randn(6, 5, requires_grad=True)

    def gradients(is_changed):
        torch.manual_seed(0)
        lengths_or_targets = torch.tensor([0, 1, 0, 3, 0, 2], dtype=integers)
        loss = module(inputs, lengths_or_targets).square().sum()
        if is_changed:
            lengths_or_targets.fill_(1)
        return torch.autograd.grad(loss, [inputs, *module.parameters()])

    torch.testing.assert_close(gradients(is_changed=True), gradients(is_changed=False))


@pytest.fixture
def process_group(monkeypatch):
    """Of this process alone, on loopback."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("kind", OUTPUTS)
def test_distributed_data_parallel_gives_the_same_gradients(process_group, kind):
    hidden = torch.randn(4, 7)
    module = kind(7, COUNTS)
    gradients = []
    for own in (copy.deepcopy(module), torch.nn.parallel.DistributedDataParallel(module)):
        torch.manual_seed(0)
        own(hidden, torch.arange(4)).sum().backward()
        gradients.append([parameter.grad for parameter in own.parameters()])
    torch.testing.assert_close(*gradients)


def test_bad_inputs_never_reach_a_kernel():
    output, hidden = layers.NCE(4, COUNTS), torch.zeros(2, 4)
    for call, message in [
        (lambda: output(hidden, torch.tensor([0, 23])), "from 0 to 22"),
        (lambda: output(hidden, torch.tensor([0.0, 1.0])), "integers"),
        (lambda: output(hidden, torch.tensor([0])), "shape"),
        (lambda: output(hidden.double(), torch.tensor([0, 1])), "float32"),
        (lambda: layers.NCE(4, [3, 0]), "positive"),
        (lambda: layers.KMaxPooling(1)(hidden, [1, 2]), "adds up to 2"),
        (lambda: layers.WideConvolution(1, 1, 5, 2)(hidden[None]), "5 channels"),
    ]:
        with pytest.raises(vsm.DataError, match=message):
            call()


def test_vectors_go_to_an_embedding_and_back():
    vectors = vsm.Vectors(["a", "b"], [[1, 2], [3, 4]])
    embedding = layers.to_embedding(vectors)
    embedding.weight.data += 1
    assert layers.from_embedding(embedding, vectors.keys)["b"].tolist() == [4, 5]
    assert vectors["b"].tolist() == [3, 4]
