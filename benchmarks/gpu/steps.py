"""What a check runs, and the seconds and files that each step needs."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WHEELS = ROOT / "build/wheels"
BUNDLED_DATA = ROOT / "build/gpu-data"
WORK = ROOT / "build/gpu"
SITE = WORK / "site"  # Where vsmcore and the missing packages are installed.

PIP_INSTALL = (sys.executable, "-m", "pip", "install", "--quiet", "--no-index")
PIP_INSTALL += ("--disable-pip-version-check", "--root-user-action=ignore")
PYTEST = (sys.executable, "-m", "pytest", "-q", "--tb=short", "--no-summary")
PYTEST += ("-p", "no:cacheprovider", "-p", "benchmarks.gpu.pytest_plugin")
PYTEST += ("--maxfail=20",)  # After a fault on the card, every later test fails too.

_WIKIPEDIA = ("corpora/wiki17m.txt.xz",)
_WORD_TESTS = (
    "analogy/google/questions-words.txt.gz",
    "similarity/simlex999/SimLex-999.txt",
    "similarity/wordsim353/combined.tab",
)
_TUNING_TEST = ("analogy/msr/msr.txt.gz",)
_PENN_TREEBANK = ("lm/ptb/ptb.train.txt.gz", "lm/ptb/ptb.valid.txt.gz")
_SENTIMENT_TREEBANK = ("classification/sst/train.txt.gz", "classification/sst/dev.txt.gz")
_MULTI30K = tuple(
    f"parallel/multi30k/tok/{part}.lc.norm.tok.{language}{suffix}"
    for part, suffix in [("train", ".gz"), ("val", "")]
    for language in ("en", "de")
)

# A function that takes one of the fixtures that can be a GPU, or the marker itself.
_USES_GPU = re.compile(r"^def \w+\([^)]*\b(gpu|device)\b|mark\.gpu\b", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    command: tuple[str, ...]
    seconds: float
    data: tuple[str, ...] = ()
    prints_markdown: bool = False


def setup(checks: list[Step], architectures: Iterable[str], rehearse: bool) -> list[Step]:
    """Every command starts with these, since it may find a bare machine."""
    prepare = [sys.executable, "-m", "benchmarks.gpu.prepare"]
    prepare += ["--programs", *sorted({step.command[0] for step in checks})]
    prepare += ["--data", *data_of(checks)]
    settings = [
        f"build-dir={WORK / 'native'}",
        "cmake.define.VSMCORE_CUDA=ON",
        f"cmake.define.VSMCORE_SHIM={'ON' if rehearse else 'OFF'}",
        f"cmake.define.CMAKE_CUDA_ARCHITECTURES={';'.join(architectures)}",
    ]
    build = [*PIP_INSTALL, "--no-deps", "--no-build-isolation", "--upgrade", f"--target={SITE}"]
    build += [f"--config-settings={setting}" for setting in settings]
    return [
        Step("prepare", "Packages, programs and data", tuple(prepare), 30),
        Step("build", "Build", (*build, str(ROOT)), 170),
        _measurement("card", "The card", 20, (), rehearse),
    ]


def groups(rehearse: bool = False) -> dict[str, list[Step]]:
    """With the set-up, each takes at most 570 seconds.

    Early steps have the most to spare, since what they leave goes to later ones.
    """

    def measurement(name: str, title: str, seconds: int, *data: tuple[str, ...]) -> Step:
        return _measurement(name, title, seconds, sum(data, ()), rehearse)

    return {
        "correctness": _tests(rehearse),
        "words": [
            measurement("word2vec", "Word2vec beside the CPU", 70, _WIKIPEDIA, _WORD_TESTS),
            measurement("kernels", "The two word2vec kernels", 70, _WIKIPEDIA, _TUNING_TEST),
            measurement("torch_skipgram", "Skip-gram beside PyTorch", 50, _WIKIPEDIA, _WORD_TESTS),
            measurement("scaling", "The CPU's threads", 160, _WIKIPEDIA, _PENN_TREEBANK),
        ],
        "models": [
            measurement("micro", "Each kernel", 60),
            measurement("search", "Search", 40),
            measurement("neural_lm", "Language models", 130, _PENN_TREEBANK),
            measurement("sentences", "Sentence models", 70, _SENTIMENT_TREEBANK),
            measurement("joint", "The bilingual model", 50, _MULTI30K),
        ],
        "pytorch": [
            measurement("race", "The race with PyTorch", 340, _PENN_TREEBANK, _SENTIMENT_TREEBANK),
        ],
    }


def chosen(names: list[str], rehearse: bool = False) -> list[Step]:
    """The steps that have one of those names, or whose group has. With no names, all."""
    return [
        step
        for group, steps in groups(rehearse).items()
        for step in steps
        if not names or group in names or step.name in names
    ]


def data_of(steps: list[Step]) -> list[str]:
    return sorted({name for step in steps for name in step.data})


def gpu_test_files(*folders: str) -> list[str]:
    """Only these are collected, since the others import packages that the check does without."""
    return [
        str(path.relative_to(ROOT))
        for folder in folders
        for path in sorted((ROOT / "tests").glob(f"{folder}/test_*.py"))
        if _USES_GPU.search(path.read_text(encoding="utf-8"))
    ]


def _measurement(
    name: str, title: str, seconds: int, data: tuple[str, ...], rehearse: bool
) -> Step:
    command = (sys.executable, "-m", f"benchmarks.gpu.{name}")
    if rehearse:
        command += ("--rehearse",)
    return Step(name, title, command, seconds, data, prints_markdown=True)


def _tests(rehearse: bool) -> list[Step]:
    pytest = (*PYTEST, "-k", "shim") if rehearse else (*PYTEST, "-m", "gpu")
    modules = gpu_test_files("torch")
    elsewhere = [*modules, *gpu_test_files("distributed")]
    everything = [name for name in gpu_test_files("**") if name not in elsewhere]
    kernels = gpu_test_files("backend")
    steps = [
        Step("tests", "Tests of kernels and models", (*pytest, *everything), 80),
        Step("torch", "Tests of the PyTorch modules", (*pytest, *modules), 30),
    ]
    if rehearse:
        return steps

    def sanitized(tool: str, seconds: int, options: tuple[str, ...], files: list[str]) -> Step:
        sanitizer = ("compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", *options)
        sanitizer += ("--launch-timeout=0", "--print-limit=20", "--show-backtrace=device")
        return Step(tool, tool, (*sanitizer, *pytest, "--no-memory-pool", *files), seconds)

    our_kernels = ("--kernel-name=kns=vsm",)  # Not CuPy's and cuBLAS's.
    # CuPy and the tests make calls that are meant to fail, and every real failure raises anyway.
    memory = (*our_kernels, "--padding=64", "--report-api-errors=no")
    # initcheck must watch all kernels, or it misses CuPy's writes. Tests copy back spare space too.
    unwritten = ("--check-api-memory-access=no",)
    return [
        *steps,
        sanitized("initcheck", 45, unwritten, kernels),
        sanitized("synccheck", 45, our_kernels, kernels),
        sanitized("memcheck", 90, memory, everything),
        sanitized("racecheck", 60, our_kernels, kernels),
    ]
