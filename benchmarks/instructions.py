"""The machine instructions that the word2vec CUDA kernels issue for each window, on sm_90.

One warp's real machine code is interpreted on stretches of text. Every instruction issued counts,
subsampling and set-up included, and the trained weights must match the tests' float64 reference.
It needs nvcc and no GPU. Instructions bound the speed from above; they do not measure it.
"""

import ctypes
import functools
import itertools
from collections import Counter
from ctypes import c_bool, c_double, c_int32, c_int64, c_uint32, c_uint64
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import print_header, print_row
from benchmarks.sass.listing import ROOT, Instruction, compile_kernels
from benchmarks.sass.memory import Memory
from benchmarks.sass.warp import Warp
from tests.backend import word2vec_reference
from tests.backend.word2vec_problems import Problem, make_problem
from tests.backend.word2vec_ring_reference import ring_reference
from vsmcore.backend.crowding import Damping

LOSSES = ("ns", "nce", "hs")  # In the order of the enum Loss.
STRETCH_TOKENS = 512
WORDS = 10_000
_MEMORY_BASE = 2**47 - 2**22  # The tables lie across a multiple of 2^32, to try 64-bit addresses.
_MEMORY_BYTES = 2**26

_Address = c_uint64


class Word2VecJob(ctypes.Structure):
    """As in csrc/common/word2vec.h."""

    _fields_ = (
        *((name, _Address) for name in ("ids", "offsets")),
        *((name, c_int64) for name in ("first_token", "first_sentence", "n_sentences")),
        *((name, _Address) for name in ("keep", "noise", "path_offsets", "path_steps")),
        ("n_words", c_uint32),
        *((name, _Address) for name in ("part_offsets", "parts")),
        ("n_inputs", c_uint32),
        *((name, _Address) for name in ("frozen", "input", "output", "shift")),
        *((name, c_int32) for name in ("dim", "stride")),
        ("cbow", c_bool),
        *((name, c_int32) for name in ("loss", "window")),
        ("full_windows", c_bool),
        *((name, c_int32) for name in ("negatives", "noise_uses")),
        *((name, c_uint64) for name in ("token_key", "noise_key")),
        *((name, c_double) for name in ("first_rate", "rate_drop_per_token")),
        *((name, _Address) for name in ("tag_offsets", "tags")),
        ("tags_only", c_bool),
        *((name, c_int32) for name in ("combine", "combined_stride", "output_stride")),
    )


def place_job(problem: Problem, memory: Memory) -> Word2VecJob:
    """Each field comes from the attribute of that name, and an array is copied into `memory`."""
    values = vars(problem.spec) | vars(problem.weights) | vars(problem.text)
    values["loss"] = LOSSES.index(problem.spec.loss)
    values["n_sentences"] = len(problem.text.offsets)
    values["n_words"] = len(problem.weights.output)
    values["n_inputs"], values["stride"] = problem.weights.input.shape
    values["combined_stride"] = values["output_stride"] = values["stride"]
    values["combine"] = 0  # The mean.
    job = Word2VecJob()
    for name, *_ in job._fields_:
        value = values[name]
        setattr(job, name, memory.place(value) if isinstance(value, np.ndarray) else value or 0)
    return job


def place_work(problem: Problem, damping: Damping, memory: Memory) -> dict[str, int]:
    """The fields of Word2VecWork in cuda/word2vec.h, in order. Each has eight bytes."""
    return {
        "stretches": memory.place(problem.stretches),
        "n_stretches": len(problem.stretches),
        "input_damping": memory.place(damping.input),
        "output_damping": memory.place(damping.output),
        "kept": memory.place(np.zeros((STRETCH_TOKENS, 4), np.int32)),
        "n_warps": 1,
        "longest_stretch": STRETCH_TOKENS,
        "progress": memory.place(np.zeros(3)),
    }


@functools.cache
def compiled(kernel: str) -> dict[str, list[Instruction]]:
    return compile_kernels(ROOT / "cuda" / f"word2vec_{kernel}.cu")


def machine_code(kernel: str, problem: Problem) -> list[Instruction]:
    """Finds the template's instance by its mangled arguments."""
    loss = f"LNS_4LossE{LOSSES.index(problem.spec.loss)}E" if kernel == "ring" else ""
    instance = (
        f"word2vec_{kernel}ILb{problem.spec.cbow:d}E{loss}Lb{problem.spec.parts is not None:d}E"
    )
    if kernel == "general":
        instance += "Lb0E"  # Not the one for documents.
    (code,) = (code for name, code in compiled(kernel).items() if instance in name)
    return code


def run_checked(kernel: str, code: list[Instruction], problem: Problem) -> NDArray[np.int64]:
    """How often each instruction was issued. Fails unless the kernel trained rightly."""
    memory = Memory(_MEMORY_BASE, _MEMORY_BYTES)
    factors = np.random.default_rng(0).uniform(0.5, 1, (2, len(problem.weights.input)))
    damping = Damping(*factors.astype(np.float32))
    job = place_job(problem, memory)
    work = place_work(problem, damping, memory)
    arguments = bytes(job) + np.array(list(work.values()), np.int64).tobytes()
    issues = Warp(code, arguments, memory).run()

    if kernel == "ring":
        expected = ring_reference(problem, damping)
    else:
        expected = word2vec_reference.Reference(problem.spec, problem.weights, damping)
        expected.train(problem.text, problem.stretches)
    tally = memory.array_at(work["progress"], np.zeros(2))
    np.testing.assert_allclose(tally, [expected.loss, expected.predictions], rtol=1e-4)
    for table, before in vars(problem.weights).items():
        if before is not None:
            trained = memory.array_at(getattr(job, table), before)[
                ..., : None if table == "shift" else job.dim
            ]
            np.testing.assert_allclose(trained, getattr(expected, table), rtol=0, atol=3e-5)
    return issues


def text_problem(n_stretches: int, **settings: Any) -> Problem:
    """Each stretch is one sentence, so windows are as wide, and as costly, as they get."""
    lengths = [STRETCH_TOKENS] * n_stretches
    cuts = np.cumsum(lengths)[:-1]
    return make_problem(lengths, WORDS, cuts, sample=1e-3, learning_rate=0.05, **settings)


def context_sizes(problem: Problem) -> list[int]:
    return [
        len(context)
        for begin, end, *_ in problem.stretches.tolist()
        for _, context in word2vec_reference.windows(problem.spec, problem.text, begin, end)
    ]


def print_count(kernel: str, problem: Problem, *labels: str) -> None:
    code = machine_code(kernel, problem)
    opcodes: Counter[str] = Counter()
    for instruction, issues in zip(code, run_checked(kernel, code, problem), strict=True):
        opcodes[instruction.opcode] += issues
    sizes = context_sizes(problem)
    counts = [opcodes.total(), opcodes["FFMA"] + opcodes["FMUL"], opcodes["SHFL"]]
    per_window = [f"{count / len(sizes):,.0f}" for count in counts]
    atomics = opcodes["REDG"] / len(sizes)
    print_row(*labels, kernel, f"{np.mean(sizes):.2f}", *per_window, f"{atomics:.1f}")


@click.command()
@click.option("--architecture", multiple=True, default=["skipgram", "cbow"])
@click.option("--loss", multiple=True, default=LOSSES)
@click.option("--kernel", multiple=True, default=["general", "ring"])
@click.option("--dim", default=100)
@click.option("--stretches", default=1)
def main(
    architecture: list[str], loss: list[str], kernel: list[str], dim: int, stretches: int
) -> None:
    counts = ["Context words", "Instructions", "Multiplications", "Shuffles", "Atomics"]
    print_header("Architecture", "Loss", "Kernel", *counts)
    for model in itertools.product(architecture, loss):
        problem = text_problem(stretches, architecture=model[0], loss=model[1], dim=dim)
        for name in kernel:
            print_count(name, problem, *model)


if __name__ == "__main__":
    main()
