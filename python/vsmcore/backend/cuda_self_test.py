"""A moment's work on a GPU, checked against the CPU, before any real work is trusted to it."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table
from vsmcore._errors import DeviceError
from vsmcore.backend import nn_kernels
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.backend.cuda_support import cupy_install_command, summary_of
from vsmcore.backend.device import Device
from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec, new_table

Results = list[NDArray[np.generic]]

_TOLERANCE = 1e-3  # As a share of a result's largest value.
_N_WORDS = 128


def self_test(gpu: Cuda) -> None:
    """Raises a DeviceError that names the step that failed, and its remedy."""
    cupy_major = gpu.xp.cuda.driver.get_build_version() // 1000
    free_the_card = "free the card if it is busy; after a fork, use the 'spawn' start method"
    add_libraries = f"for the libraries that CuPy needs, {cupy_install_command(cupy_major)}"
    rebuild = "reinstall from source with CUDAARCHS=native, to build for this card"
    steps: list[tuple[str, Callable[[Device], Results], str]] = [
        ("copying to it", _round_trip, free_the_card),
        ("a matrix product", _product, add_libraries),
        ("the neural kernels", _neural_kernels, rebuild),
        ("the search kernel", _top_k, rebuild),
        ("the word2vec kernels", _word2vec, rebuild),
    ]
    for name, step, remedy in steps:
        expected = step(Cpu(threads=1))
        with _explaining(f"cannot use {gpu.name}: {name} failed", remedy), gpu.active():
            if not all(map(_agree, step(gpu), expected)):
                raise ArithmeticError("the result is not the CPU's")


@contextlib.contextmanager
def _explaining(failure: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # CuPy's errors have no common base, and some are ImportErrors.
        cause = error.__cause__ if isinstance(error, DeviceError) else None
        reason = summary_of(cause if isinstance(cause, Exception) else error)
        if "out of memory" in reason.lower():
            remedy = "free some of the card's memory"
        raise DeviceError(f"{failure}: {reason} ({remedy})") from error


def _agree(found: NDArray[np.generic], expected: NDArray[np.generic]) -> bool:
    return bool(np.allclose(found, expected, rtol=0, atol=_TOLERANCE * np.abs(expected).max()))


def _floats(rows: int, columns: int) -> NDArray[np.float32]:
    """Small whole numbers, whose products are exact even if cuBLAS is allowed to use TF32."""
    return np.random.default_rng(rows).integers(-4, 5, (rows, columns)).astype(np.float32)


def _round_trip(device: Device) -> Results:
    return [device.to_host(device.upload(_floats(4, 4)))]


def _product(device: Device) -> Results:
    """The product needs cuBLAS. CuPy compiles the sum when first asked, which needs NVRTC."""
    matrix = device.upload(_floats(8, 16))
    product = nn_kernels.matmul(device, matrix, matrix.T)
    nn_kernels.add_matmul(device, product, matrix, matrix.T)
    return [device.to_host(product + 1)]


def _neural_kernels(device: Device) -> Results:
    """Sums across a warp, and atomic adds."""
    bags = nn_kernels.Bags.of_matrix(device.upload(np.array([[0, 2, 4], [4, 1, 2]], np.int32)))
    table = device.upload(_floats(5, 40))
    inputs = device.upload(_floats(2, 40))
    bias = device.upload(np.ones(5, np.float32))
    touched = device.upload(np.zeros(5, bool))
    scores = nn_kernels.score_rows(device, bags, table, bias, inputs)
    nn_kernels.spread_rows(device, bags, inputs, table, touched)
    return [device.to_host(scores), device.to_host(table)]


def _top_k(device: Device) -> Results:
    best_scores = device.upload(np.full((1, 3), -np.inf, np.float32))
    best_rows = device.upload(np.zeros((1, 3), np.int64))
    scales = device.upload(np.ones(40, np.float32))
    device.top_k(device.upload(_floats(1, 40)), scales, 0, best_scores, best_rows)
    return [device.to_host(best_scores), device.to_host(best_rows)]


def _word2vec(device: Device) -> Results:
    """Rows of up to 128 floats have a kernel of their own."""
    return [*_word2vec_changes(device, dim=8), *_word2vec_changes(device, dim=132)]


def _word2vec_changes(device: Device, dim: int) -> Results:
    """One sentence of distinct, rare words, which a GPU trains in the CPU's order and undamped."""
    shares = np.full(_N_WORDS, 1 / _N_WORDS)
    spec = Word2VecSpec(
        cbow=False,
        loss="ns",
        dim=dim,
        window=2,
        negatives=3,
        first_rate=0.01,
        rate_drop_per_token=0.0,
        keep=np.full(_N_WORDS, 2**32 - 1, np.uint32),
        kept_shares=shares,
        noise_shares=shares,
        noise=alias_table(shares),
    )
    ids = np.array([5, 90, 17, 64, 3, 41], np.int32)
    offsets = np.array([0, len(ids)], np.int64)
    text = Text(ids, offsets, first_token=0, first_sentence=0, token_key=1, noise_key=2)
    stretches = np.array([[0, len(ids), 0, 0]], np.int64)

    start = _floats(_N_WORDS, dim) / 16
    weights = Weights(new_table(_N_WORDS, dim), new_table(_N_WORDS, dim))
    weights.input[:, :dim] = start
    weights.output[:, :dim] = start
    kernel = device.word2vec(spec, weights, len(ids))
    losses = np.array([tally.loss for tally in kernel.train([(text, stretches)])])
    trained = kernel.weights()
    return [losses, trained.input[:, :dim] - start, trained.output[:, :dim] - start]
