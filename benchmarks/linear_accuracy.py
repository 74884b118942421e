"""The accuracy of LinearClassifier's defaults, beside tuned fastText and TF-IDF with a linear SVM.

All train on the same whole sentences. Where a set has no development part, tenths of its training
texts stand in. The peers' figures are kept in the user's cache, since tuning them takes minutes.
"""

import functools
import hashlib
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pooch

import vsmcore as vsm
from benchmarks import harness, linear_peers, sentence_data
from benchmarks.linear_peers import PEERS, Trial
from benchmarks.sentence_data import Labelled, Split, part_of

DATA_SETS = ["sst2", "trec", "polarity", "sentiment140", "goemotions"]
_HELD_OUT_TEXTS = 2000  # Tenths are held out in turn until they add up to this many texts.


class Trials(NamedTuple):
    dev: list[Trial]
    test: list[Trial]


class PeerResult(NamedTuple):
    settings: dict[str, Any]
    dev: float
    test: float


@functools.cache
def trials_of(name: str) -> Trials:
    splits = _splits(name)
    train, dev, _ = splits[0]
    test = [_trial(split.train, split.test) for split in splits]
    if dev is not None:
        return Trials([_trial(train, dev)], test)
    tenths = np.random.default_rng(1).permutation(len(train[0])) % 10
    n_held = -(-10 * _HELD_OUT_TEXTS // len(tenths))
    parts = [(part_of(train, tenths != n), part_of(train, tenths == n)) for n in range(n_held)]
    return Trials([_trial(*part) for part in parts], test)


def _splits(name: str) -> list[Split]:
    if name != "goemotions":
        return sentence_data.splits(name)
    columns = {"column": 1, "label_column": 2, "header": False, "label_separator": ","}
    files = (f"goemotions/{part}.tsv.gz" for part in ("train", "dev", "test"))
    return [Split(*(sentence_data.read(file, **columns) for file in files))]


def _trial(train: Labelled, held_out: Labelled) -> Trial:
    def plain(data: Labelled) -> Labelled:
        texts = [" ".join(text.words) if isinstance(text, vsm.Tree) else text for text in data[0]]
        return texts, [own if isinstance(own, list) else [own] for own in data[1]]

    return Trial(*plain(train), *plain(held_out))


def peer_result(peer: str, name: str) -> PeerResult:
    """It is measured again if the peers' code or the texts have changed."""
    trials = trials_of(name)
    key = hashlib.sha256(Path(linear_peers.__file__).read_bytes() + repr((peer, trials)).encode())
    path = pooch.os_cache("vsmcore") / "benchmarks" / f"{name}-{key.hexdigest()[:16]}.json"
    if not path.exists():
        settings, dev = PEERS[peer].tuned(trials.dev)
        result = PeerResult(settings, dev, PEERS[peer].score(trials.test, settings))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return PeerResult(*json.loads(path.read_text()))


def own_score(trial: Trial, settings: dict[str, Any], kind: str = "LinearClassifier") -> float:
    labels = trial.train_labels if trial.is_multilabel else [own[0] for own in trial.train_labels]
    model = getattr(vsm, kind)(**settings).fit(trial.train_texts, labels, progress=False)
    return trial.precision_of([found[0][0] for found in model.top_labels(trial.texts)])


def print_peers(names: list[str]) -> None:
    harness.print_header("Data", "Peer", "Development", "Test", "Settings")
    for name in names:
        for peer in PEERS:
            settings, dev, test = peer_result(peer, name)
            chosen = ", ".join(f"{key} {value}" for key, value in settings.items())
            harness.print_row(name, peer, f"{100 * dev:.1f}", f"{100 * test:.1f}", chosen)


def print_comparison(
    part: str, names: list[str], kind: str, settings: dict[str, Any], n_seeds: int
) -> None:
    harness.print_header(f"Precision at 1, {part}", kind, *PEERS, "Seconds a run")
    rows = []
    for name in names:
        trials = getattr(trials_of(name), part)
        start = time.perf_counter()
        seeds = range(1, n_seeds + 1)
        own = [
            own_score(trial, {"seed": seed} | settings, kind) for trial in trials for seed in seeds
        ]
        seconds = (time.perf_counter() - start) / len(own)
        rows.append([np.mean(own), *(getattr(peer_result(peer, name), part) for peer in PEERS)])
        harness.print_row(name, *(f"{100 * score:.1f}" for score in rows[-1]), f"{seconds:.2f}")
    harness.print_row("mean", *(f"{100 * score:.2f}" for score in np.mean(rows, axis=0)), "")


@click.command()
@click.argument("part", type=click.Choice(["test", "dev", "peers"]), default="test")
@click.argument("names", nargs=-1, type=click.Choice(DATA_SETS))
@click.option(
    "--model", type=click.Choice(["LinearClassifier", "DCNN"]), default="LinearClassifier"
)
@click.option("--settings", default="{}", help="The model's, in JSON. Default: none.")
@click.option("--seeds", default=1, show_default=True, help="Runs of the model to average.")
def main(part: str, names: tuple[str, ...], model: str, settings: str, seeds: int) -> None:
    """`dev` shows no test figure, so use it to choose defaults. `peers` shows their settings."""
    print(harness.processor_name())
    if part == "peers":
        print_peers(list(names or DATA_SETS))
    else:
        print_comparison(part, list(names or DATA_SETS), model, json.loads(settings), seeds)


if __name__ == "__main__":
    main()
