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
    "input": "The text file to train on. For a classifier, each line has its labels and its text.",
    "output": "The path of the files to write, without a suffix. .bin, .ftz or .vec is added.",
    "verbose": "How much to print: 0 for nothing, 1 for a summary, and 2 for progress as well. "
    "Default: 2.",
    "minCount": "Ignore words that occur fewer times than this. Default: 1 for a classifier, and 5 "
    "for word vectors.",
    "minCountLabel": "Ignore labels that occur fewer times than this. Default: 0.",
    "wordNgrams": "Use runs of up to this many words as a classifier's features, so 2 adds word "
    "pairs. Default: 1.",
    "bucket": "Number of vectors that word and character n-grams are hashed into. Default: "
    "2000000.",
    "minn": "The length of the shortest character n-grams. Default: 0 for a classifier, and 3 for "
    "word vectors.",
    "maxn": "The length of the longest character n-grams, or 0 to use none. Default: 0 for a "
    "classifier, and 6 for word vectors.",
    "t": "For word vectors, randomly skip some occurrences of words whose share of the text is "
    "above this. Default: 0.0001.",
    "label": "The prefix that marks a token as a label. Default: __label__.",
    "lr": "The initial learning rate. Default: 0.1 for a classifier, and 0.05 for word vectors.",
    "lrUpdateRate": "Is saved in the model, and has no effect on training. Default: 100.",
    "dim": "The dimension of the vectors. Default: 100.",
    "ws": "For word vectors, the size of the context window on each side of a word. Default: 5.",
    "epoch": "Number of passes over the text. Default: 5.",
    "neg": "Number of negative samples for each prediction, with -loss ns. Default: 5.",
    "loss": "The loss: softmax, hs (hierarchical softmax), ns (negative sampling), or ova (also "
    "written one-vs-all) for texts with several labels. Default: softmax for a classifier, and ns "
    "for word vectors.",
    "thread": "Number of CPU threads, up to the number of available cores. Default: 12.",
    "pretrainedVectors": "A file of word vectors to start from. Their dimension must equal -dim.",
    "saveOutput": "Also write the vectors of the output layer, to OUTPUT.output.",
    "seed": "The random seed. Default: 0.",
    "autotuneValidationFile": "Tune a classifier automatically: search for the settings that score "
    "best on this labelled file. Settings that you give are kept.",
    "autotuneMetric": "The score that tuning maximises: f1, precisionAtRecall:PERCENT or "
    "recallAtPrecision:PERCENT. Add :LABEL to score only that label. Default: f1.",
    "autotunePredictions": "When tuning, the number of labels to predict for each line of the "
    "validation file. Default: 1.",
    "autotuneDuration": "The time limit for tuning, in seconds. Default: 300.",
    "autotuneModelSize": "When tuning, quantise the model so that its file is at most this size, "
    "such as 500K or 2M. It is written to OUTPUT.ftz.",
    "cutoff": "When quantising, prune the classifier to this many words and n-grams. Default: 0, "
    "which keeps them all.",
    "retrain": "When quantising with -cutoff, train the pruned classifier again on -input.",
    "qnorm": "When quantising, store each vector's norm separately.",
    "qout": "When quantising, also quantise the output matrix.",
    "dsub": "When quantising, the number of dimensions that are stored in one byte. Default: 2.",
}
_OWN_SPELLINGS = {
    "autotuneValidationFile": "autotune-validation",
    "autotuneMetric": "autotune-metric",
    "autotunePredictions": "autotune-predictions",
    "autotuneDuration": "autotune-duration",
    "autotuneModelSize": "autotune-modelsize",
}
_ABOUT_ARGUMENTS = (
    "DATA is a file, or - for standard input. Each line gets its K likeliest labels: one by "
    "default, or all of them for -1. Labels whose probability is below THRESHOLD are left out."
)
_DUMPED_NAMES = {"ova": "one-vs-all", "skipgram": "sg", "supervised": "sup"}


@click.group()
def fasttext() -> None:
    """Train and run models, with the commands, flags and output of the original fastText."""


def _with_flags(command: Command) -> Command:
    for name, help in reversed(_FLAGS.items()):
        kind = arguments.TYPES[name]
        value_type = str if issubclass(kind, enum.Enum) else kind
        command = click.option(
            f"-{_OWN_SPELLINGS.get(name, name)}",
            name,
            type=None if kind is bool else value_type,  # click 8.2.0 ignores a flag with a type.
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
        help = f"{command.__doc__}\n\n{_ABOUT_ARGUMENTS}"
        settings = {"ignore_unknown_options": True}  # Otherwise a K of -1 would be an option.
        return fasttext.command(name, help=help, context_settings=settings)(command)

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
    """Compress the classifier OUTPUT.bin by quantisation, and write OUTPUT.ftz."""
    args = arguments.args_from(flags)
    source = f"{args.output}.bin"
    target = f"{args.output}.ftz"
    _files.check_outputs([target], [source, args.input if args.retrain else None])
    files.write(target, training.quantized(files.read(source), args))


@_on_labelled_lines("test")
def test(model: str, data: str, k: int, threshold: float) -> None:
    """Print a classifier's precision and recall on the labelled lines of DATA."""
    _test(model, data, k, threshold, by_label=False)


@_on_labelled_lines("test-label")
def test_label(model: str, data: str, k: int, threshold: float) -> None:
    """Print precision and recall on DATA for each label, and then for all together."""
    _test(model, data, k, threshold, by_label=True)


@_on_labelled_lines("predict")
def predict(model: str, data: str, k: int, threshold: float) -> None:
    """Print the likeliest labels for each line of DATA."""
    _predict(model, data, k, threshold, with_probabilities=False)


@_on_labelled_lines("predict-prob")
def predict_prob(model: str, data: str, k: int, threshold: float) -> None:
    """Print the likeliest labels for each line of DATA, each with its probability."""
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
    """Print WORD and each of its character n-grams, with their vectors."""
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
    model = FastText._trained(args)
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
    """The words of standard input, in batches as they arrive."""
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
