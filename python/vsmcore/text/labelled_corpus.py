"""A classifier's data as ids, which need not fit in memory."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from vsmcore._cpu import renumber
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.text import sources
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import encode_sentences, encode_text
from vsmcore.text.fasttext_files import FastTextFiles, are_fasttext_files
from vsmcore.text.label_checks import check_fasttext_labels, warn_of_similar_labels
from vsmcore.text.labelled import LabelledOptions, labelled_examples
from vsmcore.text.labelled_lines import Example
from vsmcore.text.labels import Classes, labelled_data, with_items_named
from vsmcore.text.lines import BATCH_SIZE
from vsmcore.text.reading import as_corpus, source_of
from vsmcore.text.spool import RaggedSpool
from vsmcore.text.tokenizer import Tokenizer

_BLOCK = 1 << 18


class LabelledCorpus(NamedTuple):
    """Each text is a sentence of `corpus`, and has a row of `targets` with its classes' numbers."""

    corpus: Corpus
    classes: Classes
    targets: Ragged


def labelled_corpus(
    source: Any,
    labels: Iterable[Any] | None,
    tokenizer: Tokenizer,
    reading: Mapping[str, Any],
    threads: int | None = None,
    *,
    progress: bool | None = False,
    classes: Classes | None = None,
    strict: bool = True,
) -> LabelledCorpus:
    """From what `labelled_data` takes. Files in fastText's format are split natively.

    Given `classes`, a label that they lack is NO_CLASS. Unless `strict`, such files are taken as
    fastText takes them: any line is a text, even if it is blank or has no label.
    """
    if isinstance(source, LabelledCorpus):
        return source
    options = LabelledOptions(**reading)
    source, names_text_files = source_of(source)
    if labels is not None or not names_text_files:
        data = labelled_data(source, labels, reading)
        classes = classes or Classes.of(data.labels or [])
        corpus = as_corpus(data.texts, tokenizer, threads=threads)
        return LabelledCorpus(corpus, classes, classes.targets_of(data.labels or []))
    paths = sources.find_files(source)
    if are_fasttext_files(paths, options):
        files = FastTextFiles(paths, options, strict)
        with Progress("reading", sources.total_bytes(paths), "B", progress) as bar:
            corpus = Corpus(*encode_text(files.texts(bar.advance), tokenizer, threads))
        if strict:
            _check_labels(files, corpus)
        return _with_classes(corpus, files.label_names, files.labels, False, classes, strict)
    with Progress("reading", None, " texts", progress) as bar:
        return _of_examples(labelled_examples(paths, options), tokenizer, threads, classes, bar)


def _of_examples(
    examples: Iterator[Example],
    tokenizer: Tokenizer,
    threads: int | None,
    classes: Classes | None,
    bar: Progress,
) -> LabelledCorpus:
    indices: dict[Any, int] = collections.defaultdict(itertools.count().__next__)
    has_lists = False

    def texts(spool: RaggedSpool) -> Iterator[Any]:
        nonlocal has_lists
        while batch := list(itertools.islice(examples, BATCH_SIZE)):
            has_lists |= any(isinstance(example.label, list) for example in batch)
            rows = [{indices[label] for label in example.labels} for example in batch]
            numbers = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
            spool.append(Ragged.from_lengths(numbers, list(map(len, rows))))
            bar.advance(len(batch))
            yield from (with_items_named(example.text) for example in batch)

    with RaggedSpool() as spool:
        corpus = Corpus(*encode_sentences(texts(spool), tokenizer, threads))
        targets = spool.ragged()
    return _with_classes(corpus, list(indices), targets, has_lists, classes, True)


def _with_classes(
    corpus: Corpus,
    labels: list[Any],
    targets: Ragged,
    has_lists: bool,
    classes: Classes | None,
    strict: bool,
) -> LabelledCorpus:
    """`targets` are indices into `labels`, and are renumbered in place."""
    runs = list(slices_of(len(targets), _BLOCK))
    has_several = any(targets[run].lengths.max() > 1 for run in runs)
    if classes is None and not strict:
        classes = Classes(sorted(labels), has_several)
    elif classes is None and (has_lists or has_several):
        has_none = any(targets[run].lengths.min() == 0 for run in runs)
        classes = Classes.of([labels, []] if has_none else [labels])
    elif classes is None:
        classes = Classes.of(labels)
    numbers = classes.numbers_of(labels)
    for run in runs:
        block = targets[run]
        renumber(block.ids, numbers)
        if has_several:
            block.ids[:] = block.ids[np.argsort(block.with_row_numbers(), kind="stable")]
    return LabelledCorpus(corpus, classes, targets)


def _check_labels(files: FastTextFiles, corpus: Corpus) -> None:
    """As `read_labelled` does, though a label's line is no longer known."""
    names = files.label_names
    with_no_text: collections.Counter[str] = collections.Counter()
    for run in slices_of(len(corpus), _BLOCK):
        empty_rows = run.start + np.flatnonzero(corpus._text[run].lengths == 0)
        with_no_text.update(names[label] for label in files.labels.take(empty_rows).ids.tolist())
    counts = dict(zip(names, files.label_counts, strict=True))
    places = dict.fromkeys(names, files.name)
    check_fasttext_labels(counts, with_no_text, places)
    warn_of_similar_labels(places)
