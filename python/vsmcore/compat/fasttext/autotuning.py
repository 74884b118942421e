"""Searching for a classifier's settings, by random steps from the best so far."""

import contextlib
import itertools
import math
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from vsmcore._errors import DivergenceError, Error, SettingError
from vsmcore._progress import Progress
from vsmcore.compat.fasttext import training
from vsmcore.compat.fasttext.arguments import Args, model_name
from vsmcore.compat.fasttext.lines import as_bytes, line_blocks
from vsmcore.compat.fasttext.meter import Meter
from vsmcore.compat.fasttext.predictor import LabelPredictor
from vsmcore.vectors.fasttext import FastTextFile, size_of
from vsmcore.vectors.fasttext.matrices import N_CENTROIDS, count_parts

# Tried after the settings as given. They are quick, and suit most data better.
_PRESETS: list[dict[str, Any]] = [
    {"dim": 32, "wordNgrams": 2, "lr": 0.3},
    {"dim": 32, "wordNgrams": 2, "lr": 0.7, "epoch": 10, "minn": 3, "maxn": 5},
]
# The least and the most, and the standard deviation of a first step, in doublings.
_RANGES = {
    "epoch": (1, 100, 1.5),
    "lr": (0.01, 5.0, 1.5),
    "dim": (8, 300, 0.6),
    "bucket": (10_000, 4_000_000, 0.6),
}
_CHOICES = {"wordNgrams": (1, 2, 2, 3, 4, 5), "minn": (0, 0, 2, 3), "dsub": (2, 4, 8, 16)}
_CHANCE_OF_CHANGE = 0.4
_CHARACTERS_PER_WORD = 5
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}


class AutotuneError(Error, RuntimeError):
    """No trial gave a model."""


class _Trial(NamedTuple):
    score: float
    file: FastTextFile
    args: Args


def autotune(args: Args) -> tuple[FastTextFile, Args]:
    """The best model found within the time limit or before Ctrl-C, and its settings."""
    if args.model != model_name.supervised:
        raise SettingError("only a classifier can be autotuned")
    search = _Search(args)
    try:
        search.run()
    except KeyboardInterrupt:
        if search.best is None:
            raise
    if search.best is None:
        raise AutotuneError(search.failure)
    best = search.best
    if args.verbose > 0:
        print(f"Trials: {search.n_trials} Best score: {best.score:.6f}", file=sys.stderr)
    return best.file, replace(best.args, verbose=args.verbose)


class _Search:
    def __init__(self, args: Args) -> None:
        self._deadline = monotonic() + args.autotuneDuration
        self._given = args
        self._metric = _metric_named(args.autotuneMetric)
        self._most_bytes = _bytes_in(args.autotuneModelSize)
        self._validation = list(line_blocks(args.autotuneValidationFile))
        self._pretrained = training.read_pretrained(args)
        self._examples = training.read_examples(args)
        self._random = np.random.default_rng(args.seed % 2**32)
        self._seconds_per_work = math.inf  # The least seen, so it never rules out too much.
        quiet = replace(args, verbose=0)
        self._presets = (_changed(quiet, changes) for changes in _PRESETS)
        self.best: _Trial | None = None
        self.n_trials = 0
        self.failure = "Didn't have enough time to train once; increase the autotune duration"

    def run(self) -> None:
        args = replace(self._given, verbose=0)
        show = None if self._given.verbose > 1 else False
        with Progress("autotuning", self._given.autotuneDuration, "s", show) as bar:
            while (start := monotonic()) < self._deadline:
                with contextlib.suppress(training.OutOfTimeError):
                    self._try(args)
                took = monotonic() - start
                self._seconds_per_work = min(self._seconds_per_work, took / _work_of(args))
                score = f"{self.best.score:.4f}" if self.best else "none"
                bar.advance(int(start + took) - int(start), f"trial {self.n_trials}, best {score}")
                if (following := self._next_after(self.best.args if self.best else args)) is None:
                    return
                args = following

    def _next_after(self, best: Args, attempts: int = 1000) -> Args | None:
        """Settings near `best` that may train in the time that is left."""
        left = self._deadline - monotonic()
        reach = 0.4 + 0.6 * left / self._given.autotuneDuration
        steps = (_step_from(best, reach, self._random) for _ in range(attempts))
        for args in itertools.chain(self._presets, steps):
            if args != best and _work_of(args) * self._seconds_per_work < left:
                return args
        return None

    def _model_for(self, args: Args) -> FastTextFile | None:
        """None if it cannot be made small enough."""
        start = monotonic()
        file = training.train_classifier(
            self._examples, self._pretrained, args, lambda: monotonic() > self._deadline
        )
        if not self._most_bytes:
            return file
        if (fitting := _fitted_into(self._most_bytes, file, args)) is None:
            return None
        small, args = fitting
        now = monotonic()
        if small.dictionary.kept_buckets is None or now - start > self._deadline - now:
            return small  # There is nothing to gain from training again, or no time for it.
        return training.quantized(file, replace(args, retrain=True), self._examples)

    def _try(self, args: Args) -> None:
        self.n_trials += 1
        try:
            file = self._model_for(args)
        except (DivergenceError, MemoryError) as error:
            self.failure = f"no trial of autotuning succeeded: {error}"
            return
        if file is None:
            self.failure = "Couldn't fulfil the model size constraint; increase the model size"
            return
        needs_scores = not args.autotuneMetric.startswith("f1")
        meter = LabelPredictor(file).measure(
            self._validation, args.autotunePredictions, 0, needs_scores
        )
        if not meter._n_examples:
            raise SettingError(f"{args.autotuneValidationFile} has none of the model's labels")
        score = float(np.nan_to_num(self._metric(meter)))
        if self._given.verbose > 2:
            tuned = ", ".join(f"{name} {getattr(args, name):.7g}" for name in [*_RANGES, *_CHOICES])
            print(f"Trial {self.n_trials}: {tuned}: {score:.6f}", file=sys.stderr)
        if self.best is None or score > self.best.score:
            self.best = _Trial(score, file, args)


def _step_from(best: Args, reach: float, random: np.random.Generator) -> Args:
    """`reach` scales the steps."""
    changes: dict[str, Any] = {}
    for name, (least, most, deviation) in _RANGES.items():
        value = getattr(best, name) * 2 ** random.normal(0, deviation * reach)
        value = min(max(value, least), most)
        changes[name] = round(value) if isinstance(least, int) else value
    for name, choices in _CHOICES.items():
        if random.random() < _CHANCE_OF_CHANGE * reach:
            changes[name] = int(random.choice(choices))
    if "minn" in changes:
        changes["maxn"] = changes["minn"] + 3 if changes["minn"] else 0
    return _changed(best, changes)


def _changed(args: Args, changes: dict[str, Any]) -> Args:
    """What the user gave stays, and so does what cannot change or would have no effect."""
    fixed = set(args.given)
    if not args.autotuneModelSize:
        fixed.add("dsub")
    if args.pretrainedVectors:
        fixed.add("dim")
    if not args.bucket:
        fixed |= {"wordNgrams", "minn", "maxn"}
    if fixed & {"minn", "maxn"}:
        fixed |= {"minn", "maxn"}
    return replace(args, **{name: changes[name] for name in changes.keys() - fixed})


def _work_of(args: Args) -> float:
    """In proportion to the time that training takes, roughly."""
    n_lengths = args.subwords[1] - args.subwords[0] + 1 if args.subwords else 0
    rows_per_word = max(args.wordNgrams, 1) + n_lengths * _CHARACTERS_PER_WORD
    return max(args.epoch, 1) * rows_per_word * (args.dim + 64)


def _fitted_into(
    most_bytes: int, file: FastTextFile, args: Args
) -> tuple[FastTextFile, Args] | None:
    """Quantised with as many rows as fit, and the settings for that. None if too few would."""
    dim = file.arguments.dim
    labels = file.dictionary.labels
    quantizer_bytes = 4 * N_CENTROIDS * (dim + 1)
    dense_output = 4 * dim * len(labels)
    quantized_output = quantizer_bytes + len(labels) * (count_parts(dim, 2) + 1)
    fixed = 256 + quantizer_bytes + min(dense_output, quantized_output) + len(file.trailer)
    fixed += sum(len(as_bytes(label)) + 10 for label in labels)
    row_bytes = count_parts(dim, args.dsub) + 1 + 10  # Codes, a norm, and a short entry.
    cutoff = min((most_bytes - fixed) // row_bytes, file.input.shape[0])
    args = replace(args, qnorm=True, qout=quantized_output < dense_output, retrain=False)
    while cutoff >= N_CENTROIDS or cutoff == file.input.shape[0]:
        args = replace(args, cutoff=cutoff)
        small = training.quantized(file, args)
        if (size := size_of(small)) <= most_bytes:
            return small, args
        n_rows = small.input.shape[0]
        cutoff = int(0.99 * n_rows * (most_bytes - fixed) / max(size - fixed, 1))
    return None


def _metric_named(name: str) -> Callable[[Meter], float]:
    if f1 := re.fullmatch(r"f1(?::(.+))?", name):
        return lambda meter: meter._figures(f1[1])["f1score"]
    at = re.fullmatch(r"(precisionAtRecall|recallAtPrecision):(\d+(?:\.\d*)?)(?::(.+))?", name)
    if not at:
        raise SettingError(
            f"Unknown metric {name!r}; use f1, precisionAtRecall:PERCENT or "
            "recallAtPrecision:PERCENT, with a further :LABEL for one label"
        )
    method = (
        Meter.precision_at_recall if at[1] == "precisionAtRecall" else Meter.recall_at_precision
    )
    return lambda meter: method(meter, float(at[2]) / 100, at[3])


def _bytes_in(size: str) -> int | None:
    if not size:
        return None
    if not (parts := re.fullmatch(r"([1-9]\d*)([kmg]?)", size.lower())):
        raise SettingError(f"Unable to parse model size {size!r}; give one such as 500K or 2M")
    return int(parts[1]) * _UNITS[parts[2]]
