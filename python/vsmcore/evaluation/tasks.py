"""Running a test set, whatever its task."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from vsmcore import datasets
from vsmcore._errors import SettingError
from vsmcore._settings import Settings, setting
from vsmcore.composition import Additive
from vsmcore.datasets.files import standard_set
from vsmcore.evaluation.analogy import USUAL_AMONG, analogy_header, evaluate_analogies
from vsmcore.evaluation.categories import categories_header, evaluate_categories
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.evaluation.joint import JointModel, evaluate_joint
from vsmcore.evaluation.next_item import evaluate_next_item
from vsmcore.evaluation.perplexity import evaluate_perplexity
from vsmcore.evaluation.phrases import evaluate_phrases, phrases_header
from vsmcore.evaluation.preference import are_slots, evaluate_preference
from vsmcore.evaluation.result import Evaluation, Tried
from vsmcore.evaluation.rows import Row, is_numeric_column, read_rows, usual_width
from vsmcore.evaluation.similarity import evaluate_similarity
from vsmcore.evaluation.synonyms import are_choices, evaluate_synonyms
from vsmcore.lm import LanguageModel
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text import Corpus, read_labelled
from vsmcore.text.file_options import FileOptions
from vsmcore.text.labels import labelled_data
from vsmcore.text.reading import as_corpus
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import Measure
from vsmcore.vectors.search import AnalogyMethod

Task = Literal[
    "similarity",
    "analogy",
    "synonyms",
    "categories",
    "preference",
    "phrases",
    "next-item",
    "classification",
    "perplexity",
    "retrieval",
    "dictionary",
    "transfer",
    "bleu",
]


class EvaluationOptions(Settings):
    task: Task | None = setting(
        None, "The kind of test. Default: what the model and the rows show."
    )
    among: int | None = setting(
        None,
        "Use only this many of the first keys. Default: 30,000 for analogies, else all.",
        at_least=1,
    )
    method: AnalogyMethod = setting("add", "Answer analogies by 3CosAdd or 3CosMul.")
    measure: Measure = setting("cosine", "Compares words for similarity and synonyms.")
    k: int = setting(10, "The neighbours among which a next item counts as a hit.", at_least=1)


def evaluate(
    model: Any,
    data: Any,
    *,
    task: Task | None = None,
    among: int | None = None,
    method: AnalogyMethod = "add",
    measure: Measure = "cosine",
    k: int = 10,
    parses: Any = None,
    languages: Sequence[str] | None = None,
    encoding: str = "utf-8",
) -> Evaluation:
    """Scores `Vectors` or a model on a standard set's name, or on a file.

    A classifier also takes `(texts, labels)`. Next-item prediction and a joint model take the data
    that `fit` does, and `languages` are those of a table or a dictionary. `parses` names CoNLL-U
    files, in which a test of selectional preference finds each verb's typical fillers.
    """
    options: dict[str, Any] = {"task": task, "among": among, "method": method, "measure": measure}
    return run_test(model, data, parses, languages, encoding, k=k, **options)._plain()


def run_test(
    model: Any,
    data: Any,
    parses: Any = None,
    languages: Sequence[str] | None = None,
    encoding: str = "utf-8",
    **settings: Any,
) -> Tried:
    options = EvaluationOptions(**settings)
    task = options.task
    if isinstance(model, JointModel):
        return evaluate_joint(model, data, options.task, languages, encoding)
    _require(
        task not in ("retrieval", "dictionary", "transfer", "bleu"),
        f"{task} needs a joint model",
        model,
    )
    name = os.path.basename(data) if isinstance(data, str | os.PathLike) else "texts"
    source: Any = data
    if standard := standard_set(data):
        source, options.task = datasets.path(standard.name), task or standard.task  # type: ignore[assignment]
    if (chosen := options.task or own_task(model)) == "classification":
        _require(isinstance(model, SentenceClassifier), "labelled texts need a classifier", model)
        is_pair = isinstance(source, tuple)
        texts, labels = (
            labelled_data(source[0], source[1], {})
            if is_pair
            else read_labelled(source, encoding=encoding)
        )
        return evaluate_classifier(model, texts, labels or [], name)
    if chosen == "next-item":
        vectors = _vectors_of(model)
        sequences = _text_of(source, vectors._keys.tokenizer, encoding)
        among = vectors._checked_among(options.among)
        return evaluate_next_item(vectors, sequences, name, among, options.k)
    _require(isinstance(source, str | os.PathLike), "a test is a name or a path", source)
    if chosen == "perplexity":
        _require(isinstance(model, LanguageModel), "perplexity needs a language model", model)
        text = _text_of(source, model.vocabulary._keys.tokenizer, encoding)
        return evaluate_perplexity(model, text, name)
    return _on_rows(model, read_rows(source, encoding), name, options, parses)


def own_task(model: Any) -> Task | None:
    """What a file is for, if it is not said, when the model has a task of its own."""
    if isinstance(model, SentenceClassifier) and model._has_classes():
        return "classification"
    return "perplexity" if isinstance(model, LanguageModel) else None


def tasks_for(model: Any) -> tuple[Task, ...]:
    """Those of the standard sets that suit it."""
    if isinstance(model, LanguageModel):
        return ("perplexity",)
    if hasattr(model, "encode"):
        return ("phrases",)
    return "similarity", "analogy", "synonyms", "categories", "preference"


def _on_rows(
    model: Any, rows: list[Row], name: str, options: EvaluationOptions, parses: Any
) -> Tried:
    encodes = hasattr(model, "encode") and not isinstance(model, str)
    if encodes and (options.task or "phrases") == "phrases":
        return evaluate_phrases(model, rows, name)
    vectors = _vectors_of(model)
    task = options.task or _task_of(rows, vectors)
    among = min(options.among or (USUAL_AMONG if task == "analogy" else len(vectors)), len(vectors))
    if task == "phrases":
        return evaluate_phrases(Additive().fit(vectors), rows, name)
    if task == "analogy":
        return evaluate_analogies(vectors, rows, name, among, options.method)
    if task == "categories":
        return evaluate_categories(vectors, rows, name, among)
    if task == "preference":
        return evaluate_preference(vectors, rows, name, among, parses)
    run = evaluate_synonyms if task == "synonyms" else evaluate_similarity
    return run(vectors, rows, name, among, options.measure)


def _vectors_of(model: Any) -> Vectors:
    vectors: Vectors = model.vectors if hasattr(type(model), "vectors") else model
    _require(isinstance(vectors, Vectors), "evaluate takes Vectors or a model", model)
    return vectors


def _text_of(source: Any, tokenizer: Tokenizer, encoding: str) -> Corpus:
    return as_corpus(source, tokenizer, FileOptions(encoding=encoding))._require_tokens()


def _task_of(rows: list[Row], vectors: Vectors) -> Task:
    width = usual_width(rows)
    has_ratings = any(is_numeric_column(rows, column) for column in range(1, width))
    only_integers = all(field.lstrip("-").isdigit() for row in rows for field in row.fields)
    signs: list[tuple[object, Task]] = [
        (phrases_header(rows), "phrases"),
        (are_choices(rows) and not only_integers, "synonyms"),
        (
            analogy_header(rows) or (width == 4 and only_integers and vectors._keys.are_integers),
            "analogy",
        ),
        (categories_header(rows) or (width == 2 and not has_ratings), "categories"),
        (are_slots(rows), "preference"),
        (width >= 4 and not has_ratings, "analogy"),
    ]
    return next((task for sign, task in signs if sign), "similarity")


def _require(holds: bool, need: str, given: object) -> None:
    if not holds:
        raise SettingError(f"{need}, not {type(given).__name__}")
