"""Training vsmcore's models at fastText's settings."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

from vsmcore import _files
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._progress import Progress
from vsmcore._supervisor import Supervisor, Training
from vsmcore.compat.fasttext.arguments import Args, loss_name
from vsmcore.compat.fasttext.lines import repaired_blocks, tokens_starting
from vsmcore.sentences import LinearClassifier
from vsmcore.sentences.linear import compression
from vsmcore.text import Corpus, Tokenizer, sources
from vsmcore.text.encoding import encode_text
from vsmcore.text.labelled_corpus import LabelledCorpus, labelled_corpus
from vsmcore.vectors import Vectors
from vsmcore.vectors.fasttext import END_OF_LINE, LABEL_PREFIX, FastTextFile, QuantizedMatrix
from vsmcore.vectors.pretrained import as_pretrained
from vsmcore.words import Word2Vec
from vsmcore.words.training import NothingKeptError

_NOISE_EXPONENT = 0.5


class OutOfTimeError(Exception):
    """A trial of autotuning was abandoned."""


class _TimedSupervisor(Supervisor):
    def __init__(self, model: LinearClassifier, is_late: Callable[[], bool]) -> None:
        super().__init__(model, progress=False)
        self._is_late = is_late

    def _run_epoch(self, training: Training, bar: Progress) -> None:
        for _ in training.run_epoch():
            if self._is_late():
                raise OutOfTimeError


def train_classifier(
    examples: LabelledCorpus,
    pretrained: Vectors | None,
    args: Args,
    is_late: Callable[[], bool] | None = None,
) -> FastTextFile:
    model = LinearClassifier(optimizer="sgd", max_vocabulary=None).set_params(
        loss=args.loss.name,
        dim=args.dim,
        epochs=args.epoch,
        learning_rate=args.lr,
        negatives=max(args.neg, 1),
        min_count=max(args.minCount, 1),
        min_label_count=max(args.minCountLabel, 1),
        word_ngrams=max(args.wordNgrams, 1),
        subwords=args.subwords,
        buckets=args.bucket if args.subwords or args.wordNgrams > 1 else None,
        seed=args.seed % 2**32,
        threads=args.threads,
    )
    supervisor = (
        _TimedSupervisor(model, is_late) if is_late else Supervisor(model, progress=_progress(args))
    )
    file = model._fit_corpus(supervisor, examples, pretrained)._as_fasttext()
    return _finished(_with_prefix(file, LABEL_PREFIX, args.label), args)


def quantized(
    file: FastTextFile, args: Args, examples: LabelledCorpus | None = None
) -> FastTextFile:
    """As in fastText, only a model that `args.cutoff` prunes is trained again."""
    if file.arguments.model != "supervised":
        raise SettingError("only a supervised model can be quantised")
    if isinstance(file.input, QuantizedMatrix):
        raise SettingError("this model is quantised already")
    if args.retrain and not args.input:
        raise SettingError("Need input file path if retraining")
    if 0 < args.cutoff < file.input.shape[0]:
        file = compression.pruned(file, args.cutoff)
        if args.retrain:
            file = _retrained(file, examples, args)
    seed = args.seed % 2**32
    return compression.quantized(file, args.dsub, args.qnorm, args.qout, seed, args.threads)


def _retrained(file: FastTextFile, examples: LabelledCorpus | None, args: Args) -> FastTextFile:
    usual = _with_prefix(file, args.label, LABEL_PREFIX)
    model = LinearClassifier._from_fasttext(usual).set_params(
        epochs=args.epoch, learning_rate=args.lr, seed=args.seed % 2**32, threads=args.threads
    )
    examples = examples or read_examples(args, model._require_fitted().tokenizer)
    trained = model._retrained(usual, examples, _progress(args))
    arguments = replace(file.arguments, epochs=args.epoch)
    return replace(file, arguments=arguments, input=trained.input, output=trained.output)


def _with_prefix(file: FastTextFile, old: str, new: str) -> FastTextFile:
    labels = [new + label.removeprefix(old) for label in file.dictionary.labels]
    return replace(file, dictionary=replace(file.dictionary, labels=labels))


def read_pretrained(args: Args) -> Vectors | None:
    return as_pretrained(args.pretrainedVectors, args.dim) if args.pretrainedVectors else None


def train_word_vectors(args: Args) -> FastTextFile:
    if args.loss not in (loss_name.ns, loss_name.hs):
        raise SettingError(f"word vectors train with the loss ns or hs, not {args.loss.name}")
    model = Word2Vec().set_params(
        architecture=args.model.name,
        loss=args.loss.name,
        dim=args.dim,
        window=args.ws,
        epochs=args.epoch,
        learning_rate=args.lr,
        negatives=max(args.neg, 1),
        noise_exponent=_NOISE_EXPONENT,
        sample=min(args.t, 1),
        min_count=max(args.minCount, 1),
        subwords=args.subwords,
        buckets=args.bucket if args.subwords else 1,
        seed=args.seed % 2**32,
        threads=args.threads,
        device="cpu" if args.thread == 1 else "auto",  # One thread promises a repeatable result.
    )
    pretrained = read_pretrained(args)
    with Progress("reading", sources.total_bytes([args.input]), "B", _progress(args)) as bar:
        encoded = encode_text(_running_text(args, bar), Tokenizer(), args.threads)
    corpus = Corpus(*encoded, name=_files.display_name(args.input))
    try:
        model.fit(corpus, vectors=pretrained, progress=_progress(args))
    except NothingKeptError:  # fastText would return its first, random vectors.
        warnings.warn(f"t={args.t:g} leaves none of so short a text, so all is used", stacklevel=2)
        model.set_params(sample=0).fit(corpus, vectors=pretrained, progress=_progress(args))
    file = model._require_fitted().as_fasttext()
    dictionary = replace(file.dictionary, n_tokens=corpus.n_tokens)
    return _finished(replace(file, dictionary=dictionary), args)


def read_examples(args: Args, tokenizer: Tokenizer | None = None) -> LabelledCorpus:
    """Bytes that vsmcore refuses and fastText takes are repaired, in a temporary copy."""
    try:
        return _examples_in(args.input, args, tokenizer or Tokenizer())
    except DataError as error:
        if not os.path.isfile(args.input):
            raise
        with tempfile.TemporaryDirectory() as folder:
            copy = os.path.join(folder, "repaired.txt")
            with open(copy, "wb") as stream:  # Windows cannot read it until it is closed.
                stream.writelines(repaired_blocks(args.input))
            try:
                return _examples_in(copy, args, tokenizer or Tokenizer())
            except DataError:
                raise error from None


def _examples_in(path: PathLike, args: Args, tokenizer: Tokenizer) -> LabelledCorpus:
    reading = {"format": "fasttext", "label_prefix": args.label}
    return labelled_corpus(
        path, None, tokenizer, reading, args.threads, progress=_progress(args), strict=False
    )


def _running_text(args: Args, bar: Progress) -> Iterator[bytes]:
    """Without labels, and with the end of each line as a word."""
    labels = tokens_starting(args.label)
    ending = f" {END_OF_LINE}\n".encode()
    block = b"\n"
    for block in repaired_blocks(args.input, bar.advance):
        yield (labels.sub(b"", block) if args.label else block).replace(b"\n", ending)
    if not block.endswith(b"\n"):
        yield b"\n"


def _finished(file: FastTextFile, args: Args) -> FastTextFile:
    """With the settings as they were given, and announced."""
    if args.verbose > 0:
        dictionary = file.dictionary
        print(f"Read {dictionary.n_tokens // 10**6}M words", file=sys.stderr)
        print(f"Number of words:  {len(dictionary.words)}", file=sys.stderr)
        print(f"Number of labels: {len(dictionary.labels)}", file=sys.stderr)
    return replace(file, arguments=replace(args.in_file(), n_buckets=file.arguments.n_buckets))


def _progress(args: Args) -> bool | None:
    return None if args.verbose > 1 else False
