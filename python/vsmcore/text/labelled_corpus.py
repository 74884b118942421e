"""A classifier's data as ids, which need not fit in memory."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from vsmcore._cpu import renumber
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.text import labelled_lines, sources
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import encode_text
from vsmcore.text.fasttext_files import FastTextFiles, are_fasttext_files
from vsmcore.text.labelled import LabelledOptions, warn_of_similar_labels
from vsmcore.text.labels import Classes, labelled_data
from vsmcore.text.reading import Files, as_corpus, source_of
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
    options = LabelledOptions(**reading)
    source, names_text_files = source_of(source)
    if names_text_files and labels is None:
        source = sources.find_files(source)
        if are_fasttext_files(source, options):
            files = FastTextFiles(source, options, strict)
            with Progress("reading", sources.total_bytes(source), "B", progress) as bar:
                encoded = encode_text(files.texts(bar.advance), tokenizer, threads)
            return _with_labels_of(files, Corpus(*encoded, name=files.name), classes, strict)
        source = Files(source)
    data = labelled_data(source, labels, reading)
    classes = classes or Classes.of(data.labels or [])
    corpus = as_corpus(data.texts, tokenizer, threads=threads)
    return LabelledCorpus(corpus, classes, classes.targets_of(data.labels or []))


def _with_labels_of(
    files: FastTextFiles, corpus: Corpus, classes: Classes | None, strict: bool
) -> LabelledCorpus:
    names = files.label_names
    targets = files.labels
    if strict:
        _check_labels(files, corpus)
    if classes is None:
        has_several = any(targets[run].lengths.max() > 1 for run in slices_of(len(targets), _BLOCK))
        classes = Classes(Classes.of(names).labels if strict else sorted(names), has_several)
    numbers = classes.numbers_of(names)
    for block in slices_of(len(targets.ids), _BLOCK):
        renumber(targets.ids[block], numbers)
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
    labelled_lines.check_fasttext_labels(counts, with_no_text, places)
    warn_of_similar_labels(places)
