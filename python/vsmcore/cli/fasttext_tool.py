"""vsmcore fasttext"""

import enum
import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import IO

import click
import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore.backend.parallel import slices_of
from vsmcore.cli.options import Command
from vsmcore.compat.fasttext import FastText, arguments, load_model, training
from vsmcore.compat.fasttext.arguments import Args, model_name
from vsmcore.compat.fasttext.lines import as_bytes, as_text, line_blocks, lines_in, tokenize
from vsmcore.vectors import fasttext as files

_ROWS_PER_BLOCK = 1 << 10

# Each flag's help, by the name of its argument in Python.
_FLAGS = {
    "input": "The text to train on.",
    "output": "The model's name, without .bin, .ftz or .vec.",
    "verbose": "0 shows nothing, 1 a summary, and 2 progress too. [2]",
    "minCount": "Leave out words that occur less often. [1 if supervised, else 5]",
    "minCountLabel": "Leave out labels that occur less often. [0]",
    "wordNgrams": "The most words in a word n-gram. [1]",
    "bucket": "The most vectors that n-grams share. [2000000]",
    "minn": "The fewest characters in a character n-gram. [0 if supervised, else 3]",
    "maxn": "The most characters in one. [0 if supervised, else 6]",
    "t": "Subsample words that make up more of the text than this. [0.0001]",
    "label": "What labels start with. [__label__]",
    "lr": "The learning rate at the start. [0.1 if supervised, else 0.05]",
    "lrUpdateRate": "Only recorded in the model. [100]",
    "dim": "The dimension of the vectors. [100]",
    "ws": "The most words on each side that are context. [5]",
    "epoch": "Passes over the text. [5]",
    "neg": "Negative samples for each prediction. [5]",
    "loss": "ns, hs, softmax, or ova or one-vs-all. [softmax if supervised, else ns]",
    "thread": "The most CPU threads. [12]",
    "pretrainedVectors": "A file of word vectors to start from.",
    "saveOutput": "Write the output matrix too, as OUTPUT.output.",
    "seed": "Seed of every random choice. [0]",
    "autotuneValidationFile": "Search for the settings that do best on this file.",
    "autotuneMetric": "f1, precisionAtRecall:PERCENT or recallAtPrecision:PERCENT; "
    "a further :LABEL measures one label. [f1]",
    "autotunePredictions": "Labels to predict for each line of that file. [1]",
    "autotuneDuration": "The most seconds to search. [300]",
    "autotuneModelSize": "Quantise to at most this size, such as 2M.",
    "cutoff": "Keep only this many words and n-grams; 0 keeps all. [0]",
    "retrain": "Train again after the cutoff.",
    "qnorm": "Quantise the lengths of vectors apart from their directions.",
    "qout": "Quantise the output matrix too.",
    "dsub": "Numbers that share one byte. [2]",
}
_OWN_SPELLINGS = {
    "autotuneValidationFile": "autotune-validation",
    "autotuneMetric": "autotune-metric",
    "autotunePredictions": "autotune-predictions",
    "autotuneDuration": "autotune-duration",
    "autotuneModelSize": "autotune-modelsize",
}
_DUMPED_NAMES = {"ova": "one-vs-all", "skipgram": "sg", "supervised": "sup"}


@click.group()
def fasttext() -> None:
    """Train and run models, with the commands, flags and output of the original fastText."""


def _with_flags(command: Command) -> Command:
    for name, help in reversed(_FLAGS.items()):
        kind = arguments.TYPES[name]
        command = click.option(
            f"-{_OWN_SPELLINGS.get(name, name)}",
            name,
            type=str if issubclass(kind, enum.Enum) else kind,
            is_flag=kind is bool,
            required=name == "output",
            help=help,
        )(command)
    return command


def _on_labelled_lines(name: str) -> Callable[[Command], click.Command]:
    def declare(command: Command) -> click.Command:
        command = click.argument("threshold", default=0.0)(command)
        command = click.argument("k", default=1)(command)
        command = click.argument("model")(click.argument("data")(command))
        # Or a K of -1, which asks for all labels, would be an option.
        return fasttext.command(name, context_settings={"ignore_unknown_options": True})(command)

    return declare


@fasttext.command()
@_with_flags
def supervised(**flags: object) -> None:
    """Train a classifier, and write OUTPUT.bin and OUTPUT.vec."""
    _train(arguments.args_from(flags, model=model_name.supervised))


@fasttext.command()
@_with_flags
def skipgram(**flags: object) -> None:
    """Train word vectors by skip-gram, and write OUTPUT.bin and OUTPUT.vec."""
    _train(arguments.args_from(flags, model=model_name.skipgram))


@fasttext.command()
@_with_flags
def cbow(**flags: object) -> None:
    """Train word vectors by CBOW, and write OUTPUT.bin and OUTPUT.vec."""
    _train(arguments.args_from(flags, model=model_name.cbow))


@fasttext.command()
@_with_flags
def quantize(**flags: object) -> None:
    """Make the classifier OUTPUT.bin small, as OUTPUT.ftz."""
    args = arguments.args_from(flags)
    source = f"{args.output}.bin"
    target = f"{args.output}.ftz"
    _files.check_outputs([target], [source, args.input if args.retrain else None])
    files.write(target, training.quantized(files.read(source), args))


@_on_labelled_lines("test")
def test(model: str, data: str, k: int, threshold: float) -> None:
    """Print precision and recall at K on the labelled lines of DATA, or of - for a pipe."""
    _test(model, data, k, threshold, by_label=False)


@_on_labelled_lines("test-label")
def test_label(model: str, data: str, k: int, threshold: float) -> None:
    """As test, and for each label too."""
    _test(model, data, k, threshold, by_label=True)


@_on_labelled_lines("predict")
def predict(model: str, data: str, k: int, threshold: float) -> None:
    """Print the K likeliest labels of each line of DATA, or of - for a pipe."""
    _predict(model, data, k, threshold, with_probabilities=False)


@_on_labelled_lines("predict-prob")
def predict_prob(model: str, data: str, k: int, threshold: float) -> None:
    """As predict, with each label's probability."""
    _predict(model, data, k, threshold, with_probabilities=True)


@fasttext.command("print-word-vectors")
@click.argument("model")
def print_word_vectors(model: str) -> None:
    """Print each word of standard input with its vector."""
    table = load_model(model).f._words
    for words in _typed_words():
        _print(_vector_lines(table.vectors, words))


@fasttext.command("print-sentence-vectors")
@click.argument("model")
def print_sentence_vectors(model: str) -> None:
    """Print a vector for each line of standard input."""
    loaded = load_model(model)
    for lines in map(lines_in, line_blocks(_files.STANDARD_INPUT)):
        vectors: Iterable[NDArray[np.float32]]
        if loaded._is_supervised:
            vectors = loaded.f._predictor.vectors(lines)
        else:
            vectors = map(loaded.f._words.mean_direction, lines)
        _print(map(_numbers, vectors))


@fasttext.command("print-ngrams")
@click.argument("model")
@click.argument("word")
def print_ngrams(model: str, word: str) -> None:
    """Print the vectors that make up that of WORD."""
    loaded = load_model(model)
    _print(
        f"{spelling} {_numbers(loaded.get_input_vector(row))}"
        for spelling, row in loaded.f._words.parts_of(word)
        if row is not None
    )


@fasttext.command()
@click.argument("model")
@click.argument("k", default=10, type=click.IntRange(1))
def nn(model: str, k: int) -> None:
    """Print the K nearest words to each word of standard input."""
    table = load_model(model).f._words
    for (word,) in _questions("Query word? ", 1):
        _print_neighbours(table.nearest(table.vector(word), k, {word}))


@fasttext.command()
@click.argument("model")
@click.argument("k", default=10, type=click.IntRange(1))
def analogies(model: str, k: int) -> None:
    """Print the K nearest words to A - B + C, for each three words of standard input."""
    _print([f"Loading model {model}"])
    table = load_model(model).f._words
    for a, b, c in _questions("Query triplet (A - B + C)? ", 3):
        _print_neighbours(table.analogies(a, b, c, k))


@fasttext.command()
@click.argument("model")
@click.argument("option", type=click.Choice(["args", "dict", "input", "output"]))
def dump(model: str, option: str) -> None:
    """Print a model's settings, its dictionary or one of its matrices."""
    file = files.read(model)
    if option == "args":
        for flag, name in arguments.NAMES_IN_FILE.items():
            value = getattr(file.arguments, name)
            shown = f"{value:g}" if isinstance(value, float) else _DUMPED_NAMES.get(value, value)
            _print([f"{flag} {shown}"])
    elif option == "dict":
        entries = file.dictionary
        _print([str(len(entries.words) + len(entries.labels))])
        _print(map("{} {} word".format, entries.words, entries.word_counts))
        _print(map("{} {} label".format, entries.labels, entries.label_counts))
    else:
        matrix = file.input if option == "input" else file.output
        n_rows, dim = matrix.shape
        layout = " ".join(["%g"] * dim)
        _print([f"{n_rows} {dim}"])
        for block in slices_of(n_rows, _ROWS_PER_BLOCK):
            rows = files.rows_of(matrix, np.arange(block.start, block.stop))
            _print(layout % tuple(row) for row in rows.tolist())


def _train(args: Args) -> None:
    is_quantized = bool(args.autotuneValidationFile and args.autotuneModelSize)
    target = args.output + (".ftz" if is_quantized else ".bin")
    vectors_target = f"{args.output}.vec"
    output_target = f"{args.output}.output" if args.saveOutput else None
    if is_quantized and output_target:
        raise SettingError("-saveOutput does not go with a quantised model")
    inputs = [args.input, args.autotuneValidationFile, args.pretrainedVectors]
    _files.check_outputs([target, vectors_target, output_target], [one or None for one in inputs])
    model = FastText.trained(args)
    model.save_model(target)
    file = model.f._file
    _save_vectors(vectors_target, model.f._words.vectors, file.dictionary.words, model.f._args)
    if output_target:
        names = file.dictionary.labels if model._is_supervised else file.dictionary.words
        rows = dict(zip(names, files.rows_of(file.output), strict=True))
        _save_vectors(output_target, lambda some: map(rows.__getitem__, some), names, model.f._args)


def _test(model: str, data: str, k: int, threshold: float, by_label: bool) -> None:
    predictor = load_model(model).f._predictor
    meter = predictor.measure(line_blocks(data), k, threshold)
    for label in predictor.labels if by_label else ():
        shown = {
            name: "--------" if math.isnan(value) else f"{value:.6f}"
            for name, value in meter._figures(label).items()
        }
        scores = "F1-Score : {f1score}  Precision : {precision}  Recall : {recall}"
        _print([f"{scores.format_map(shown)}   {label}"])
    figures = meter._figures()
    digits = ".3f" if by_label else ".3g"
    _print([f"N\t{meter._n_examples}"])
    _print([f"P@{k}\t{figures['precision']:{digits}}", f"R@{k}\t{figures['recall']:{digits}}"])


def _predict(model: str, data: str, k: int, threshold: float, with_probabilities: bool) -> None:
    predictor = load_model(model).f._predictor
    for lines in map(lines_in, line_blocks(data)):
        top = predictor.top(lines, k, threshold)
        answers = top.labels_among(predictor.labels)
        if with_probabilities:
            answers = list(map("{} {:g}".format, answers, top.probabilities.tolist()))
        _print(map(" ".join, top.split(answers)))


def _typed_words() -> Iterator[list[str]]:
    """Those that have arrived, time after time."""
    for block in line_blocks(_files.STANDARD_INPUT):
        yield tokenize(as_text(block).replace("\n", " "))


def _questions(prompt: str, size: int) -> Iterator[list[str]]:
    words = itertools.chain.from_iterable(_typed_words())
    click.echo(prompt.encode(), nl=False)
    while len(question := list(itertools.islice(words, size))) == size:
        yield question
        click.echo(prompt.encode(), nl=False)


def _print_neighbours(found: list[tuple[float, str]]) -> None:
    _print(f"{word} {cosine:g}" for cosine, word in found)


VectorSource = Callable[[list[str]], Iterable[NDArray[np.float32]]]


def _save_vectors(path: str, vectors_of: VectorSource, words: list[str], args: Args) -> None:
    with _files.write_whole(path) as stream:
        _write(stream, [f"{len(words)} {args.dim}"])
        _write(stream, _vector_lines(vectors_of, words))


def _vector_lines(vectors_of: VectorSource, words: list[str]) -> Iterator[str]:
    for block in slices_of(len(words), _ROWS_PER_BLOCK):
        for word, vector in zip(words[block], vectors_of(words[block]), strict=True):
            yield f"{word} {_numbers(vector)}"


def _numbers(vector: NDArray[np.float32]) -> str:
    return "%.5g " * len(vector) % tuple(vector.tolist())


def _print(lines: Iterable[str]) -> None:
    _write(sys.stdout.buffer, lines)
    sys.stdout.buffer.flush()  # The writer of a pipe may be waiting for these.


def _write(stream: IO[bytes], lines: Iterable[str]) -> None:
    remaining = iter(lines)
    while block := list(itertools.islice(remaining, _ROWS_PER_BLOCK)):
        stream.write(as_bytes("\n".join(block) + "\n"))
