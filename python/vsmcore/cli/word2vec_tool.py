"""vsmcore word2vec"""

import collections
from collections.abc import Callable, Iterable
from typing import Any, cast

import click
import numpy as np
from numpy.typing import NDArray

from vsmcore import Corpus, Vocabulary, Word2Vec, _files
from vsmcore._decoding import decode_blocks
from vsmcore._errors import DataError, SettingError, quoted
from vsmcore.cli import output
from vsmcore.cli.options import Command, options_of, pick
from vsmcore.evaluation.categories import clusters
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer


def _flag(
    name: str,
    default: float | None,
    help: str,
    kind: click.IntRange | click.Path | type | None = None,
) -> Callable[[Command], Command]:
    return click.option(f"-{name}", default=default, type=kind, show_default=True, help=help)


_SWITCH = click.IntRange(0, 1)
_COUNT = click.IntRange(0)
_FILE = click.Path()


@click.command()
@click.option("-train", required=True, type=_FILE, help="The text.")
@click.option("-output", "target", type=_FILE, help="Where the vectors or the classes go.")
@_flag("size", 100, "The dimension of the vectors.")
@_flag("window", 5, "The most words on each side that are context.")
@_flag("sample", 1e-3, "Subsample words that make up more of the text than this.")
@_flag("hs", 0, "1 for hierarchical softmax; with -negative 0, nothing else.", _SWITCH)
@_flag("negative", 5, "Negative samples for each prediction.", _COUNT)
@_flag("threads", None, "Default: all that are allowed.", int)
@_flag("iter", 5, "Passes over the text.")
@_flag("min-count", 5, "Ignore words that occur fewer times than this.", _COUNT)
@_flag("alpha", None, "The initial learning rate. Default: 0.05 for CBOW, else 0.025.", float)
@_flag("classes", 0, "Write each word's class, out of this many, in place of vectors.", _COUNT)
@_flag("debug", 2, "0 or 1 shows no progress.")
@_flag("binary", 0, "1 for the binary format.", _SWITCH)
@_flag("save-vocab", None, "Write each word and its count here.", _FILE)
@_flag("read-vocab", None, "Take the words and their counts from here.", _FILE)
@_flag("cbow", 1, "0 for skip-gram.", _SWITCH)
@options_of(FileOptions)
def word2vec(train: str, target: str | None, save_vocab: str | None, **flags: Any) -> None:
    """Train word vectors, with the flags and the defaults of the original word2vec tool."""
    model = _model_for(flags)
    progress = None if flags["debug"] > 1 else False
    if target == save_vocab:
        raise SettingError("give -output or -save-vocab, each with a file of its own")
    _files.check_outputs([target, save_vocab], [train, flags["read_vocab"]])
    listed = _read_vocabulary(flags["read_vocab"]) if flags["read_vocab"] else None
    reading = pick(FileOptions, flags).get_params()
    corpus = Corpus.from_text(train, threads=model.threads, progress=progress, **reading)
    vocabulary = (listed or corpus.vocabulary)._trimmed(max(flags["min_count"], 1), None)
    if save_vocab:
        _write_pairs(save_vocab, vocabulary.keys, vocabulary.counts)
    if not target:
        return
    if flags["classes"] > len(vocabulary):
        raise SettingError(f"-classes must be at most the number of words, {len(vocabulary):,}")
    if listed:
        corpus = corpus._in_vocabulary(vocabulary)[0]
    else:
        corpus = corpus._with_limits(max(flags["min_count"], 1), None)
    callbacks = [output.note_epoch] if progress is None else []
    vectors = model.fit(corpus, callbacks=callbacks, progress=progress).vectors
    if flags["classes"]:
        classes = clusters(vectors, np.arange(len(vectors)), flags["classes"], n_runs=1)
        _write_pairs(target, vectors.keys, classes)
    else:
        vectors.save(target, format="binary" if flags["binary"] else "text")


def _model_for(flags: dict[str, Any]) -> Word2Vec:
    losses = [name for name, flag in (("hs", "hs"), ("ns", "negative")) if flags[flag]]
    if not losses:
        raise SettingError("there is no loss to train with; give -hs 1, or -negative above 0")
    usual_rate = 0.05 if flags["cbow"] else 0.025
    return Word2Vec(
        architecture="cbow" if flags["cbow"] else "skipgram",
        loss=cast(Any, "+".join(losses)),
        negatives=max(flags["negative"], 1),
        learning_rate=usual_rate if flags["alpha"] is None else flags["alpha"],
        dim=flags["size"],
        epochs=flags["iter"],
        **{name: flags[name] for name in ("window", "sample", "threads")},
    )


def _read_vocabulary(path: str) -> Vocabulary:
    counts: collections.Counter[str] = collections.Counter()
    blocks = decode_blocks(_files.read_blocks(path), path, "utf-8", remedy="save it as UTF-8")
    for number, line in enumerate("".join(blocks).split("\n"), 1):
        match Tokenizer().tokenize(line):
            case [] | ["</s>", _]:
                pass
            case [word, count] if count.isdecimal() and len(count) < 16:
                counts[word] += int(count)
            case _:
                raise DataError(
                    f"{path}, line {number}: expected a word and a count in {quoted(line)}"
                )
    if not counts:
        raise DataError(f"{path} lists no words")
    words, totals = zip(*counts.most_common(), strict=True)
    return Vocabulary(Keys.of(words, Tokenizer()), np.array(totals, np.int64))


def _write_pairs(path: str, words: Iterable[str], numbers: NDArray[np.integer]) -> None:
    with _files.write_whole(path) as stream:
        stream.writelines(
            f"{word} {n}\n".encode() for word, n in zip(words, numbers.tolist(), strict=True)
        )
