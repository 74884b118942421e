"""The benchmarks' text."""

import os
import shutil
from pathlib import Path

import numpy as np
import smart_open

import vsmcore as vsm

_FIXED_WORDS = 2000
_SIMILAR_WORDS = 500


def data_file(name: str) -> Path:
    if not (folder := os.environ.get("VSMCORE_DATA")):
        raise SystemExit(f"set VSMCORE_DATA to the folder that holds {name}")
    return Path(folder) / name


def wikipedia() -> Path:
    return data_file("corpora/wiki17m.txt.xz")


def multi30k(part: str, *languages: str) -> dict[str, Path]:
    suffix = ".gz" if part == "train" else ""
    return {
        one: data_file(f"parallel/multi30k/tok/{part}.lc.norm.tok.{one}{suffix}")
        for one in languages
    }


def unpack(source: Path, target: Path) -> Path:
    with smart_open.open(source, "rb") as packed, target.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return target


def enlarge(source: Path, target: Path, copies: int = 10) -> Path:
    """In each copy, all but the commonest words trade places with words of similar count.

    So the number of distinct pairs keeps growing, as it does in real text.
    """
    corpus = vsm.Corpus.from_text(source)
    words = np.array(corpus.vocabulary.keys, object)
    random = np.random.default_rng(0)
    with target.open("w", encoding="utf-8") as file:
        for _ in range(copies):
            for start in range(_FIXED_WORDS, len(words), _SIMILAR_WORDS):
                random.shuffle(words[start : start + _SIMILAR_WORDS])
            for sentence in np.split(words[corpus.ids], corpus.offsets[1:-1]):
                file.write(" ".join(sentence) + "\n")
    return target


def zipf_corpus(n_words: int, n_tokens: int, has_every_word: bool = False) -> vsm.Corpus:
    """Independent draws, with the word frequencies of real text."""
    weights = 1 / (np.arange(n_words) + 2)
    ids = np.random.default_rng(0).choice(n_words, n_tokens, p=weights / weights.sum())
    if has_every_word:
        ids[np.arange(n_words) * (n_tokens // n_words)] = np.arange(n_words)
    return vsm.Corpus.from_ids(ids, [*range(0, n_tokens, 64), n_tokens])
