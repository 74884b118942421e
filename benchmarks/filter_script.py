"""The job of `vsmcore filter` on fastText, SentencePiece and KenLM, with a process for each core.

It imports nothing of vsmcore's.
"""

import argparse
import functools
import json
import multiprocessing
import unicodedata
from pathlib import Path

import fasttext
import kenlm
import sentencepiece


class CcnetTable(dict):
    """For `str.translate`, which is several times faster than CCNet's own loops."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        self[code] = {"Mn": "", "Cc": "", "Nd": "0"}.get(category, chr(code))
        return self[code]


def perplexity_of(text: str) -> float:
    if options.ccnet_punctuation:
        text = unicodedata.normalize("NFD", text.strip().lower()).translate(table)
    total = 0.0
    n_tokens = 0
    for line in text.split("\n"):
        tokens = pieces.encode(line, out_type=str)
        total += lm.score(" ".join(tokens))
        n_tokens += len(tokens) + 1
    return 10 ** (-total / n_tokens)


def filter_shard(output: Path, shard: Path) -> None:
    with shard.open("rb") as lines, (output / shard.name).open("w", encoding="utf-8") as kept:
        for line in lines:
            record = json.loads(line)
            [[label]], [[score]] = languages.predict([record["text"].replace("\n", " ")])
            if label != "__label__en" or score < options.min_score:
                continue
            perplexity = perplexity_of(record["text"])
            if perplexity <= options.max_perplexity:
                record |= {"language": "en", "language_score": float(score)}
                kept.write(json.dumps(record | {"perplexity": perplexity}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("shards", "output", "languages", "pieces", "lm"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--min-score", type=float)
    parser.add_argument("--max-perplexity", type=float)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--ccnet-punctuation", type=json.loads, help="Normalise, with this table.")
    options = parser.parse_args()

    # The processes are forked, and so share the models.
    languages = fasttext.load_model(str(options.languages))
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(options.pieces))
    lm = kenlm.Model(str(options.lm))
    table = CcnetTable(str.maketrans(options.ccnet_punctuation or {}))
    options.output.mkdir()
    with multiprocessing.get_context("fork").Pool(options.processes) as pool:
        shards = sorted(options.shards.iterdir())
        pool.map(functools.partial(filter_shard, options.output), shards, chunksize=1)
