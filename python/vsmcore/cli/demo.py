"""vsmcore demo"""

import shlex
from typing import Any

import click

from vsmcore import Corpus, Vectors, Word2Vec
from vsmcore.cli import output
from vsmcore.cli.options import json_option, options_of
from vsmcore.datasets import docstrings
from vsmcore.text.file_options import FileOptions

_DOCSTRING_WORDS = ["socket", "thread", "matrix", "gaussian", "classifier"]
_DOCSTRING_ANALOGY = ["row", "rows", "column"]
_TOKENS_TO_TRAIN = 20_000_000  # Small texts get more epochs, and large ones fewer.
_MOST_EPOCHS = 20
_WORDS_SHOWN = 5
_NEIGHBOURS_SHOWN = 10


@click.command()
@click.argument("text", required=False)
@options_of(FileOptions)
@json_option
def demo(text: str | None, as_json: bool, **reading: Any) -> None:
    """Train word vectors on Python's own documentation, or on TEXT, and try them out."""
    output.note(f"Reading {text or 'the documentation of Python, NumPy, SciPy and scikit-learn'}")
    if text is None:
        corpus = Corpus.from_tokens(docstrings.paragraphs())
    else:
        corpus = Corpus.from_text(text, lowercase=True, split_punctuation=True, **reading)
    epochs = min(max(_TOKENS_TO_TRAIN // corpus.n_tokens, 1), _MOST_EPOCHS)
    model = Word2Vec(epochs=epochs, min_count=_min_count_for(corpus))
    output.note(f"Training skip-gram on {corpus.n_tokens:,} tokens, {epochs} times over")
    vectors = model.fit(corpus, callbacks=[output.note_epoch]).vectors
    seconds = sum(epoch.seconds for epoch in model.history)
    speed = epochs * corpus.n_tokens / seconds

    words = _typical_words(vectors) if text else [w for w in _DOCSTRING_WORDS if w in vectors]
    nearest = dict(zip(words, vectors.nearest(words, _NEIGHBOURS_SHOWN), strict=True))
    question = _plural_question(vectors) if text else _DOCSTRING_ANALOGY
    answers = vectors.analogy(question[0], question[1], question[2], 1) if question else []
    if as_json:
        output.print_json(
            {
                "n_tokens": corpus.n_tokens,
                "n_words": len(vectors),
                "words_per_second": speed,
                "nearest": {word: [key for key, _ in found] for word, found in nearest.items()},
                "analogy": [*question, answers[0][0]] if answers else None,
            }
        )
        return
    click.echo(
        f"\nLearned {len(vectors):,} vectors in {seconds:.1f} s, at {output.speed(speed)}.\n"
    )
    rows = [[word, ", ".join(key for key, _ in found)] for word, found in nearest.items()]
    output.print_table(rows, left_columns=2, indent="  ")
    if answers:
        click.echo("\n  {} : {} :: {} : {}".format(*question, answers[0][0]))
    arguments = [text or "YOUR_TEXT", "--lowercase", "--split-punctuation"]
    for name, value in reading.items():
        if value != FileOptions._declared[name].default:
            arguments += [f"--{name}", value]
    click.echo(f"\nNext: vsmcore train word2vec {shlex.join(arguments)} -o model.vsm")


def _min_count_for(corpus: Corpus) -> int:
    """The rarest words have the noisiest vectors, so a large text leaves more of them out."""
    counts = corpus.vocabulary.counts
    if len(counts) < 100 or counts[99] < 5:
        return 1
    return 10 if corpus.n_tokens > 1_000_000 else 5


def _typical_words(vectors: Vectors) -> list[str]:
    """Frequent words, past the function words that head any vocabulary."""
    words = [key for key in vectors.keys if key.isalpha() and len(key) > 3] or vectors.keys
    step = min(max(len(words) // 50, 1), 100)
    return words[step::step][:_WORDS_SHOWN]


def _plural_question(vectors: Vectors) -> list[str]:
    """Made of two words that also occur with an s, or else of any three."""
    singulars = [key for key in vectors.keys if len(key) > 3 and key + "s" in vectors]
    if len(singulars) >= 2:
        return [singulars[0], singulars[0] + "s", singulars[1]]
    words = _typical_words(vectors)
    return words[:3] if len(words) >= 3 else []
